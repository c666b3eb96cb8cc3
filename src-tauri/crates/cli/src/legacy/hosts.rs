//! `--host-scan`, `--host-install` and `--host-uninstall`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::{env, path};

use af_control::Control;
use af_engine::Mode;
use af_guard::{Guard, GuardOptions};
use af_hosts::{HostOperation, HostOutcome, HostSelection, Hosts, Options, System};
use af_proxy::http::proof::{Answerer, who_answers};
use af_proxy::sign_in::wants_sign_in;
use af_store::{Home, write_atomic};

use super::flags::Flags;
use super::report::Report;
use super::toggle::EnabledFile;
use super::{Usage, go_file, translate};

/// The hosts that mcp-firewall (Go) knows. The same command line must not put others under its policy.
const HOSTS: [&str; 4] = ["claude-desktop", "cursor", "vscode", "other"];

#[derive(Clone, Copy, PartialEq)]
pub enum Task {
    Scan,
    Install,
    Uninstall,
    Restore,
}

impl Task {
    pub fn asked(flags: &Flags) -> Result<Option<Self>, Usage> {
        match ["host-install", "host-uninstall", "host-restore"].map(|name| flags.is_on(name)) {
            [true, true, _] => Err(Usage("-host-install and -host-uninstall exclude each other".into())),
            [_, false, true] => Err(Usage("-host-restore needs -host-uninstall".into())),
            [true, ..] => Ok(Some(Self::Install)),
            [_, true, true] => Ok(Some(Self::Restore)),
            [_, true, false] => Ok(Some(Self::Uninstall)),
            _ => Ok(flags.is_on("host-scan").then_some(Self::Scan)),
        }
    }

    fn operation(self) -> Option<HostOperation> {
        let hosts = HOSTS.map(String::from).into();
        let selection = HostSelection {
            hosts,
            hooks: false,
            ..HostSelection::default()
        };
        match self {
            Self::Scan => None,
            Self::Install => Some(HostOperation::Protect { selection }),
            Self::Uninstall => Some(HostOperation::Unprotect { selection }),
            Self::Restore => Some(HostOperation::Restore {
                selection,
                backup: None,
            }),
        }
    }
}

pub fn run(home: Home, flags: &Flags, task: Task) -> anyhow::Result<ExitCode> {
    let wrap_args = if task == Task::Install {
        wrap_args(&home, flags)?
    } else {
        Vec::new()
    };
    let hosts = Hosts::new(
        System::current()?,
        home.clone(),
        Options {
            wrap_args,
            ..options(flags)?
        },
    );
    let only_previews = flags.is_on("host-dry-run") || flags.is_on("dry-run");
    let outcome = match task.operation() {
        None => HostOutcome::default(),
        Some(operation) if only_previews => hosts.plan(&operation),
        Some(operation) => Control::new(home.clone(), af_control::Options::default()).apply_with(&hosts, &operation)?,
    };

    let mut scan = hosts.scan();
    scan.hosts.retain(|host| HOSTS.contains(&host.id.as_str()));
    let report = Report::new(&scan, &outcome, task == Task::Restore);
    let text = serde_json::to_string_pretty(&report)? + "\n";
    match flags.text("host-output") {
        Some(file) => write_atomic(file.as_ref(), text.as_bytes())?,
        None => io::stdout().write_all(text.as_bytes())?,
    }

    let file = EnabledFile::new(flags)?;
    match task {
        _ if only_previews => {}
        Task::Install => {
            file.switch(&home, true)?;
            if !file.is_global {
                tracing::warn!("these entries ignore -enabled-file: switch them with --enable and --disable alone");
            }
        }
        // A wrapper that is still in place would take the missing file for "off".
        Task::Uninstall | Task::Restore if !report.has_errors() => file.remove()?,
        _ => {}
    }
    anyhow::ensure!(
        !report.has_errors(),
        "some files could not be read or changed: see the errors in the report"
    );
    Ok(ExitCode::SUCCESS)
}

fn options(flags: &Flags) -> anyhow::Result<Options> {
    let defaults = Options::default();
    let roots: Vec<_> = flags.list("host-root").map(PathBuf::from).collect();
    let routes_file = flags
        .text("host-routes")
        .map_or_else(|| go_file("routes.json"), |file| Ok(path::absolute(file)?));
    let listen = flags
        .text("host-http-listen")
        .map(|address| address.trim_start_matches("http://"));
    Ok(Options {
        open_roots: if roots.is_empty() { vec![".".into()] } else { roots },
        depth: flags.positive("host-depth").unwrap_or(defaults.depth),
        binary: Some(env::current_exe()?),
        listen: listen.map_or(defaults.listen, String::from),
        mcp_path: flags.text("host-http-path").map_or(defaults.mcp_path, String::from),
        routes_file: Some(routes_file?),
        backup: !flags.is_off("host-backup"),
        unwrap_go: true,
        routes_remote_servers: true,
        is_taken: Some(|home, listen| who_answers(home, listen) == Answerer::Stranger),
        wants_sign_in: Some(wants_sign_in),
        ..defaults
    })
}

fn wrap_args(home: &Home, flags: &Flags) -> anyhow::Result<Vec<String>> {
    let mut args = Vec::new();
    if let Some(file) = flags.text("policy").map(path::absolute).transpose()? {
        // On a policy that does not load, no wrapped server would start.
        Guard::open(
            home.clone(),
            GuardOptions {
                policy_file: Some(file.clone()),
                ..GuardOptions::default()
            },
        )?;
        args.extend(["--policy".into(), file.to_string_lossy().into_owned()]);
    }
    // Their default mode gives way to our switch, as it does when protect takes an entry over.
    if let Some(mode) = translate::mode(flags)?.filter(|mode| *mode != Mode::Enforce) {
        args.extend(["--mode".into(), mode.to_string()]);
    }
    args.extend(translate::sandbox(flags)?);
    Ok(args)
}
