//! The system's notifications, for when the window is not in front. A click opens the window and answers nothing.

use std::sync::mpsc::Receiver;

use af_control::api::{Notice, Prompt, Uncovered};
use tauri::AppHandle;
use tauri_plugin_notification::{NotificationExt, Result};

use crate::tray::one_line;
use crate::{control, window};

/// The ids of our kinds of notification.
const PROMPT: i32 = 1;
const UNCOVERED: i32 = 2;
const EXPOSED: i32 = 3;

pub fn run(app: &AppHandle, notices: Receiver<Notice>) {
    let warn = |error| tracing::warn!("cannot show a notification: {error}");
    let clicked = app.clone();
    let listening = app.notification().on_action(move |action| {
        let view = match action.notification().map(|notification| notification.id()) {
            Some(UNCOVERED) => "servers",
            Some(EXPOSED) => "activity",
            _ => "approvals",
        };
        window::show(&clicked, Some(view));
    });
    listening.unwrap_or_else(warn);

    let mut announced = Vec::new();
    for notice in notices {
        let shown = match notice {
            Notice::Prompts { prompts } if prompts.is_empty() => app.notification().remove_active(vec![PROMPT]),
            Notice::Prompts { prompts } => {
                let newest = prompts.iter().rfind(|prompt| !announced.contains(&prompt.id));
                announced = prompts.iter().map(|prompt| prompt.id).collect();
                show(app, PROMPT, newest.map(about_prompt))
            }
            Notice::Uncovered { found } => show(app, UNCOVERED, about_uncovered(&found)),
            Notice::Events { events, .. } => {
                let newest = events.iter().rfind(|event| !event.exposed.is_empty());
                show(
                    app,
                    EXPOSED,
                    newest.map(|event| ("Rotate a secret", event.detail.clone())),
                )
            }
            _ => Ok(()),
        };
        shown.unwrap_or_else(warn);
    }
}

fn show(app: &AppHandle, id: i32, message: Option<(&str, String)>) -> Result<()> {
    let Some((title, body)) = message else { return Ok(()) };
    if window::is_in_front(app) || control(app).settings().is_ok_and(|settings| !settings.notifications) {
        return Ok(());
    }
    // Linux desktops read a body as markup.
    let body = one_line(&body, 200)
        .replace('<', "‹")
        .replace('>', "›")
        .replace('&', "＆");
    app.notification().builder().id(id).title(title).body(body).show()
}

fn about_prompt(prompt: &Prompt) -> (&'static str, String) {
    let Prompt {
        host, name, verdict, ..
    } = prompt;
    let agent = if host.is_empty() { "An agent" } else { host };
    (
        "An action needs your approval",
        format!("{agent} wants to use {name}. {}", verdict.detail),
    )
}

fn about_uncovered(found: &[Uncovered]) -> Option<(&'static str, String)> {
    let all_protected = found.iter().all(|entry| entry.protected);
    let named = found.iter().filter(|entry| entry.protected == all_protected);
    let names: Vec<_> = named.map(|entry| format!("{} in {}", entry.name, entry.host)).collect();
    let title = if all_protected {
        "Protected automatically"
    } else {
        "Not protected"
    };
    (!names.is_empty()).then(|| (title, names.join(", ")))
}
