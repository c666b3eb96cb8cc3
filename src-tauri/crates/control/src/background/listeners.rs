//! The MCP proxy and the REST gateway that this process runs.

use std::sync::Arc;

use af_guard::{Guard, GuardOptions};
use af_proxy::gateway::{self, GatewayConfig};
use af_proxy::http::{self, Access, Listener, ProxyConfig};
use af_store::Home;
use tokio::runtime::{Builder, Runtime};

use crate::api::{Failure, ListenerKind};
use crate::failure::Result;

const WORKERS: usize = 2;

/// All that a listener is started with. When it changes, the listener restarts.
#[derive(Clone, PartialEq)]
pub(crate) struct Plan {
    pub kind: ListenerKind,
    pub address: String,
    pub origins: Vec<String>,
    pub target: Option<String>,
}

#[derive(Default)]
pub(crate) struct Listeners {
    running: Vec<(Plan, Listener)>,
    runtime: Option<Runtime>,
    guard: Option<Arc<Guard>>,
}

impl Listeners {
    pub fn stop_all_but(&mut self, plans: &[Plan]) {
        let (Some(runtime), Some(guard)) = (&self.runtime, &self.guard) else {
            return;
        };
        for (_, listener) in self.running.extract_if(.., |(plan, _)| !plans.contains(plan)) {
            runtime.block_on(listener.stop());
            guard.flush();
        }
    }

    /// Returns the address that it listens on.
    pub fn ensure(&mut self, plan: &Plan, home: &Home, options: &GuardOptions) -> Result<String> {
        if let Some((_, listener)) = self.running.iter().find(|(running, _)| running == plan) {
            return Ok(listener.address().to_string());
        }
        let guard = self
            .guard
            .take()
            .map_or_else(|| Guard::open(home.clone(), options.clone()), Ok);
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
