//! The hard rules: a value and its role in, every rule that it breaks out.

mod catalog;
mod files;

use std::ops::Range;

pub use catalog::*;
use files::Use;

use crate::paths::{self, Machine};
use crate::roles::{Access, Role};
use crate::secrets;

/// The rule of a finding about input that is past a limit. No policy can turn it off.
pub const UNREADABLE: &str = "unreadable";

/// One match of a rule.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finding {
    pub rule: &'static str,
    /// The offending part of the judged text.
    pub span: Range<usize>,
    /// What was seen, as a clause: "reads a file that holds credentials". It never quotes the text.
    pub note: String,
}

/// Every match in `text`, read as `role` says.
pub fn scan(role: Role, access: Access, text: &str, machine: &Machine) -> Vec<Finding> {
    let mut findings = match role {
        Role::Path => scan_path(text, access, machine),
        Role::Url | Role::Unknown if looks_like_path(text.trim()) => scan_path(text, access, machine),
        _ => Vec::new(),
    };
    findings.extend(credentials(text));
    findings
}

/// Every match in a command that starts without a shell. Spans are in `argv.join(" ")`.
pub fn scan_argv(argv: &[&str], machine: &Machine) -> Vec<Finding> {
    scan(Role::Command, Access::Read, &argv.join(" "), machine)
}

fn scan_path(text: &str, access: Access, machine: &Machine) -> Vec<Finding> {
    // An editing tool shows what it edits, and a moved file can be read under its new name.
    let uses: &[Use] = if access == Access::Write { &[Use::Change, Use::Show] } else { &[Use::Show] };
    let mut breaches: Vec<_> =
        uses.iter().filter_map(|&usage| files::judge(text.trim(), usage, &machine.cwd, machine)).collect();
    breaches.dedup_by_key(|(rule, _)| *rule);
    breaches.into_iter().map(|(rule, note)| Finding { rule, span: 0..text.len(), note: note.into() }).collect()
}

fn looks_like_path(text: &str) -> bool {
    if paths::is_rooted(text) {
        return !text.contains('\n');
    }
    let is_one_word = || !text.contains(char::is_whitespace) && !text.contains("://");
    text.len() <= 1024 && (text.starts_with('.') || text.contains(['/', '\\'])) && is_one_word()
}

fn credentials(text: &str) -> impl Iterator<Item = Finding> {
    secrets::credentials(text).into_iter().map(|credential| Finding {
        rule: SECRET_EXFIL,
        span: credential.span,
        note: format!("holds a credential ({})", credential.kind),
    })
}
