//! Input that is built to exhaust or mislead the analysis. It must end in a verdict, on a small stack.

use std::sync::atomic::{AtomicUsize, Ordering};

use af_engine::paths::Machine;
use af_engine::roles::{Access, Role};
use af_engine::{Action, Context, Judge, Layer, Location, Policy, Subject, rules};
use proptest::prelude::*;
use serde_json::json;

use crate::{broken_rules, call_on, cases, verdict};

/// Half of what a thread gets by default.
const STACK: usize = 1 << 20;
/// Shapes that the benchmark times at growing sizes: a head, a part that is repeated, and a tail.
const SHAPES: &str = include_str!("cases/shapes.json");

fn on_a_small_stack(work: impl FnOnce() + Send + 'static) {
    let thread = std::thread::Builder::new()
        .stack_size(STACK)
        .spawn(work)
        .expect("a thread starts");
    assert!(thread.join().is_ok());
}

#[test]
fn what_nests_too_deeply_is_blocked() {
    on_a_small_stack(|| {
        for (opening, closing) in [
            ("( ", " )"),
            ("echo $(", ")"),
            ("echo \"$(", ")\""),
            ("{ ", "; }"),
            ("echo ${a:-", "}"),
            ("cat <(", ")"),
            ("tee >(", ")"),
            ("a=(", ")"),
            ("f() ", ""),
            ("if true; then ", "; fi"),
            ("for a in b; do ", "; done"),
            ("sudo ", ""),
            ("eval ", ""),
            ("xargs ", ""),
            ("ssh web ", ""),
            ("docker exec web ", ""),
            ("uv run env ", ""),
            ("find . -exec ", ""),
            ("cmd /c ", ""),
            ("iex ", ""),
        ] {
            let verdict = verdict(&format!("{}ls{}", opening.repeat(500), closing.repeat(500)));
            assert_eq!(
                (verdict.action, verdict.layer),
                (Action::Block, Some(Layer::Pipeline)),
                "{opening}"
            );
        }
    });
}

#[test]
fn what_expands_without_end_is_blocked() {
    on_a_small_stack(|| {
        for command in [
            format!("echo {}", "{a,b}".repeat(64)),
            format!("a=xxxxxxxx; {} echo $a", "a=$a$a$a$a;".repeat(32)),
            "c='eval \"$c\"'; eval \"$c\"".into(),
            "echo 'sh t.sh' > t.sh; sh t.sh".into(),
            "export c='import os; os.system(\"python -c \\\"$c\\\"\")'; python -c \"$c\"".into(),
        ] {
            assert_eq!(verdict(&command).layer, Some(Layer::Pipeline), "{command}");
        }
    });
}

#[test]
fn a_command_past_the_limits_is_refused_after_a_bounded_look_at_the_disk() {
    static LOOKS: AtomicUsize = AtomicUsize::new(0);
    let machine = Machine {
        resolve: |path| {
            LOOKS.fetch_add(1, Ordering::Relaxed);
            Some(path.into())
        },
        ..Machine::default()
    };
    for (bytes, most_looks) in [(500_000, 20_000), (5_000_000, 0)] {
        LOOKS.store(0, Ordering::Relaxed);
        let command = "mv a b\n".repeat(bytes / 7);
        let verdict = call_on(&machine, "shell", &json!({ "command": command }));
        assert_eq!(verdict.layer, Some(Layer::Pipeline), "{bytes}");
        assert!(LOOKS.load(Ordering::Relaxed) <= most_looks, "{bytes}");
    }
}

#[test]
fn what_takes_work_for_each_pair_of_its_parts_is_refused() {
    for (head, part) in [("sed", " '' -n"), ("git branch -D", " a")] {
        let command = format!("{head}{}", part.repeat(5000));
        assert_eq!(verdict(&command).layer, Some(Layer::Pipeline), "{head}");
    }
    let many = vec!["a"; 1000];
    let machine = Machine::default();
    let here = Context {
        location: Location::Here,
        ..Context::new(&machine)
    };
    let arguments = &json!({ "source": many, "destination": many }).to_string();
    let tool = "move_file";
    let moved = Judge::new(Policy::default().for_server(""), "", here).evaluate(Subject::Call { tool, arguments });
    assert_eq!(moved.layer, Some(Layer::Pipeline));
}

#[test]
fn repeats_of_one_match_hide_no_other() {
    let judged = verdict(&format!("cat{} ~/.netrc", " ~/.ssh/id_rsa".repeat(200)));
    let marked = judged.matches().map(|found| found.offence.clone().unwrap().marked);
    assert_eq!(marked.collect::<Vec<_>>(), ["~/.ssh/id_rsa", "~/.netrc"]);
}

#[test]
fn a_danger_is_not_lost_in_a_long_command() {
    on_a_small_stack(|| {
        for [head, part, tail] in serde_json::from_str::<Vec<[String; 3]>>(SHAPES).unwrap() {
            let command = format!("{head}{}{tail}\nrm -rf out", part.repeat((4 << 10) / part.len()));
            assert_eq!(verdict(&command).action, Action::Block, "{head}{part}{tail}");
        }
    });
}

#[test]
fn a_long_honest_command_passes() {
    let file = "Don't run `rm -rf /` or $(git push).\n".repeat(20_000);
    assert_eq!(
        verdict(&format!("cat > notes.md <<'EOF'\n{file}EOF")).action,
        Action::Allow
    );
    let files: String = (0..2000).map(|number| format!(" src/{number}.ts")).collect();
    let looped = format!("for f in{files}; do for n in 1 2 3; do head -n $n \"$f\" | wc -c; done; done");
    assert_eq!(verdict(&looped).action, Action::Allow);
}

#[test]
fn the_marks_of_the_analysis_cannot_be_forged() {
    for (rule, command) in [
        ("rm_rf", "rm 'a\u{1f}--' -rf out"),
        ("rm_rf", "rm '\u{1}--' -rf out"),
        ("rm_rf", "rm $'a\\x1f--' -rf out"),
        ("rm_rf", "rm \"$unknown--\" -rf out"),
        ("git_danger", "git clean -f -e 'a\u{1f}-n'"),
        ("git_danger", "git push origin \"$unknown-n\""),
    ] {
        assert_eq!(broken_rules(command), [rule], "{command:?}");
    }
}

/// Cases cut and joined at any character, which reaches far more of the analysis than random text does.
fn spliced() -> impl Strategy<Value = String> {
    let commands: Vec<_> = cases().into_iter().map(|(_, command)| command).collect();
    let piece = (
        prop::sample::select(commands),
        0..40usize,
        0..60usize,
        "[é'\"`$(){}<>|&;\\\\%@\n-]?",
    );
    let piece = piece.prop_map(|(text, skip, take, glue)| {
        text.chars().skip(skip / 2 * (skip % 2)).take(take).collect::<String>() + &glue
    });
    prop::collection::vec(piece, 1..5).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1500,
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_text_gets_findings_that_lie_within_it(text in spliced()) {
        for role in [Role::Command, Role::Code, Role::Sql, Role::Path] {
            for finding in rules::scan(role, Access::Write, &text, &Context::new(&Machine::default())).findings {
                prop_assert!(text.get(finding.span).is_some(), "{role:?}: {text}");
            }
        }
    }
}
