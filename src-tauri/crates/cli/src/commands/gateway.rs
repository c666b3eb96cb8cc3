//! `gateway`: a REST API behind the firewall.

use std::process::ExitCode;

use af_guard::Guard;
use af_proxy::gateway::{self, GatewayConfig};
use af_store::Home;

use crate::guard_args::{GuardArgs, announce_scorer};
use crate::listening::{AccessArgs, announce, list_as_running, until_stopped};

#[derive(clap::Args)]
pub struct Args {
    /// The address to listen on
    #[arg(long, value_name = "ADDR", default_value = gateway::DEFAULT_LISTEN)]
    listen: String,
    /// The API to stand in front of [default: a built-in demo]
    #[arg(long, value_name = "URL")]
    target: Option<String>,
    /// The API's name in the log and under `servers:` in the policy
    #[arg(long, default_value = gateway::DEFAULT_NAME)]
    name: String,
    #[command(flatten)]
    access: AccessArgs,
    #[command(flatten)]
    pub guard: GuardArgs,
}

pub fn run(home: Home, args: Args) -> anyhow::Result<ExitCode> {
    let guard = Guard::open(home, args.guard.options())?;
    announce_scorer(&guard);
    let what = if args.target.is_some() {
        "gateway"
    } else {
        "no --target, so a demo answers: gateway"
    };
    let listen = args.listen;
    let target = args.target;
    let name = args.name;
    let access = args.access.into();
    let _listed = list_as_running(&guard, name.clone());
    until_stopped(tokio::runtime::Runtime::new()?, &guard, async {
        let listener = gateway::start(
            GatewayConfig {
                listen,
                target,
                name,
                access,
                audit: true,
            },
            guard.clone(),
        )
        .await?;
        announce(what, &listener, "");
        Ok(vec![listener])
    })
}
