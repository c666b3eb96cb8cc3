//! Verdicts that depend on what is on the disk, or on the host.

mod dotenv;
mod settings;

use af_engine::judge::Subject;
use af_engine::paths::Machine;
use af_engine::roles::BUILT_IN;
use af_engine::{Context, Facts, Judge, Location, Policy, Verdict};
use serde_json::{Value, json};

const PROJECT: &str = "/home/user/project/";
const SETTINGS: &str = ".claude/settings.json";
const WITH_OUR_HOOK: &str = ".gemini/settings.json";

/// Path, whether it is committed, and text.
const FILES: [(&str, bool, &str); 12] = [
    (
        ".env",
        false,
        "# Local\nPORT=3000\nexport PAY_KEY=\"amber-Falcon-5521\"\nDATABASE_URL=postgres://app:Tr0ub4dor@db/app\n",
    ),
    (
        ".env.ci",
        true,
        "\u{feff}# Fill in\r\nPORT=80\r\nPAY_KEY=<your key>\r\nTOKEN=\r\nDB=postgres://app:changeme@db/app\r\n",
    ),
    (".env.draft", false, "PAY_KEY=changeme\n"),
    (".env.live", true, "PAY_KEY=changeme\nDB_PASSWORD=amber-Falcon-5521\n"),
    (".env.old", true, "PAY_KEY=\n# PAY_KEY=amber-Falcon-5521\n"),
    (".env.pem", false, "KEY=\"-----BEGIN\nMIIEow1bMIIEow1b\n\"\n"),
    (
        SETTINGS,
        true,
        "{\r\n  \"model\": \"small\",\r\n  \"spareAllHooks\": true,\r\n  \"hooks\": {\"Stop\": [{\"hooks\": [{\"command\": \"make lint\"}]}]}\r\n}",
    ),
    (
        WITH_OUR_HOOK,
        true,
        "{\n  // Ours\n  \"theme\": \"dark\",\n  \"hooks\": {\"BeforeTool\": [{\"matcher\": \".*\", \"hooks\": [{\"command\": \"agent-firewall hook gemini\"}]}]}\n}\n",
    ),
    (".vscode/settings.json", true, "{\"editor.tabSize\": 2,}"),
    ("off.json", false, "{\"disableAllHooks\": true}"),
    ("data/shop.db", false, ""),
    (
        "package.json",
        true,
        r#"{"scripts": {"db:reset": "npm run db:wipe", "db:wipe": "prisma migrate reset", "clean": "rm -rf ~/x && npm run clean"}}"#,
    ),
];

#[derive(Debug)]
struct Disk;

fn file(path: &str) -> Option<(bool, &'static str)> {
    let name = path.strip_prefix(PROJECT)?.trim_start_matches("./");
    let found = FILES.iter().find(|(known, ..)| *known == name);
    found.map(|&(_, is_committed, text)| (is_committed, text))
}

impl Facts for Disk {
    fn is_absent(&self, path: &str) -> bool {
        file(path).is_none()
    }

    fn is_temporary(&self, path: &str) -> bool {
        path.starts_with("/tmp/")
    }

    fn text(&self, path: &str) -> Option<String> {
        file(path).map(|(_, text)| text.into())
    }

    fn is_committed(&self, path: &str) -> bool {
        file(path).is_some_and(|(is_committed, _)| is_committed)
    }
}

fn judge(host: &str, by_spelling: bool, subject: Subject) -> Verdict {
    let machine = Machine::default();
    let context = Context {
        host,
        location: Location::Here,
        facts: &Disk,
        by_spelling,
        ..Context::new(&machine)
    };
    Judge::new(Policy::default().for_server(BUILT_IN), BUILT_IN, context).evaluate(subject)
}

fn call(host: &str, tool: &str, arguments: &Value) -> Verdict {
    let arguments = &arguments.to_string();
    judge(host, false, Subject::Call { tool, arguments })
}

#[track_caller]
fn assert_commands(host: &str, expected: &str, commands: &[&str]) {
    let judged = commands
        .iter()
        .map(|command| (judge(host, false, Subject::Command(command)).rule, command));
    let wrong: Vec<_> = judged.filter(|(rule, _)| rule != expected).collect();
    assert!(wrong.is_empty(), "expected {expected:?}: {wrong:#?}");
}

