//! The Git commands that discard changes, untracked files, stashes or commits.

use std::ops::Range;

use super::super::destroying::below;
use super::super::listings::Listing;
use super::super::options::Options;
use super::super::{Analysis, Arg, marks};
use super::git::{finding, make_repository};
use crate::loss::{Branch, GitLoss, Ignored, Loss};
use crate::paths::normalised;
use crate::roles::is_listed;
use crate::rules::losses::Destruction;
use crate::rules::{GIT_DANGER, Target};

/// How many of the branches that a command deletes are remembered.
const MOST_DELETED: usize = 256;
/// Copying a name costs as much as reading this many bytes.
const NAME_COST: usize = 4;

pub(super) struct Subcommand<'a> {
    pub name: &'a str,
    pub args: &'a [Arg],
    pub options: &'a Options<'a>,
    pub is_dry: bool,
    /// The settings let `git clean` go without `-f`.
    pub is_forced: bool,
}

impl Subcommand<'_> {
    fn has_force(&self) -> bool {
        self.options.has("-f") || self.options.has_abbreviated("force")
    }

    fn operands(&self) -> Vec<&str> {
        self.options
            .operands
            .iter()
            .map(|operand| operand.text.as_str())
            .collect()
    }
}

/// Losses with their paths as they were written, and how the spelling alone describes them.
#[derive(Default)]
struct Plan {
    losses: Vec<GitLoss>,
    spelt: Option<&'static str>,
    /// The work tree that it acts on, if not this one.
    folder: Option<String>,
    is_kept: bool,
}

impl From<Vec<GitLoss>> for Plan {
    fn from(losses: Vec<GitLoss>) -> Self {
        Self {
            losses,
            ..Self::default()
        }
    }
}

/// Returns whether this was a subcommand of that kind.
pub(super) fn judge(analysis: &mut Analysis, command: &Subcommand, span: &Range<usize>) -> bool {
    let options = command.options;
    let plan = match command.name {
        "checkout" | "switch" => checkout(analysis, command),
        "restore" if options.has("-p --patch") || (options.has("-S --staged") && !options.has("-W --worktree")) => {
            return true;
        }
        "restore" => vec![changes(&command.operands(), options.has("-S --staged"))].into(),
        "rm" if command.has_force() && !options.has("--cached") && !command.is_dry => {
            vec![changes(&command.operands(), true)].into()
        }
        "checkout-index" if command.has_force() => vec![changes(&command.operands(), false)].into(),
        "read-tree" if options.has("-u") && options.has("--reset") => vec![changes(&[], true)].into(),
        "apply" if options.has("-R --reverse") && !options.has("--check --cached --stat") => {
            // We cannot tell how much of the changes the patch holds.
            Plan {
                is_kept: true,
                ..vec![changes(&[], false)].into()
            }
        }
        "reset" => reset(analysis, command),
        "clean" if !command.is_dry && (command.is_forced || command.has_force()) => clean(command),
        "branch" => branch(analysis, command),
        "update-ref" => match options.operand(0).strip_prefix("refs/heads/") {
            Some(name) => vec![moved(
                name,
                command.operands().get(1).copied().filter(|_| !options.has("-d")),
            )]
            .into(),
            None if options.operand(0) == "refs/stash" => vec![GitLoss::Stash(None)].into(),
            None => return true,
        },
        "stash" => stash(analysis, command),
        "reflog" if options.operand(0) == "expire" && !command.is_dry && command.options.has("--all") => {
            vec![GitLoss::Stash(None)].into()
        }
        "worktree" => worktree(analysis, command),
        "rebase" => match rebase(analysis, command) {
            Some(plan) => plan,
            None => {
                let note = "rewrites history in a way that can drop commits or changes";
                analysis.report_finding(finding(GIT_DANGER, span, note));
                return true;
            }
        },
        "commit" => {
            analysis.state.git.has_committed = true;
            return true;
        }
        _ => return false,
    };
    carry_out(analysis, plan, command, span);
    true
}

