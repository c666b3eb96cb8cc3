//! The Landlock ruleset. Landlock can only grant, so a tree with holes is granted piece by piece round them.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use af_engine::paths::places;
use landlock::{ABI, AccessFs, BitFlags, PathBeneath, Ruleset, RulesetAttr, RulesetCreated, RulesetCreatedAttr, Scope};

use super::kernel::System;
use crate::files::{Area, FilePlan};
use crate::sandbox::Plan;

/// The rest of `/dev` holds other terminals, disks and cameras.
const DEVICES: [&str; 5] = ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"];

/// An agent's own terminal, and the device that makes new ones.
const TERMINAL_DEVICES: [&str; 3] = ["/dev/tty", "/dev/ptmx", "/dev/pts/ptmx"];

/// The pieces that Landlock lets be read, each with the device and inode that it had at the start.
#[derive(Default)]
pub(super) struct Readable(HashMap<PathBuf, (u64, u64)>);

impl Readable {
    /// Whether Landlock lets this real path be read. It does not if the piece has been replaced since.
    pub(super) fn covers(&self, path: &Path) -> bool {
        path.ancestors().any(|piece| {
            let is_same = |then| fs::symlink_metadata(piece).is_ok_and(|now| (now.dev(), now.ino()) == then);
            self.0.get(piece).copied().is_some_and(is_same)
        })
    }

    /// Whether the path starts with a folder such as `/usr`, which is granted whole. Most of what is opened does.
    pub(super) fn has_top_folder_of(&self, path: &Path) -> bool {
        self.0.contains_key(&path.iter().take(2).collect::<PathBuf>())
    }
}

/// Any ruleset also stops tracing of processes outside it, so there is one even when it limits no file.
pub(super) fn ruleset(
    system: System,
    plan: &Plan,
    loaders: &[PathBuf],
    readable: &mut Readable,
) -> io::Result<OwnedFd> {
    let read = AccessFs::ReadFile | AccessFs::ReadDir;
    let devices = AccessFs::MakeBlock | AccessFs::MakeChar;
    let write = (AccessFs::from_write(ABI::V3) & !devices) | read;

    // Moving a file between folders is refused unless it is both handled and granted.
    let mut handled = devices | AccessFs::Refer;
    if plan.files.is_some() {
        handled |= write;
    }
    if plan.programs.is_some() {
        handled |= AccessFs::Execute;
    }
    let mut ruleset = Ruleset::default().handle_access(handled).map_err(io::Error::other)?;
    if plan.processes && system.scopes_signals() {
        ruleset = ruleset.scope(Scope::Signal).map_err(io::Error::other)?;
    }
    let mut rules = Rules {
        ruleset: ruleset.create().map_err(io::Error::other)?,
        readable,
    };

    match &plan.files {
        Some(files) => {
            files
                .readable
                .iter()
                .try_for_each(|area| rules.grant_area(area, read))?;
            // Temp may hold thousands of entries, and the supervisor does an agent's writing there anyway.
            let is_supervised = plan.agent.is_some() && system.reads_callers();
            let temp = files
                .temp
                .iter()
                .filter(|area| area.except.is_empty() || !is_supervised);
            for area in files.writable.iter().chain(&files.caches).chain(temp) {
                rules.grant_area(area, write)?;
            }
            // A server that is given the home folder has to be able to list it. The supervisor would do that.
            let listed = files.writable.iter().filter(|_| !system.reads_callers());
            for area in listed {
                rules.grant(&area.root, AccessFs::ReadDir.into())?;
            }
            for terminal in plan.agent.iter().flat_map(|_| terminals()) {
                rules.grant(&terminal, write)?;
            }
            DEVICES
                .iter()
                .try_for_each(|device| rules.grant(Path::new(device), write))?;
        }
        None => rules.grant(Path::new("/"), AccessFs::Refer.into())?,
    }
    for program in plan.programs.iter().flat_map(|programs| &programs.files).chain(loaders) {
        rules.grant(program, AccessFs::Execute.into())?;
    }
    Option::from(rules.ruleset).ok_or_else(|| io::Error::other("the kernel made no Landlock ruleset"))
}

