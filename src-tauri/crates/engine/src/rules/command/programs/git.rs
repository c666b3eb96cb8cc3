//! Git: which subcommand runs, and whether this form of it only reads.

use super::super::options::Options;
use super::super::{Analysis, Arg, Invocation, join, marks};
use super::unknown;
use crate::roles::is_listed;
use crate::rules::files::Use;
use crate::rules::{GIT_DANGER, GIT_SUPPLY};

const GLOBAL_VALUED: &str = "-C -c --git-dir --work-tree --namespace --config-env --super-prefix --attr-source";
/// Endings of the settings whose value Git runs.
const COMMAND_SETTINGS: [&str; 8] = [
    "pager",
    "editor",
    "command",
    "fsmonitor",
    "helper",
    "external",
    "textconv",
    "askpass",
];

pub(super) fn git(analysis: &mut Analysis, call: &Invocation) {
    let global = Options::leading(call.args, GLOBAL_VALUED);
    let mut settings: Vec<_> = global
        .values("-c")
        .filter_map(|arg| arg.text.split_once('='))
        .map(owned)
        .collect();
    let variable = |name: String| analysis.state.variables.get(&name).map(String::as_str);
    settings.extend(global.values("--config-env").filter_map(|arg| {
        let (key, name) = arg.text.split_once('=')?;
        Some(owned((key, variable(name.into())?)))
    }));
    settings.extend((0..8).map_while(|at| {
        Some(owned((
            variable(format!("GIT_CONFIG_KEY_{at}"))?,
            variable(format!("GIT_CONFIG_VALUE_{at}"))?,
        )))
    }));
    for (key, value) in &settings {
        if analysis.spend(value.len()) && COMMAND_SETTINGS.iter().any(|ending| key.ends_with(ending)) {
            analysis.shell(value.trim_start_matches('!'), "", &call.span);
        }
    }
    global
        .values("-C --work-tree")
        .for_each(|folder| analysis.touch(&folder.text, Use::Attributes, &folder.span));
    let [name, args @ ..] = global.rest else { return };
    if global.has("-h --help") {
        return;
    }
    let mut words = vec![name.with(marks::strip(&name.text).to_ascii_lowercase())];
    // An alias can name another, but each is used once.
    while let Some(at) = settings
        .iter()
        .rposition(|(key, _)| key.strip_prefix("alias.") == Some(&words[0].text))
    {
        let (_, value) = settings.remove(at);
        if let Some(script) = value.strip_prefix('!') {
            analysis.shell(&format!("{script} {}", join(args)), "", &call.span);
        }
        if value.trim().is_empty() || !analysis.spend(settings.len() + words.len()) {
            break;
        }
        // Git ignores an alias that hides one of its own commands.
        subcommand(analysis, &words[0].text, args, false, call);
        words.splice(..1, value.split_whitespace().map(|word| name.with(word)));
    }
    words.extend_from_slice(args);
    let is_forced = settings.iter().any(|(key, _)| key == "clean.requireforce");
    subcommand(analysis, &words[0].text, &words[1..], is_forced, call);
}

fn owned((key, value): (&str, &str)) -> (String, String) {
    (key.to_ascii_lowercase(), value.into())
}

pub(super) fn dashed(analysis: &mut Analysis, call: &Invocation) {
    subcommand(analysis, call.name.trim_start_matches("git-"), call.args, false, call);
}

