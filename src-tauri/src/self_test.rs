//! Proves protection by running the installed wrapper on a harmless sample.

use std::time::Duration;

use af_control::api::{Failure, SelfTestResult};
use tauri::AppHandle;
use tauri_plugin_shell::ShellExt;
use tauri_plugin_shell::process::CommandEvent;
use tokio::time::{Instant, timeout_at};

use crate::commands::{blocking, failed};
use crate::control;

const TIMEOUT: Duration = Duration::from_secs(10);

/// The page chooses neither the program nor its arguments.
#[tauri::command]
pub async fn self_test(app: AppHandle) -> Result<SelfTestResult, Failure> {
    let control = control(&app);
    let plan = blocking(move || control.self_test_plan()).await?;
    let (mut events, mut child) = (app.shell().command(&plan.program).args(&plan.args).spawn())
        .map_err(|error| failed(format!("cannot start {}: {error}", plan.program)))?;

    let mut stdout = String::new();
    let mut stderr = String::new();
    if let Err(error) = child.write(plan.input.as_bytes()) {
        stderr = format!("{error}\n");
    }
    let deadline = Instant::now() + TIMEOUT;
    while let Ok(Some(event)) = timeout_at(deadline, events.recv()).await {
        match event {
            CommandEvent::Stdout(line) => {
                stdout = String::from_utf8_lossy(&line).into_owned();
                break;
            }
            CommandEvent::Stderr(line) => stderr += &String::from_utf8_lossy(&line),
            _ => {}
        }
    }
    // It may have ended already.
    let _ = child.kill();
    Ok(af_control::judge_self_test(&stdout, &stderr))
}
