//! Recognises the listed programs among running processes.

use std::fs::{self, File, Metadata};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

use crate::sandbox::Plan;

#[derive(Debug)]
struct Image {
    file: (u64, u64),
    /// When it last changed, if the server could overwrite it with another program.
    changed: Option<(i64, i64)>,
}

#[derive(Debug, Default)]
pub(super) struct Images {
    listed: Vec<Image>,
    /// The dynamic loaders that the listed programs name.
    pub loaders: Vec<PathBuf>,
}

impl Images {
    pub(super) fn new(plan: &Plan) -> Self {
        let mut images = Self::default();
        for path in plan.programs.iter().flat_map(|programs| &programs.files) {
            let Ok(metadata) = fs::metadata(path) else { continue };
            // Elsewhere a change is an upgrade, which must not stop a running server.
            let exposed = plan.files.as_ref().is_none_or(|files| files.can_write(path))
                && (metadata.uid() == nix::unistd::geteuid().as_raw() || metadata.mode() & 0o022 != 0);
            images.listed.push(Image {
                file: (metadata.dev(), metadata.ino()),
                changed: exposed.then(|| changed(&metadata)),
            });
            images
                .loaders
                .extend(loader(path).filter(|loader| !images.loaders.contains(loader)));
        }
        images
    }

    /// The kernel's own record of what the process executed, which the process cannot alter.
    pub(super) fn is_listed(&self, pid: u32) -> bool {
        fs::metadata(format!("/proc/{pid}/exe")).is_ok_and(|running| {
            let same = |image: &Image| image.changed.is_none_or(|then| then == changed(&running));
            self.listed
                .iter()
                .any(|image| image.file == (running.dev(), running.ino()) && same(image))
        })
    }
}

fn changed(metadata: &Metadata) -> (i64, i64) {
    (metadata.ctime(), metadata.ctime_nsec())
}

/// The interpreter named by a 64-bit little-endian ELF file.
fn loader(program: &Path) -> Option<PathBuf> {
    const PROGRAM_HEADER: u64 = 56;
    let file = File::open(program).ok()?;
    let number = |offset: u64, size: usize| {
        let mut bytes = [0; 8];
        file.read_exact_at(&mut bytes[..size], offset)
            .ok()
            .map(|()| u64::from_le_bytes(bytes))
    };
    if number(0, 6)? != u64::from_le_bytes(*b"\x7fELF\x02\x01\0\0") {
        return None;
    }
    let table = number(32, 8)?;
    let count = number(56, 2)?;
    let mut headers = (0..count).map(|index| table.saturating_add(index * PROGRAM_HEADER));
    let header = headers.find(|header| number(*header, 4) == Some(libc::PT_INTERP.into()))?;
    let mut name = vec![0; number(header + 32, 8)?.min(4096) as usize];
    file.read_exact_at(&mut name, number(header + 8, 8)?).ok()?;
    Path::new(std::ffi::OsStr::from_bytes(name.strip_suffix(b"\0")?))
        .canonicalize()
        .ok()
}
