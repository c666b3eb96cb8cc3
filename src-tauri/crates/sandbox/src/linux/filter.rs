//! The seccomp filter. Calls that it does not name, such as `read` and `write`, cost nothing extra.
//!
//! It is assembled here because seccompiler has no action that hands a call to a supervisor.

use libc::{c_int, c_long, sock_filter};

use super::kernel::System;
use super::supervisor::{ATTRIBUTE_CALLS, CHANGE_CALLS, OPEN_CALLS, SIGNAL_CALLS};
use crate::sandbox::Plan;

const ALLOW: u32 = libc::SECCOMP_RET_ALLOW;
const SUPERVISE: u32 = libc::SECCOMP_RET_USER_NOTIF;
const DENY: u32 = libc::SECCOMP_RET_ERRNO | libc::EPERM as u32;
/// Programs fall back to something older when a call seems not to exist.
const ABSENT: u32 = libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32;
const UNSUPPORTED: u32 = libc::SECCOMP_RET_ERRNO | libc::EOPNOTSUPP as u32;
/// The call does nothing, and succeeds.
const IGNORE: u32 = libc::SECCOMP_RET_ERRNO;

const ARCHITECTURE: u32 = if cfg!(target_arch = "aarch64") {
    0xc000_00b7
} else {
    0xc000_003e
};
/// Numbers from here on are the x32 twins of the calls that we name.
const X32: u32 = 0x4000_0000;
const SOCKET_TYPE: c_int = 0xf;
const F_SETOWN_EX: c_int = 15;
const FIOSETOWN: c_int = 0x8901;
const SIOCSPGRP: c_int = 0x8902;

/// Newer and older forms of the calls that the supervisor reads. The numbers are the same on every processor.
const OTHER_FILE_CALLS: &[c_long] = &[
    libc::SYS_openat2,
    452, // fchmodat2
    463, // setxattrat
    466, // removexattrat
    #[cfg(target_arch = "x86_64")]
    libc::SYS_utime,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_utimes,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_futimesat,
];

/// `argument & mask == value`, on 32 bits.
#[derive(Clone, Copy)]
struct Test {
    offset: u32,
    mask: c_int,
    value: c_int,
}

fn masked(argument: u32, mask: c_int, value: c_int) -> Test {
    Test {
        offset: 16 + 8 * argument,
        mask,
        value,
    }
}

fn is(argument: u32, value: c_int) -> Test {
    masked(argument, !0, value)
}

fn has(argument: u32, flag: c_int) -> Test {
    masked(argument, flag, flag)
}

/// The first rule that matches decides.
pub(super) struct Filter {
    pub program: Vec<sock_filter>,
    pub supervised: bool,
    finishes_calls: bool,
}

impl Filter {
    pub(super) fn new(system: System, plan: &Plan) -> Self {
        let program = vec![
            load(4),
            jump(libc::BPF_JEQ, ARCHITECTURE, 1, 0),
            finish(libc::SECCOMP_RET_KILL_PROCESS),
            load(0),
            jump(libc::BPF_JGE, X32, 0, 1),
            finish(ABSENT),
        ];
        let mut filter = Self {
            program,
            supervised: false,
            finishes_calls: system.finishes_calls(),
        };
        filter.deny_indirect_calls(system);
        if plan.network {
            filter.limit_network(plan.proxy.is_some());
        }
        if plan.files.is_some() {
            // The kernel's key store is a keychain too.
            filter.all(&[libc::SYS_keyctl, libc::SYS_add_key, libc::SYS_request_key], DENY);
        }
        if plan.files.is_some() && system.reads_callers() {
            filter.supervise_files();
        }
        if plan.agent.is_some() && system.reads_callers() {
            filter.supervise_agent(plan.files.is_some());
        }
        if plan.programs.is_some() {
            filter.limit_programs();
        }
        if plan.processes {
            filter.limit_processes(system);
        }
        filter.program.push(finish(ALLOW));
        filter
    }

