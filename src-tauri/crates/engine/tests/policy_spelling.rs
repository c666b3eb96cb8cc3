//! The policy as people write it: what is forgiven, and where a mistake is reported.

#![allow(clippy::unwrap_used)]

use af_engine::Policy;
use af_engine::policy::DEFAULT_YAML;

#[test]
fn letter_case_and_quotes_change_no_choice_and_no_number() {
    let section = "{rules: {rm_rf: Ask, git_danger: 'OFF'}, arguments: [{id: a, action: BLOCK}], \
        roles: [{key: k, role: Command}], semantic: {threshold: '0.5'}, \
        inspection: {action: Redact, withhold: Never, threshold: '5', thresholds: {tools: '7'}}}";
    let read = |section: &str| format!("{:?}", Policy::parse(section).unwrap().document());
    let plain = section.to_lowercase().replace('\'', "");
    assert_eq!(read(section), read(&plain));
    assert_eq!(
        read(&format!("servers: {{db: {section}}}")),
        read(&format!("servers: {{db: {plain}}}"))
    );
    assert_ne!(read("tools: {deny: [Write]}"), read("tools: {deny: [write]}"));
    for wrong in ["five", "'-1'", "'5.5'"] {
        assert!(
            Policy::parse(&format!("inspection: {{threshold: {wrong}}}")).is_err(),
            "{wrong}"
        );
    }
}

#[test]
fn a_mistake_is_reported_at_its_own_line() {
    // The line of each mistake ends with `#!`.
    let cases = [
        ("tools: {}\nprompts: {}\ntools: {} #!\n", "duplicate"),
        (
            "rules:\n  rm_rf: ask\n  git_danger: ask\n  rm_rf: block #!\n",
            "duplicate",
        ),
        (
            "servers:\n  a:\n    tools:\n      deny: [x]\n      deny: [y] #!\n",
            "duplicate",
        ),
        ("metadata:\n  a: 1\n  a: 2 #!\n", "duplicate"),
        ("rules:\n  rm_rf: ask\n\tgit_danger: ask #!\n", "tab"),
        ("tools:\n  deny:\n    - a\n\n\t- b #!\n", "tab"),
        ("metadata: |\n  text\n\tmore #!\n", "tab"),
        ("tools:\n  deny: [\"a] #!\n  ask: [b]\n  allow: [\"c\"]\n", "quote"),
        (
            "tools:\n  deny:\n    - 'a #!\n    - b\n\n# It's a comment.\nprompts: {}\n",
            "quote",
        ),
        (
            "arguments:\n  - id: \"a #!\n    match: \"\"\n    reason: \"x\"\n",
            "quote",
        ),
        ("arguments:\n  - id: \"a #!\n    match: \"*\"\n", "quote"),
        ("tools:\n  deny: ['a] #!\n\n", "quote"),
        ("metadata: \"two\n  lines\"\ntools:\n  alow: [a] #!\n", "alow"),
    ];
    for (yaml, cause) in cases {
        for line_break in ["\n", "\r\n"] {
            let yaml = format!("# é\n\nversion: 1\n{yaml}").replace('\n', line_break);
            let line = yaml.lines().position(|line| line.ends_with("#!")).unwrap() + 1;
            let error = Policy::parse(&yaml).unwrap_err();
            assert_eq!(
                (error.line, error.message.contains(cause)),
                (line, true),
                "{yaml}: {error}"
            );
        }
    }
    let repeated = format!("{DEFAULT_YAML}version: 1\n");
    assert_eq!(Policy::parse(&repeated).unwrap_err().line, repeated.lines().count());
}