fn carry_out(analysis: &mut Analysis, plan: Plan, command: &Subcommand, span: &Range<usize>) {
    if plan.losses.is_empty() && plan.spelt.is_none() {
        return;
    }
    // Where the paths or branches are unknown, all of them are saved. Only a whole list is sure enough to ask about.
    let mut unknown = command
        .options
        .operands
        .iter()
        .filter(|operand| operand.text.contains(marks::is_mark));
    let is_vague = unknown.any(|operand| analysis.state.is_guessing || Listing::of(&operand.text).is_none());
    let mut destruction = Destruction {
        spelt: plan.spelt.map(|note| (GIT_DANGER, note)),
        is_partly_unknown: command.args.iter().any(|arg| arg.text.contains(marks::is_mark)),
        is_kept: plan.is_kept || is_vague,
        ..Destruction::new("discard")
    };
    let folders = analysis
        .places(plan.folder.as_deref().unwrap_or("."))
        .unwrap_or_default();
    // A pattern may stand for the folders of many repositories.
    destruction.is_partly_unknown |= folders.iter().any(|folder| folder.contains('*'));
    let is_new = |folder: &String| {
        let folder = normalised(folder);
        // What is there already can be lost, new as the repository is.
        let holds =
            |repository: &String| below(&folder, repository).is_some() && analysis.context.facts.is_absent(repository);
        analysis.state.git.repositories.iter().any(holds)
    };
    let is_sure = analysis.facts().is_some() && !analysis.state.is_guessing && !folders.is_empty();
    if is_sure && (plan.losses.is_empty() || folders.iter().all(is_new)) {
        return;
    }
    for folder in &folders {
        destruction.targets.push(Target {
            written: String::new(),
            absolute: normalised(folder),
        });
        let resolve = |path: &mut String| *path = analysis.machine.absolute(path, folder);
        for mut loss in plan.losses.iter().cloned() {
            match &mut loss {
                GitLoss::Changes { paths, .. } | GitLoss::Untracked { paths, .. } => paths.iter_mut().for_each(resolve),
                GitLoss::BranchOrPath { path, .. } => resolve(path),
                GitLoss::Branch { .. } | GitLoss::Branches | GitLoss::Stash(_) => {}
            }
            destruction.losses.push(Loss::Git {
                folder: folder.clone(),
                loss,
            });
        }
    }
    analysis.destroy(destruction, span);
}

/// Pathspecs as plain paths. One that we cannot read stands for everything, and one that excludes is left out.
fn paths(pathspecs: &[&str]) -> Vec<String> {
    let excludes = |path: &&str| [":!", ":^", ":(exclude"].iter().any(|magic| path.starts_with(magic));
    let included: Vec<_> = pathspecs.iter().copied().filter(|path| !excludes(path)).collect();
    let is_unreadable = included
        .iter()
        .any(|path| path.starts_with(':') || path.contains(marks::is_mark));
    included
        .into_iter()
        .filter(|_| !is_unreadable)
        .map(String::from)
        .collect()
}

fn changes(pathspecs: &[&str], staged_too: bool) -> GitLoss {
    GitLoss::Changes {
        paths: paths(pathspecs),
        staged_too,
    }
}

fn moved(name: &str, to: Option<&str>) -> GitLoss {
    moved_to(Branch::Named(name.into()), to)
}

fn moved_to(branch: Branch, to: Option<&str>) -> GitLoss {
    GitLoss::Branch {
        branch,
        up_to: None,
        to: to.map(String::from),
        others: Vec::new(),
    }
}

