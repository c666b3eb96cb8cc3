//! What the running kernel offers.
#![allow(unsafe_code)]

use std::io;
use std::os::fd::{FromRawFd, OwnedFd, RawFd};

use crate::report::{Limit, Support};

/// The first Landlock version that governs truncation.
const LANDLOCK_FILES: u32 = 3;
/// The first Landlock version that keeps signals inside.
const LANDLOCK_SIGNALS: u32 = 6;

#[derive(Debug, Clone, Copy)]
pub(crate) struct System {
    /// The Landlock version, or 0.
    pub(super) landlock: u32,
    pub(super) seccomp: bool,
    /// Whether seccomp can hand calls to us. It cannot under another supervisor.
    pub(super) supervisor: bool,
    /// Whether a process may read its descendants' memory, where the arguments of their calls are.
    pub(super) tracing: bool,
}

impl System {
    pub(crate) fn detect() -> Self {
        const ASK_VERSION: libc::c_uint = 1;
        // SAFETY: with this flag the call reads no memory and returns a number.
        let version = unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0usize, 0usize, ASK_VERSION) };
        // A filter binds only the thread that installs it, so a short-lived thread can try for real.
        let trial = || {
            let allow = [super::filter::finish(libc::SECCOMP_RET_ALLOW)];
            let supervisor = install_filter(&allow, libc::SECCOMP_FILTER_FLAG_NEW_LISTENER).is_ok();
            (supervisor || install_filter(&allow, 0).is_ok(), supervisor)
        };
        let known_architecture = cfg!(any(target_arch = "x86_64", target_arch = "aarch64"));
        let thread = known_architecture
            .then(|| std::thread::Builder::new().spawn(trial).ok())
            .flatten();
        let (seccomp, supervisor) = thread.and_then(|thread| thread.join().ok()).unwrap_or_default();
        Self {
            landlock: u32::try_from(version).unwrap_or(0),
            seccomp,
            supervisor,
            tracing: allows_tracing(),
        }
    }

    /// Whether the supervisor can carry out calls for a contained process.
    pub(super) fn reads_callers(self) -> bool {
        self.supervisor && self.tracing
    }

    /// Whether a call that the supervisor has begun can be kept from starting again when a signal comes.
    pub(super) fn finishes_calls(self) -> bool {
        // That came with Linux 5.19, and this Landlock with 6.2.
        self.landlock >= LANDLOCK_FILES
    }

    pub(super) fn scopes_signals(self) -> bool {
        self.landlock >= LANDLOCK_SIGNALS
    }

    pub(crate) fn support(self) -> Support {
        let landlock = (self.landlock > 0).then(|| format!("Landlock {}", self.landlock));
        let parts: Vec<_> = landlock
            .into_iter()
            .chain(self.seccomp.then(|| "seccomp".into()))
            .collect();
        Support::new(parts.join(" and "), |limit| self.obstacle(limit))
    }

    fn obstacle(self, limit: Limit) -> Option<&'static str> {
        const NO_SUPERVISOR: &str = "seccomp user notification is unavailable, or another sandbox is using it";
        match limit {
            _ if !self.seccomp => Some("seccomp filters are unavailable on this kernel or processor"),
            Limit::Network => None,
            Limit::Hosts if !self.supervisor => Some(NO_SUPERVISOR),
            Limit::Hosts => (!self.tracing).then_some("kernel.yama.ptrace_scope is above 1"),
            _ if self.landlock == 0 => Some("Landlock is missing from this kernel or switched off"),
            Limit::Files => (self.landlock < LANDLOCK_FILES).then_some("Landlock 3 is needed, from Linux 6.2"),
            Limit::Processes if self.scopes_signals() => None,
            Limit::Programs | Limit::Processes => (!self.supervisor).then_some(NO_SUPERVISOR),
        }
    }
}

fn allows_tracing() -> bool {
    match std::fs::read_to_string("/proc/sys/kernel/yama/ptrace_scope")
        .as_deref()
        .map(str::trim)
    {
        Ok("2") => nix::unistd::geteuid().is_root(),
        Ok("3") => false,
        _ => true,
    }
}

/// Binds the calling thread to `program`. Safe between fork and exec, as it does not allocate.
pub(super) fn install_filter(program: &[libc::sock_filter], flags: libc::c_ulong) -> io::Result<Option<OwnedFd>> {
    nix::sys::prctl::set_no_new_privs()?;
    let program = libc::sock_fprog {
        len: program.len() as u16,
        filter: program.as_ptr().cast_mut(),
    };
    let listen = flags & libc::SECCOMP_FILTER_FLAG_NEW_LISTENER != 0;
    // SAFETY: `program` describes a live slice, which the kernel only reads.
    let result = unsafe {
        libc::syscall(
            libc::SYS_seccomp,
            libc::SECCOMP_SET_MODE_FILTER,
            flags,
            &raw const program,
        )
    };
    let descriptor = nix::errno::Errno::result(result)? as RawFd;
    // SAFETY: with the listener flag, the result is a new descriptor that nothing else owns.
    Ok(listen.then(|| unsafe { OwnedFd::from_raw_fd(descriptor) }))
}
