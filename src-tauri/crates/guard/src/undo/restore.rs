//! Puts saved files back. Whatever stands in their way is saved first.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use af_store::saved::{Content, Entry, Item, Saved, digest_of};
use tempfile::NamedTempFile;

use super::save::{item, mode_of};
use super::{UndoError, git};

/// What an undo did.
#[derive(Debug, Clone, Default)]
pub struct Undone {
    pub entry: Entry,
    /// The files and links that were put back. Those that were still as they had been are not among them.
    pub files: Vec<PathBuf>,
    /// What became of each branch and stash, in words.
    pub commits: Vec<String>,
    /// The id under which the newer work that this replaced is saved.
    pub replaced: Option<String>,
}

/// Whether anything of it is no longer as it was.
pub(super) fn is_gone(entry: &Entry) -> bool {
    // While we do not know that the call went on, a file that is still being worked on does not show that it did.
    let may_be_at_work = |item: &Item| entry.is_unanswered && crate::disk::has_uncommitted_changes(&item.path);
    let shows_loss = |item: &Item| !is_in_place(item) && !may_be_at_work(item);
    entry.items.iter().any(shows_loss) || entry.commits.iter().any(git::is_gone)
}

pub(super) fn restore(saved: &mut Saved, mut entry: Entry) -> Result<Undone, UndoError> {
    let mut undone = Undone::default();
    // First, so that files go on top of the commits that they were changes to.
    let (now, later): (Vec<_>, Vec<_>) = entry
        .commits
        .iter()
        .partition(|commits| commits.repository.join(".git").exists());
    for commits in now {
        undone.commits.extend(git::restore(saved, commits)?);
    }

    let missing: Vec<_> = entry.items.iter().filter(|item| !is_in_place(item)).collect();
    let obstacles: BTreeSet<_> = missing.iter().filter_map(|item| obstacle(item)).collect();
    undone.replaced = save_obstacles(saved, &obstacles, &entry)?;
    for path in &obstacles {
        // A file gives way to another in one step, so that a crash never leaves the place empty.
        let is_swapped =
            !path.is_symlink() && path.is_file() && missing.iter().any(|item| item.path == *path && is_file(item));
        if !is_swapped {
            remove(path).map_err(UndoError::at(path))?;
        }
    }
    for item in &missing {
        put_back(saved, item).map_err(UndoError::at(&item.path))?;
    }
    // Last, as a folder's mode may forbid writing in it.
    for item in missing.iter().rev() {
        match item.content {
            Content::Folder { mode } => set_mode(&item.path, mode).map_err(UndoError::at(&item.path))?,
            _ => undone.files.push(item.path.clone()),
        }
    }
    undone.files.reverse();
    for commits in later {
        undone.commits.extend(git::restore(saved, commits)?);
    }
    entry.is_undone = true;
    saved.write(&mut entry)?;
    Ok(Undone { entry, ..undone })
}

fn is_file(item: &Item) -> bool {
    matches!(item.content, Content::File { .. })
}

fn is_in_place(item: &Item) -> bool {
    let Ok(found) = fs::symlink_metadata(&item.path) else {
        return false;
    };
    let is_same = match &item.content {
        Content::Folder { .. } => found.is_dir(),
        Content::Link { target } => fs::read_link(&item.path).is_ok_and(|present| present == *target),
        Content::File { object, mode } => {
            let has_content = || {
                File::open(&item.path)
                    .and_then(digest_of)
                    .is_ok_and(|present| present == *object)
            };
            found.is_file() && mode_of(&found) == *mode && has_content()
        }
    };
    is_same && blocked_folder(&item.path).is_none()
}

/// What is at the item's place now, or in the place of a folder above it.
fn obstacle(item: &Item) -> Option<PathBuf> {
    let own = || fs::symlink_metadata(&item.path).ok().map(|_| item.path.as_path());
    blocked_folder(&item.path).or_else(own).map(Path::to_path_buf)
}

/// A file or a link where there was a folder. To write through a link would put the files somewhere else.
fn blocked_folder(path: &Path) -> Option<&Path> {
    path.ancestors()
        .skip(1)
        .filter(|folder| fs::symlink_metadata(folder).is_ok_and(|found| !found.is_dir()))
        .last()
}

fn save_obstacles(
    saved: &mut Saved,
    obstacles: &BTreeSet<PathBuf>,
    undone: &Entry,
) -> Result<Option<String>, UndoError> {
    let Some(first) = obstacles.first() else {
        return Ok(None);
    };
    let name = first.strip_prefix(&undone.folder).unwrap_or(first).display();
    let mut entry = Entry {
        call: format!("undo {}", undone.id),
        summary: match obstacles.len() {
            1 => format!("the newer {name}"),
            count => format!("{count} newer files, such as {name}"),
        },
        folder: undone.folder.clone(),
        is_from_undo: true,
        ..Entry::default()
    };
    let mut pending: Vec<_> = obstacles.iter().cloned().collect();
    while let Some(path) = pending.pop() {
        let kept = item(saved, &path).map_err(UndoError::at(&path))?;
        if matches!(
            kept,
            Some(Item {
                content: Content::Folder { .. },
                ..
            })
        ) {
            let list = || {
                fs::read_dir(&path)?
                    .map(|inside| Ok(inside?.path()))
                    .collect::<io::Result<Vec<_>>>()
            };
            pending.extend(list().map_err(UndoError::at(&path))?);
        }
        entry.items.extend(kept);
    }
    saved.write(&mut entry)?;
    Ok(Some(entry.id))
}

fn remove(path: &Path) -> io::Result<()> {
    // To Windows a link to a folder is a folder. It goes, and what it leads to stays.
    if fs::symlink_metadata(path)?.is_dir() || (cfg!(windows) && path.is_dir()) {
        fs::remove_dir_all(path)
    } else {
        fs::remove_file(path)
    }
}

fn put_back(saved: &Saved, item: &Item) -> io::Result<()> {
    let folder = item.path.parent().unwrap_or(&item.path);
    fs::create_dir_all(folder)?;
    match &item.content {
        Content::Folder { .. } => fs::create_dir_all(&item.path),
        Content::Link { target } => link(target, &item.path),
        Content::File { object, mode } => {
            let mut file = NamedTempFile::new_in(folder)?;
            saved.copy_out(object, &mut file)?;
            file.as_file().sync_all()?;
            put_in_place(file, &item.path, *mode)
        }
    }
}

#[cfg(unix)]
fn put_in_place(file: NamedTempFile, path: &Path, mode: u32) -> io::Result<()> {
    set_mode(file.path(), mode)?;
    file.persist(path)?;
    Ok(())
}

/// Windows replaces no read-only file, and `persist` makes the new one writable.
#[cfg(not(unix))]
fn put_in_place(file: NamedTempFile, path: &Path, mode: u32) -> io::Result<()> {
    if path.exists() {
        set_mode(path, 0o644)?;
    }
    file.persist(path)?;
    set_mode(path, mode)
}

#[cfg(unix)]
fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(mode))
}

#[cfg(not(unix))]
fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    let mut permissions = fs::metadata(path)?.permissions();
    permissions.set_readonly(mode & 0o200 == 0);
    fs::set_permissions(path, permissions)
}

#[cfg(unix)]
fn link(target: &Path, path: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, path)
}

#[cfg(windows)]
fn link(target: &Path, path: &Path) -> io::Result<()> {
    use std::os::windows::fs::{symlink_dir, symlink_file};
    if path.with_file_name(target).is_dir() {
        symlink_dir(target, path)
    } else {
        symlink_file(target, path)
    }
}