fn checkout(analysis: &mut Analysis, command: &Subcommand) -> Plan {
    let options = command.options;
    let operands = command.operands();
    let after_dashes = command.args.iter().rev().position(|arg| arg.text == "--");
    let (before, pathspecs) = operands.split_at(operands.len().saturating_sub(after_dashes.unwrap_or(0)));
    let created = options
        .value("-b -B -c -C --orphan --create --force-create")
        .map(|name| name.text.as_str());
    let mut losses = Vec::new();
    if let Some(name) = options.value("-B -C --force-create") {
        losses.push(moved(&name.text, Some(before.first().unwrap_or(&"HEAD"))));
    }
    match (before, pathspecs) {
        _ if options.has("-p --patch") => {}
        (_, [_, ..]) => losses.push(changes(pathspecs, !before.is_empty())),
        ([_, _, ..], _) if command.name == "checkout" => losses.push(changes(before, true)),
        _ => {
            let word = before.first().copied();
            let is_path = word.is_some_and(|word| {
                word == "."
                    || word.starts_with("./")
                    || word.contains('*')
                    || Listing::of(word) == Some(Listing::Tracked)
            });
            match word {
                _ if is_path => losses.push(changes(before, false)),
                _ if command.has_force() || options.has("--discard-changes") => losses.push(changes(&[], true)),
                Some(word) if command.name == "checkout" && created.is_none() => {
                    losses.push(GitLoss::BranchOrPath {
                        word: word.into(),
                        path: word.into(),
                    });
                }
                _ => {}
            }
            if let Some(branch) = created.or(word.filter(|_| !is_path)) {
                analysis.state.git.checked_out = Some(branch.into());
                analysis.state.git.has_made_branch = created.is_some();
            }
        }
    }
    Plan {
        is_kept: analysis.state.git.has_stashed,
        ..losses.into()
    }
}

fn reset(analysis: &Analysis, command: &Subcommand) -> Plan {
    let options = command.options;
    let discards = options.has_abbreviated("hard") || options.has("--merge");
    let git = &analysis.state.git;
    let mut losses = Vec::from_iter(discards.then(|| changes(&[], true)));
    let target = command.operands().first().copied().filter(|target| *target != "HEAD");
    // The other forms leave the commits' changes in the work tree.
    if let Some(target) = target.filter(|_| discards || options.has("--keep")) {
        losses.push(moved_to(Branch::CheckedOut(git.checked_out.clone()), Some(target)));
    }
    Plan {
        spelt: discards.then_some("discards uncommitted work"),
        is_kept: target.is_none() && (git.has_stashed || git.has_committed),
        ..losses.into()
    }
}

fn clean(command: &Subcommand) -> Plan {
    let options = command.options;
    let operands = command.operands();
    let loss = GitLoss::Untracked {
        paths: if operands.is_empty() {
            vec![".".into()]
        } else {
            paths(&operands)
        },
        in_folders: options.has("-d") || !operands.is_empty(),
        ignored: match (options.has("-x"), options.has("-X")) {
            (true, _) => Ignored::Too,
            (_, true) => Ignored::Only,
            _ => Ignored::Kept,
        },
        except: options
            .values("-e --exclude")
            .filter(|_| !options.has("-X"))
            .map(|name| name.text.trim_matches('/').into())
            .collect(),
    };
    Plan {
        spelt: Some("deletes untracked files"),
        ..vec![loss].into()
    }
}

fn branch(analysis: &mut Analysis, command: &Subcommand) -> Plan {
    let options = command.options;
    let operands = command.operands();
    let deletes = options.has("-d -D") || options.has_abbreviated("delete");
    let renames = options.has("-m -M -c -C --move --copy");
    if !(options.has("-D -M -C") || command.has_force()) || options.has("-r --remotes") {
        return Plan::default();
    }
    let losses = match operands[..] {
        _ if deletes && operands.iter().any(|name| name.contains(marks::is_mark)) => vec![GitLoss::Branches],
        // Each loss lists the others.
        _ if deletes && !analysis.spend(operands.len() * operands.len().min(MOST_DELETED) * NAME_COST) => Vec::new(),
        _ if deletes => {
            let deleted = &mut analysis.state.git.deleted_branches;
            deleted.extend(operands.iter().take(MOST_DELETED).map(|name| name.to_string()));
            deleted.truncate(MOST_DELETED);
            let others = || deleted.clone();
            operands
                .iter()
                .map(|name| GitLoss::Branch {
                    branch: Branch::Named(name.to_string()),
                    up_to: None,
                    to: None,
                    others: others(),
                })
                .collect()
        }
        [from, name] if renames => vec![moved(name, Some(from))],
        [name, to] => vec![moved(name, Some(to))],
        [name] => vec![moved(name, Some("HEAD"))],
        _ => Vec::new(),
    };
    losses.into()
}

