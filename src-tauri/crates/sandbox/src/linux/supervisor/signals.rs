//! Keeps signals inside, on kernels whose Landlock does not.

use libc::c_long;
use nix::errno::Errno;
use nix::unistd::{Pid, getpgid};

use super::Supervisor;
use super::call::{self, Answer, Call, Outcome};

/// Each takes its target as the first argument.
pub(crate) const SIGNAL_CALLS: [c_long; 5] = [
    libc::SYS_kill,
    libc::SYS_tkill,
    libc::SYS_tgkill,
    libc::SYS_rt_sigqueueinfo,
    libc::SYS_rt_tgsigqueueinfo,
];

impl Supervisor<'_> {
    pub(super) fn signal(&self, call: &Call) -> Outcome {
        let target = match call.arguments[0] as i32 {
            0 => getpgid(Some(Pid::from_raw(call.pid.cast_signed())))?,
            -1 => return Err(Errno::EPERM),
            // A group counts as its leader.
            number => Pid::from_raw(number.saturating_abs()),
        };
        let number = target.as_raw().cast_unsigned();
        if number == call.pid || self.is_inside(number) {
            Ok(Answer::Proceed)
        } else {
            getpgid(Some(target)).and(Err(Errno::EPERM))
        }
    }

    fn is_inside(&self, pid: u32) -> bool {
        let ours = std::process::id();
        let filters = |pid| call::status(pid, "Seccomp_filters:").and_then(|count| count.parse::<u32>().ok());
        call::ancestors(pid).any(|number| {
            let ancestor = Pid::from_raw(number.cast_signed());
            // An agent's orphans become our children. Unlike the broker's, they have the sandbox's filter.
            let is_orphan = self.is_agent() && number == ours && filters(pid) > filters(ours);
            is_orphan || ancestor == self.program || getpgid(Some(ancestor)) == Ok(self.program)
        })
    }
}