    /// What the filter is installed with.
    pub(super) fn flags(&self) -> libc::c_ulong {
        match (self.supervised, self.finishes_calls) {
            (false, _) => 0,
            (true, false) => libc::SECCOMP_FILTER_FLAG_NEW_LISTENER,
            (true, true) => libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV,
        }
    }

    /// Ways to have something done that no other rule would see.
    fn deny_indirect_calls(&mut self, system: System) {
        self.all(
            &[
                libc::SYS_io_uring_setup,
                libc::SYS_io_uring_enter,
                libc::SYS_io_uring_register,
            ],
            ABSENT,
        );
        self.rule(libc::SYS_ioctl, &[is(1, libc::TIOCSTI as c_int)], DENY);
        self.rule(libc::SYS_ioctl, &[is(1, libc::TIOCLINUX as c_int)], DENY);
        // A newer listener would be asked in place of ours.
        self.rule(
            libc::SYS_seccomp,
            &[has(1, libc::SECCOMP_FILTER_FLAG_NEW_LISTENER as c_int)],
            DENY,
        );
        if system.landlock == 0 {
            self.all(
                &[libc::SYS_ptrace, libc::SYS_process_vm_writev, libc::SYS_pidfd_getfd],
                DENY,
            );
        }
    }

    fn limit_network(&mut self, proxy: bool) {
        // A connected pair leads nowhere else. A datagram pair could still send to any address.
        for kind in [libc::SOCK_STREAM, libc::SOCK_SEQPACKET] {
            self.rule(
                libc::SYS_socketpair,
                &[is(0, libc::AF_UNIX), masked(1, SOCKET_TYPE, kind)],
                ALLOW,
            );
        }
        // Listing the interfaces, without which Node's `os.networkInterfaces` throws.
        self.rule(
            libc::SYS_socket,
            &[is(0, libc::AF_NETLINK), is(2, libc::NETLINK_ROUTE)],
            ALLOW,
        );
        if proxy {
            for family in [libc::AF_INET, libc::AF_INET6, libc::AF_UNIX] {
                for protocol in [0, libc::IPPROTO_TCP] {
                    let stream = [
                        is(0, family),
                        masked(1, SOCKET_TYPE, libc::SOCK_STREAM),
                        is(2, protocol),
                    ];
                    self.rule(libc::SYS_socket, &stream, ALLOW);
                }
            }
            // A stream socket that is only bound leads nowhere.
            self.rule(libc::SYS_bind, &[], ALLOW);
            self.all(&[libc::SYS_socket, libc::SYS_connect, libc::SYS_listen], SUPERVISE);
        }
        // Fast Open connects without `connect`.
        for (call, flags) in [(libc::SYS_sendto, 3), (libc::SYS_sendmsg, 2), (libc::SYS_sendmmsg, 3)] {
            self.rule(call, &[has(flags, libc::MSG_FASTOPEN)], DENY);
        }
        // Binding an address of netlink's size is part of listing the interfaces, and too short for TCP.
        self.rule(libc::SYS_bind, &[is(2, size_of::<libc::sockaddr_nl>() as c_int)], ALLOW);
        self.all(
            &[
                libc::SYS_socket,
                libc::SYS_socketpair,
                libc::SYS_connect,
                libc::SYS_bind,
                libc::SYS_listen,
            ],
            DENY,
        );
    }

    fn supervise_files(&mut self) {
        for (call, flags) in OPEN_CALLS {
            self.rule(*call, &[has(*flags, libc::O_PATH)], ALLOW);
            self.rule(*call, &[], SUPERVISE);
        }
        self.all(CHANGE_CALLS, SUPERVISE);
    }

