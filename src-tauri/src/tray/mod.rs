//! The tray: its icon shows the state, and everything is in its menu, since Linux reports no clicks on the icon.

mod actions;

use std::error::Error;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::time::Duration;

use af_control::api::{Concern, ConcernKind, State, Status};
use af_control::engine::{Decision, Mode};
use af_control::store::Filter;
use tauri::image::Image;
use tauri::menu::{CheckMenuItem, MenuBuilder, MenuItem, Submenu, SubmenuBuilder};
use tauri::tray::{TrayIcon, TrayIconBuilder};
use tauri::{AppHandle, Wry};

use self::actions::Action;
use crate::control;

const LISTED: u32 = 5;
/// A flood of blocks redraws the tray no more often than this.
const PACE: Duration = Duration::from_millis(200);

/// Items are changed in place, as replacing the menu would close it under the pointer.
pub struct Tray {
    app: AppHandle,
    icon: TrayIcon,
    shown_icon: &'static [u8],
    sentence: MenuItem<Wry>,
    toggle: CheckMenuItem<Wry>,
    modes: [(Mode, CheckMenuItem<Wry>); 3],
    pause: Submenu<Wry>,
    resume: MenuItem<Wry>,
    prompts: List,
    blocks: List,
    trigger: Trigger,
    triggered: Receiver<()>,
}

/// Asks for a redraw. Requests that pile up count as one.
#[derive(Clone)]
pub struct Trigger(SyncSender<()>);

impl Trigger {
    pub fn request(&self) {
        let _ = self.0.try_send(());
    }
}

/// A submenu whose lines all open one view.
struct List {
    menu: Submenu<Wry>,
    action: Action,
    lines: Vec<String>,
}

impl Tray {
    pub fn new(app: &AppHandle) -> tauri::Result<Self> {
        let item = |action: Action, text: &str| MenuItem::with_id(app, action.id(), text, true, None::<&str>);
        let check = |action: Action, text| CheckMenuItem::with_id(app, action.id(), text, true, false, None::<&str>);
        let mode = |mode, text| check(Action::SetMode(mode), text).map(|item| (mode, item));
        let list = |action, text| {
            Submenu::new(app, text, false).map(|menu| List {
                menu,
                action,
                lines: Vec::new(),
            })
        };

        let sentence = MenuItem::new(app, crate::NAME, false, None::<&str>)?;
        let toggle = check(Action::Toggle, "Protection")?;
        let modes = [
            mode(Mode::Observe, "Observe")?,
            mode(Mode::Enforce, "Enforce")?,
            mode(Mode::Contain, "Contain")?,
        ];
        let resume = item(Action::Pause(0), "Resume now")?;
        let pause = SubmenuBuilder::new(app, "Pause")
            .items(&[
                &item(Action::Pause(5), "For 5 minutes")?,
                &item(Action::Pause(60), "For 60 minutes")?,
                &resume,
            ])
            .build()?;
        let prompts = list(Action::Show("approvals"), "Waiting for approval")?;
        let blocks = list(Action::Show("activity"), "Latest blocks")?;
        let menu = MenuBuilder::new(app)
            .item(&sentence)
            .separator()
            .items(&[&toggle, &pause])
            .separator()
            .items(&[&modes[0].1, &modes[1].1, &modes[2].1])
            .separator()
            .items(&[&prompts.menu, &blocks.menu])
            .separator()
            .items(&[
                &item(Action::Open, "Open Agent Firewall")?,
                &item(Action::Quit, "Quit")?,
            ])
            .build()?;

        let (sender, triggered) = sync_channel(1);
        let trigger = Trigger(sender);
        trigger.request();
        let after_click = trigger.clone();
        let icon = TrayIconBuilder::with_id("agent-firewall")
            .icon(Image::from_bytes(OFF)?)
            .menu(&menu)
            .on_menu_event(move |app, event| actions::on_click(app, event.id().as_ref(), &after_click))
            .build(app)?;
        let app = app.clone();
        let shown_icon = OFF;
        Ok(Self {
            app,
            icon,
            shown_icon,
            sentence,
            toggle,
            modes,
            pause,
            resume,
            prompts,
            blocks,
            trigger,
            triggered,
        })
    }

    pub fn redraw_trigger(&self) -> Trigger {
        self.trigger.clone()
    }

