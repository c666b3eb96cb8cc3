//! The flags that add the browser UI to `serve` and `wrap`.

use std::net::SocketAddr;

use af_control::dashboard::{Dashboard, DashboardOptions, Facts};
use af_control::{Control, Options, Role};
use af_guard::Guard;

use crate::listening::AccessArgs;

const DEFAULT_PATH: &str = "/ui";

#[derive(clap::Args)]
pub struct DashboardArgs {
    /// Serve the app's UI and its API here, such as 127.0.0.1:8081 or :8081
    #[arg(long, value_name = "ADDR")]
    pub ui: Option<String>,
    /// The page's path [default: /ui]
    #[arg(long, value_name = "PATH", requires = "ui")]
    ui_path: Option<String>,
    /// The API's token [default: made up and printed]
    #[arg(long, value_name = "TOKEN", requires = "ui", allow_hyphen_values = true)]
    api_token: Option<String>,
    /// Let the UI and the API change the policy
    #[arg(long, requires = "ui")]
    policy_write: bool,
    /// How many versions of the policy to keep, in place of the setting
    #[arg(long, value_name = "N", requires = "ui")]
    policy_history: Option<u32>,
    #[command(flatten)]
    pub access: AccessArgs,
}

/// The MCP proxy that runs in the same process, if any.
#[derive(Default, Clone, Copy)]
pub struct OwnProxy<'a> {
    /// Its address as it was typed, if `--ui` names the same. It then serves the dashboard too.
    pub shared: Option<&'a str>,
    /// Where it serves routes.
    pub routes_at: Option<SocketAddr>,
}

impl DashboardArgs {
    /// Starts the dashboard if `--ui` is given. It listens unless it shares the proxy's port.
    pub fn start(&self, guard: &Guard, role: Role, facts: Facts, proxy: OwnProxy) -> anyhow::Result<Option<Dashboard>> {
        let Some(address) = self.ui.as_deref() else {
            return Ok(None);
        };
        let options = Options {
            role,
            cli: Some(std::env::current_exe()?),
            policy_locked: !self.policy_write,
            policy_history: self.policy_history,
            guard: guard.options().clone(),
            proxy_address: proxy.routes_at,
            ..Options::default()
        };
        let token = self.api_token.clone();
        let path = self.ui_path.clone().unwrap_or_else(|| DEFAULT_PATH.into());
        let control = Control::new(guard.home().clone(), options);
        let mut dashboard = Dashboard::start(
            control,
            DashboardOptions {
                token,
                path,
                access: self.access.clone().into(),
                facts,
            },
        )?;
        if proxy.shared != Some(address) {
            let address = dashboard.listen(address)?;
            announce_dashboard(&dashboard, address);
        }
        Ok(Some(dashboard))
    }
}

pub fn announce_dashboard(dashboard: &Dashboard, address: SocketAddr) {
    eprintln!("agent-firewall: dashboard at {}", dashboard.url(address));
    if !address.ip().is_loopback() {
        tracing::warn!("{address} is not a loopback address, and the token crosses the network unencrypted");
    }
}
