//! What runs in the background: the socket for approvals, the two watchers, the listeners and the exporter.

mod home_watcher;
mod host_watcher;
mod listeners;

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::thread;
use std::time::Duration;

use crate::api::ConcernKind;
use crate::background::Change;
use crate::{Control, Exporter, Launch, Role};

impl Control {
    /// Starts what this role runs in the background. What fails to start shows in the status.
    /// Call it outside an async runtime.
    pub fn start(self: &Arc<Self>) {
        let background = &self.background;
        if background.running.swap(true, Ordering::Relaxed) {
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
            self.take_questions_when_free();
            if let Some(cli) = self.options.cli.as_ref().filter(|_| self.home.stable_binary().exists())
                && let Err(error) = af_hosts::install_binary(&self.home, cli)
            {
                background.report(
                    ConcernKind::HostConfig,
                    format!("Hosts still run the previous version: {error}"),
                );
            }
            for problem in self.hosts().map(|hosts| hosts.tidy_backups()).unwrap_or_default() {
                background.report(ConcernKind::HostConfig, problem.to_string());
            }
            match Exporter::start(self.home.clone(), Launch::App) {
                Ok(exporter) => *background.exporter.lock() = Some(exporter),
                Err(error) => background.report(ConcernKind::Log, format!("No event goes to a collector: {error}")),
            }
        }
        self.sync_listeners();
        let home = home_watcher::HomeWatcher::new(Arc::clone(self));
        let hosts = host_watcher::HostWatcher::new(Arc::clone(self));
        let started = thread::Builder::new().name("home-watcher".into()).spawn(|| home.run());
        if let Err(error) =
            started.and_then(|_| thread::Builder::new().name("host-watcher".into()).spawn(|| hosts.run()))
        {
            background.report(
                ConcernKind::Log,
                format!("Changes will not show by themselves: {error}"),
            );
        }
    }

    /// While `watch` has the questions, the status says so; they come here when it ends.
    fn take_questions_when_free(self: &Arc<Self>) {
        let Err(error) = self.take_questions() else { return };
        self.background.report(
            ConcernKind::Approvals,
            format!("This window cannot take approvals: {error}"),
        );
        let control = Arc::clone(self);
        let retry = move || {
            while control.background.is_running() {
                if control.take_questions().is_ok() {
                    control.background.withdraw(ConcernKind::Approvals);
                    return control.background.home_watcher.notify(Change::Home);
                }
                thread::sleep(Duration::from_secs(1));
            }
        };
        if let Err(error) = thread::Builder::new().name("takeover".into()).spawn(retry) {
            tracing::warn!("approvals will not come to this window: {error}");
        }
    }

    /// Denies held calls, ends the notices and drains the listeners. Call it outside an async runtime.
    pub fn stop(&self) {
        if !self.background.running.swap(false, Ordering::Relaxed) {
            return;
        }
        if self.options.role == Role::App {
            self.questions.close(&self.home);
        }
        self.background.home_watcher.notify(Change::Home);
        self.background.host_watcher.notify(Change::Hosts);
        self.drop_subscribers();
        self.sync_listeners();
        *self.background.exporter.lock() = None;
    }
}
