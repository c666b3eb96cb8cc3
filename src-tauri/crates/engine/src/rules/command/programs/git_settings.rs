//! `git config`: which settings are harmless, and which can run a program or send work somewhere else.

use std::ops::Range;

use super::super::Analysis;
use super::super::options::Options;
use super::git::finding;
use crate::roles::is_listed;
use crate::rules::GIT_DANGER;

/// Sections in which no setting names a program, a file to obey or an address.
const HARMLESS_SECTIONS: &str = "user color advice status column log blame rerere i18n feature index checkout";
const HARMLESS_SETTINGS: &str = "init.defaultbranch pull.rebase pull.ff push.autosetupremote fetch.prune merge.ff \
    merge.conflictstyle rebase.autostash rebase.autosquash rebase.updaterefs commit.gpgsign commit.verbose tag.gpgsign \
    tag.sort branch.sort diff.algorithm diff.renames diff.colormoved core.autocrlf core.eol core.safecrlf core.filemode \
    core.ignorecase core.quotepath core.longpaths core.whitespace core.abbrev core.commentchar core.precomposeunicode \
    core.untrackedcache core.sparsecheckout core.compression gc.auto maintenance.auto http.postbuffer help.autocorrect";

pub(super) fn is_harmless(key: &str) -> bool {
    is_listed(key, HARMLESS_SETTINGS)
        || key
            .split_once('.')
            .is_some_and(|(section, _)| is_listed(section, HARMLESS_SECTIONS))
}

pub(super) fn config(analysis: &mut Analysis, options: &Options, span: &Range<usize>) {
    let key = key(options);
    if !changes_configuration(options) || (!analysis.context.by_spelling && changes_only_harmless(options)) {
        return;
    }
    analysis.state.git.has_changed_settings = true;
    let note = match key.contains('.') && key.len() < 80 && !key.contains([':', '@']) {
        true => format!("changes the setting {key}, and Git's settings can run programs or send work elsewhere"),
        false => "changes Git's settings, which can run programs or send work elsewhere".into(),
    };
    analysis.report_finding(finding(GIT_DANGER, span, &note));
}

/// Whether the command changes only a repository among the temporary files.
pub(super) fn is_in_scratch(analysis: &Analysis, options: &Options) -> bool {
    let Some(facts) = analysis.facts().filter(|_| !options.has("--global --system -f --file")) else {
        return false;
    };
    let is_scratch = |folders: Vec<std::rc::Rc<str>>| folders.iter().all(|folder| facts.is_scratch_repository(folder));
    options.operands.len() > 1 && !analysis.state.is_guessing && analysis.possible_folders().is_some_and(is_scratch)
}

/// Whether a later push may go somewhere else for it.
pub(super) fn may_redirect(subcommand: &str, options: &Options) -> bool {
    subcommand == "remote" || !changes_only_harmless(options)
}

fn key<'a>(options: &Options<'a>) -> &'a str {
    options.operand(usize::from(is_listed(options.operand(0), "set unset")))
}

fn changes_only_harmless(options: &Options) -> bool {
    is_harmless(key(options)) && !options.has("-e -f --file --edit") && !options.has_abbreviated("rename-section")
}

fn changes_configuration(options: &Options) -> bool {
    const WRITES: [&str; 6] = [
        "unset-all",
        "add",
        "replace-all",
        "rename-section",
        "remove-section",
        "edit",
    ];
    const READS: &str = "-l --list --get --get-all --get-regexp --get-urlmatch --get-color --get-colorbool";
    let reads = options.has(READS) || is_listed(options.operand(0), "get list");
    let writes = options.has("-e") || WRITES.iter().any(|name| options.has_abbreviated(name));
    writes || (!reads && (options.operands.len() > 1 || options.operand(0) == "edit"))
}
