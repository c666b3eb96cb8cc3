//! Starting at login or from the desktop, where no shell has set the environment.

use std::env;
use std::path::Path;

use af_control::api::Failure;
use af_control::store::Home;
use auto_launch::{AutoLaunch, AutoLaunchBuilder, WindowsEnableMode};
use tauri::State;

use crate::commands::failed;

#[tauri::command(async)]
pub fn autostart(home: State<Home>) -> Result<bool, Failure> {
    entry(&home)?.is_enabled().map_err(failed)
}

#[tauri::command(async)]
pub fn set_autostart(home: State<Home>, enabled: bool) -> Result<(), Failure> {
    let entry = entry(&home)?;
    match enabled {
        true => entry.enable().map_err(failed),
        false if entry.is_enabled().map_err(failed)? => entry.disable().map_err(failed),
        false => Ok(()),
    }
}

/// Replaces this process with one that has what the login shell adds, if it adds anything.
/// Changing our own environment would not be safe beside other threads.
#[cfg(unix)]
pub fn restart_with_shell_variables() {
    use std::os::unix::process::CommandExt;

    if !af_control::login_shell::is_started_from_desktop() {
        return;
    }
    let variables = af_control::login_shell::missing_variables();
    if let Some(program) = env::current_exe().ok().filter(|_| !variables.is_empty()) {
        let error = std::process::Command::new(program)
            .args(env::args_os().skip(1))
            .arg("--has-shell-variables")
            .envs(variables)
            .exec();
        tracing::warn!("some servers may not be found, as the login shell's PATH cannot be used: {error}");
    }
}

fn entry(home: &Home) -> Result<AutoLaunch, Failure> {
    let mut args = vec!["--hidden".to_owned()];
    if !home.is_default() {
        args.extend(["--home".into(), word(home.dir())]);
    }
    AutoLaunchBuilder::new()
        .set_app_name("agent-firewall")
        .set_app_path(&word(&env::current_exe().map_err(failed)?))
        .set_args(&args)
        .set_windows_enable_mode(WindowsEnableMode::CurrentUser)
        .build()
        .map_err(failed)
}

/// The library joins words with spaces and quotes none, except on macOS, where it writes a list.
fn word(path: &Path) -> String {
    let path = path.display().to_string();
    if cfg!(target_os = "macos") {
        path
    } else if cfg!(windows) {
        format!("\"{path}\"")
    } else {
        // A desktop entry is unescaped twice: as a string, and then as a command line.
        let escaped = path
            .replace('\\', r"\\\\")
            .replace('"', r#"\\""#)
            .replace('`', r"\\`")
            .replace('$', r"\\$");
        format!("\"{}\"", escaped.replace('%', "%%"))
    }
}
