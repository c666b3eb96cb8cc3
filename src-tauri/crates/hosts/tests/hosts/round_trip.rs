//! Protect then unprotect is the identity, on generated configs in many layouts.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use super::*;

fn one_of(choices: &[&'static str]) -> impl Strategy<Value = String> + use<> {
    select(choices.to_vec()).prop_map(String::from)
}

/// A JSON container with any space, comments and trailing comma.
fn container(brackets: &'static str, members: impl Strategy<Value = Vec<String>>) -> impl Strategy<Value = String> {
    let gap = one_of(&[
        "",
        "",
        " ",
        "\n",
        "\n    ",
        "\n\n\t",
        " /* a, [b] */ ",
        " // c, \"d\" \n  ",
    ]);
    (members, prop::collection::vec(gap, 16), any::<bool>()).prop_map(move |(members, gaps, trailing)| {
        let mut gaps = gaps.into_iter().cycle();
        let mut gap = || gaps.next().unwrap();
        let inside: Vec<_> = members
            .iter()
            .map(|member| format!("{}{member}{}", gap(), gap()))
            .collect();
        let comma = if trailing && !members.is_empty() { "," } else { "" };
        format!(
            "{}{}{comma}{}{}",
            &brackets[..1],
            inside.join(","),
            gap(),
            &brackets[1..]
        )
    })
}

fn field(key: &'static str, value: impl Strategy<Value = String>) -> impl Strategy<Value = String> {
    value.prop_map(move |value| format!("\"{key}\": {value}"))
}

fn object(fields: Vec<BoxedStrategy<Option<String>>>) -> impl Strategy<Value = String> {
    container(
        "{}",
        fields
            .prop_map(|fields| fields.into_iter().flatten().collect::<Vec<_>>())
            .prop_shuffle(),
    )
}

fn maybe(field: impl Strategy<Value = String> + 'static) -> BoxedStrategy<Option<String>> {
    prop::option::weighted(0.7, field).boxed()
}

const WORDS: &[&str] = &[
    r#""-y""#,
    r#""--""#,
    r#""""#,
    r#""caf\u00e9 // x""#,
    r#""${input:a}""#,
    r#""wrap""#,
    "5",
];
const NAMES: &[&str] = &["a", "A", "-x", "~", "my notes", "天気", "${env:X}", "a/b", ""];

fn json_config() -> impl Strategy<Value = String> {
    let local = object(vec![
        field("command", one_of(&[r#""npx""#, r#""C:\\a b\\c.exe""#, r#""\/bin\/x""#]))
            .prop_map(Some)
            .boxed(),
        maybe(field(
            "args",
            container("[]", prop::collection::vec(one_of(WORDS), 0..3)),
        )),
        maybe(field("env", one_of(&["{}", r#"{"HOME": "/x"}"#]))),
    ]);
    let url = one_of(&[r#""https://a.invalid/mcp""#, r#""https:\/\/b.invalid/?x=1\u0026y=2""#]);
    let headers = object(vec![
        maybe(field("Authorization", one_of(&[r#""Bearer ${A}""#, r#""\u0062: c""#]))),
        maybe(field("X-Empty", one_of(&[r#""""#]))),
    ]);
    let remote = object(vec![
        field("url", url).prop_map(Some).boxed(),
        maybe(field("type", one_of(&[r#""http""#, r#""sse""#]))),
        maybe(field("headers", headers)),
        maybe(field("oauth", one_of(&["false"]))),
        maybe(field("env", one_of(&["{}", "{ /* a */ }", r#"{"A": "b",}"#]))),
    ]);
    let entry = prop_oneof![local, remote];
    let servers = prop::collection::btree_map(one_of(NAMES), entry, 0..4).prop_map(|servers| {
        servers
            .iter()
            .map(|(name, entry)| format!("\"{name}\": {entry}"))
            .collect()
    });
    let own_hooks = || {
        container(
            "[]",
            prop::collection::vec(one_of(&[r#"{"hooks": [{"command": "mine"}]}"#]), 0..3),
        )
    };
    let hooks = object(vec![
        maybe(field("BeforeTool", own_hooks())),
        maybe(field("preToolUse", own_hooks())),
    ]);
    let root = object(vec![
        maybe(field("mcpServers", container("{}", servers))),
        maybe(field("hooks", hooks)),
        maybe(field("version", one_of(&["1"]))),
    ]);
    prop_oneof![9 => root, 1 => one_of(&["", " ", "// nothing yet"])]
}

fn toml_config() -> impl Strategy<Value = String> {
    let args = one_of(&[
        "[]",
        "[ ]",
        "['a']",
        "[\n  # why, not\n  \"a\", # b\n]",
        "[\n]",
        "[ \"--\" , '''x''' ]",
    ]);
    let local = (
        one_of(&["command = \"npx\"", "command='C:\\x.exe'"]),
        prop::option::of(args.prop_map(|args| format!("args = {args}"))),
    );
    let headers = one_of(&[
        "http_headers = { A = 'b', \"C-D\" = \"\\u0065\" }",
        "http_headers.A = '''b'''",
        "http_headers = {}",
        "env_http_headers = { A = 'B' }",
        "bearer_token_env_var = 'A'",
    ]);
    let remote = (
        one_of(&["url = 'https://a.invalid/'", "url=\"https://a.invalid/?a=b\""]),
        prop::option::of(headers),
    );
    let entry = (0..4, prop_oneof![local, remote], one_of(&["", "  # note"]));
    prop::collection::btree_map(one_of(NAMES), entry, 0..4).prop_map(|servers| {
        let mut top = Vec::new();
        let mut tables = Vec::new();
        for (name, (layout, (launch, more), comment)) in servers {
            let mut lines: Vec<_> = [launch].into_iter().chain(more).collect();
            let key = format!("mcp_servers.\"{name}\"");
            match layout {
                0 => top.push(format!("{key} = {{ {} }}{comment}", lines.join(", "))),
                1 => top.extend(lines.iter().map(|line| format!("{key}.{line}{comment}"))),
                _ => {
                    if layout == 3 {
                        lines.reverse();
                    }
                    tables.push(format!("[{key}]\n  {}{comment}", lines.join("\n")));
                }
            }
        }
        [top, tables].concat().join("\n")
    })
}

/// With or without a BOM, CRLF and a final newline.
fn saved(text: impl Strategy<Value = String>) -> impl Strategy<Value = String> {
    (
        one_of(&["", "", "\u{feff}"]),
        text,
        one_of(&["", "\n", " \n\n"]),
        one_of(&["\n", "\r\n"]),
    )
        .prop_map(|(bom, text, end, newline)| format!("{bom}{text}{end}").replace('\n', &newline))
}

proptest! {
    #![proptest_config(Config { cases: 150, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn protect_then_unprotect_is_the_identity(json in saved(json_config()), toml in saved(toml_config())) {
        let mut machine = Machine::new();
        machine.options.backup = false;
        for file in [".gemini/settings.json", ".cursor/hooks.json", DESKTOP] {
            machine.write(file, &json);
        }
        machine.write(CODEX, &toml);
        let contents = machine.contents();
        let before = machine.servers();
        let protect = HostOperation::Protect { selection: HostSelection { shell: true, ..HostSelection::default() } };

        machine.run(&protect);
        let after: Vec<_> = machine.servers().into_iter().filter(|server| server.label != "shell").collect();
        prop_assert_eq!(before.len(), after.len());
        for (old, new) in before.iter().zip(&after) {
            prop_assert_eq!((&old.command, &old.args, &old.url), (&new.command, &new.args, &new.url));
            prop_assert_eq!(old.status == ServerStatus::Unprotected, new.status == ServerStatus::Protected);
        }
        prop_assert_eq!(machine.run(&protect).changes, []);
        let other = Machine::new();
        for file in [".gemini/settings.json", DESKTOP, CODEX] {
            other.write(file, machine.read(file));
        }
        other.unprotect();
        let targets = |servers: Vec<ServerReport>| servers.into_iter().map(|server| (server.url, server.transport, server.status)).collect::<Vec<_>>();
        prop_assert_eq!(targets(other.servers()), targets(before));
        machine.unprotect();
        prop_assert_eq!(machine.contents(), contents);
    }

    #[test]
    fn a_damaged_file_is_handled_or_left_alone(json in saved(json_config()), at in any::<prop::sample::Index>(), junk in one_of(&["", "\"", "}", ",", "/*", "é", "null"])) {
        let machine = Machine::new();
        let mut bytes = json.into_bytes();
        let at = at.index(bytes.len() + 1);
        bytes.splice(at..bytes.len().min(at + 1), junk.bytes());
        let path = machine.write(".gemini/settings.json", &bytes);
        if machine.hosts().apply(&protect_all()).errors.is_empty() {
            machine.unprotect();
        }
        prop_assert_eq!(fs::read(path).unwrap(), bytes);
    }
}
