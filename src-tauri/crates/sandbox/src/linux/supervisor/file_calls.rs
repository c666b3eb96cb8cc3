//! The system calls that open or change files, each read into one form.

use libc::{AT_FDCWD, c_int, c_long};

use super::call::Call;

/// The libc crate has no name for it on ARM64.
const RENAMEAT: c_long = if cfg!(target_arch = "aarch64") { 38 } else { 264 };

/// Each call that opens a file, with the place of its flags among the arguments.
pub(crate) const OPEN_CALLS: &[(c_long, u32)] = &[
    (libc::SYS_openat, 2),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_open, 1),
];

pub(crate) const CHANGE_CALLS: &[c_long] = &[
    libc::SYS_mkdirat,
    libc::SYS_mknodat,
    libc::SYS_symlinkat,
    libc::SYS_unlinkat,
    libc::SYS_linkat,
    RENAMEAT,
    libc::SYS_renameat2,
    libc::SYS_truncate,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_creat,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_mkdir,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_mknod,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_symlink,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_unlink,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_rmdir,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_link,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_rename,
];

/// Landlock does not govern these.
pub(crate) const ATTRIBUTE_CALLS: &[c_long] = &[
    libc::SYS_fchmod,
    libc::SYS_fchmodat,
    libc::SYS_utimensat,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_chmod,
];

/// A path in the caller's memory, and the descriptor of the folder that it starts from.
#[derive(Clone, Copy)]
pub(super) struct PathArgument {
    pub folder: c_int,
    pub address: u64,
}

pub(super) enum FileCall {
    Open(Open),
    Change(Change),
    SetAttribute(Subject, Attribute),
}

pub(super) struct Open {
    pub path: PathArgument,
    pub flags: c_int,
    pub mode: u32,
}

pub(super) enum Change {
    MakeFolder {
        path: PathArgument,
        mode: u32,
    },
    MakeNode {
        path: PathArgument,
        mode: u32,
    },
    MakeSymlink {
        path: PathArgument,
        text: u64,
    },
    Remove {
        path: PathArgument,
        flags: c_int,
    },
    Link {
        from: PathArgument,
        to: PathArgument,
        flags: c_int,
    },
    Rename {
        from: PathArgument,
        to: PathArgument,
        flags: u32,
    },
    Truncate {
        path: PathArgument,
        length: i64,
    },
}

/// The file whose attribute is set.
pub(super) enum Subject {
    Descriptor(c_int),
    Path { path: PathArgument, flags: c_int },
}

pub(super) enum Attribute {
    Mode(u32),
    /// Where the two times are in the caller's memory; 0 for now.
    Times(u64),
}

impl FileCall {
    pub fn decode(call: &Call) -> Option<Self> {
        let raw = call.arguments;
        let int = |index: usize| raw[index] as c_int;
        let bits = |index: usize| raw[index] as u32;
        // A folder's descriptor, followed by a path.
        let at = |index: usize| PathArgument {
            folder: int(index),
            address: raw[index + 1],
        };
        let plain = |index: usize| PathArgument {
            folder: AT_FDCWD,
            address: raw[index],
        };
        let open = |path, flags, mode| Self::Open(Open { path, flags, mode });
        let make_folder = |path, mode| Self::Change(Change::MakeFolder { path, mode });
        let make_node = |path, mode| Self::Change(Change::MakeNode { path, mode });
        let make_symlink = |path| Self::Change(Change::MakeSymlink { path, text: raw[0] });
        let remove = |path, flags| Self::Change(Change::Remove { path, flags });
        let link = |from, to, flags| Self::Change(Change::Link { from, to, flags });
        let rename = |from, to, flags| Self::Change(Change::Rename { from, to, flags });
        let set = |path, flags, attribute| Self::SetAttribute(Subject::Path { path, flags }, attribute);
        Some(match call.number {
            libc::SYS_openat => open(at(0), int(2), bits(3)),
            libc::SYS_mkdirat => make_folder(at(0), bits(2)),
            libc::SYS_mknodat => make_node(at(0), bits(2)),
            libc::SYS_symlinkat => make_symlink(at(1)),
            libc::SYS_unlinkat => remove(at(0), int(2)),
            libc::SYS_linkat => link(at(0), at(2), int(4)),
            RENAMEAT => rename(at(0), at(2), 0),
            libc::SYS_renameat2 => rename(at(0), at(2), bits(4)),
            libc::SYS_truncate => Self::Change(Change::Truncate {
                path: plain(0),
                length: raw[1].cast_signed(),
            }),
            libc::SYS_fchmod => Self::SetAttribute(Subject::Descriptor(int(0)), Attribute::Mode(bits(1))),
            libc::SYS_fchmodat => set(at(0), 0, Attribute::Mode(bits(2))),
            libc::SYS_utimensat if raw[1] == 0 => {
                Self::SetAttribute(Subject::Descriptor(int(0)), Attribute::Times(raw[2]))
            }
            libc::SYS_utimensat => set(at(0), int(3), Attribute::Times(raw[2])),
            #[cfg(target_arch = "x86_64")]
            older => match older {
                libc::SYS_open => open(plain(0), int(1), bits(2)),
                libc::SYS_creat => open(plain(0), libc::O_CREAT | libc::O_WRONLY | libc::O_TRUNC, bits(1)),
                libc::SYS_mkdir => make_folder(plain(0), bits(1)),
                libc::SYS_mknod => make_node(plain(0), bits(1)),
                libc::SYS_symlink => make_symlink(plain(1)),
                libc::SYS_unlink => remove(plain(0), 0),
                libc::SYS_rmdir => remove(plain(0), libc::AT_REMOVEDIR),
                libc::SYS_link => link(plain(0), plain(1), 0),
                libc::SYS_rename => rename(plain(0), plain(1), 0),
                libc::SYS_chmod => set(plain(0), 0, Attribute::Mode(bits(1))),
                _ => return None,
            },
            #[cfg(not(target_arch = "x86_64"))]
            _ => return None,
        })
    }
}
