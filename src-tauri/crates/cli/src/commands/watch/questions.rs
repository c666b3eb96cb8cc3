//! Shows held calls, and reads the answers. A yes is a word, the question's number and Enter, so that neither a stray
//! key nor an answer meant for an earlier question approves anything.

use std::io::{self, Write};

use af_control::api::{Answer, Prompt};
use af_control::{Control, visible};
use af_engine::{Authority, Layer};
use af_store::Timestamp;

use crate::event_line::origin;

pub struct Questions<'a> {
    control: &'a Control,
    /// The questions that are on the screen and still open.
    shown: Vec<Prompt>,
}

impl<'a> Questions<'a> {
    pub fn new(control: &'a Control) -> Self {
        Self {
            control,
            shown: Vec::new(),
        }
    }

    pub fn any_waiting(&self) -> bool {
        !self.shown.is_empty()
    }

    /// Prints the questions that are new, and says which have gone.
    pub fn show(&mut self, out: &mut impl Write) -> io::Result<()> {
        let prompts = self.control.prompts().unwrap_or_default();
        for gone in self
            .shown
            .extract_if(.., |shown| prompts.iter().all(|prompt| prompt.id != shown.id))
        {
            writeln!(
                out,
                "Question {} timed out or was cancelled, so the call did not go on.",
                gone.id
            )?;
        }
        for prompt in &prompts {
            if self.shown.iter().all(|shown| shown.id != prompt.id) {
                print(out, prompt)?;
                self.shown.push(prompt.clone());
            }
        }
        Ok(())
    }

    pub fn answer(&mut self, typed: &str, out: &mut impl Write) -> io::Result<()> {
        let Some(oldest) = self.shown.first().map(|prompt| prompt.id) else {
            return writeln!(out, "No question is waiting.");
        };
        let is_open = |(id, answer): &(u64, Answer)| {
            let prompt = self.shown.iter().find(|shown| shown.id == *id);
            prompt.is_some_and(|prompt| *answer != Answer::Hour || offers_hour(prompt))
        };
        let Some((id, answer)) = read(typed, oldest).filter(is_open) else {
            return writeln!(
                out,
                "Nothing was approved. Type `yes {oldest}` or `no {oldest}`, and Enter."
            );
        };
        if let Err(failure) = self.control.answer(id, answer) {
            return writeln!(out, "{}.", visible(&failure.message));
        }
        self.shown.retain(|shown| shown.id != id);
        let outcome = if answer == Answer::Deny { "refused" } else { "approved" };
        writeln!(out, "Question {id} is {outcome}.")
    }
}

/// Only a no may leave out the number.
fn read(typed: &str, oldest: u64) -> Option<(u64, Answer)> {
    let typed = typed.to_lowercase();
    let (word, id) = match typed.split_whitespace().collect::<Vec<_>>()[..] {
        ["no" | "n"] => ("no", oldest),
        [word, number] => (word, number.parse().ok()?),
        _ => return None,
    };
    let answer = match word {
        "no" | "n" => Answer::Deny,
        "yes" => Answer::Once,
        "hour" => Answer::Hour,
        "project" => Answer::Project,
        "always" => Answer::Always,
        _ => return None,
    };
    Some((id, answer))
}

/// A question from the sandbox, about a host that a contained agent wants to reach.
fn is_connection(prompt: &Prompt) -> bool {
    prompt.verdict.layer == Some(Layer::Containment)
}

/// A yes to a connection lasts as long as the agent, and an administrator's question is asked each time.
fn offers_hour(prompt: &Prompt) -> bool {
    let mut matches = prompt.verdict.matches();
    !is_connection(prompt) && matches.all(|found| found.decided_by != Authority::Administrator)
}

fn headline(prompt: &Prompt) -> String {
    let Prompt { host, server, name, .. } = prompt;
    if is_connection(prompt) {
        return format!("{host} wants to connect to {name}");
    }
    format!("{} wants to use {name}", origin(host, server))
}

/// What is asked for, and why it is held.
fn particulars(prompt: &Prompt) -> Vec<String> {
    let verdict = &prompt.verdict;
    if is_connection(prompt) {
        return vec![format!("Why: {}", verdict.detail)];
    }
    let mut lines = Vec::new();
    if !prompt.arguments.is_empty() {
        lines.push(format!("With: {}", prompt.arguments));
    }
    if prompt.inexact {
        lines.push("Secrets are masked or long text is cut here, so more is sent than is shown.".into());
    }
    lines.extend(
        verdict
            .offence
            .iter()
            .map(|offence| format!("At issue: {}", offence.marked)),
    );
    lines.push(format!("Why ({}): {}", verdict.reason, verdict.detail));
    lines.extend(verdict.further_objections());
    lines
}

fn print(out: &mut impl Write, prompt: &Prompt) -> io::Result<()> {
    let id = prompt.id;
    let seconds = (prompt.expires_at - Timestamp::now().as_millisecond()).max(0) / 1000;
    // The bell is for a terminal that is out of sight.
    writeln!(out, "\x07\nQuestion {id}: {}", visible(&headline(prompt)))?;
    let mut lines = particulars(prompt);
    lines.push(format!(
        "Type one of these, and Enter. With no answer in {seconds} seconds it is refused."
    ));
    let yes = if is_connection(prompt) {
        "Let it connect there until the agent ends"
    } else {
        "Let it go on"
    };
    let hour = offers_hour(prompt).then_some("Let exactly this call go on for an hour");
    let choices = [
        ("no", Some("Refuse it")),
        ("yes", Some(yes)),
        ("hour", hour),
        ("project", prompt.project.as_deref()),
        ("always", prompt.always.as_deref()),
    ];
    for (word, meaning) in choices {
        lines.extend(meaning.map(|meaning| format!("  {:<12} {meaning}", format!("{word} {id}"))));
    }
    lines.iter().try_for_each(|line| writeln!(out, "  {}", visible(line)))
}
