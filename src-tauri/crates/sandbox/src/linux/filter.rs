//! The seccomp filter. Calls that it does not name, such as `read` and `write`, cost nothing extra.
//!
//! It is assembled here because seccompiler has no action that hands a call to a supervisor.

use libc::{c_int, c_long, sock_filter};

use super::kernel::System;
use crate::sandbox::Plan;

const ALLOW: u32 = libc::SECCOMP_RET_ALLOW;
const SUPERVISE: u32 = libc::SECCOMP_RET_USER_NOTIF;
const DENY: u32 = libc::SECCOMP_RET_ERRNO | libc::EPERM as u32;
/// Programs fall back to something older when a call seems not to exist.
const ABSENT: u32 = libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32;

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
        };
        filter.close_side_doors(system);
        if plan.network {
            filter.limit_network(plan.proxy.is_some());
        }
        if plan.files.is_some() {
            // The kernel's key store is a keychain too.
            filter.all(&[libc::SYS_keyctl, libc::SYS_add_key, libc::SYS_request_key], DENY);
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

    /// Ways to have something done that no other rule would see.
    fn close_side_doors(&mut self, system: System) {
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
            for (family, protocol) in [libc::AF_INET, libc::AF_INET6]
                .into_iter()
                .flat_map(|f| [(f, 0), (f, libc::IPPROTO_TCP)])
            {
                let tcp = [
                    is(0, family),
                    masked(1, SOCKET_TYPE, libc::SOCK_STREAM),
                    is(2, protocol),
                ];
                self.rule(libc::SYS_socket, &tcp, ALLOW);
            }
            self.rule(libc::SYS_connect, &[], SUPERVISE);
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
            self.all(&super::supervisor::SIGNAL_CALLS, SUPERVISE);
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
