use super::*;
use crate::rules;
use crate::verdict::Verdict;

fn first_rule(objections: impl IntoIterator<Item = Verdict>) -> String {
    objections
        .into_iter()
        .next()
        .map(|verdict| verdict.rule)
        .unwrap_or_default()
}

fn tool(yaml: &str, server: &str, name: &str) -> String {
    first_rule(Policy::parse(yaml).unwrap().for_server(server).tools.objections(name))
}

fn resource(yaml: &str, uri: &str) -> String {
    first_rule(
        Policy::parse(&format!("resources: {{{yaml}}}"))
            .unwrap()
            .for_server("")
            .resources
            .objections(uri),
    )
}

#[test]
fn a_section_is_for_every_server_of_its_name_or_for_one() {
    let sections = ["db", "db@shop", "zed/db", "zed/db@shop", "cursor/db"];
    let yaml = sections.map(|key| format!("  '{key}': {{containment: {{read: ['{key}']}}}}\n"));
    let policy = Policy::parse(&format!("servers:\n{}", yaml.concat())).unwrap();
    let applied = |host, name| {
        policy
            .for_server(&super::server_id(host, name))
            .containment
            .read
            .clone()
            .unwrap_or_default()
            .join(" ")
    };
    assert_eq!(applied("codex", "db"), "db");
    assert_eq!(applied("cursor", "db@shop"), "db db@shop cursor/db");
    assert_eq!(applied("codex", "db@shop"), "db db@shop");
    assert_eq!(applied("zed", "db@shop"), "db db@shop zed/db zed/db@shop");
    assert_eq!(applied("zed", "other"), "");
}

#[test]
fn the_default_file_spells_out_the_defaults() {
    let written = Policy::parse(DEFAULT_YAML).unwrap();
    let empty = Policy::default();
    assert_eq!(written.document().rules.len(), rules::IDS.len());
    for &id in rules::IDS {
        assert_eq!(
            written.for_server("").rule_action(id),
            empty.for_server("").rule_action(id),
            "{id}"
        );
    }
    assert_eq!(written.for_server("").inspection, empty.for_server("").inspection);
}

#[test]
fn the_examples_in_the_docs_load() {
    for page in [
        include_str!("../../../../../docs/policy.md"),
        include_str!("../../../../../docs/containment.md"),
    ] {
        let examples: Vec<_> = page
            .split("```")
            .filter_map(|block| block.strip_prefix("yaml"))
            .collect();
        assert!(!examples.is_empty());
        examples
            .into_iter()
            .for_each(|yaml| drop(Policy::parse(yaml).expect(yaml)));
    }
}

#[test]
fn deny_comes_before_allow_and_strict_needs_no_list() {
    let yaml = "tools: {allow: ['read_*'], deny: [read_secret], ask: [write_file]}";
    assert_eq!(tool(yaml, "", "read_file"), "");
    assert_eq!(tool(yaml, "", "read_secret"), "tools.deny");
    assert_eq!(tool(yaml, "", "READ_file"), "tools.allow");
    assert_eq!(tool(yaml, "", "write_file"), "tools.ask");
    assert_eq!(tool("tools: {strict: yes}", "", "any"), "tools.default-deny");
    assert_eq!(
        tool("tools: {deny: [Bad], case_insensitive: true}", "", "bAD"),
        "tools.deny"
    );
}

#[test]
fn a_server_adds_refusals_and_replaces_the_allow_list() {
    let yaml = "tools: {allow: [a, b], deny: [x]}\nservers:\n  one:\n    tools: {allow: ['*'], deny: [a]}";
    assert_eq!(
        ["a", "c", "x"].map(|name| tool(yaml, "one", name)),
        ["tools.deny", "", "tools.deny"]
    );
    assert_eq!(
        ["a", "c", "x"].map(|name| tool(yaml, "two", name)),
        ["", "tools.allow", "tools.deny"]
    );
}

#[test]
fn schemes_and_the_allow_list_must_both_hold() {
    let yaml = "allow_schemes: [file, local], allow: ['*docs*'], deny_schemes: ['s?']";
    assert_eq!(resource(yaml, "FILE:///docs/a"), "");
    assert_eq!(resource(yaml, "C:\\docs\\a"), "");
    assert_eq!(resource(yaml, "file:///other"), "resources.allow");
    assert_eq!(resource(yaml, "http://[bad/docs"), "resources.allow_schemes");
    assert_eq!(resource(yaml, "s3://docs"), "resources.deny_schemes");
    assert_eq!(resource("allow_schemes: [file], strict: true", "file:///a"), "");
}

