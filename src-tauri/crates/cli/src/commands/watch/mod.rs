//! `watch`: the live log in a terminal, and the questions that the app would ask.

mod agent;
mod questions;

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use af_control::{Control, Options};
use af_store::{Filter, Home};
use anyhow::bail;

use self::questions::Questions;
use crate::event_line::line;
use crate::tail::Tail;

const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// How often we look whether the program that takes the questions has gone.
const TAKEOVER_INTERVAL: Duration = Duration::from_secs(1);
const EARLIER_EVENTS: u32 = 10;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(home: Home, _: Args) -> anyhow::Result<ExitCode> {
    if let Some(sign) = agent::sign_of_agent(&home) {
        bail!(
            "watch does not start under an agent, which could answer its own questions ({sign}). Use a terminal of your own"
        );
    }
    if !io::stdin().is_terminal() || !io::stdout().is_terminal() {
        bail!(
            "watch needs a terminal; over SSH, use `ssh -t`. `agent-firewall log --follow` prints the log without one"
        );
    }
    let filter = Filter {
        hide_routine: true,
        ..Filter::default()
    };
    let mut tail = Tail::open(home.clone(), filter, Some(EARLIER_EVENTS))?;
    let control = Control::new(home, Options::default());
    let typed = typed_lines();
    let mut out = io::stdout();
    let mut questions = Questions::new(&control);

    let mut takes_questions = match control.take_questions() {
        Ok(()) => true,
        Err(reason) => {
            writeln!(out, "Watching the log only: {reason}. Ctrl+C ends this.")?;
            false
        }
    };
    if takes_questions {
        writeln!(
            out,
            "Watching. Calls that need your approval are asked about here. Ctrl+C ends this."
        )?;
    }
    let mut last_try = Instant::now();
    loop {
        if !takes_questions && last_try.elapsed() >= TAKEOVER_INTERVAL {
            last_try = Instant::now();
            takes_questions = control.take_questions().is_ok();
            if takes_questions {
                writeln!(out, "Calls that need your approval are asked about here from now on.")?;
            }
        }
        questions.show(&mut out)?;
        // The log waits, so that it cannot push a question off the screen. A log that fails must not end the asking.
        if !questions.any_waiting() {
            for event in tail.read().unwrap_or_default() {
                writeln!(out, "{}", line(&event))?;
            }
        }
        match typed.recv_timeout(POLL_INTERVAL) {
            Ok(typed) => questions.answer(&typed, &mut out)?,
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return Ok(ExitCode::SUCCESS),
        }
    }
}

/// Ends when the terminal does. A line counts only with its Enter.
fn typed_lines() -> Receiver<String> {
    let (sender, lines) = mpsc::channel();
    std::thread::spawn(move || {
        let mut input = io::stdin().lock();
        let mut line = Vec::new();
        while io::BufRead::read_until(&mut input, b'\n', &mut line).is_ok() && line.ends_with(b"\n") {
            if sender.send(String::from_utf8_lossy(&line).into_owned()).is_err() {
                return;
            }
            line.clear();
        }
    });
    lines
}
