//! Carries what `af_control` notices to the page, the tray and the system's notifications.

use std::sync::mpsc;

use af_control::api::Notice;
use af_control::engine::Decision;
use tauri::{AppHandle, Emitter};

use crate::tray::Trigger;
use crate::{control, notifications, window};

pub fn follow(app: &AppHandle, redraw: Trigger) {
    let (notify, news) = mpsc::channel();
    let page = app.clone();
    // This runs inside control, so all that calls back into it is left to other threads.
    control(app).subscribe(move |notice| {
        if let Some(Err(error)) = window::current(&page).map(|window| window.emit("notice", notice)) {
            tracing::warn!("cannot reach the window: {error}");
        }
        match notice {
            Notice::Status { .. } | Notice::Prompts { .. } => redraw.request(),
            Notice::Events { events, gap } if *gap || events.iter().any(|e| e.decision == Decision::Blocked) => {
                redraw.request();
            }
            _ => {}
        }
        let is_news = match notice {
            Notice::Events { events, .. } => events.iter().any(|event| !event.exposed.is_empty()),
            other => matches!(other, Notice::Prompts { .. } | Notice::Uncovered { .. }),
        };
        !is_news || notify.send(notice.clone()).is_ok()
    });

    let app = app.clone();
    std::thread::spawn(move || notifications::run(&app, news));
}
