//! `hosts`: the config files of agent hosts. It exits 1 if any file could not be read or changed.

mod print;

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use af_control::{Control, Options, visible};
use af_hosts::{FileProblem, HostOperation, HostOutcome, HostScan, HostSelection, host_ids};
use af_store::{Home, Settings};
use anyhow::{Context, ensure};
use clap::builder::PossibleValuesParser;
use serde::Serialize;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    /// Also take in the project files under this folder (repeatable)
    #[arg(long, global = true, value_name = "DIR")]
    root: Vec<PathBuf>,
    /// Only this host (repeatable)
    #[arg(long, global = true, value_parser = PossibleValuesParser::new(host_ids()))]
    host: Vec<String>,
    /// Show the diffs, and change nothing
    #[arg(long, global = true)]
    dry_run: bool,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List every server and hook, and whether it is protected
    Scan,
    /// Put the servers behind the firewall, and install the hooks
    Protect {
        #[command(flatten)]
        parts: Parts,
        /// Also register our shell server in hosts that have no hooks
        #[arg(long)]
        shell: bool,
    },
    /// Take the firewall out of today's files, keeping later edits
    Unprotect(Parts),
    /// Return each file to its newest backup from before protection
    Restore {
        /// Return only this backup's file, and to this backup
        #[arg(long, value_name = "FILE")]
        backup: Option<PathBuf>,
    },
    /// List the backups, newest first
    Backups,
}

#[derive(clap::Args, Default)]
struct Parts {
    /// Only this server, by its name or its id in a scan (repeatable)
    #[arg(long, allow_hyphen_values = true, value_name = "NAME")]
    server: Vec<String>,
    /// Leave the hooks as they are
    #[arg(long)]
    no_hooks: bool,
    /// Leave the servers that are reached by URL as they are
    #[arg(long)]
    no_remote: bool,
}

pub fn run(home: Home, args: Args) -> anyhow::Result<ExitCode> {
    let project_files = Settings::load(&home).is_ok_and(|settings| settings.protect_projects);
    let cli = std::env::current_exe().context("cannot find this program's own file")?;
    let control = Control::new(
        home,
        Options {
            cli: Some(cli),
            roots: args.root,
            ..Options::default()
        },
    );
    let hosts = control.hosts()?;
    let select = |parts: Parts, shell| -> anyhow::Result<_> {
        let servers = if parts.server.is_empty() {
            Vec::new()
        } else {
            ids(&scan(&control, &args.host), &parts.server)?
        };
        let hooks = !parts.no_hooks;
        let remote = !parts.no_remote;
        let hosts = args.host.clone();
        Ok(HostSelection {
            hosts,
            servers,
            project_files,
            hooks,
            remote,
            shell,
            ..HostSelection::default()
        })
    };
    let operation = match args.action {
        Action::Scan => {
            let scan = scan(&control, &args.host);
            return finish(args.json, &scan, || print::scan(&scan), scan.problems());
        }
        Action::Backups => {
            let scan = scan(&control, &args.host);
            let backups: Vec<_> = scan.restorable_files().flat_map(|file| hosts.backups(file)).collect();
            return finish(args.json, &backups, || print::backups(&backups), &scan.errors);
        }
        Action::Protect { parts, shell } => HostOperation::Protect {
            selection: select(parts, shell)?,
        },
        Action::Unprotect(parts) => HostOperation::Unprotect {
            selection: select(parts, false)?,
        },
        Action::Restore { backup } => HostOperation::Restore {
            selection: select(Parts::default(), false)?,
            backup,
        },
    };
    let protects = matches!(operation, HostOperation::Protect { .. });
    if matches!(operation, HostOperation::Restore { .. }) && !args.dry_run {
        confirm_restore(&hosts.plan(&operation))?;
    }
    let outcome = if args.dry_run {
        hosts.plan(&operation)
    } else {
        // A home folder that cannot be written must not keep anyone from getting their configs back.
        control
            .apply_hosts(operation.clone())
            .unwrap_or_else(|_| hosts.apply(&operation))
    };
    let describe = || match args.dry_run {
        true => print::plan(&outcome),
        false => print::outcome(&outcome, &scan(&control, &args.host), protects),
    };
    finish(args.json, &outcome, describe, &outcome.errors)
}

/// Names the servers that would come back or go, before they do. In a terminal it also asks.
fn confirm_restore(plan: &HostOutcome) -> anyhow::Result<()> {
    let lines = print::restored_servers(plan);
    lines.iter().for_each(|line| eprintln!("{}", visible(line)));
    if lines.is_empty() || !io::stdin().is_terminal() {
        return Ok(());
    }
    let question = "`hosts unprotect` keeps today's servers. Restore all the same?";
    ensure!(crate::confirm::yes_to(question)?, "nothing was restored");
    Ok(())
}

fn scan(control: &Control, only: &[String]) -> HostScan {
    let mut scan = control.assessed_scan();
    scan.hosts.retain(|host| only.is_empty() || only.contains(&host.id));
    scan
}

fn ids(scan: &HostScan, names: &[String]) -> anyhow::Result<Vec<String>> {
    let mut ids = Vec::new();
    for name in names {
        let servers = scan.servers().map(|(.., server)| server);
        let mut named = servers
            .filter(|server| [&server.name, &server.label, &server.id].contains(&name))
            .peekable();
        ensure!(
            named.peek().is_some(),
            "no server is named {name:?}; `agent-firewall hosts scan` lists them"
        );
        ids.extend(named.map(|server| server.id.clone()));
    }
    Ok(ids)
}

fn finish<'a>(
    json: bool,
    report: &impl Serialize,
    describe: impl FnOnce() -> Vec<String>,
    problems: impl IntoIterator<Item = &'a FileProblem>,
) -> anyhow::Result<ExitCode> {
    let mut out = io::stdout().lock();
    if json {
        writeln!(out, "{:#}", serde_json::to_value(report)?)?;
    } else {
        describe()
            .iter()
            .try_for_each(|line| writeln!(out, "{}", visible(line)))?;
    }
    let mut code = ExitCode::SUCCESS;
    for problem in problems {
        eprintln!("agent-firewall: {}", visible(&problem.to_string()));
        code = ExitCode::FAILURE;
    }
    Ok(code)
}
