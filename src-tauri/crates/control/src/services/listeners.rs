//! Keeps the MCP proxy and the REST gateway running as the settings say.

use crate::api::{ListenerKind, ListenerStatus};
use crate::background::{Change, Plan};
use crate::{Control, Role};

impl Control {
    /// Stops and starts listeners to match the settings, and tries again those that failed.
    pub(crate) fn sync_listeners(&self) {
        let mut listeners = self.background.listeners.lock();
        let plans = self.planned_listeners();
        listeners.stop_all_but(&plans);
        let status = |plan: &Plan| match listeners.ensure(plan, &self.home, &self.options.guard) {
            Ok(address) => ListenerStatus {
                kind: plan.kind,
                address,
                error: None,
            },
            Err(error) => {
                let name = if plan.kind == ListenerKind::Proxy {
                    "MCP proxy"
                } else {
                    "REST gateway"
                };
                let error = Some(format!("The {name} is not running: {error}"));
                ListenerStatus {
                    kind: plan.kind,
                    address: plan.address.clone(),
                    error,
                }
            }
        };
        let statuses: Vec<_> = plans.iter().map(status).collect();
        if std::mem::replace(&mut *self.background.listening.lock(), statuses.clone()) != statuses {
            self.background.home_watcher.notify(Change::Home);
        }
    }

    fn planned_listeners(&self) -> Vec<Plan> {
        let settings = self.effective_settings().listeners;
        let role = self.options.role;
        let plan = |kind, address, target| Plan {
            kind,
            address,
            target,
            origins: settings.allow_origins.clone(),
        };
        let target = Some(settings.gateway_target.clone()).filter(|target| !target.is_empty());
        let proxy = (role == Role::App).then(|| plan(ListenerKind::Proxy, settings.proxy.clone(), None));
        let gateway = (settings.gateway_enabled && matches!(role, Role::App | Role::Serve))
            .then(|| plan(ListenerKind::Gateway, settings.gateway.clone(), target));
        proxy
            .into_iter()
            .chain(gateway)
            .filter(|_| self.background.is_running())
            .collect()
    }
}
