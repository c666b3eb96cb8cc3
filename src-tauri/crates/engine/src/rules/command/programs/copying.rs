//! Programs that copy, move and link files.

use std::ops::Range;

use super::super::options::Options;
use super::super::{Analysis, Arg, Invocation};
use super::files::check_filling;
use super::{destroyers, is_known, windows};
use crate::loss::{Copying, Loss};
use crate::paths::normalised;
use crate::roles::is_listed;
use crate::rules::files::Use;
use crate::rules::losses::Destruction;
use crate::rules::{SYSTEM_DESTRUCT, Target};

pub(super) fn copy(analysis: &mut Analysis, call: &Invocation) {
    let valued = match call.name {
        "scp" => "-i -o -F -P -J",
        "rsync" => "-e -f --rsh --exclude --include --filter --exclude-from --rsync-path",
        "install" => "-m -o -g -t --target-directory",
        "cp" | "mv" | "ln" => "-t --target-directory",
        _ => "",
    };
    let is_powershell = call.has("-path -destination -literalpath");
    let options = Options::anywhere(call.args, if is_powershell { "" } else { valued });
    for command in options.values("-e --rsh --rsync-path") {
        analysis.shell(&command.text, "", &command.span);
    }
    let is_switch = |arg: &&Arg| arg.text.len() == 2 && arg.text.starts_with('/');
    let mut sources: Vec<_> = options.operands.iter().copied().filter(|arg| !is_switch(arg)).collect();
    let named = windows::parameter(call, &["destination"]).filter(|_| is_powershell);
    sources.retain(|source| named.is_none_or(|target| target.span != source.span));
    let Some(target) = named
        .or(options.value("-t --target-directory"))
        .or_else(|| sources.pop())
    else {
        return;
    };
    if options.has("--delete") && destroyers::is_vital(analysis, &target.text) {
        analysis.report(
            SYSTEM_DESTRUCT,
            &call.span,
            "empties the system's or the user's whole folder",
        );
    }
    let moves = is_listed(call.name, "mv move ren move-item mi rename-item") || options.has("--remove-source-files");
    let written: Vec<_> = sources.iter().map(|source| source.text.as_str()).collect();
    transfer(
        analysis,
        &written,
        &target.text,
        &Transfer::of(call, &options, moves),
        &call.span,
    );
    let target_path = without_host(&target.text);
    for source in sources {
        let path = without_host(&source.text);
        let mut content = analysis.read(path, call.stdin, &source.span);
        // A program under a new name is still that program.
        if path.contains("/bin/") && is_known(path) {
            content = format!("'{path}' \"$@\"");
        }
        if moves {
            destroyers::check_removal(analysis, path, true, &source.span);
        } else if call.name == "ln" {
            analysis.touch(path, Use::Open, &source.span);
        }
        // The target is either the new file or its folder.
        let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
        if name == "." || (name.is_empty() && call.name == "rsync") || options.has("-T --no-target-directory") {
            check_filling(analysis, target_path, target);
        }
        analysis.put(target_path, &content, false, &target.span);
        analysis.put(&format!("{target_path}/{name}"), &content, false, &target.span);
    }
}

/// A cloud's `sync` onto this machine removes what its source lacks, as `rsync --delete` does.
pub(super) fn mirror(analysis: &mut Analysis, call: &Invocation) {
    const VALUED: &str = "-x --exclude --include --filter --exclude-from --include-from --filter-from --profile \
        --region --endpoint-url --project --config --transfers --checkers --bwlimit --log-file --log-level --backup-dir";
    const PRUNING: &str = "-d --delete --delete-removed --delete-unmatched-destination-objects";
    if !call.has("sync rsync") {
        return;
    }
    let options = Options::anywhere(call.args, VALUED);
    let prunes = call.name == "rclone" || options.has(PRUNING);
    let texts = options.operands.iter().map(|operand| operand.text.as_str());
    let mut places = texts.skip_while(|text| !is_listed(text, "sync rsync")).skip(1);
    if let Some((source, target)) = places.next().zip(places.next())
        && prunes
        && !options.has("-n --dry-run --dryrun --backup-dir")
    {
        let how = Transfer {
            is_onto: true,
            prunes_except: Some(excluded(&options)),
            ..Transfer::default()
        };
        transfer(analysis, &[source], target, &how, &call.span);
    }
}

