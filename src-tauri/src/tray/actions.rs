//! What the tray's items do. None of them answers an approval: only the window can.

use af_control::api::Failure;
use af_control::engine::Mode;
use tauri::AppHandle;
use tauri_plugin_dialog::{DialogExt, MessageDialogButtons, MessageDialogKind};

use super::Trigger;
use crate::{NAME, control, window};

#[derive(Debug, Clone, Copy)]
pub enum Action {
    Toggle,
    SetMode(Mode),
    /// Minutes; 0 resumes.
    Pause(u32),
    Show(&'static str),
    Open,
    Quit,
}

impl Action {
    const ALL: [Self; 11] = [
        Self::Toggle,
        Self::SetMode(Mode::Observe),
        Self::SetMode(Mode::Enforce),
        Self::SetMode(Mode::Contain),
        Self::Pause(0),
        Self::Pause(5),
        Self::Pause(60),
        Self::Show("approvals"),
        Self::Show("activity"),
        Self::Open,
        Self::Quit,
    ];

    /// The start of the id of a menu item that does this.
    pub fn id(self) -> String {
        format!("{self:?}")
    }

    fn perform(self, app: &AppHandle) -> Result<(), Failure> {
        let control = control(app);
        match self {
            Self::Toggle => drop(control.set_enabled(!control.status()?.enabled)?),
            Self::SetMode(mode) => drop(control.set_mode(mode)?),
            Self::Pause(minutes) => drop(control.pause(minutes)?),
            Self::Show(view) => window::show(app, Some(view)),
            Self::Open => window::show(app, None),
            Self::Quit if may_quit(app) => app.exit(0),
            Self::Quit => {}
        }
        Ok(())
    }
}

pub fn on_click(app: &AppHandle, id: &str, redraw: &Trigger) {
    let Some(action) = Action::ALL.into_iter().find(|action| id.starts_with(&action.id())) else {
        return;
    };
    let app = app.clone();
    let redraw = redraw.clone();
    std::thread::spawn(move || {
        if let Err(failure) = action.perform(&app) {
            app.dialog()
                .message(failure.message)
                .title(NAME)
                .kind(MessageDialogKind::Error)
                .show(|_| ());
        }
        // A click flips a check mark even when nothing changed.
        redraw.request();
    });
}

fn may_quit(app: &AppHandle) -> bool {
    let loss = match control(app).status().map_or(0, |status| status.coverage.routed_servers) {
        0 => return true,
        1 => "1 remote server is reached through this app. It stops".to_owned(),
        many => format!("{many} remote servers are reached through this app. They stop"),
    };
    app.dialog()
        .message(format!(
            "{loss} working until you open the app again. Local servers stay protected."
        ))
        .title(format!("Quit {NAME}?"))
        .kind(MessageDialogKind::Warning)
        .buttons(MessageDialogButtons::OkCancelCustom(
            "Quit".into(),
            "Keep running".into(),
        ))
        .blocking_show()
}
