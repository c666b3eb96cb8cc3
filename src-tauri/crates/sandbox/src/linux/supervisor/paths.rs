//! From a path as the caller spelt it to the real one.
//!
//! The caller's folders and descriptors only give us a name to look up in our own view of the disk, and no link of
//! `/proc` is followed on the way. What we then check is the path that we act on, whatever the caller does meanwhile.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use libc::c_int;
use nix::errno::Errno;
use nix::fcntl::{AT_FDCWD, OFlag, OpenHow, ResolveFlag, openat2};

use super::call::Call;
use super::file_calls::PathArgument;

/// As many as the kernel follows.
const MOST_LINKS: usize = 40;

/// A name in a folder. Nothing need exist under it.
pub(super) struct Entry {
    pub folder: OwnedFd,
    /// With its trailing slash, if it was given one.
    pub name: OsString,
    /// Real but for the name itself, which may be a link.
    pub path: PathBuf,
}

impl Entry {
    pub fn find(path: &Path) -> Result<Self, Errno> {
        let name = path.file_name().ok_or(Errno::EINVAL)?;
        let bytes = path.as_os_str().as_bytes();
        if bytes.rsplit(|byte| *byte == b'/').find(|part| !part.is_empty()) != Some(name.as_bytes()) {
            // It ends in a dot.
            return Err(Errno::EINVAL);
        }
        let folder = locate(path.parent().ok_or(Errno::EINVAL)?, OFlag::O_DIRECTORY)?;
        let slash = if bytes.ends_with(b"/") { "/" } else { "" };
        Ok(Self {
            path: path_of(&folder)?.join(name),
            name: [name, slash.as_ref()].join(OsStr::new("")),
            folder,
        })
    }
}

/// The absolute path that an argument spells, with its links still in it.
pub(super) fn spelt(call: &Call, argument: PathArgument) -> Result<PathBuf, Errno> {
    absolute(call, argument.folder, call.read_path(argument.address)?)
}

pub(super) fn absolute(call: &Call, folder: c_int, path: PathBuf) -> Result<PathBuf, Errno> {
    if path.as_os_str().is_empty() {
        return Err(Errno::ENOENT);
    }
    if path.is_relative() {
        return Ok(descriptor_path(call, folder)?.join(path));
    }
    match named_descriptor(&path) {
        Some((descriptor, rest)) if rest.as_os_str().is_empty() => descriptor_path(call, descriptor),
        Some((descriptor, rest)) => Ok(descriptor_path(call, descriptor)?.join(rest)),
        None => Ok(path),
    }
}

/// `/proc/self/fd/3/name` means the caller's descriptor, not ours.
fn named_descriptor(path: &Path) -> Option<(c_int, &Path)> {
    let mut rest = ["/proc/self/fd", "/dev/fd"]
        .into_iter()
        .find_map(|folder| path.strip_prefix(folder).ok())?
        .iter();
    Some((rest.next()?.to_str()?.parse().ok()?, rest.as_path()))
}

/// The link in `/proc` to one of the caller's descriptors, or to its working directory.
pub(super) fn descriptor_link(call: &Call, descriptor: c_int) -> PathBuf {
    match descriptor {
        libc::AT_FDCWD => format!("/proc/{}/cwd", call.pid).into(),
        _ => format!("/proc/{}/fd/{descriptor}", call.pid).into(),
    }
}

pub(super) fn descriptor_path(call: &Call, descriptor: c_int) -> Result<PathBuf, Errno> {
    let path = fs::read_link(descriptor_link(call, descriptor)).map_err(|_| Errno::EBADF)?;
    // A pipe or a socket has no path.
    if path.is_absolute() {
        Ok(path)
    } else {
        Err(Errno::EBADF)
    }
}

/// The real path of what exists at `path`.
pub(super) fn existing(path: &Path, follow: bool) -> Result<PathBuf, Errno> {
    path_of(&locate(path, if follow { OFlag::empty() } else { OFlag::O_NOFOLLOW })?)
}

/// The real path of the file that opening `path` would find or create.
pub(super) fn existing_or_new(path: &Path, follow: bool) -> Result<PathBuf, Errno> {
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        match existing(&path, follow) {
            Err(Errno::ENOENT) if !path.as_os_str().as_bytes().ends_with(b"/") => {}
            found => return found,
        }
        let entry = Entry::find(&path)?.path;
        match fs::read_link(&entry) {
            Ok(target) => path = entry.with_file_name(target),
            Err(_) => return Ok(entry),
        }
    }
    Err(Errno::ELOOP)
}

/// Opens a real path. It fails if a link has taken the place of any part of it.
pub(super) fn open_real(path: &Path, flags: OFlag, mode: nix::sys::stat::Mode) -> Result<OwnedFd, Errno> {
    let how = OpenHow::new()
        .flags(flags | OFlag::O_CLOEXEC)
        .mode(mode)
        .resolve(ResolveFlag::RESOLVE_NO_SYMLINKS);
    openat2(AT_FDCWD, path, how)
}

/// A path that leads to the very file that we hold open.
pub(super) fn own_link(file: &OwnedFd) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}

/// What lies here is not a file but the kernel, which would take us for the one who asks.
pub(super) fn is_kernel(path: &Path) -> bool {
    ["/proc", "/sys", "/dev"].iter().any(|tree| path.starts_with(tree)) && !path.starts_with("/dev/shm")
}

fn locate(path: &Path, flags: OFlag) -> Result<OwnedFd, Errno> {
    let how = OpenHow::new()
        .flags(flags | OFlag::O_PATH | OFlag::O_CLOEXEC)
        .resolve(ResolveFlag::RESOLVE_NO_MAGICLINKS);
    openat2(AT_FDCWD, path, how)
}

fn path_of(file: &OwnedFd) -> Result<PathBuf, Errno> {
    fs::read_link(own_link(file)).map_err(|_| Errno::ENOENT)
}
