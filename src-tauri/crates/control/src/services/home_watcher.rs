//! Turns changes in the home folder, by any process, into notices.

use std::collections::HashSet;
use std::sync::Arc;
use std::thread::sleep;
use std::time::{Duration, Instant};

use af_engine::{Event, Transport};
use af_store::{Db, Filter, Page, Pin, Run, Settings, Timestamp};

use crate::Control;
use crate::api::{ConcernKind, Notice, Prompt, Status};
use crate::background::{Change, Files};
use crate::evidence::is_evidence;
use crate::failure::Result;

/// Lets a burst of writes finish, and caps the rate of notices.
const SETTLE: Duration = Duration::from_millis(25);
/// SQLite publishes a commit just after the write that wakes us, so we look once more.
const SECOND_LOOK: Duration = Duration::from_millis(75);
/// Ends a pause on time. Only Linux reports writes to a file that stays open, so elsewhere it also finds new events.
const HEARTBEAT: Duration = Duration::from_millis(if cfg!(target_os = "linux") { 1000 } else { 100 });
/// How often we look for events that have expired, or that wait outside the database.
const REFRESH_EVERY: Duration = Duration::from_secs(5);
/// The most events in one notice.
const MAX_EVENTS: u32 = 500;

/// Holds what subscribers were last told.
pub(super) struct HomeWatcher {
    control: Arc<Control>,
    files: Files,
    db: Option<Db>,
    refreshed: Instant,
    seq: i64,
    seen_servers: HashSet<(String, String)>,
    withheld: Vec<Pin>,
    prompts: Vec<Prompt>,
    runs: Vec<Run>,
    settings: Settings,
    on: bool,
    policy_revision: String,
    status: Option<Status>,
}

impl HomeWatcher {
    /// Whatever changes after this returns is announced.
    pub fn new(control: Arc<Control>) -> Self {
        let settings = control.effective_settings();
        let mut watcher = Self {
            files: Files::new(control.background.home_watcher.clone()),
            db: None,
            refreshed: Instant::now(),
            seq: control.db().and_then(|db| Ok(db.last_seq()?)).unwrap_or_default(),
            seen_servers: HashSet::new(),
            withheld: Vec::new(),
            prompts: Vec::new(),
            runs: Vec::new(),
            on: settings.is_on(Timestamp::now()),
            policy_revision: control.policy_file().revision,
            status: None,
            settings,
            control,
        };
        watcher.watch();
        watcher
    }

    pub fn run(mut self) {
        let signal = self.control.background.home_watcher.clone();
        signal.notify(Change::Home);
        let mut timeout = HEARTBEAT;
        loop {
            let changes = signal.wait(timeout);
            if !self.control.background.is_running() {
                return;
            }
            timeout = if changes.is_empty() { HEARTBEAT } else { SECOND_LOOK };
            let mut stale = self.look_at_prompts();
            if !changes.is_empty() {
                sleep(SETTLE);
            }
            stale |= self
                .look_at_log(changes.contains(&Change::Log))
                .unwrap_or_else(|_| self.db.take().is_some());
            if changes.contains(&Change::Home) || self.on != self.settings.is_on(Timestamp::now()) {
                self.look_at_home();
                stale = true;
            }
            if stale {
                self.look_at_status();
            }
        }
    }

    fn watch(&mut self) {
        let Control { home, options, .. } = &*self.control;
        let wal = home.database().with_extension("db-wal");
        let administrators = af_guard::layers::AdministratorFile::path().into();
        let policies = [self.control.policy_path(), home.projects_dir(), administrators];
        let others = [home.settings_file(), home.runs_dir()].into_iter().chain(policies);
        let others = others
            .chain(options.guard.enabled_file.clone())
            .map(|path| (path, Change::Home));
        self.files.watch(others.chain([(wal, Change::Log)]));
    }

    fn look_at_prompts(&mut self) -> bool {
        let changed = renew(&mut self.prompts, self.control.questions.prompts());
        if changed {
            self.control.announce(&Notice::Prompts {
                prompts: self.prompts.clone(),
            });
        }
        changed
    }

    /// Returns whether the status may have changed.
    fn look_at_log(&mut self, written: bool) -> Result<bool> {
        let db = match self.db.take().filter(|db| db.is_current(&self.control.home)) {
            Some(db) => db,
            None => self.control.db()?,
        };
        let db = self.db.insert(db);
        if self.refreshed.elapsed() >= REFRESH_EVERY {
            db.refresh_log(&self.control.home)?;
            self.refreshed = Instant::now();
        }
        let newest = db.last_seq()?;
        if newest == self.seq && !written {
            return Ok(false);
        }
        // A log that was replaced counts from 1 again.
        let since = if newest < self.seq { 0 } else { self.seq };
        let start = since.max(newest - i64::from(MAX_EVENTS));
        let events = db.events(
            &Filter::default(),
            Page::After {
                seq: start,
                limit: MAX_EVENTS,
            },
        )?;
        let withheld = db.withheld()?;
        let gap = start != self.seq;
        self.seq = events.last().map_or(newest, |event| event.seq);
        // A call that passes ends a scorer's or a server's failure.
        let is_failing = self
            .status
            .iter()
            .flat_map(|status| &status.concerns)
            .any(|concern| matches!(concern.kind, ConcernKind::Scorer | ConcernKind::Failing));
        let has_evidence = events.iter().any(|event| is_failing || is_evidence(event));
        self.announce_events(events, gap);
        if has_evidence {
            self.control.announce(&Notice::Servers);
        }
        let changed = renew(&mut self.withheld, withheld);
        if changed {
            self.control.announce(&Notice::Withheld);
        }
        Ok(changed || has_evidence)
    }

    fn announce_events(&mut self, events: Vec<Event>, gap: bool) {
        let mut servers_changed = false;
        for event in events.iter().filter(|event| event.transport != Transport::System) {
            servers_changed |= event.transport == Transport::Egress;
            servers_changed |= self.seen_servers.insert((event.host.clone(), event.server.clone()));
        }
        if !events.is_empty() {
            self.control.announce(&Notice::Events { events, gap });
        } else {
            // What was written is no event, so it may be a server's tools.
            self.control.announce(&Notice::Tools);
        }
        if servers_changed {
            self.control.announce(&Notice::Servers);
        }
    }

    fn look_at_home(&mut self) {
        self.watch();
        let control = &self.control;
        let mut servers_changed = renew(&mut self.runs, Run::list(&control.home).unwrap_or_default());
        if renew(&mut self.settings, control.effective_settings()) {
            control.announce(&Notice::Settings);
            control.background.host_watcher.notify(Change::Home);
            servers_changed = true;
        }
        servers_changed |= renew(&mut self.on, self.settings.is_on(Timestamp::now()));
        if renew(&mut self.policy_revision, control.policy_file().revision) {
            control.remember_outside_edit();
            // A listener that a broken policy kept from starting can start now.
            control.background.host_watcher.notify(Change::Home);
            control.announce(&Notice::Policy {
                revision: self.policy_revision.clone(),
            });
            servers_changed = true;
        }
        if servers_changed {
            self.seen_servers.clear();
            control.announce(&Notice::Servers);
        }
    }

    fn look_at_status(&mut self) {
        if renew(&mut self.status, self.control.status().ok())
            && let Some(status) = self.status.clone()
        {
            self.control.announce(&Notice::Status { status });
        }
    }
}

/// Stores `now`, and returns whether it differs from what was there.
fn renew<T: PartialEq>(known: &mut T, now: T) -> bool {
    std::mem::replace(known, now) != *known
}