#[test]
fn no_spelling_gets_a_uri_past_a_deny_list() {
    for uri in [
        "file:///pub/../etc/passwd",
        "file:///pub/%2e%2e/etc/passwd",
        "file:///pub/%252e%252e%252fetc/passwd",
        "file:///%65tc//./passwd",
        "FILE://LOCALHOST/etc/passwd",
        "file:/etc/passwd",
        "file:///etc/passwd?x#y",
        "file:///pub\\..\\etc\\passwd",
        " fi\tle:///etc/pass\nwd",
        "https://user@EVIL.example.:443/a",
    ] {
        assert_eq!(
            resource("deny: ['file:///etc/passwd', 'https://evil.example/*']", uri),
            "resources.deny",
            "{uri}"
        );
    }
}

#[test]
fn no_spelling_gets_a_uri_out_of_an_allow_list() {
    for normalize in [false, true] {
        let yaml = format!("allow: ['file:///docs/*', 'file:///my%20notes/*'], normalize: {normalize}");
        for uri in [
            "file:///docs/../etc",
            "file:///docs/%2E%2E/etc",
            "file:///docs/.\t./etc",
            "file:///x/%252e%252e/docs/a",
        ] {
            assert_eq!(resource(&yaml, uri), "resources.allow", "{uri}");
        }
        for uri in [
            "file:///docs/a%20b",
            "file:///docs/a/../b",
            "file:///my%20notes/a",
            "file:///docs/{name}",
        ] {
            assert_eq!(resource(&yaml, uri), "", "{uri}");
        }
        assert_eq!(resource(&yaml, "FILE://localhost/%64ocs/a").is_empty(), normalize);
    }
    assert_eq!(
        normalize("HTTP://Example.com:80/a/./b/../c%2520d/?Q"),
        "http://example.com/a/c%20d?Q"
    );
}

#[test]
fn a_mistake_is_an_error_at_its_place() {
    let cases = [
        ("tools:\n  alow: [a]", 2, 3, "unknown field `alow`"),
        ("tools:\n  deny:\n    - ok\n    - '[a'", 4, 7, "bad pattern"),
        ("rules:\n  rm_fr: ask", 2, 3, "unknown rule `rm_fr`"),
        ("rules:\n  rm_rf: deny", 2, 10, "unknown variant `deny`"),
        ("semantic:\n  threshold: 80", 2, 14, "at most 1"),
        ("arguments:\n  - id: a\n    regex: '('", 3, 12, "unclosed group"),
        ("version: 2", 1, 10, "update Agent Firewall"),
        ("servers:\n  a: {}\n  a: {}", 3, 3, "duplicate entry"),
        ("servers:\n  a:\n    servers: {b: {}}", 3, 14, "no `servers` inside"),
        ("tools:\n\tdeny: []", 2, 1, "this line has a tab"),
        ("version:\u{a0}1\ntools: {}", 1, 8, "no-break space"),
        ("# a\nversion:\u{a0}1\n\n# b\ntools: {}", 2, 8, "no-break space"),
        ("```yaml\nversion: 1\n```", 1, 1, "Markdown"),
        ("version:", 1, 9, "expected the number 1"),
        ("version: 1\ninsp\n\n", 2, 1, "expected ':'"),
        ("tools:\n  deny: ['a]\n\n", 2, 10, "quoted"),
        ("", 1, 1, "empty"),
        ("# only a comment\n", 1, 1, "empty"),
    ];
    for (yaml, line, column, cause) in cases {
        let error = Policy::parse(yaml).unwrap_err();
        assert!(error.message.contains(cause), "{yaml}: {error}");
        assert_eq!((error.line, error.column), (line, column), "{yaml}: {error}");
    }
}

#[test]
fn loads_as_people_save_it() {
    let yaml = "\u{feff}---\r\n# Règles\r\nmethods:\r\ntools:  \r\n  allow: null\r\n  deny: [é, 7,]\r\n\r\nmetadata: {tools: 3}\r\nservers:\r\n  a:\r\n";
    assert_eq!(
        [tool(yaml, "a", "é"), tool(yaml, "a", "7"), tool(yaml, "a", "x")],
        ["tools.deny", "tools.deny", ""]
    );
}