    fn supervise_agent(&mut self, limits_files: bool) {
        // It would keep the supervisor from reading the arguments of the caller's calls.
        self.rule(libc::SYS_prctl, &[is(0, libc::PR_SET_DUMPABLE), is(1, 0)], IGNORE);
        if !limits_files {
            return;
        }
        self.all(ATTRIBUTE_CALLS, SUPERVISE);
        self.all(OTHER_FILE_CALLS, ABSENT);
        // An access list is such an attribute, and changes the mode.
        let extended_attributes = [
            libc::SYS_setxattr,
            libc::SYS_lsetxattr,
            libc::SYS_fsetxattr,
            libc::SYS_removexattr,
            libc::SYS_lremovexattr,
            libc::SYS_fremovexattr,
        ];
        self.all(&extended_attributes, UNSUPPORTED);
        self.rule(libc::SYS_ioctl, &[is(1, libc::TIOCGPTPEER as c_int)], SUPERVISE);
        // With terminals of its own making, a process could pass for the master of one of the user's.
        self.rule(libc::SYS_fsopen, &[], ABSENT);
        // What the supervisor does for a process would get past that process's own rules, without its knowing.
        self.rule(libc::SYS_landlock_create_ruleset, &[], ABSENT);
    }

    /// Landlock has to let the dynamic loader run, and the loader runs whatever it is given. So the supervisor looks
    /// at which program a process is whenever it maps code from a file, or its C library starts.
    fn limit_programs(&mut self) {
        self.rule(libc::SYS_mmap, &[has(3, libc::MAP_ANONYMOUS)], ALLOW);
        self.rule(libc::SYS_mmap, &[has(2, libc::PROT_EXEC)], SUPERVISE);
        self.rule(
            libc::SYS_mmap,
            &[masked(3, libc::MAP_DENYWRITE | libc::MAP_FIXED, libc::MAP_DENYWRITE)],
            SUPERVISE,
        );
        self.rule(libc::SYS_set_tid_address, &[], SUPERVISE);
        // Landlock does not see memory files, so only those that can never be executed may exist.
        self.rule(libc::SYS_memfd_create, &[has(1, libc::MFD_NOEXEC_SEAL as c_int)], ALLOW);
        self.rule(libc::SYS_memfd_create, &[], ABSENT);
    }

    fn limit_processes(&mut self, system: System) {
        // Lowering another process's limits has the kernel signal it.
        self.rule(libc::SYS_prlimit64, &[is(0, 0)], ALLOW);
        self.rule(libc::SYS_prlimit64, &[], DENY);
        if !system.scopes_signals() {
            self.all(&SIGNAL_CALLS, SUPERVISE);
            self.rule(libc::SYS_pidfd_send_signal, &[], ABSENT);
            for request in [libc::F_SETOWN, F_SETOWN_EX] {
                self.rule(libc::SYS_fcntl, &[is(1, request)], DENY);
            }
            for request in [FIOSETOWN, SIOCSPGRP] {
                self.rule(libc::SYS_ioctl, &[is(1, request)], DENY);
            }
        }
    }

    fn all(&mut self, calls: &[c_long], action: u32) {
        calls.iter().for_each(|call| self.rule(*call, &[], action));
    }

    fn rule(&mut self, call: c_long, tests: &[Test], action: u32) {
        // Each test is three instructions, and a mismatch skips the rest of the rule.
        let rest = |done: usize| (3 * (tests.len() - done) + 1) as u8;
        self.program
            .extend([load(0), jump(libc::BPF_JEQ, call as u32, 0, rest(0))]);
        for (index, test) in tests.iter().enumerate() {
            let mask = statement(libc::BPF_ALU | libc::BPF_AND | libc::BPF_K, test.mask as u32);
            self.program.extend([
                load(test.offset),
                mask,
                jump(libc::BPF_JEQ, test.value as u32, 0, rest(index + 1)),
            ]);
        }
        self.program.push(finish(action));
        self.supervised |= action == SUPERVISE;
    }
}

fn statement(code: u32, k: u32) -> sock_filter {
    sock_filter {
        code: code as u16,
        jt: 0,
        jf: 0,
        k,
    }
}

fn load(offset: u32) -> sock_filter {
    statement(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, offset)
}

fn jump(comparison: u32, k: u32, jt: u8, jf: u8) -> sock_filter {
    sock_filter {
        jt,
        jf,
        ..statement(libc::BPF_JMP | comparison | libc::BPF_K, k)
    }
}

pub(super) fn finish(action: u32) -> sock_filter {
    statement(libc::BPF_RET | libc::BPF_K, action)
}
