//! What `serve` and `gateway` share: who may connect, and running until told to stop.

use std::io;
use std::process::ExitCode;

use af_guard::{Guard, Origin};
use af_proxy::contain;
use af_proxy::http::{Access, Listener};
use af_sandbox::Report;
use af_store::RunGuard;
use tokio::runtime::Runtime;

#[derive(clap::Args, Clone)]
pub struct AccessArgs {
    /// Origins whose web pages may call us, or *
    #[arg(long, value_name = "ORIGINS", value_delimiter = ',')]
    allow_origins: Vec<String>,
    /// Names that we may be called by, besides localhost and IP addresses, or *
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    allow_hosts: Vec<String>,
}

impl From<AccessArgs> for Access {
    fn from(args: AccessArgs) -> Self {
        Self {
            origins: args.allow_origins,
            hosts: args.allow_hosts,
        }
    }
}

/// Serves what `start` opens until a signal comes, then lets requests in flight finish.
pub fn until_stopped(
    runtime: Runtime,
    guard: &Guard,
    start: impl Future<Output = anyhow::Result<Vec<Listener>>>,
) -> anyhow::Result<ExitCode> {
    let outcome = runtime.block_on(async {
        let signalled = signalled()?;
        let listeners = start.await?;
        signalled.await;
        eprintln!("agent-firewall: stopping");
        for listener in listeners {
            listener.stop().await;
        }
        Ok(ExitCode::SUCCESS)
    });
    // A call may still be waiting for approval, and nobody is left to receive it.
    runtime.shutdown_background();
    guard.flush();
    outcome
}

/// Shows in the status that `server` is behind the firewall, for as long as the result lives.
pub fn list_as_running(guard: &Guard, server: String) -> Option<RunGuard> {
    let origin = Origin {
        server,
        ..Origin::default()
    };
    contain::announce(guard, &origin, &Report::default())
}

/// Says where a listener is, and warns if other machines can reach it.
pub fn announce(what: &str, listener: &Listener, path: &str) {
    let address = listener.address();
    eprintln!("agent-firewall: {what} listening on http://{address}{path}");
    if !address.ip().is_loopback() {
        tracing::warn!("{address} is not a loopback address: anyone who can reach it can use the servers behind it");
    }
}

#[cfg(unix)]
fn signalled() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(windows)]
fn signalled() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
    })
}
