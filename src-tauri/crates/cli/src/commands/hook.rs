//! `hook`: a host's hook, before and after a tool and on a prompt. A denial is JSON with exit code 0, as PowerShell loses other codes.

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use af_hosts::{HookStatus, Hosts, Options, System, UsableServer};
use af_proxy::hook::{self, HookFormat, HostFiles, Server};
use af_store::{Home, Settings};
use clap::builder::{PossibleValuesParser, TypedValueParser};

#[derive(clap::Args)]
pub struct Args {
    /// The host that writes the tool call to standard input
    #[arg(value_parser = PossibleValuesParser::new(HookFormat::ALL.map(HookFormat::id)).try_map(format))]
    host: HookFormat,
}

fn format(id: String) -> Result<HookFormat, &'static str> {
    HookFormat::ALL
        .into_iter()
        .find(|format| format.id() == id)
        .ok_or("no such host")
}

pub fn run(home: Home, args: Args) -> anyhow::Result<ExitCode> {
    if let Some(reply) = hook::answer(home.clone(), args.host, io::stdin().lock(), Files(home)) {
        writeln!(io::stdout(), "{}", reply.line)?;
        std::thread::sleep(reply.linger);
    }
    Ok(ExitCode::SUCCESS)
}

struct Files(Home);

impl Files {
    fn hosts(&self) -> Option<Hosts> {
        let listen = Settings::in_force(&self.0).listeners.proxy;
        Some(Hosts::new(
            System::current().ok()?,
            self.0.clone(),
            Options {
                listen,
                ..Options::default()
            },
        ))
    }
}

impl HostFiles for Files {
    fn has_hook(&self, host: &str) -> bool {
        self.hosts()
            .and_then(|hosts| hosts.hook(host))
            .is_some_and(|hook| hook.status == HookStatus::Active)
    }

    fn servers(&self, host: &str, folder: &Path) -> Vec<Server> {
        let server = |UsableServer {
                          host,
                          name,
                          label,
                          is_protected,
                          is_remote,
                      }| Server {
            host,
            name,
            label,
            is_protected,
            is_remote,
        };
        self.hosts()
            .iter()
            .flat_map(|hosts| hosts.usable_servers(host, folder))
            .map(server)
            .collect()
    }
}
