//! Finds the guarded files that Git could not update, on a system that does not tell us what it refuses.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use gix::ObjectId;

/// What Git's index holds for each guarded file.
pub(super) struct Staged(BTreeMap<PathBuf, ObjectId>);

impl Staged {
    /// Outside a repository, nothing is staged.
    pub fn read(folder: &Path, guarded: &[PathBuf]) -> Self {
        let read = || {
            let repository = gix::discover(folder).ok()?;
            let root = repository.workdir()?.canonicalize().ok()?;
            let index = repository.open_index().ok()?;
            let entries = index.entries().iter();
            let files = entries.map(|entry| (root.join(entry.path(&index).to_string()), entry.id));
            let is_guarded = |file: &Path| guarded.iter().any(|place| file.starts_with(place));
            Some(files.filter(|(file, _)| is_guarded(file)).collect())
        };
        Self(read().unwrap_or_default())
    }

    /// The files for which Git has staged something new since `earlier`, and which do not hold it.
    pub fn left_behind(self, earlier: &Self) -> Vec<PathBuf> {
        let is_behind = |(file, id): &(PathBuf, ObjectId)| earlier.0.get(file) != Some(id) && !holds(file, *id);
        self.0.into_iter().filter(is_behind).map(|(file, _)| file).collect()
    }
}

fn holds(file: &Path, id: ObjectId) -> bool {
    let hash = |content: Vec<u8>| gix::objs::compute_hash(id.kind(), gix::objs::Kind::Blob, &content).ok();
    file.is_file() && fs::read(file).ok().and_then(hash) == Some(id)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_guarded_file_that_missed_its_update_is_left_behind() {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().canonicalize().unwrap();
        let sh = |script: &str| {
            let mut command = std::process::Command::new("sh");
            command.args(["-ec", script]).current_dir(&root).env("HOME", &root);
            assert!(command.status().unwrap().success());
        };
        let guarded = ["missed", "updated", "edited"].map(|name| root.join(name));
        sh("git init -q; echo old | tee missed updated edited free > /dev/null; git add .");
        let earlier = Staged::read(&root, &guarded);
        sh("echo new | tee missed updated free > /dev/null; git add .; echo old | tee missed free > /dev/null");
        sh("echo own > edited");
        assert_eq!(
            Staged::read(&root, &guarded).left_behind(&earlier),
            [root.join("missed")]
        );
    }
}
