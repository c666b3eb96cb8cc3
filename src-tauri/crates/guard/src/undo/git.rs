//! Puts saved commits back, and gives them their branch or their place in the stash again.

use std::io;
use std::path::Path;
use std::process::{Command, Stdio};

use af_store::saved::{Commits, Saved};
use gix::objs::{Kind, Write};

use super::UndoError;
use crate::scorers::SECRET_ENV;

/// Whether no branch, or no entry of the stash, holds them any more.
pub(super) fn is_gone(commits: &Commits) -> bool {
    let listed = |args: &[&str]| git(&commits.repository, args).unwrap_or_default();
    match commits.stash {
        Some(_) => !listed(&["stash", "list", "--format=%H"]).contains(&commits.tip),
        None => listed(&["branch", "--contains", &commits.tip]).is_empty(),
    }
}

/// What was done, in words. None if they were never lost.
pub(super) fn restore(saved: &Saved, commits: &Commits) -> Result<Option<String>, UndoError> {
    let put_back = || {
        write_objects(saved, commits)?;
        is_gone(commits).then(|| name(commits)).transpose()
    };
    put_back().map_err(UndoError::at(&commits.repository))
}

fn write_objects(saved: &Saved, commits: &Commits) -> io::Result<()> {
    let failed = |error: &dyn std::fmt::Display| io::Error::other(error.to_string());
    let repository =
        gix::open_opts(&commits.repository, gix::open::Options::isolated()).map_err(|error| failed(&error))?;
    for object in &commits.objects {
        let mut bytes = Vec::new();
        saved.copy_out(&object.object, &mut bytes)?;
        let kind = Kind::from_bytes(object.kind.as_bytes()).map_err(|error| failed(&error))?;
        repository
            .objects
            .write_buf(kind, &bytes)
            .map_err(|error| failed(&error))?;
    }
    Ok(())
}

fn name(commits: &Commits) -> io::Result<String> {
    let Commits {
        repository,
        branch,
        stash,
        tip,
        ..
    } = commits;
    let run = |args: &[&str]| git(repository, args);
    if let Some(message) = stash {
        run(&["stash", "store", "--message", message, tip])?;
        return Ok(format!("the stash “{message}”"));
    }
    let reference = format!("refs/heads/{branch}");
    let is_checked_out = run(&["symbolic-ref", "--quiet", "HEAD"]).is_ok_and(|head| head == reference);
    // Each of these fails rather than lose a newer commit or change.
    let moved = match is_checked_out {
        _ if branch.is_empty() => Err(io::ErrorKind::NotFound.into()),
        true => run(&["merge", "--ff-only", "--quiet", tip]),
        false => run(&[
            "fetch",
            "--quiet",
            "--no-write-fetch-head",
            ".",
            &format!("{tip}:{reference}"),
        ]),
    };
    if moved.is_ok() {
        return Ok(format!("the branch {branch}"));
    }
    let other = format!(
        "{}-undone-{}",
        if branch.is_empty() { "head" } else { branch },
        tip.get(..7).unwrap_or(tip)
    );
    run(&["branch", "--", &other, tip])?;
    Ok(format!(
        "the commits, on the new branch {other}, as there is newer work in their old place"
    ))
}

/// The user asked for this, so Git itself may run; but none of the repository's hooks, which an agent may have written.
fn git(repository: &Path, args: &[&str]) -> io::Result<String> {
    let mut command = Command::new("git");
    command
        .args([
            "-c",
            "core.hooksPath=/dev/null",
            "-c",
            "core.fsmonitor=false",
            "-c",
            "gc.auto=0",
        ])
        .args(args);
    for name in SECRET_ENV.iter().chain(&["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"]) {
        command.env_remove(name);
    }
    let started = command.current_dir(repository).stdin(Stdio::null()).output();
    let output = started.map_err(|error| io::Error::other(format!("cannot run git: {error}")))?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
    if output.status.success() {
        Ok(text(&output.stdout))
    } else {
        Err(io::Error::other(text(&output.stderr)))
    }
}
