//! The rule reference in the docs is generated from the rules.

use std::fs;

use af_engine::rules::{Rule, catalog};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../docs/rules.md");
const REFRESH: &str = "UPDATE_DOCS=1 cargo test -p af-engine --test rules reference";

fn row(rule: &Rule) -> String {
    format!(
        "| [`{0}`](#{0}) | {1} | {2} |\n",
        rule.id,
        rule.action.as_str(),
        rule.title
    )
}

fn section(rule: &Rule) -> String {
    let Rule {
        id,
        reason,
        covers,
        safer,
        examples,
        ..
    } = rule;
    let stops = examples.stops.join("\n");
    let passes = examples.passes.join("\n");
    let examples = format!("```text\n# Stopped\n{stops}\n\n# Passes\n{passes}\n```");
    format!("\n### {id}\n\n{reason}\n\n**Covers:** {covers}\n\n**Safer:** {safer}\n\n{examples}\n")
}

#[test]
fn the_reference_is_current() {
    let page = fs::read_to_string(PAGE).unwrap().replace("\r\n", "\n");
    let marker = format!("<!-- The rest is generated from rules/*.yaml: {REFRESH} -->\n");
    let (introduction, _) = page.split_once(&marker).unwrap();
    let rows: String = catalog().iter().map(row).collect();
    let sections: String = catalog().iter().map(section).collect();
    let current = format!("{introduction}{marker}\n| Rule | Default | About |\n|---|---|---|\n{rows}{sections}");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(PAGE, &current).unwrap();
    } else {
        assert!(page == current, "docs/rules.md has drifted: run {REFRESH}");
    }
}