/// Also the terminal or the files that we were given for output, which `/dev/stdout` opens again.
fn terminals() -> impl Iterator<Item = PathBuf> {
    let outputs = ["/proc/self/fd/1", "/proc/self/fd/2"].map(fs::read_link);
    let input = fs::read_link("/proc/self/fd/0")
        .ok()
        .filter(|_| io::IsTerminal::is_terminal(&io::stdin()));
    let own = outputs.into_iter().flatten().chain(input);
    own.filter(|path| path.is_absolute() && !path.is_dir())
        .chain(TERMINAL_DEVICES.map(PathBuf::from))
}

/// Where granting round a hole differs from denying it.
pub(super) fn notes(files: &FilePlan) -> Vec<String> {
    let note = |area: &Area| {
        let root = area.root.display();
        if !area.except.is_empty() {
            return Some(format!(
                "{root} holds protected files. Its other files and folders can be changed, but nothing can be created \
                 or removed directly in it."
            ));
        }
        let configs: Vec<_> = places::in_project()
            .filter(|name| area.root.join(name).exists())
            .collect();
        (!configs.is_empty()).then(|| format!("The host settings in {root} ({}) are writable.", configs.join(", ")))
    };
    files.writable.iter().filter_map(note).collect()
}

struct Rules<'a> {
    ruleset: RulesetCreated,
    readable: &'a mut Readable,
}

impl Rules<'_> {
    fn grant_area(&mut self, area: &Area, access: BitFlags<AccessFs>) -> io::Result<()> {
        let devices = area.root.parent().is_none().then_some(Path::new("/dev"));
        let holes: Vec<_> = area.except.iter().map(PathBuf::as_path).chain(devices).collect();
        self.grant_round(&area.root, &holes, access)
    }

    /// `holes` are those at or beneath `path`.
    fn grant_round(&mut self, path: &Path, holes: &[&Path], access: BitFlags<AccessFs>) -> io::Result<()> {
        if holes.is_empty() {
            return self.grant(path, access);
        }
        if holes.contains(&path) {
            return Ok(());
        }
        let names: Vec<_> = holes
            .iter()
            .filter_map(|hole| Some((hole.strip_prefix(path).ok()?.iter().next()?, *hole)))
            .collect();
        let mut entries: Vec<_> = fs::read_dir(path)
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.file_name())
            .collect();
        if entries.is_empty() {
            // A folder such as /home may be closed to listing, yet open on the way to our own.
            entries = names.iter().map(|(name, _)| name.into()).collect();
            entries.sort();
            entries.dedup();
        }
        for name in entries {
            let beneath: Vec<_> = names
                .iter()
                .filter(|(first, _)| *first == name)
                .map(|(_, hole)| *hole)
                .collect();
            let child = path.join(name);
            if beneath.is_empty() || fs::symlink_metadata(&child).is_ok_and(|kind| kind.is_dir()) {
                self.grant_round(&child, &beneath, access)?;
            }
        }
        Ok(())
    }

    /// A link is never followed: what it leads to has the rights of its own place.
    fn grant(&mut self, path: &Path, access: BitFlags<AccessFs>) -> io::Result<()> {
        let opened = File::options()
            .read(true)
            .custom_flags(libc::O_PATH | libc::O_NOFOLLOW)
            .open(path);
        // What has vanished, or is closed to the user anyway, needs no rule.
        let Ok(file) = opened else { return Ok(()) };
        if access.contains(AccessFs::ReadFile) {
            let metadata = file.metadata()?;
            self.readable.0.insert(path.into(), (metadata.dev(), metadata.ino()));
        }
        (&mut self.ruleset)
            .add_rule(PathBeneath::new(file, access))
            .map(drop)
            .map_err(io::Error::other)
    }
}
