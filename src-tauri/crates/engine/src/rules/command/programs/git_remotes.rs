//! `git push` and `git clone`: what this one does, and which later ones a yes covers.

use std::ops::Range;

use super::super::listings::Listing;
use super::super::options::Options;
use super::super::{Analysis, marks};
use super::git::{finding, make_repository};
use crate::loss::{Push, Remote};
use crate::roles::is_listed;
use crate::rules::{Finding, GIT_DANGER, GIT_SUPPLY};
use crate::secrets;

/// Taken for the default branch, beside the one that the remote names.
const USUAL_DEFAULTS: &str = "main master trunk";

pub(super) fn push(analysis: &mut Analysis, options: &Options, span: &Range<usize>) {
    let named = options
        .value("--repo")
        .or(options.operands.first().copied())
        .map(|name| name.text.as_str());
    let refspecs: Vec<_> = options
        .operands
        .iter()
        .skip(1)
        .map(|refspec| match Listing::of(&refspec.text) {
            Some(Listing::CurrentBranch) => "HEAD",
            _ => refspec.text.as_str(),
        })
        .collect();
    let remote = remote(analysis, named, &refspecs);
    if remote.as_ref().is_some_and(|remote| remote.is_temporary) {
        return;
    }
    let branches: Vec<Option<&str>> = match &refspecs[..] {
        [] => vec![remote.as_ref().and_then(|remote| remote.pushed_branch.as_deref())],
        _ => refspecs
            .iter()
            .map(|refspec| destination(refspec, remote.as_ref()))
            .collect(),
    };
    let is_default = |branch: &&str| {
        is_listed(branch, USUAL_DEFAULTS)
            || remote
                .as_ref()
                .is_some_and(|remote| remote.default_branch.as_deref() == Some(branch))
    };
    let to_default = branches.iter().flatten().any(is_default);
    let deletes = options.has("-d --prune")
        || options.has_abbreviated("delete")
        || refspecs.iter().any(|refspec| refspec.starts_with(':'));
    let forces = options.has("-f --force --mirror") || refspecs.iter().any(|refspec| refspec.starts_with('+'));
    let is_understood = options.has_only(
        "-u -q -v -4 -6 --set-upstream --quiet --verbose --progress --porcelain --no-verify --verify --atomic \
         --force-with-lease --force-if-includes",
    );

    let what = match branches.iter().copied().collect::<Option<Vec<_>>>() {
        _ if options.has("--all --mirror --branches") => "every branch".into(),
        _ if options.has("--tags") => "tags".into(),
        Some(names) if to_default && names.len() == 1 => format!("the default branch {}", names[0]),
        Some(names) => names.join(" and "),
        None => "a branch".into(),
    };
    let place = remote
        .as_ref()
        .map(|remote| remote.name.as_str())
        .or(named)
        .unwrap_or("a remote");
    let place = if place.contains(marks::is_mark) {
        "a remote".into()
    } else {
        secrets::mask(place)
    };
    let note = match (deletes, forces) {
        (true, _) => format!("deletes {what} on {place}"),
        (_, true) => format!("pushes {what} to {place} by force, which can erase commits there"),
        _ => format!("pushes {what} to {place}"),
    };
    let mut finding = finding(GIT_DANGER, span, &note);
    if analysis.state.git.has_changed_settings {
        finding
            .sentence
            .push_str(" It changes Git's settings first, so the push may go somewhere else.");
    }
    let is_routine = is_understood && !(to_default || deletes || forces) && branches.iter().all(Option::is_some);
    if let Some(remote) = remote.as_ref().filter(|remote| is_routine && !remote.has_tag) {
        finding.grant = format!("push to {}", remote.url);
        finding.covers =
            format!("later pushes to {place}, but not those that force, delete or change the default branch");
    }
    analysis.report_finding(finding);
}

/// None where we cannot be sure where the push goes.
fn remote(analysis: &Analysis, name: Option<&str>, refspecs: &[&str]) -> Option<Remote> {
    let state = &analysis.state;
    let is_unknown = name.iter().chain(refspecs).any(|word| word.contains(marks::is_mark));
    if state.git.has_changed_settings || state.is_guessing || is_unknown {
        return None;
    }
    let [folder] = &analysis.possible_folders()?[..] else {
        return None;
    };
    let push = Push {
        remote: name.map(String::from),
        switched_to: state.git.checked_out.clone(),
        is_new_branch: state.git.has_made_branch,
        names: refspecs
            .iter()
            .filter_map(|refspec| refspec.split(':').next())
            .map(String::from)
            .collect(),
    };
    analysis.facts()?.remote(folder, push)
}

/// The branch that a refspec changes, if it is one branch.
fn destination<'a>(refspec: &'a str, remote: Option<&'a Remote>) -> Option<&'a str> {
    let name = refspec.trim_start_matches('+').rsplit(':').next()?;
    let name = name
        .strip_prefix("refs/heads/")
        .or(name.strip_prefix("heads/"))
        .unwrap_or(name);
    match name {
        "HEAD" | "@" => remote?.current_branch.as_deref(),
        _ if name.is_empty() || name == "tag" || name.starts_with("refs/") || name.contains(['*', marks::UNKNOWN]) => {
            None
        }
        _ => Some(name),
    }
}

pub(super) fn clone(analysis: &mut Analysis, url: &str, folder: &str, span: &Range<usize>) {
    let name = url
        .trim_end_matches('/')
        .trim_end_matches(".git")
        .rsplit(['/', ':'])
        .next()
        .unwrap_or_default();
    make_repository(analysis, if folder.is_empty() { name } else { folder });
    let host = host_of(url).filter(|_| !url.contains(marks::is_mark) && !analysis.state.is_guessing);
    // A copy of what is on this machine already brings nothing new.
    let is_local = !url.contains(':') && !url.contains(marks::is_mark) && !url.is_empty();
    if is_local && analysis.facts().is_some() && !analysis.state.git.has_changed_settings {
        return;
    }
    let origin = host.map(|host| format!(" from {host}")).unwrap_or_default();
    let note = format!("clones a repository{origin}, which brings code that nobody here has reviewed");
    let covered = host.filter(|_| analysis.facts().is_some() && !analysis.state.git.has_changed_settings);
    analysis.report_finding(Finding {
        grant: covered.map(|host| format!("clone from {host}")).unwrap_or_default(),
        covers: covered
            .map(|host| format!("later clones from {host}"))
            .unwrap_or_default(),
        ..finding(GIT_SUPPLY, span, &note)
    });
}

/// The host of `https://user@host/path` or `user@host:path`.
fn host_of(url: &str) -> Option<&str> {
    let authority = match url.split_once("://") {
        Some((_, rest)) => rest.split(['/', '?', '#', '\\']).next()?,
        None => url.split_once(':')?.0,
    };
    let host = authority.rsplit('@').next()?;
    let is_plain = !host.is_empty() && host.chars().all(|c| c.is_ascii_alphanumeric() || ".-:".contains(c));
    (is_plain && !url.contains("::")).then_some(host)
}