    /// Redraws on each request, for as long as the app runs.
    pub fn run(mut self) {
        while self.triggered.recv().is_ok() {
            if let Err(error) = self.redraw() {
                tracing::warn!("cannot update the tray: {error}");
            }
            std::thread::sleep(PACE);
        }
    }

    fn redraw(&mut self) -> Result<(), Box<dyn Error>> {
        let control = control(&self.app);
        self.show_status(&control.status()?)?;

        let prompts = control.prompts()?;
        let lines = prompts
            .iter()
            .map(|prompt| describe(&prompt.server, &prompt.name, &prompt.verdict.reason));
        self.prompts.show(&self.app, lines.take(LISTED as usize).collect())?;

        let filter = Filter {
            decisions: vec![Decision::Blocked],
            ..Filter::default()
        };
        let blocks = control.events(filter, None, None, LISTED)?.events;
        let lines = blocks.iter().map(|event| {
            let what = [&event.name, &event.uri]
                .into_iter()
                .find(|text| !text.is_empty())
                .unwrap_or(&event.method);
            describe(&event.server, what, &event.reason)
        });
        Ok(self.blocks.show(&self.app, lines.collect())?)
    }

    fn show_status(&mut self, status: &Status) -> tauri::Result<()> {
        let icon = icon_for(status);
        if icon != self.shown_icon {
            self.icon.set_icon(Some(Image::from_bytes(icon)?))?;
            self.shown_icon = icon;
        }
        self.icon.set_tooltip(Some(&status.sentence))?;
        self.sentence.set_text(menu_text(&status.sentence, 120))?;
        self.toggle.set_checked(status.enabled)?;
        self.toggle.set_enabled(!status.lock.forbid_off)?;
        self.pause.set_enabled(status.enabled && !status.lock.forbid_pause)?;
        self.resume.set_enabled(status.paused_until.is_some())?;
        for (mode, item) in &self.modes {
            item.set_checked(*mode == status.mode)?;
            let is_available = *mode != Mode::Contain || status.contain_unavailable.is_none();
            item.set_enabled(is_available && status.lock.mode(*mode) == *mode)?;
        }
        Ok(())
    }
}

impl List {
    fn show(&mut self, app: &AppHandle, lines: Vec<String>) -> tauri::Result<()> {
        if lines != self.lines {
            while self.menu.remove_at(0)?.is_some() {}
            for (index, line) in lines.iter().enumerate() {
                let id = format!("{} {index}", self.action.id());
                self.menu
                    .append(&MenuItem::with_id(app, id, line, true, None::<&str>)?)?;
            }
            self.menu.set_enabled(!lines.is_empty())?;
            self.lines = lines;
        }
        Ok(())
    }
}

const OFF: &[u8] = include_bytes!("../../../icons/tray/off.png");

const ATTENTION: &[u8] = include_bytes!("../../../icons/tray/attention.png");

fn icon_for(status: &Status) -> &'static [u8] {
    let is_failing = |concern: &Concern| {
        matches!(
            concern.kind,
            ConcernKind::Policy | ConcernKind::Scorer | ConcernKind::Failing | ConcernKind::Administrator
        )
    };
    match status.state {
        _ if status.pending_approvals > 0 => include_bytes!("../../../icons/tray/asking.png"),
        State::Off => OFF,
        State::Paused => include_bytes!("../../../icons/tray/paused.png"),
        State::Unprotected => ATTENTION,
        _ if status.concerns.iter().any(is_failing) => ATTENTION,
        State::Observing => include_bytes!("../../../icons/tray/observing.png"),
        State::Enforcing => include_bytes!("../../../icons/tray/enforcing.png"),
        State::Containing => include_bytes!("../../../icons/tray/containing.png"),
    }
}

fn describe(server: &str, what: &str, reason: &str) -> String {
    let place = if server.is_empty() {
        String::new()
    } else {
        format!(" on {}", menu_text(server, 24))
    };
    format!("{}{place}: {}", menu_text(what, 32), menu_text(reason, 40))
}

/// A single `&` would mark a shortcut key.
fn menu_text(text: &str, max_chars: usize) -> String {
    one_line(text, max_chars).replace('&', "&&")
}

/// Text from an agent or a server as one short line, with hidden characters made visible.
pub fn one_line(text: &str, max_chars: usize) -> String {
    let line = af_control::visible(text);
    match line.char_indices().nth(max_chars) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}
