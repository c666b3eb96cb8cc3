//! Git: which subcommand runs, and whether this form of it only reads.

use super::super::options::Options;
use super::super::{Analysis, Arg, Invocation, join, marks};
use super::{git_losses, git_remotes, git_settings, making, unknown};
use crate::context::Location;
use crate::roles::is_listed;
use crate::rules::files::Use;
use crate::rules::{Finding, GIT_DANGER, GIT_SUPPLY, RuleId};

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

/// What earlier Git commands of the same command line have changed.
#[derive(Default)]
pub(in super::super) struct GitState {
    /// The folders in which a repository was made.
    pub(super) repositories: Vec<String>,
    pub(super) checked_out: Option<String>,
    pub(super) has_made_branch: bool,
    pub(super) deleted_branches: Vec<String>,
    pub(super) has_committed: bool,
    pub(super) has_stashed: bool,
    pub(super) has_applied_stash: bool,
    /// Remotes may no longer lead where the repository's settings now say.
    pub(super) has_changed_settings: bool,
}

pub(super) fn git(analysis: &mut Analysis, call: &Invocation) -> String {
    let global = Options::leading(call.args, GLOBAL_VALUED);
    let cwd = std::rc::Rc::clone(&analysis.cwd);
    let is_set = |name: &&str| analysis.state.variables.contains_key(*name);
    let is_moved = global.has("--git-dir --work-tree") || ["GIT_DIR", "GIT_WORK_TREE"].iter().any(is_set);
    if is_moved || call.name == "yadm" {
        analysis.context.location = Location::Elsewhere;
    }
    global
        .values("-C --work-tree")
        .for_each(|folder| analysis.touch(&folder.text, Use::Attributes, &folder.span));
    global
        .values("-C")
        .for_each(|folder| analysis.change_folder_to(&folder.text));
    with_settings(analysis, call, &global);
    let asks_for_top =
        matches!(global.rest, [verb, only] if verb.text == "rev-parse" && only.text == "--show-toplevel");
    let top = analysis
        .facts()
        .filter(|_| asks_for_top && *analysis.cwd == analysis.machine.cwd);
    analysis.cwd = cwd;
    top.and_then(|facts| facts.project())
        .or_else(|| Some(super::git_lists::printed_by(global.rest)?.text()))
        .unwrap_or_else(|| marks::origin(call.stdin))
}