fn stash(analysis: &mut Analysis, command: &Subcommand) -> Plan {
    let git = &mut analysis.state.git;
    let named = command
        .options
        .operand(1)
        .trim_start_matches("stash@")
        .trim_matches(['{', '}']);
    let entry = if named.is_empty() { Some(0) } else { named.parse().ok() };
    let mut losses = match command.options.operand(0) {
        "drop" if git.has_stashed && entry == Some(0) => Vec::new(),
        "drop" => vec![GitLoss::Stash(entry)],
        "clear" => vec![GitLoss::Stash(None)],
        action => {
            git.has_applied_stash |= action == "apply";
            git.has_stashed = (git.has_stashed || !is_listed(action, "list show apply branch")) && action != "pop";
            return Plan::default();
        }
    };
    // What was stashed a moment ago is still in the work tree as we look.
    if std::mem::take(&mut git.has_stashed) {
        losses.push(changes(&[], true));
    }
    Plan {
        is_kept: git.has_applied_stash && entry.is_some(),
        ..losses.into()
    }
}

fn worktree(analysis: &mut Analysis, command: &Subcommand) -> Plan {
    let folder = command.options.operand(1);
    match command.options.operand(0) {
        "add" => make_repository(analysis, folder),
        "remove"
            if !analysis.places(folder).is_some_and(|places| {
                places
                    .iter()
                    .all(|place| analysis.context.facts.is_absent(&format!("{place}/.git")))
            }) =>
        {
            // Without force it refuses to lose changes, but takes ignored files all the same.
            let ignored = if command.has_force() {
                Ignored::Too
            } else {
                Ignored::Only
            };
            let mut losses = vec![GitLoss::Untracked {
                paths: Vec::new(),
                in_folders: true,
                ignored,
                except: Vec::new(),
            }];
            losses.extend(command.has_force().then(|| changes(&[], true)));
            return Plan {
                folder: Some(folder.into()),
                ..losses.into()
            };
        }
        _ => {}
    }
    Plan::default()
}

/// None where we cannot tell what it keeps.
fn rebase(analysis: &Analysis, command: &Subcommand) -> Option<Plan> {
    let options = command.options;
    if matches!(command.args, [only] if is_listed(&only.text, "--abort --continue --quit"))
        || options.has("--show-current-patch")
    {
        return Some(Plan::default());
    }
    let variable = |name| analysis.state.variables.get(name);
    let editor = variable("GIT_SEQUENCE_EDITOR")
        .or(variable("GIT_EDITOR"))
        .or(variable("EDITOR"));
    let edits_list = options.has("-i --interactive") && editor.is_none_or(|editor| !is_listed(editor, ": true cat"));
    if options.has("--skip -s --strategy --edit-todo") || (edits_list && options.has("--root")) {
        return None;
    }
    let operands = command.operands();
    let named = operands.get(1).map(|name| Branch::Named(name.to_string()));
    let branch = named.unwrap_or_else(|| Branch::CheckedOut(analysis.state.git.checked_out.clone()));
    let upstream = operands.first().copied().unwrap_or("@{upstream}");
    let onto = options.value("--onto").map(|onto| onto.text.as_str());
    let losses = match onto {
        // Any of the commits may be struck from the list, or lose its changes to the other side's.
        _ if edits_list || options.has("-X --strategy-option") => {
            vec![moved_to(branch, Some(onto.unwrap_or(upstream)))]
        }
        Some(onto) => {
            let up_to = Some(upstream.into());
            vec![GitLoss::Branch {
                branch,
                up_to,
                to: Some(onto.into()),
                others: Vec::new(),
            }]
        }
        None => Vec::new(),
    };
    Some(Plan {
        spelt: Some("rewrites history"),
        ..losses.into()
    })
}
