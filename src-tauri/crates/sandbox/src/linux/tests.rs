//! Older kernels, played by this one. The limits themselves are tested through the binary, in `tests/contain`.

use std::fs;
use std::os::unix::process::CommandExt;
use std::process::Command;

use super::System;
use crate::{Gatekeeper, Grants, Limit, Refusal, Request, Sandbox, SandboxError};

struct NoHosts;

impl Gatekeeper for NoHosts {
    fn granted(&self) -> Vec<String> {
        Vec::new()
    }

    fn overrule(&self, _: &Refusal) -> bool {
        false
    }
}

fn contained(landlock: u32, best_effort: bool, script: &str) -> Result<(Sandbox, tempfile::TempDir), SandboxError> {
    let home = tempfile::tempdir()?;
    let cwd = home.path().join("project");
    fs::create_dir(&cwd)?;
    let request = Request {
        contain: true,
        flags: Grants {
            best_effort,
            ..Grants::default()
        },
        command: ["sh", "-c", script].map(Into::into).into(),
        user_home: home.path().into(),
        cwd,
        ..Request::default()
    };
    Ok((
        Sandbox::on(
            || System {
                landlock,
                ..System::detect()
            },
            request,
            NoHosts,
        )?,
        home,
    ))
}

#[test]
fn signals_stay_inside_without_landlock_scopes() {
    let mut canary = Command::new("sleep").arg("60").spawn().unwrap();
    let script = format!(
        "kill -CONT {} && echo canary; kill -0 $PPID && echo wrapper; sleep 60 & kill $! && echo child; kill -0 0 && echo group",
        canary.id()
    );
    let (sandbox, _home) = contained(4, false, &script).unwrap();
    let inside = sandbox
        .command(Command::new)
        .unwrap()
        .process_group(0)
        .output()
        .unwrap();
    let control = Command::new("sh").args(["-c", &script]).output().unwrap();
    canary.kill().unwrap();
    canary.wait().unwrap();
    assert_eq!(
        String::from_utf8_lossy(&control.stdout),
        "canary\nwrapper\nchild\ngroup\n"
    );
    assert_eq!(String::from_utf8_lossy(&inside.stdout), "child\ngroup\n");
}

#[test]
fn an_old_landlock_is_refused_unless_best_effort_is_chosen() {
    let error = contained(2, false, "true").err().unwrap().to_string();
    assert!(error.contains("files (Landlock 3 is needed"), "{error}");

    let (sandbox, _home) = contained(2, true, "true").unwrap();
    let holds = [Limit::Network, Limit::Files, Limit::Processes].map(|limit| sandbox.report().holds(limit));
    assert_eq!(holds, [true, false, true]);
    assert!(sandbox.report().writable.is_empty());
}