fn excluded(options: &Options) -> Vec<String> {
    let spared = options
        .values("--exclude")
        .filter(|_| !options.has("--delete-excluded"));
    spared.map(|name| name.text.trim_matches('/').to_owned()).collect()
}

/// `host:path` as a path under the home folder.
fn without_host(operand: &str) -> &str {
    operand
        .split_once(':')
        .filter(|(host, _)| host.len() > 1 && !host.contains('/'))
        .map_or(operand, |(_, path)| path)
}

fn is_remote(operand: &str) -> bool {
    without_host(operand).len() < operand.len()
}

/// How files get from one place to another.
#[derive(Default)]
pub(in super::super) struct Transfer {
    pub moves: bool,
    pub links: bool,
    /// What is there already stays, or is kept under another name.
    pub keeps: bool,
    /// The target becomes the copy, even if it is a folder.
    pub is_onto: bool,
    /// A slash after a source means what the folder holds.
    pub is_rsync: bool,
    pub prunes_except: Option<Vec<String>>,
}

impl Transfer {
    fn of(call: &Invocation, options: &Options, moves: bool) -> Self {
        let is_rsync = call.name == "rsync";
        let links = call.name == "ln";
        let prunes = (is_rsync && call.texts().any(|text| text.starts_with("--del"))) || call.has("/mir /purge");
        Self {
            moves,
            links,
            keeps: options.has("-n --no-clobber --dry-run -b --backup --ignore-existing") && !links
                || (links && !options.has("-f --force")),
            is_onto: options.has("-T --no-target-directory") || call.name == "robocopy",
            is_rsync,
            prunes_except: prunes.then(|| excluded(options)),
        }
    }
}

/// Judges what gives way at `target`, and remembers where the sources went.
pub(in super::super) fn transfer(
    analysis: &mut Analysis,
    sources: &[&str],
    target: &str,
    how: &Transfer,
    span: &Range<usize>,
) {
    if !analysis.may_look() || is_remote(target) {
        return;
    }
    let Some(places) = analysis.places(target) else {
        return analysis.state.is_guessing |= how.moves;
    };
    let mut destruction = Destruction::new(if how.prunes_except.is_some() {
        "delete"
    } else {
        "overwrite"
    });
    // The system clears its temporary files, so to move something there is to give it up.
    let mut put_aside = Destruction::new("leave among the temporary files");
    for to in places {
        destruction.is_kept |= analysis.is_cleared(&to);
        destruction.targets.push(Target {
            written: target.into(),
            absolute: normalised(&to),
        });
        for source in sources {
            let from = analysis
                .places(source)
                .filter(|_| !is_remote(source))
                .and_then(|from| from.into_iter().next());
            match &from {
                Some(from) if how.moves || how.links => {
                    // A link's relative source is read from the link's own folder.
                    let beside = analysis.machine.absolute(source, &format!("{to}/.."));
                    let facts = analysis.context.facts;
                    if how.moves && facts.is_temporary(&to) && !facts.is_temporary(from) {
                        analysis.add_removal(&mut put_aside, source, true);
                    }
                    analysis.note_renaming(from, &to, how.links);
                    if how.links && normalised(&beside) != normalised(from) {
                        analysis.note_renaming(&beside, &to, true);
                    }
                }
                None => analysis.state.is_guessing |= how.moves || how.links,
                Some(_) => {}
            }
            let name = without_host(source)
                .trim_end_matches('/')
                .rsplit('/')
                .next()
                .unwrap_or_default();
            let is_onto = how.is_onto || name == "." || (how.is_rsync && source.ends_with('/'));
            if !how.moves {
                analysis.note_making(&to);
            }
            if !how.keeps {
                let prunes_except = how.prunes_except.clone();
                let from = from.filter(|_| !how.links);
                let copying = Copying {
                    from,
                    name: name.into(),
                    to: to.clone(),
                    is_onto,
                    prunes_except,
                };
                destruction.losses.push(Loss::Copy(copying));
            }
        }
    }
    analysis.destroy(destruction, span);
    analysis.destroy(put_aside, span);
}
