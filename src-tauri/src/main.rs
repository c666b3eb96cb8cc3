//! The desktop app: window, tray, commands and events.

#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

mod commands;
mod login;
mod notices;
mod notifications;
mod self_test;
mod tray;
mod window;

use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::{env, io};

use af_control::store::Home;
use af_control::{Control, Options, Role};
use clap::Parser;
use tauri::{AppHandle, Manager, RunEvent};

const NAME: &str = "Agent Firewall";

/// The Agent Firewall desktop app. Its command line is the program `agent-firewall`.
#[derive(Parser)]
#[command(name = "agent-firewall-app", version)]
struct Args {
    /// Start in the tray, with no window
    #[arg(long)]
    hidden: bool,
    /// The folder for settings, policy and log [default: $AGENT_FIREWALL_HOME, or ~/.agent-firewall]
    #[arg(long, value_name = "DIR")]
    home: Option<PathBuf>,
    /// Set when the app has started itself again with the login shell's variables
    #[arg(long, hide = true)]
    has_shell_variables: bool,
}

fn main() -> ExitCode {
    let warnings = tracing_subscriber::fmt()
        .with_max_level(tracing::Level::WARN)
        .log_internal_errors(false);
    warnings
        .with_writer(io::stderr)
        .without_time()
        .with_target(false)
        .init();
    match run(Args::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("agent-firewall-app: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(
    Args {
        hidden,
        home,
        has_shell_variables,
    }: Args,
) -> Result<(), Box<dyn Error>> {
    if cfg!(target_os = "linux")
        && ["DISPLAY", "WAYLAND_DISPLAY"]
            .iter()
            .all(|name| env::var_os(name).is_none())
    {
        return Err("there is no display. `agent-firewall serve --ui :8081` serves the same UI to a browser".into());
    }
    if !has_shell_variables {
        #[cfg(unix)]
        login::restart_with_shell_variables();
    }
    let home = Home::locate(home)?;
    let cli = env::current_exe()?.with_file_name(format!("agent-firewall{}", env::consts::EXE_SUFFIX));
    let options = Options {
        role: Role::App,
        cli: Some(cli),
        ..Options::default()
    };

    tauri::Builder::default()
        // First, so that a second launch ends before it starts anything.
        .plugin(tauri_plugin_single_instance::init(|app, args, _| {
            if !Args::try_parse_from(args).is_ok_and(|args| args.hidden) {
                window::show(app, None);
            }
        }))
        .plugin(tauri_plugin_dialog::init())
        .plugin(tauri_plugin_notification::init())
        .plugin(tauri_plugin_shell::init())
        .manage(Control::new(home.clone(), options))
        .manage(home)
        .invoke_handler(tauri::generate_handler![
            commands::call,
            commands::answer,
            commands::pick_folder,
            commands::save_file,
            login::autostart,
            login::set_autostart,
            self_test::self_test,
        ])
        .setup(move |app| Ok(start(app.handle(), hidden)?))
        .build(tauri::generate_context!())?
        .run(on_event);
    Ok(())
}

fn start(app: &AppHandle, hidden: bool) -> tauri::Result<()> {
    let tray = tray::Tray::new(app)?;
    // Before control starts, or what it finds at its first look would go untold.
    notices::follow(app, tray.redraw_trigger());
    control(app).start();
    std::thread::spawn(move || tray.run());
    #[cfg(unix)]
    quit_on_signals(app);
    if hidden { Ok(()) } else { window::open(app, None) }
}

fn on_event(app: &AppHandle, event: RunEvent) {
    match event {
        // The last window closed, and the tray stays.
        RunEvent::ExitRequested { code: None, api, .. } => api.prevent_exit(),
        RunEvent::Exit => control(app).stop(),
        #[cfg(target_os = "macos")]
        RunEvent::Reopen { .. } => window::show(app, None),
        _ => {}
    }
}

/// So that logging out, or Ctrl-C, drains the listeners and flushes the log.
#[cfg(unix)]
fn quit_on_signals(app: &AppHandle) {
    use tokio::signal::unix::{SignalKind, signal};
    for kind in [SignalKind::terminate(), SignalKind::interrupt()] {
        let app = app.clone();
        tauri::async_runtime::spawn(async move {
            if let Ok(mut signals) = signal(kind) {
                signals.recv().await;
                app.exit(0);
            }
        });
    }
}

fn control(app: &AppHandle) -> Arc<Control> {
    Arc::clone(&app.state::<Arc<Control>>())
}
