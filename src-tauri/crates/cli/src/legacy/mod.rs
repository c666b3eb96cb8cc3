//! The command lines of mcp-firewall (Go) and agent-firewall (Go), so that their users change only a path.
//!
//! Most of them become one of our subcommands. The toggle and the host report have their own output, made here.

mod flags;
mod hosts;
mod options;
mod report;
mod toggle;
mod translate;

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use af_store::Home;
use anyhow::Context;
use clap::{Parser, Subcommand};

use crate::Cli;
use crate::commands::Command;
use flags::Flags;

/// Both Go programs ship a binary of this name.
const GO_NAME: &str = "mcp-firewall";
const USAGE_ERROR: u8 = 2;

/// A mistake in the command line.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Usage(String);

/// Runs this process's command line if it is one of theirs.
pub fn run_if_go() -> Option<anyhow::Result<ExitCode>> {
    let mut words = std::env::args_os();
    let has_go_name = Path::new(&words.next()?).file_stem() == Some(OsStr::new(GO_NAME));
    let words: Vec<_> = words.collect();
    let outcome = match words.first() {
        None if has_go_name => run_ours(vec!["shell".into()], None),
        Some(first) if first == "--" || flags::is_flag(first) || (has_go_name && is_server(first)) => {
            run(&words, has_go_name)
        }
        _ => return None,
    };
    Some(outcome.or_else(|error| {
        eprintln!(
            "agent-firewall: {}\nSee agent-firewall --help.",
            error.downcast::<Usage>()?
        );
        Ok(ExitCode::from(USAGE_ERROR))
    }))
}

/// Go needs no `--` before a server's command.
fn is_server(word: &OsStr) -> bool {
    let word = word.to_string_lossy();
    !word.starts_with('-') && word != "help" && !Command::has_subcommand(&word)
}

/// The first that applies decides, in mcp-firewall (Go)'s order.
fn run(words: &[OsString], has_go_name: bool) -> anyhow::Result<ExitCode> {
    let flags = Flags::parse(words)?;
    if let Some(words) = translate::help(&flags) {
        run_ours(words, None)
    } else if translate::is_gateway(&flags, has_go_name) {
        run_ours(translate::gateway(&flags)?, None)
    } else if toggle::is_asked(&flags) {
        toggle::run(&Home::locate(None)?, &flags)
    } else if let Some(task) = hosts::Task::asked(&flags)? {
        hosts::run(Home::locate(None)?, &flags, task)
    } else {
        run_ours(translate::mcp(&flags)?, Some(&flags))
    }
}

/// `flags` are mcp-firewall (Go)'s, some of which no flag of ours stands for.
fn run_ours(words: Vec<OsString>, flags: Option<&Flags>) -> anyhow::Result<ExitCode> {
    let mut cli = Cli::parse_from(std::iter::once("agent-firewall".into()).chain(words));
    match (&mut cli.command, flags) {
        (Command::Wrap(args), Some(flags)) => args.guard.base = options::guard(flags)?,
        (Command::Serve(args), Some(flags)) => args.guard.base = options::guard(flags)?,
        (Command::Gateway(args), _) => args.guard.base.by_spelling = true,
        (Command::Shell(args), _) => args.guard.base.by_spelling = true,
        _ => {}
    }
    crate::run(cli)
}

/// A file at its default place in mcp-firewall (Go)'s folder.
fn go_file(name: &str) -> anyhow::Result<PathBuf> {
    Ok(std::env::home_dir()
        .context("cannot find your home folder: set HOME")?
        .join(".mcp-firewall")
        .join(name))
}
