//! Sleeping until a file changes or a request signals a change.

use std::collections::BTreeSet;
use std::mem::take;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use notify::event::{AccessKind, AccessMode};
use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher};
use parking_lot::{Condvar, Mutex};

/// What may have changed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Change {
    Prompts,
    /// The database: events and pins.
    Log,
    /// Settings, policy or running wrappers.
    Home,
    /// The hosts' files.
    Hosts,
}

/// Changes add up to a set, so a flood of them costs no memory.
#[derive(Clone, Default)]
pub(crate) struct ChangeSignal(Arc<(Mutex<BTreeSet<Change>>, Condvar)>);

impl ChangeSignal {
    pub fn notify(&self, change: Change) {
        if self.0.0.lock().insert(change) {
            self.0.1.notify_one();
        }
    }

    /// What has changed, or nothing if `timeout` passes first.
    pub fn wait(&self, timeout: Duration) -> BTreeSet<Change> {
        let mut changes = self.0.0.lock();
        self.0
            .1
            .wait_while_for(&mut changes, |changes| changes.is_empty(), timeout);
        take(&mut changes)
    }
}

/// Notifies `signal` when certain paths change. It watches their folders, as files are replaced or do not exist yet.
pub(crate) struct Files {
    watcher: Option<RecommendedWatcher>,
    targets: Arc<Mutex<Vec<(PathBuf, Change)>>>,
    folders: BTreeSet<PathBuf>,
}

impl Files {
    pub fn new(signal: ChangeSignal) -> Self {
        let targets = Arc::<Mutex<Vec<(PathBuf, Change)>>>::default();
        let shared = Arc::clone(&targets);
        let watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            let Ok(event) = event else { return };
            // Our own reads must not wake us. A close after writing is also how a killed wrapper shows.
            if event.kind.is_access() && event.kind != EventKind::Access(AccessKind::Close(AccessMode::Write)) {
                return;
            }
            let touches = |target: &Path| {
                event
                    .paths
                    .iter()
                    .any(|path| target.starts_with(path) || path.parent() == Some(target))
            };
            let targets = shared.lock();
            targets
                .iter()
                .filter(|(target, _)| event.need_rescan() || touches(target))
                .for_each(|(_, change)| signal.notify(*change));
        });
        let watcher =
            watcher.inspect_err(|error| tracing::warn!("changes will show late, as files cannot be watched: {error}"));
        Self {
            watcher: watcher.ok(),
            targets,
            folders: BTreeSet::new(),
        }
    }

    /// Replaces the targets: files, or folders whose entries count. Call it again when folders may have appeared.
    pub fn watch(&mut self, targets: impl IntoIterator<Item = (PathBuf, Change)>) {
        // Systems report a path either as it was given or with its links resolved.
        let both = |(path, change): (PathBuf, Change)| [(resolved(&path), change), (path, change)];
        let targets: Vec<_> = targets.into_iter().flat_map(both).collect();
        let nearest = |(path, _): &(PathBuf, Change)| path.ancestors().find(|folder| folder.is_dir()).map(resolved);
        let folders: BTreeSet<_> = targets.iter().filter_map(nearest).collect();
        *self.targets.lock() = targets;
        let Some(watcher) = &mut self.watcher else { return };
        for gone in self.folders.difference(&folders) {
            // It fails when the folder was deleted, which has ended the watch already.
            let _ = watcher.unwatch(gone);
        }
        // Known folders too: one that was deleted and made again has lost its watch.
        for folder in &folders {
            if let Err(error) = watcher.watch(folder, RecursiveMode::NonRecursive) {
                tracing::debug!("cannot watch {}: {error}", folder.display());
            }
        }
        self.folders = folders;
    }
}

/// Follows the links in as much of `path` as exists.
fn resolved(path: &Path) -> PathBuf {
    let follow = |part: &Path| {
        Some(
            part.canonicalize()
                .ok()?
                .components()
                .chain(path.strip_prefix(part).ok()?.components())
                .collect(),
        )
    };
    path.ancestors().find_map(follow).unwrap_or_else(|| path.into())
}
