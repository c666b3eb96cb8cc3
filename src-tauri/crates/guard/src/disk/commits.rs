//! The commits that only one branch or one entry of the stash holds.

use std::collections::HashSet;
use std::path::PathBuf;

use af_engine::loss::{Branch, GitLoss};
use gix::ObjectId;
use gix::objs::Kind;

use super::doomed::MOST_BYTES;
use super::repository::Repository;

const STASH: &str = "refs/stash";

pub(crate) struct LostCommits {
    pub repository: PathBuf,
    /// Empty for a stash, and for a detached head.
    pub branch: String,
    pub stash: Option<String>,
    pub tip: ObjectId,
    /// Complete only if `bytes` are few enough to be saved.
    pub objects: Vec<(Kind, Vec<u8>)>,
    pub(super) bytes: u64,
    pub(super) summary: String,
}

/// None if the repository cannot tell.
pub(super) fn lost(repository: &Repository, loss: &GitLoss) -> Option<Vec<LostCommits>> {
    match loss {
        GitLoss::Branch {
            branch,
            up_to,
            to,
            others,
        } => {
            let name = match branch {
                Branch::Named(name) => name.clone(),
                Branch::CheckedOut(word) => repository.branch_after_checkout(word.as_deref())?,
            };
            of_branch(repository, &name, up_to.as_deref(), to.as_deref(), others)
        }
        GitLoss::Branches => {
            let current = repository.branch_after_checkout(None)?;
            let references = repository.git.references().ok()?;
            let names = references
                .local_branches()
                .ok()?
                .flatten()
                .map(|branch| branch.name().shorten().to_string());
            let names: Vec<_> = names.filter(|name| *name != current).collect();
            let each: Option<Vec<_>> = names
                .iter()
                .map(|name| of_branch(repository, name, None, None, &names))
                .collect();
            Some(each?.into_iter().flatten().collect())
        }
        GitLoss::Stash(entry) => stashes(repository, *entry),
        _ => Some(Vec::new()),
    }
}

fn of_branch(
    repository: &Repository,
    name: &str,
    up_to: Option<&str>,
    to: Option<&str>,
    others: &[String],
) -> Option<Vec<LostCommits>> {
    let git = &repository.git;
    let commit = |revision: &str| {
        Some(
            git.rev_parse_single(revision)
                .ok()?
                .object()
                .ok()?
                .peel_to_commit()
                .ok()?
                .id,
        )
    };
    let own = if name.is_empty() {
        "HEAD".into()
    } else {
        format!("refs/heads/{name}")
    };
    let Some(tip) = commit(&own) else {
        return Some(Vec::new());
    };
    // `HEAD~2` counts from the branch that will be checked out by then.
    let from_branch = |revision: &str| match revision
        .strip_prefix("HEAD")
        .filter(|rest| rest.starts_with(['~', '^']))
    {
        Some(rest) => commit(&format!("{own}{rest}")),
        None => commit(revision),
    };

    let going: Vec<_> = others
        .iter()
        .map(|other| format!("refs/heads/{other}"))
        .chain([own.clone()])
        .collect();
    let mut keepers = keepers(repository, &going)?;
    if let Some(to) = to {
        keepers.push(from_branch(to)?);
    }
    if git.head_name().ok()?.is_none() && !name.is_empty() {
        keepers.extend(commit("HEAD"));
    }
    let count = only_from(repository, up_to.map_or(Some(tip), from_branch)?, &keepers)?.len();
    if count == 0 {
        return Some(Vec::new());
    }
    let commits = if count == 1 {
        "1 commit".into()
    } else {
        format!("{count} commits")
    };
    let holder = if name.is_empty() {
        "the detached head".into()
    } else {
        format!("the branch {name}")
    };
    let found = collect(repository, tip, &keepers)?;
    Some(vec![LostCommits {
        branch: name.into(),
        summary: format!("{commits} that only {holder} holds"),
        ..found
    }])
}

