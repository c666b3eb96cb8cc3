//! `serve`: the MCP proxy without a window.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use af_control::dashboard::{Dashboard, Facts};
use af_control::{Exporter, Launch, Role};
use af_engine::secrets::mask;
use af_guard::Guard;
use af_proxy::http::{self, ProxyConfig, Socket, Upstreams};
use af_store::Home;
use tokio::runtime::Runtime;

use crate::dashboard_args::{DashboardArgs, OwnProxy, announce_dashboard};
use crate::guard_args::GuardArgs;
use crate::listening::{announce, list_as_running, until_stopped};

#[derive(clap::Args)]
pub struct Args {
    /// The address to listen on [default: `listeners.proxy` in the settings, at first 127.0.0.1:17880]
    #[arg(long, value_name = "ADDR")]
    listen: Option<String>,
    /// The path that the proxy answers at
    #[arg(long, default_value = http::DEFAULT_PATH)]
    path: String,
    /// The one server to stand in front of
    #[arg(long, value_name = "URL", conflicts_with = "routes")]
    upstream: Option<String>,
    /// That server's name in the log and under `servers:` in the policy [default: its host and port]
    #[arg(long, requires = "upstream")]
    name: Option<String>,
    /// The servers to stand in front of, each at PATH/ID [default: the home folder's routes.json]
    #[arg(long, value_name = "FILE")]
    routes: Option<PathBuf>,
    /// The largest request
    #[arg(long, value_name = "BYTES", default_value_t = http::DEFAULT_MAX_BODY)]
    max_body: usize,
    /// How long a server may stay silent
    #[arg(long, value_name = "SECONDS", default_value_t = http::DEFAULT_IDLE.as_secs(), value_parser = clap::value_parser!(u64).range(1..=31_536_000))]
    idle_timeout: u64,
    /// Serve only the browser UI
    #[arg(long, requires = "ui", conflicts_with_all = ["listen", "upstream", "routes"])]
    no_proxy: bool,
    /// Send the log to an OpenTelemetry collector, whatever the switch in the settings says
    #[arg(long)]
    otel: bool,
    #[command(flatten)]
    dashboard: DashboardArgs,
    #[command(flatten)]
    pub guard: GuardArgs,
}

pub fn run(home: Home, args: Args) -> anyhow::Result<ExitCode> {
    let guard = Guard::open(home, args.guard.options())?;
    let listen = args
        .listen
        .unwrap_or_else(|| guard.snapshot().settings.listeners.proxy.clone());
    let runtime = Runtime::new()?;
    // Bound before the dashboard starts, which must know the port.
    let socket = match args.no_proxy {
        true => None,
        false => Some(runtime.block_on(Socket::bind(&listen))?),
    };
    let launch = if args.otel { Launch::WithFlag } else { Launch::Serve };
    let _exporter = Exporter::start(guard.home().clone(), launch)?;
    let upstream = (!args.no_proxy).then(|| mask(args.upstream.as_deref().unwrap_or("multi")).into_owned());
    let shared = Some(listen.as_str()).filter(|&listen| !args.no_proxy && Some(listen) == args.dashboard.ui.as_deref());
    let facts = Facts {
        upstream,
        ..Facts::default()
    };
    let proxy = OwnProxy {
        shared,
        routes_at: socket.as_ref().filter(|_| args.upstream.is_none()).map(Socket::address),
    };
    let dashboard = args.dashboard.start(&guard, Role::Serve, facts, proxy)?;
    let guest = dashboard.as_ref().filter(|_| shared.is_some());
    let config = ProxyConfig {
        listen,
        path: args.path.clone(),
        upstreams: match args.upstream {
            Some(url) => Upstreams::One { url, name: args.name },
            None => args.routes.map_or(Upstreams::Home, Upstreams::Routes),
        },
        access: args.dashboard.access.into(),
        max_body: args.max_body,
        idle: Duration::from_secs(args.idle_timeout),
        other_paths: guest.map(Dashboard::router),
    };
    let _listed = config.upstreams.name().and_then(|name| list_as_running(&guard, name));
    until_stopped(runtime, &guard, async {
        let Some(socket) = socket else {
            return Ok(Vec::new());
        };
        let proxy = http::serve(socket, config, guard.clone())?;
        announce("MCP proxy", &proxy, &args.path);
        guest.inspect(|dashboard| announce_dashboard(dashboard, proxy.address()));
        Ok(vec![proxy])
    })
}
