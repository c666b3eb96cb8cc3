//! What runs in the background: the approvals questions, the two watchers and the listeners.

mod coverage;
mod feed;
mod listeners;
mod watch;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

pub(crate) use self::watch::{Bell, Change};
use parking_lot::Mutex;

use crate::api::{Concern, ConcernKind, ListenerStatus};
use crate::{Control, Role};

pub(crate) struct Services {
    /// Wakes the watcher of our home folder.
    pub feed: Bell,
    /// Wakes the watcher of the hosts' files.
    pub coverage: Bell,
    running: AtomicBool,
    listeners: Mutex<listeners::Listeners>,
    /// Kept apart from `listeners`, which stays locked while one drains.
    listening: Mutex<Vec<ListenerStatus>>,
    /// What failed to start.
    troubles: Mutex<Vec<Concern>>,
}

impl Services {
    pub fn new() -> Self {
        let (feed, coverage, running, listeners, listening, troubles) = Default::default();
        Self {
            feed,
            coverage,
            running,
            listeners,
            listening,
            troubles,
        }
    }

    pub fn is_running(&self) -> bool {
        self.running.load(Ordering::Relaxed)
    }

    pub fn condition(&self) -> (Vec<ListenerStatus>, Vec<Concern>) {
        let listeners = self.listening.lock().clone();
        let mut concerns = self.troubles.lock().clone();
        let errors = listeners.iter().filter_map(|listener| listener.error.clone());
        concerns.extend(errors.map(|message| Concern {
            kind: ConcernKind::Listener,
            message,
        }));
        (listeners, concerns)
    }

    fn report(&self, kind: ConcernKind, message: String) {
        tracing::warn!("{message}");
        self.troubles.lock().push(Concern { kind, message });
    }
}

impl Control {
    /// Starts what this role runs in the background. What fails to start shows in the status.
    /// Call it outside an async runtime.
    pub fn start(self: &Arc<Self>) {
        let services = &self.services;
        if services.running.swap(true, Ordering::Relaxed) {
            return;
        }
        // This also creates the home folder, which the watcher and the socket need.
        if let Err(error) = self
            .db()
            .and_then(|db| Ok(db.prune(af_store::Settings::load(&self.home)?.retention)?))
        {
            tracing::warn!("old events stay for now: {error}");
        }
        if self.options.role == Role::App {
            if let Err(error) = self.questions.open(&self.home) {
                services.report(
                    ConcernKind::Approvals,
                    format!("This window cannot take approvals: {error}"),
                );
            }
            if let Some(cli) = self.options.cli.as_ref().filter(|_| self.home.stable_binary().exists())
                && let Err(error) = af_hosts::install_binary(&self.home, cli)
            {
                services.report(
                    ConcernKind::HostConfig,
                    format!("Hosts still run the previous version: {error}"),
                );
            }
        }
        self.sync_listeners();
        let feed = feed::Feed::new(Arc::clone(self));
        let coverage = coverage::Coverage::new(Arc::clone(self));
        let started = thread::Builder::new().name("feed".into()).spawn(|| feed.run());
        if let Err(error) =
            started.and_then(|_| thread::Builder::new().name("coverage".into()).spawn(|| coverage.run()))
        {
            services.report(
                ConcernKind::Log,
                format!("Changes will not show by themselves: {error}"),
            );
        }
    }

    /// Denies held calls, ends the notices and drains the listeners. Call it outside an async runtime.
    pub fn stop(&self) {
        if !self.services.running.swap(false, Ordering::Relaxed) {
            return;
        }
        if self.options.role == Role::App {
            self.questions.close(&self.home);
        }
        self.services.feed.ring(Change::Home);
        self.services.coverage.ring(Change::Hosts);
        self.drop_subscribers();
        self.sync_listeners();
    }
}
