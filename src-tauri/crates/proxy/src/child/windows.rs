//! A tree is a job object, which Windows ends by itself when our last handle to it closes.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::windows::io::{AsRawHandle, RawHandle};
use std::os::windows::process::CommandExt;
use std::process::{Child, Command, ExitStatus};

use parking_lot::Mutex;
use win32job::{ExtendedLimitInfo, Job};

const CREATE_SUSPENDED: u32 = 0x4;
const CREATE_NO_WINDOW: u32 = 0x0800_0000;

/// Kills its processes when dropped.
#[derive(Debug)]
pub struct Tree(Mutex<Option<Job>>);

impl Tree {
    pub fn spawn(command: &mut Command) -> io::Result<(Self, Child)> {
        let job = Job::create_with_limit_info(ExtendedLimitInfo::new().limit_kill_on_job_close())?;
        // It runs only once it is in the job, or what it starts at once would stay outside.
        let mut child = command.creation_flags(CREATE_NO_WINDOW | CREATE_SUSPENDED).spawn()?;
        let assigned = job.assign_process(child.as_raw_handle() as isize);
        if let Err(error) = assigned.map_err(io::Error::from).and_then(|()| resume(&child)) {
            child.kill()?;
            return Err(error);
        }
        Ok((Self(Mutex::new(Some(job))), child))
    }

    /// No process can leave a job, so a shell needs nothing more.
    pub fn spawn_session(command: &mut Command) -> io::Result<(Self, Child)> {
        Self::spawn(command)
    }

    /// Windows has no gentler way to end a program that has no window.
    pub fn terminate(&self) {
        self.kill();
    }

    pub fn kill(&self) {
        self.0.lock().take();
    }

    pub fn is_running(&self) -> bool {
        let job = self.0.lock();
        job.as_ref()
            .is_some_and(|job| job.query_process_id_list().is_ok_and(|processes| !processes.is_empty()))
    }

    pub fn stop(self) {}
}

/// The standard library keeps no handle to the first thread, so the whole process is resumed.
#[allow(unsafe_code)]
fn resume(child: &Child) -> io::Result<()> {
    #[link(name = "ntdll", kind = "raw-dylib")]
    unsafe extern "system" {
        fn NtResumeProcess(process: RawHandle) -> i32;
    }
    // SAFETY: the handle stays open while `child` is borrowed.
    match unsafe { NtResumeProcess(child.as_raw_handle()) } {
        0.. => Ok(()),
        status => Err(io::Error::other(format!(
            "cannot resume the process: status {status:#x}"
        ))),
    }
}

/// Each job ends with this process.
pub fn end_sessions() {}

pub fn exit_code(status: ExitStatus) -> u8 {
    status.code().and_then(|code| code.try_into().ok()).unwrap_or(1)
}

/// Hosts end us outright here, and the job takes the tree with us.
pub fn on_stop_signal(_stop: impl Fn() + Send + 'static) -> io::Result<()> {
    Ok(())
}

pub(crate) fn is_stdout_abandoned() -> bool {
    false
}

/// Finds `npx.cmd` for `npx`. Some hosts pass no `PATHEXT`, so the usual endings are spelt out.
/// The standard library then quotes the arguments for cmd.exe.
pub(super) fn resolve(program: &OsStr) -> OsString {
    let with = |ending: &str| which::which([program, ending.as_ref()].join(OsStr::new(""))).ok();
    [".exe", ".com", ".cmd", ".bat"]
        .into_iter()
        .find_map(with)
        .map_or_else(|| program.into(), Into::into)
}
