//! Keeps the MCP proxy and the REST gateway running as the settings say.

use std::sync::Arc;

use af_guard::Guard;
use af_proxy::gateway::{self, GatewayConfig};
use af_proxy::http::{self, Access, Listener, ProxyConfig};
use tokio::runtime::{Builder, Runtime};

use super::Change;
use crate::api::{Failure, ListenerKind, ListenerStatus};
use crate::failure::Result;
use crate::{Control, Role};

const WORKERS: usize = 2;

/// All that a listener is started with. When it changes, the listener restarts.
#[derive(Clone, PartialEq)]
struct Plan {
    kind: ListenerKind,
    address: String,
    origins: Vec<String>,
    target: Option<String>,
}

#[derive(Default)]
pub(super) struct Listeners {
    running: Vec<(Plan, Listener)>,
    runtime: Option<Runtime>,
    guard: Option<Arc<Guard>>,
}

impl Control {
    /// Stops and starts listeners to match the settings, and tries again those that failed.
    pub(crate) fn sync_listeners(&self) {
        let mut listeners = self.services.listeners.lock();
        let plans = self.planned_listeners();
        listeners.stop_all_but(&plans);
        let status = |plan: &Plan| match listeners.ensure(plan, self) {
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
        if std::mem::replace(&mut *self.services.listening.lock(), statuses.clone()) != statuses {
            self.services.feed.ring(Change::Home);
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
            .filter(|_| self.services.is_running())
            .collect()
    }
}

impl Listeners {
    fn stop_all_but(&mut self, plans: &[Plan]) {
        let (Some(runtime), Some(guard)) = (&self.runtime, &self.guard) else {
            return;
        };
        for (_, listener) in self.running.extract_if(.., |(plan, _)| !plans.contains(plan)) {
            runtime.block_on(listener.stop());
            guard.flush();
        }
    }

    /// Returns the address that it listens on.
    fn ensure(&mut self, plan: &Plan, control: &Control) -> Result<String> {
        if let Some((_, listener)) = self.running.iter().find(|(running, _)| running == plan) {
            return Ok(listener.address().to_string());
        }
        let options = control.options.guard.clone();
        let guard = self
            .guard
            .take()
            .map_or_else(|| Guard::open(control.home.clone(), options), Ok);
        let guard = Arc::clone(self.guard.insert(guard.map_err(Failure::failed)?));
        let runtime = self.runtime.take().map_or_else(
            || Builder::new_multi_thread().worker_threads(WORKERS).enable_all().build(),
            Ok,
        );
        let runtime = self.runtime.insert(runtime.map_err(Failure::failed)?);

        let listen = plan.address.clone();
        let access = Access {
            origins: plan.origins.clone(),
            ..Access::default()
        };
        let started = match plan.kind {
            ListenerKind::Proxy => runtime.block_on(http::start(
                ProxyConfig {
                    listen,
                    access,
                    ..ProxyConfig::default()
                },
                guard,
            )),
            ListenerKind::Gateway => {
                let config = GatewayConfig {
                    listen,
                    access,
                    target: plan.target.clone(),
                    ..GatewayConfig::default()
                };
                runtime.block_on(gateway::start(config, guard))
            }
        };
        let listener = started.map_err(Failure::failed)?;
        let address = listener.address().to_string();
        self.running.push((plan.clone(), listener));
        Ok(address)
    }
}