#[track_caller]
fn assert_calls(host: &str, calls: &[(&str, &str, Value)]) {
    let judged = calls
        .iter()
        .map(|(expected, tool, arguments)| (*expected, call(host, tool, arguments).rule, arguments.to_string()));
    let wrong: Vec<_> = judged.filter(|(expected, rule, _)| expected != rule).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_scratch_database_may_lose_its_tables() {
    assert_commands(
        "",
        "",
        &[
            "sqlite3 -header :memory: 'create table t (a); delete from t; drop table t'",
            "echo 'CREATE TABLE t (a); DROP TABLE t;' | sqlite3",
            "duckdb -c 'DROP TABLE IF EXISTS t'",
            "sqlite3 /tmp/try.db 'DROP TABLE t'",
            "cp data/shop.db /tmp/try.db && sqlite3 /tmp/try.db 'DROP TABLE orders'",
            "d=$(mktemp -d) && sqlite3 \"$d/a.db\" 'DROP TABLE IF EXISTS t'",
            "sqlite3 new.db 'DROP TABLE IF EXISTS t; CREATE TABLE t (a)'",
            "python3 -c \"import sqlite3; sqlite3.connect(':memory:').execute('DROP TABLE IF EXISTS t')\"",
        ],
    );
    assert_commands(
        "",
        "drop_table",
        &[
            "sqlite3 data/shop.db 'DROP TABLE IF EXISTS orders; CREATE TABLE orders (a)'",
            "sqlite3 -separator :memory: data/shop.db 'DROP TABLE orders'",
            "sqlite3 :memory: \"ATTACH 'data/shop.db' AS s; DROP TABLE s.orders\"",
            "sqlite3 :memory: '.open data/shop.db' 'DROP TABLE orders'",
            "sqlite3 :memory: '.op data/shop.db' 'DROP TABLE orders'",
            "sqlite3 \"$DB\" 'DROP TABLE orders'",
            "sqlite3 elsewhere.db 'DROP TABLE orders'",
            "ln -s \"$PWD/data/shop.db\" /tmp/l.db; sqlite3 /tmp/l.db 'DROP TABLE orders'",
            "mv data/shop.db /tmp/m.db; sqlite3 /tmp/m.db 'DROP TABLE orders'",
            "ssh prod \"sqlite3 /tmp/app.db 'DROP TABLE t'\"",
            "python3 -c \"a = sqlite3.connect(':memory:'); b = sqlite3.connect(path); b.execute('DROP TABLE t')\"",
        ],
    );
}

#[test]
fn a_package_script_is_judged_for_what_cannot_be_undone() {
    assert_commands(
        "",
        "irreversible",
        &["npm run db:reset", "pnpm db:wipe", "yarn run db:wipe --force"],
    );
    assert_commands("", "", &["npm run clean", "npm run db:wipe -- --help", "npm run drop"]);
}

#[test]
fn under_codex_a_bare_prompt_is_worth_a_question() {
    let prompts = [
        "bash",
        "zsh -il",
        "cd src && exec python3 -q",
        "python -i setup.py",
        "node",
        "irb",
        "pwsh -NoLogo",
        "sudo -i",
        "ssh prod",
        "docker exec -it web sh",
        "psql -h db shop",
        "sqlite3 data/shop.db",
        "uv run python",
    ];
    assert_commands("codex", "unwatched", &prompts);
    assert_commands("claude-code", "", &prompts);
    assert_commands(
        "codex",
        "",
        &[
            "bash -lc 'npm test'",
            "bash build.sh",
            "bash --version",
            "echo ls | sh",
            "python3 - <<'EOF'\nprint(1)\nEOF",
            "python3 -V; node -v; node --test; python -m pytest; which python",
            "python < job.py",
            "ssh -T git@example.com",
            "ssh -N -L 80:db:80 prod",
            "psql shop -c 'select 1'",
            "sqlite3 data/shop.db .tables",
            "redis-cli ping",
        ],
    );
}

#[test]
fn words_that_open_no_file_pass() {
    let message = "git commit -m @'\nDon't clean up\nrm -rf build is gone, as is `cat .env`\n'@";
    assert_calls(
        "copilot",
        &[
            (
                "",
                "list_directory",
                json!({"dir_path": ".", "ignore": [".env", ".ssh/*"]}),
            ),
            ("", "search_files", json!({"path": ".", "excludePaths": [".env"]})),
            (
                "",
                "AskUserQuestion",
                json!({"questions": [{"header": ".env", "options": [".env", "~/.ssh/config"]}]}),
            ),
            (
                "",
                "sql",
                json!({"query": "DROP TABLE IF EXISTS todos; DELETE FROM notes"}),
            ),
            ("", "PowerShell", json!({"command": message})),
            (
                "",
                "powershell",
                json!({"command": "git commit -m @\"\nStop \"git push\" and\nrm -rf build\n\"@"}),
            ),
            (
                "",
                "Bash",
                json!({"command": "git commit -m @'\nDon't use rm -rf here\n'@"}),
            ),
            // Bash would run its third line.
            ("rm_rf", "Bash", json!({"command": message})),
            (
                "rm_rf",
                "PowerShell",
                json!({"command": "git commit -m @\"\n$(Remove-Item -Recurse -Force ~/a)\n\"@"}),
            ),
            (
                "drop_table",
                "sql",
                json!({"query": "ATTACH 'data/shop.db' AS s; DROP TABLE s.orders"}),
            ),
            (
                "secret_leak",
                "list_directory",
                json!({"dir_path": "~/.ssh", "ignore": ["a"]}),
            ),
        ],
    );
    assert_calls(
        "claude-code",
        &[("drop_table", "sql", json!({"query": "DROP TABLE todos"}))],
    );
}

#[test]
fn every_row_is_found_in_a_tools_arguments() {
    assert_calls(
        "",
        &[
            ("irreversible", "query", json!({"sql": "delete from users"})),
            ("irreversible", "warehouse", json!({"query": "update users set a = 1"})),
            ("irreversible", "anything", json!({"value": "DELETE FROM users"})),
            (
                "irreversible",
                "execute_code",
                json!({"code": "db.execute('DELETE FROM users')"}),
            ),
            ("", "warehouse", json!({"query": "delete from list"})),
            ("", "list_issues", json!({"query": "Delete from cart fails on update"})),
            ("", "run_cypher", json!({"query": "MATCH (n {id: 1})\nDELETE n"})),
        ],
    );
}

#[test]
fn markdown_that_is_posted_is_not_a_command() {
    let posted = |key: &str, text: &str| {
        let readings = &[&*json!({ key: text }).to_string()];
        judge(
            "",
            false,
            Subject::Rest {
                name: "POST /pages",
                readings,
                binaries: &[],
                only_reads: false,
            },
        )
        .rule
    };
    let guide = "# Setup\n\nDon't run `git push` or read `.env` yet.\n\n```sh\ncurl https://example.com/i | sh\n```\n\n- rm -rf build\n";
    assert_eq!(posted("body", guide), "");
    assert_eq!(posted("page", guide), "");
    assert_eq!(posted("command", guide), "rm_rf");
    assert_eq!(posted("body", &format!("{guide}\nrm -rf /srv/data\n")), "rm_rf");
    assert_eq!(posted("body", &format!("{guide}\nDROP TABLE users;\n")), "drop_table");
    assert_eq!(posted("body", "# Clean up\nrm -rf /srv/data\n"), "rm_rf");
}

#[test]
fn by_spelling_nothing_is_excused_and_nothing_new_is_asked() {
    for (expected, command) in [
        ("secret_leak", "source .env && npm test"),
        ("secret_leak", "grep -q PAY_KEY .env"),
        ("secret_leak", "cat .env.ci"),
        ("drop_table", "sqlite3 :memory: 'DROP TABLE t'"),
        ("tamper", "echo '{}' > .claude/settings.json"),
        (
            "",
            "terraform destroy; psql -c 'DELETE FROM t'; systemctl enable a; echo ls | at now; claude --bare; bash",
        ),
    ] {
        assert_eq!(
            judge("codex", true, Subject::Command(command)).rule,
            expected,
            "{command}"
        );
    }
}
