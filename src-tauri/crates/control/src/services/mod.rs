//! What runs in the background: the approvals questions, the two watchers and the listeners.

mod coverage;
mod feed;
mod listeners;

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::thread;

use crate::api::ConcernKind;
use crate::background::Change;
use crate::{Control, Role};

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
        if self.options.role == Role::App {
            for problem in self.hosts().map(|hosts| hosts.tidy_backups()).unwrap_or_default() {
                services.report(ConcernKind::HostConfig, problem.to_string());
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
