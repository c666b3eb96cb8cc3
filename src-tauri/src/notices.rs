//! Carries what `af_control` notices to the page, the tray and the system's notifications.

use std::sync::mpsc;

use af_control::api::{Notice, Prompt, Uncovered};
use af_control::engine::Decision;
use tauri::{AppHandle, Emitter};
use tauri_plugin_notification::NotificationExt;

use crate::tray::{Trigger, one_line};
use crate::{control, window};

pub fn follow(app: &AppHandle, redraw: Trigger) {
    let (notify, notifications) = mpsc::channel();
    let page = app.clone();
    // This runs inside control, so all that calls back into it is left to other threads.
    control(app).subscribe(move |notice| {
        if let Some(Err(error)) = window::current(&page).map(|window| window.emit("notice", notice)) {
            tracing::warn!("cannot reach the window: {error}");
        }
        match notice {
            Notice::Status { .. } | Notice::Prompts { .. } => redraw.pull(),
            Notice::Events { events, gap } if *gap || events.iter().any(|e| e.decision == Decision::Blocked) => {
                redraw.pull();
            }
            _ => {}
        }
        !matches!(notice, Notice::Prompts { .. } | Notice::Uncovered { .. }) || notify.send(notice.clone()).is_ok()
    });

    let app = app.clone();
    std::thread::spawn(move || announce(&app, notifications));
}

fn announce(app: &AppHandle, notices: mpsc::Receiver<Notice>) {
    let mut announced = Vec::new();
    for notice in notices {
        let message = match notice {
            Notice::Prompts { prompts } => {
                let newest = prompts.iter().rfind(|prompt| !announced.contains(&prompt.id)).map(about_prompt);
                announced = prompts.iter().map(|prompt| prompt.id).collect();
                newest
            }
            Notice::Uncovered { found } => about_uncovered(&found),
            _ => None,
        };
        if let Some((title, body)) = message
            && !window::is_in_front(app)
            && control(app).settings().map_or(true, |settings| settings.notifications)
        {
            // Linux desktops read a body as markup.
            let body = one_line(&body, 200).replace('<', "‹").replace('>', "›").replace('&', "＆");
            if let Err(error) = app.notification().builder().title(title).body(body).show() {
                tracing::warn!("cannot show a notification: {error}");
            }
        }
    }
}

fn about_prompt(prompt: &Prompt) -> (&'static str, String) {
    let Prompt { host, name, verdict, .. } = prompt;
    let agent = if host.is_empty() { "An agent" } else { host };
    ("An action needs your approval", format!("{agent} wants to use {name}. {}", verdict.detail))
}

fn about_uncovered(found: &[Uncovered]) -> Option<(&'static str, String)> {
    let all_protected = found.iter().all(|entry| entry.protected);
    let named = found.iter().filter(|entry| entry.protected == all_protected);
    let names: Vec<_> = named.map(|entry| format!("{} in {}", entry.name, entry.host)).collect();
    let title = if all_protected { "Protected automatically" } else { "Not protected" };
    (!names.is_empty()).then(|| (title, names.join(", ")))
}
