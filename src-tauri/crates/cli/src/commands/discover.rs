//! `discover`: a policy that allows exactly what a server offers.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use af_guard::Guard;
use af_proxy::contain::Launch;
use af_proxy::discover::{self, Options};
use af_proxy::stdio::Framing;
use af_store::{Home, write_atomic};

use crate::guard_args::GuardArgs;
use crate::sandbox_args::SandboxArgs;

#[derive(clap::Args)]
pub struct Args {
    /// The name under `servers:` whose grants apply in contain mode [default: its program's name]
    #[arg(long, allow_hyphen_values = true)]
    pub name: Option<String>,
    /// Write the policy to this file instead of printing it
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
    /// How long to wait for the server in all [default: 30]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Option<Duration>,
    /// The protocol revision to propose
    #[arg(long, default_value_t = Options::default().protocol_version, value_name = "REVISION")]
    pub protocol_version: String,
    /// How the server separates messages: line or lsp
    #[arg(long, default_value = "line", value_name = "FRAMING")]
    pub server_framing: Framing,
    /// Ask a streamable HTTP server instead of starting one
    #[arg(long, conflicts_with = "command")]
    pub url: Option<String>,
    /// A header to send to that server
    #[arg(long, conflicts_with = "command", value_name = "NAME: VALUE")]
    pub header: Vec<String>,
    #[command(flatten)]
    pub guard: GuardArgs,
    #[command(flatten)]
    pub sandbox: SandboxArgs,
    /// The server's command
    #[arg(last = true, required_unless_present = "url")]
    pub command: Vec<OsString>,
}

pub fn run(home: Home, args: Args) -> anyhow::Result<ExitCode> {
    let timeout = args.timeout.unwrap_or(Options::default().timeout);
    let options = Options {
        timeout,
        protocol_version: args.protocol_version,
        framing: args.server_framing,
    };
    let offer = match args.url {
        Some(url) => {
            let headers: anyhow::Result<Vec<_>> = args.header.iter().map(|text| header(text)).collect();
            discover::remote(&url, &headers?, &options)?
        }
        None => {
            let guard = Guard::open(home, args.guard.options())?;
            let origin = super::wrap::origin(None, args.name, &args.command);
            let launch = Launch {
                command: args.command,
                flags: args.sandbox.flags(),
                ..Launch::default()
            };
            let offer = discover::local(&guard, &origin, &launch, &options);
            guard.flush();
            offer?
        }
    };
    match args.out {
        Some(file) => write_atomic(&file, offer.policy().as_bytes())?,
        None => io::stdout().write_all(offer.policy().as_bytes())?,
    }
    Ok(ExitCode::SUCCESS)
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    text.parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .ok_or("expected a number of seconds")
}

/// Not a parser for clap, whose errors would repeat a key.
fn header(text: &str) -> anyhow::Result<(String, String)> {
    let (name, value) = text
        .split_once(':')
        .ok_or_else(|| anyhow::anyhow!("write each header as NAME: VALUE"))?;
    Ok((name.trim().into(), value.trim().into()))
}
