//! The rule reference in the docs is generated from the rules.

use std::fs;

use af_engine::rules::{Rule, catalog};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../docs/rules.md");
const REFRESH: &str = "UPDATE_DOCS=1 cargo test -p af-engine --test rules reference";

fn section(rule: &Rule) -> String {
    let Rule { id, title, covers, .. } = rule;
    let action = rule.action.as_str();
    let stopped = &rule.examples.stops[0];
    let passed = &rule.examples.passes[0];
    let example = format!("It stops `{stopped}`, but not `{passed}`.");
    format!("\n### {id}\n\n{title}. The default is `{action}`.\n\n**Covers:** {covers}\n\n{example}\n")
}

#[test]
fn the_reference_is_current() {
    let page = fs::read_to_string(PAGE).unwrap().replace("\r\n", "\n");
    let marker = format!("<!-- The rest is generated from rules/*.yaml: {REFRESH} -->\n");
    let (introduction, _) = page.split_once(&marker).unwrap();
    let sections: String = catalog().iter().map(section).collect();
    let current = format!("{introduction}{marker}{sections}");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(PAGE, &current).unwrap();
    } else {
        assert!(page == current, "docs/rules.md has drifted: run {REFRESH}");
    }
}
