use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::*;

fn parse(text: &str) -> Document<'_> {
    Document::parse(text.as_bytes()).unwrap()
}

#[test]
fn refuses_what_only_lenient_parsers_accept() {
    let cases = [
        "",
        "NaN",
        "[Infinity]",
        "[1,]",
        "{\"a\":1,}",
        "{a:1}",
        "'a'",
        "01",
        "1.",
        "-",
        "1e",
        "\"a\tb\"",
        "\"\\x41\"",
        "\"\\u12g4\"",
        "{} {}",
        "[1] // note",
        "\"open",
        "{\"a\" 1}",
        "[1}",
        "\"\\",
    ];
    for text in cases {
        assert!(
            matches!(Document::parse(text.as_bytes()), Err(JsonError::Syntax { .. })),
            "{text}"
        );
    }
    assert_eq!(Document::parse(b"\"\xff\"").unwrap_err(), JsonError::Encoding);
}

#[test]
fn nesting_is_limited_exactly() {
    let nested = |depth: usize| "[".repeat(depth) + &"]".repeat(depth);
    assert!(Document::parse(nested(128).as_bytes()).is_ok());
    assert_eq!(Document::parse(nested(129).as_bytes()).unwrap_err(), JsonError::TooDeep);
}

#[test]
fn decodes_escapes_and_survives_lone_surrogates() {
    let document = parse(r#""\u0072m\n\ud83d\ude00 \ud800\u0041 \/\\""#);
    assert_eq!(document.root().as_str().unwrap(), "rm\n😀 \u{fffd}A /\\");
}

#[test]
fn finds_keys_that_receivers_would_confuse() {
    for text in [
        r#"{"name":1,"name":2}"#,
        r#"{"name":1,"N\u0061me":2}"#,
        r#"{"params":1,"paramſ":2}"#,
    ] {
        assert!(parse(text).root().clash().is_some(), "{text}");
    }
    let many = (0..20).map(|n| format!("\"k{n}\":0,")).collect::<String>();
    assert_eq!(parse(&format!("{{{many}\"K7\":0}}")).root().clash().unwrap(), "K7");
    assert_eq!(parse(&format!("[{{{many}\"K7\":0}}]")).root().duplicate(), None);
    assert_eq!(parse(r#"[{"x":{"a":1,"a":2}}]"#).root().duplicate().unwrap(), "a");
}

#[test]
fn skims_the_id_wherever_it_stands() {
    let message = br#"{"params":{"id":1,"x":"\"id\":2,}"},"method":"m","n":NaN, "id" : "a,b"}"#;
    for size in 1..message.len() {
        let mut skimmer = Skimmer::default();
        message.chunks(size).for_each(|chunk| skimmer.feed(chunk));
        assert_eq!((skimmer.id(), skimmer.has_method()), (Some("\"a,b\""), true));
    }
}

#[test]
fn swapping_a_member_keeps_the_others_spelling() {
    let document = parse(r#"{"isError":false, "n":1.10,"old":{"a":1}}"#);
    let mut edits = Edits::default();
    edits.swap_member(document.root(), "old", "isError", "true");
    assert_eq!(edits.apply(document.root()), r#"{"n":1.10,"isError":true}"#);
}

fn any_json() -> impl Strategy<Value = serde_json::Value> {
    let leaf = prop_oneof![
        Just(json!(null)),
        any::<i64>().prop_map(Into::into),
        "(?s).{0,40}".prop_map(Into::into)
    ];
    leaf.prop_recursive(4, 32, 6, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..6).prop_map(Into::into),
            prop::collection::btree_map(".{0,6}", inner, 0..6).prop_map(|map| json!(map)),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn reads_what_serde_reads(value in any_json()) {
        let canonical = parse(&value.to_string()).root().canonical();
        prop_assert_eq!(serde_json::from_str::<serde_json::Value>(&canonical).unwrap(), value);
    }

    #[test]
    fn removing_elements_leaves_the_rest(items in prop::collection::vec((any_json(), any::<bool>()), 0..6)) {
        let text = serde_json::to_string_pretty(&items.iter().map(|item| &item.0).collect::<Vec<_>>()).unwrap();
        let document = parse(&text);
        let mut edits = Edits::default();
        let mut keeps = items.iter();
        edits.retain(document.root(), |_| keeps.next().unwrap().1);
        let left: Vec<serde_json::Value> = serde_json::from_str(&edits.apply(document.root())).unwrap();
        prop_assert_eq!(left, items.into_iter().filter(|item| item.1).map(|item| item.0).collect::<Vec<_>>());
    }
}