fn subcommand(analysis: &mut Analysis, name: &str, args: &[Arg], is_forced: bool, call: &Invocation) {
    let valued = match name {
        "push" => "-o --push-option --repo --receive-pack --exec",
        "clean" => "-e --exclude",
        "config" => "-f -t --file --blob --type --default --comment",
        "rebase" | "difftool" => "-x --exec --extcmd",
        "filter-branch" => "--tree-filter --index-filter",
        "grep" => "-e -A -B -C -m --max-depth",
        "log" => "-S -G --grep",
        _ => "",
    };
    let options = Options::anywhere(args, valued);
    if matches!(args, [only] if is_listed(&only.text, "-h --help")) || !analysis.spend(args.len()) {
        return;
    }
    for command in options.values("-x --exec --extcmd --upload-pack --receive-pack --tree-filter --index-filter") {
        analysis.shell(&command.text, "", &command.span);
    }
    // With an unknown part, `-n` may be something else.
    let is_doubtful = |arg: &Arg| {
        arg.text.starts_with("--no-d")
            || (marks::strip(&arg.text).starts_with('-') && arg.text.contains(marks::is_mark))
    };
    let is_dry = options.has("-n --dry-run") && !args.iter().any(is_doubtful);
    let action = options.operand(0);
    let (rule, note) = match name {
        "push" | "send-pack" | "http-push" if !is_dry => (GIT_DANGER, "pushes to a remote"),
        "lfs" | "svn" if is_listed(action, "push dcommit") && !is_dry => (GIT_DANGER, "pushes to a remote"),
        "lfs" | "svn" if action == "clone" => (GIT_SUPPLY, "clones a repository"),
        "subtree" if options.operands.iter().any(|word| word.text == "push") => (GIT_DANGER, "pushes to a remote"),
        "reset" if options.has_abbreviated("hard") || options.has("--merge") => {
            (GIT_DANGER, "discards uncommitted work")
        }
        "clean" if !is_dry && (is_forced || options.has("-f") || options.has_abbreviated("force")) => {
            (GIT_DANGER, "deletes untracked files")
        }
        "rebase" if matches!(args, [only] if is_listed(&only.text, "--abort --continue --quit")) => return,
        "rebase" if !options.has("--show-current-patch") => (GIT_DANGER, "rewrites history"),
        "filter-branch" | "filter-repo" if !options.has("--analyze") => (GIT_DANGER, "rewrites history"),
        "send-email" if !options.has("--dry-run") => (GIT_DANGER, "sends e-mail"),
        "remote" if !is_dry && is_listed(action, "add remove rm rename set-url set-head set-branches prune") => {
            (GIT_DANGER, "changes a remote")
        }
        "config" if changes_configuration(&options) => (GIT_DANGER, "changes Git's configuration"),
        _ if name == "credential" || (name.starts_with("credential-") && is_listed(action, "get store erase")) => {
            (GIT_DANGER, "reads or changes stored credentials")
        }
        "clone" => (GIT_SUPPLY, "clones a repository"),
        "submodule" | "bisect" if is_listed(action, "foreach run") => {
            let command = Options::leading(Options::leading(args, "").rest.get(1..).unwrap_or(&[]), "").rest;
            analysis.run(command, "");
            analysis.shell(&join(command), "", &call.span);
            return;
        }
        "submodule" if !action.is_empty() && !is_listed(action, "status summary") => (GIT_SUPPLY, "changes submodules"),
        "log" if !options.has("-p --patch") => return,
        "show" | "cat-file" | "diff" | "blame" | "grep" | "log" | "add"
            if !options.has("--stat --name-only --name-status") =>
        {
            let files = options
                .operands
                .iter()
                .skip(usize::from(name == "grep" && !options.has("-e")));
            let is_excluded = |path: &str| [":!", ":^", ":(exclude"].iter().any(|magic| path.starts_with(magic));
            for file in files.filter(|file| !is_excluded(&file.text)) {
                let path = file.text.split_once(':').map_or(file.text.as_str(), |(_, path)| path);
                analysis.touch(path, if name == "add" { Use::Run } else { Use::Show }, &file.span);
            }
            return;
        }
        _ => return,
    };
    analysis.report(rule, &call.span, note);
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

/// The command lines of GitHub and GitLab.
pub(super) fn forge(analysis: &mut Analysis, call: &Invocation) -> String {
    let options = Options::anywhere(
        call.args,
        "-t -b -m -S -q -d --title --body --notes --search --jq --description",
    );
    if is_listed(options.operand(0), "repo gist") && options.operand(1) == "clone" {
        analysis.report(GIT_SUPPLY, &call.span, "clones a repository");
    }
    if options.operand(0) != "search" {
        options
            .operands
            .iter()
            .for_each(|operand| unknown::open_operand(analysis, operand));
    }
    if options.operand(0) == "api" {
        marks::DOWNLOADED
    } else {
        marks::UNKNOWN
    }
    .into()
}