fn with_settings(analysis: &mut Analysis, call: &Invocation, global: &Options) {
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
    analysis.state.git.has_changed_settings |= settings.iter().any(|(key, _)| !git_settings::is_harmless(key));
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
        "rebase" | "difftool" => "-x --exec --extcmd --onto -X -s --strategy --strategy-option",
        "checkout" | "switch" | "worktree" => "-b -B -c -C --orphan --create --force-create",
        "restore" => "-s --source",
        "clone" => "-b -o -c -j --branch --origin --depth --filter --config --reference --jobs --template",
        "init" => "-b --initial-branch",
        "filter-branch" => "--tree-filter --index-filter",
        "grep" => "-e -A -B -C -m --max-depth",
        "log" => "-S -G --grep --output",
        "diff" | "show" => "--output",
        "archive" => "-o --output",
        _ => "",
    };
    let options = Options::anywhere(args, valued);
    if matches!(args, [only] if is_listed(&only.text, "-h --help")) || !analysis.spend(args.len()) {
        return;
    }
    for command in options.values("-x --exec --extcmd --upload-pack --receive-pack --tree-filter --index-filter") {
        analysis.shell(&command.text, "", &command.span);
    }
    if let Some(file) = options
        .value("-o --output")
        .filter(|_| is_listed(name, "diff log show archive"))
    {
        analysis.write(&file.text, &marks::UNKNOWN.to_string(), false, &file.span);
    }
    // With an unknown part, `-n` may be something else.
    let is_doubtful = |arg: &Arg| {
        arg.text.starts_with("--no-d")
            || (marks::strip(&arg.text).starts_with('-') && arg.text.contains(marks::is_mark))
    };
    let is_dry = options.has("-n --dry-run") && !args.iter().any(is_doubtful);
    let action = options.operand(0);
    if !is_dry {
        touch_named_files(analysis, name, &options);
    }
    if git_losses::judge(
        analysis,
        &git_losses::Subcommand {
            name,
            args,
            options: &options,
            is_dry,
            is_forced,
        },
        &call.span,
    ) {
        return;
    }
    let (rule, note) = match name {
        "push" if !is_dry => return git_remotes::push(analysis, &options, &call.span),
        "send-pack" | "http-push" if !is_dry => (GIT_DANGER, "pushes to a remote"),
        "lfs" | "svn" if is_listed(action, "push dcommit") && !is_dry => (GIT_DANGER, "pushes to a remote"),
        "lfs" | "svn" if action == "clone" => (GIT_SUPPLY, "clones a repository"),
        "subtree" if options.operands.iter().any(|word| word.text == "push") => (GIT_DANGER, "pushes to a remote"),
        "init" => return make_repository(analysis, if action.is_empty() { "." } else { action }),
        "remote" | "config" if git_settings::is_in_scratch(analysis, &options) => {
            return analysis.state.git.has_changed_settings |= git_settings::may_redirect(name, &options);
        }
        "filter-branch" | "filter-repo" if !options.has("--analyze") => (GIT_DANGER, "rewrites history"),
        "send-email" if !options.has("--dry-run") => (GIT_DANGER, "sends e-mail"),
        // It only forgets the branches that are gone from the remote.
        "remote" if action == "prune" && analysis.may_look() => return,
        "remote" if !is_dry && is_listed(action, "add remove rm rename set-url set-head set-branches prune") => {
            analysis.state.git.has_changed_settings = true;
            (GIT_DANGER, "changes a remote")
        }
        "config" => return git_settings::config(analysis, &options, &call.span),
        _ if name == "credential" || (name.starts_with("credential-") && is_listed(action, "get store erase")) => {
            (GIT_DANGER, "reads or changes stored credentials")
        }
        "clone" => return git_remotes::clone(analysis, action, options.operand(1), &call.span),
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
    analysis.report_finding(finding(rule, &call.span, note));
}

/// Git removes and replaces the files that it is given as surely as `rm` and `cp` do.
fn touch_named_files(analysis: &mut Analysis, name: &str, options: &Options) {
    let is_index_only = options.has("--cached") || (options.has("-S --staged") && !options.has("-W --worktree"));
    let last = options.operands.len().saturating_sub(1);
    for (index, file) in options.operands.iter().enumerate().filter(|_| !is_index_only) {
        let usage = match name {
            "mv" if index == last => Use::Change,
            "rm" | "mv" => Use::Remove,
            "restore" => Use::Change,
            // The first is the commit to take them from.
            "checkout" if index > 0 => Use::Change,
            _ => continue,
        };
        analysis.touch(&file.text, usage, &file.span);
    }
}

/// A finding whose note says all that there is to say.
pub(super) fn finding(rule: RuleId, span: &std::ops::Range<usize>, note: &str) -> Finding {
    Finding {
        sentence: format!("It {}.", marks::strip(note)),
        ..Finding::new(rule, span.clone(), note)
    }
}

/// Notes that `folder` will be a repository of its own, unless it is one already.
pub(super) fn make_repository(analysis: &mut Analysis, folder: &str) {
    let Some([path]) = analysis
        .places(folder)
        .and_then(|places| <[String; 1]>::try_from(places).ok())
    else {
        return;
    };
    if analysis
        .facts()
        .is_some_and(|facts| facts.is_absent(&format!("{path}/.git")))
    {
        analysis.state.git.repositories.push(crate::paths::normalised(&path));
        making::make(analysis, folder);
    }
}

/// The command lines of GitHub and GitLab.
pub(super) fn forge(analysis: &mut Analysis, call: &Invocation) -> String {
    let options = Options::anywhere(
        call.args,
        "-t -b -m -S -q -d --title --body --notes --search --jq --description",
    );
    if is_listed(options.operand(0), "repo gist") && options.operand(1) == "clone" {
        let host = if call.name == "gh" { "github.com" } else { "gitlab.com" };
        let repository = options.operand(2);
        let url = if repository.contains(':') {
            repository.into()
        } else {
            format!("https://{host}/{repository}")
        };
        git_remotes::clone(analysis, &url, options.operand(3), &call.span);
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
