use super::*;

fn edited(source: &str, edit: impl FnOnce(&mut Yaml) -> Result<(), Uneditable>) -> String {
    let mut yaml = Yaml::new(source);
    edit(&mut yaml).unwrap();
    yaml.text()
}

#[test]
fn a_scalar_is_set_wherever_its_parents_stop() {
    for (before, after) in [
        ("a:\n  b: x  # why\n", "a:\n  b: new  # why\n"),
        ("a:\n  b:\n", "a:\n  b: new\n"),
        (
            "a:\n    c: x # c\n\n# next\nd: 1\n",
            "a:\n    c: x # c\n    b: new\n\n# next\nd: 1\n",
        ),
        ("a: {} # none\nd: 1\n", "a: # none\n  b: new\nd: 1\n"),
        ("a:\n# b: old\nd: 1\n", "a:\n  b: new\n# b: old\nd: 1\n"),
        ("a: {c: x}\n", "a: {c: x, b: new}\n"),
        ("# top\nd: 1\n# end", "# top\nd: 1\na:\n  b: new\n# end\n"),
        ("{}", "{a: {b: new}}\n"),
        ("# top\ra:\n  c: x\n", "# top\na:\n  c: x\n  b: new\n"),
        ("\u{feff}d: é\r\n", "\u{feff}d: é\r\na:\r\n  b: new\r\n"),
    ] {
        assert_eq!(edited(before, |yaml| yaml.set(&["a", "b"], &json!("new"))), after);
    }
}

#[test]
fn a_line_break_that_only_the_engine_knows_refuses_the_edit() {
    for line_break in OLD_LINE_BREAKS {
        assert!(
            Yaml::new(&format!("# top{line_break}a: 1\nb: 1\n"))
                .set(&["a"], &json!(2))
                .is_err()
        );
    }
}

#[test]
fn an_item_joins_a_list_in_its_own_style() {
    for (before, after) in [
        ("a: [x]\n", "a: [x, new]\n"),
        ("a: [\n  x, # why\n]\n", "a: [\n  x, new # why\n]\n"),
        ("a: []\n", "a:\n  - new\n"),
        ("a:\n- x # why\n# next\nb: 1\n", "a:\n- x # why\n- new\n# next\nb: 1\n"),
        ("a:\n  - \"#x\"\n", "a:\n  - \"#x\"\n  - new\n"),
    ] {
        assert_eq!(edited(before, |yaml| yaml.push(&["a"], vec![json!("new")])), after);
    }
    assert_eq!(
        edited("b: 1", |yaml| yaml.push(&["a"], vec![json!({"k": "v", "l": "*"})])),
        "b: 1\na:\n  - k: v\n    l: \"*\"\n"
    );
}

#[test]
fn an_item_leaves_and_its_comment_stays() {
    for (before, index, after) in [
        ("a: [x, y]\n", 0, "a: [y]\n"),
        ("a: [x, y]\n", 1, "a: [x]\n"),
        ("a: [x]\n", 0, "a: []\n"),
        ("a: [x, # why\n  y]\n", 0, "a: [ # why\n  y]\n"),
        ("a:\n  - x # why\n  - y\n", 0, "a:\n  # why\n  - y\n"),
        ("a:\n  - x\nb: 1\n", 0, "a: []\nb: 1\n"),
        ("a:\n  - k: v\n    l: w\n  - k: u\n", 0, "a:\n  - k: u\n"),
    ] {
        assert_eq!(edited(before, |yaml| yaml.remove(&["a"], index)), after);
    }
}

#[test]
fn a_shared_value_is_refused() {
    for key in ["a", "b"] {
        assert!(
            Yaml::new("a: &shared [x]\nb: *shared\n")
                .push(&[key], vec![json!("y")])
                .is_err(),
            "{key}"
        );
    }
}

#[test]
fn a_key_with_escapes_is_found_again() {
    let path = ["a\"\n\u{202e}: b", "c"];
    let text = edited("z: 1\n", |yaml| {
        yaml.push(&path, vec![json!("x")])
            .and_then(|()| yaml.push(&path, vec![json!("y")]))
    });
    assert_eq!(text, "z: 1\n\"a\\\"\\n\\U0000202E: b\":\n  c:\n    - x\n    - y\n");
}