fn stashes(repository: &Repository, wanted: Option<usize>) -> Option<Vec<LostCommits>> {
    let Some(stash) = repository.git.try_find_reference(STASH).ok()? else {
        return Some(Vec::new());
    };
    let mut log = stash.log_iter();
    let lines = log
        .all()
        .ok()??
        .flatten()
        .map(|line| (line.new_oid(), line.message.to_string()));
    let oldest_first: Vec<_> = lines.collect();
    let keepers = keepers(repository, &[])?;
    let is_wanted = |at: usize| wanted.is_none_or(|wanted| oldest_first.len() - 1 - at == wanted);
    let lost = |(tip, message): &(ObjectId, String)| {
        let summary = format!("the stash “{}”", message.chars().take(60).collect::<String>());
        Some(LostCommits {
            stash: Some(message.clone()),
            summary,
            ..collect(repository, *tip, &keepers)?
        })
    };
    oldest_first
        .iter()
        .enumerate()
        .filter(|(at, _)| is_wanted(*at))
        .map(|(_, entry)| lost(entry))
        .collect()
}

/// The commits that the references other than `going` point at. A stash is too easily dropped to count.
fn keepers(repository: &Repository, going: &[String]) -> Option<Vec<ObjectId>> {
    let references = repository.git.references().ok()?;
    let stays = |reference: &gix::Reference| {
        let name = reference.name().as_bstr();
        name != STASH && !going.iter().any(|going| name == going.as_str())
    };
    let staying = references.all().ok()?.flatten().filter(stays);
    Some(
        staying
            .filter_map(|mut reference| Some(reference.peel_to_commit().ok()?.id))
            .collect(),
    )
}

fn only_from(repository: &Repository, tip: ObjectId, keepers: &[ObjectId]) -> Option<Vec<ObjectId>> {
    if keepers.contains(&tip) {
        return Some(Vec::new());
    }
    let walk = repository
        .git
        .rev_walk([tip])
        .with_hidden(keepers.iter().copied())
        .all()
        .ok()?;
    walk.map(|commit| Some(commit.ok()?.id)).collect()
}

/// Those commits with the trees and files that they add to their first parents'.
fn collect(repository: &Repository, tip: ObjectId, keepers: &[ObjectId]) -> Option<LostCommits> {
    let git = &repository.git;
    let tree_of = |commit: ObjectId| Some(git.find_commit(commit).ok()?.tree_id().ok()?.detach());
    let mut ids = only_from(repository, tip, keepers)?;
    let mut pending = Vec::new();
    for &id in &ids {
        let parent = git
            .find_commit(id)
            .ok()?
            .parent_ids()
            .next()
            .map(|parent| parent.detach());
        pending.push((tree_of(id)?, parent.and_then(tree_of)));
    }
    while let Some((tree, before)) = pending.pop() {
        ids.push(tree);
        let earlier = before
            .and_then(|before| repository.tree_entries(before))
            .unwrap_or_default();
        for (name, (id, is_tree)) in repository.tree_entries(tree)? {
            match earlier.get(&name) {
                Some((same, _)) if *same == id => {}
                old if is_tree => pending.push((id, old.filter(|(_, is_tree)| *is_tree).map(|(old, _)| *old))),
                _ => ids.push(id),
            }
        }
    }
    let mut seen = HashSet::new();
    let mut objects = Vec::new();
    let mut bytes = 0;
    for id in ids.into_iter().filter(|id| seen.insert(*id)) {
        bytes += git.find_header(id).ok()?.size();
        if bytes > MOST_BYTES {
            break;
        }
        let object = git.find_object(id).ok()?.detach();
        objects.push((object.kind, object.data));
    }
    let repository = repository.root.clone();
    Some(LostCommits {
        repository,
        branch: String::new(),
        stash: None,
        tip,
        objects,
        bytes,
        summary: String::new(),
    })
}
