//! Whether an exception lifts one match, and the narrowest one that would.
//!
//! A pattern is compared with the one command that the match is in, with its paths resolved, and never with whatever
//! else stands on the line.

use std::collections::HashMap;

use super::{Judge, holds};
use crate::paths::{self, normalised};
use crate::policy::document::Exception;
use crate::policy::{Glob, names_server};
use crate::rules::{self, Finding};
use crate::secrets;
use crate::verdict::Narrowest;

/// A longer text is written down as its digest.
const LONGEST_TEXT: usize = 500;
const SEPARATORS: [char; 4] = [';', '&', '|', '\n'];

/// Why this exception is not followed, if it is one that would lift far more than it seems to.
pub fn why_unsafe(exception: &Exception) -> Option<&'static str> {
    let pattern = exception.pattern.as_ref()?.as_str();
    if pattern.contains(&Glob::escape(secrets::MASK)) {
        return Some("It would pass any secret, so it has no effect. Remove it, and allow the call again.");
    }
    let is_about_files = [rules::RM_RF, rules::DATA_LOSS]
        .iter()
        .any(|rule| rule.as_str() == exception.rule);
    let is_placed = !exception.targets.is_empty() || exception.project.is_some() || exception.folder.is_some();
    (is_about_files && !is_placed && removes_any_folder(pattern))
        .then_some("It would pass in any folder, so it has no effect. Add `targets` or `project` to say where.")
}

/// Whether it removes `*`, `.` or the like, which is something else in every folder.
fn removes_any_folder(command: &str) -> bool {
    let is_nameless = |word: &str| !word.starts_with('/') && word.chars().all(|c| "./*\\\"'".contains(c));
    command.split(SEPARATORS).any(|part| {
        part.split_whitespace()
            .skip_while(|word| *word != "rm")
            .any(is_nameless)
    })
}

impl Judge<'_> {
    /// For a rule that judges a value as a whole.
    pub fn is_excepted(&self, rule: &str, tool: &str, value: &str) -> bool {
        self.exceptions_to(rule, tool).any(|exception| {
            let is_this = |digest: &String| self.digest(rule, value).as_ref() == Some(digest);
            exception.secret.is_none()
                && exception.targets.is_empty()
                && holds(&exception.pattern, value)
                && exception.digest.as_ref().is_none_or(is_this)
        })
    }

    pub(super) fn narrowest_for(&self, rule: &str, value: &str) -> Option<Box<Narrowest>> {
        let mut narrowest = self.unconditional();
        if can_be_written(value) {
            narrowest.text = value.into();
        } else {
            narrowest.digest = self.digest(rule, value)?;
        }
        Some(Box::new(narrowest))
    }

    fn unconditional(&self) -> Narrowest {
        Narrowest {
            project: self.context.facts.project().unwrap_or_default(),
            ..Narrowest::default()
        }
    }

    fn exceptions_to(&self, rule: &str, tool: &str) -> impl Iterator<Item = &Exception> {
        let is_in = |project: &Glob| {
            self.context
                .facts
                .project()
                .is_some_and(|folder| self.fits_path(project, &folder))
        };
        self.policy.exceptions.iter().filter(move |exception| {
            exception.rule == rule
                && names_server(&exception.server, self.context.host, self.server)
                && holds(&exception.tool, tool)
                && exception.project.as_ref().is_none_or(is_in)
                && why_unsafe(exception).is_none()
        })
    }

    fn digest(&self, rule: &str, text: &str) -> Option<String> {
        self.context.facts.keyed_digest(&format!("{rule}\n{text}"))
    }

    fn fits_path(&self, pattern: &Glob, absolute: &str) -> bool {
        let trimmed = Glob::new(pattern.as_str().trim_end_matches('/')).unwrap_or_else(|_| pattern.clone());
        self.spellings_of(absolute)
            .iter()
            .any(|spelling| trimmed.is_match(spelling) || pattern.is_match(spelling))
    }

    /// From the call's folder, from the root, and from the home folder.
    fn spellings_of(&self, absolute: &str) -> [String; 3] {
        let machine = self.context.machine;
        let from = |folder: &str| {
            Some(
                absolute
                    .strip_prefix(&normalised(&folder.replace('\\', "/")))?
                    .to_owned(),
            )
        };
        let relative = match from(&machine.cwd) {
            Some(rest) if rest.is_empty() => Some(".".into()),
            rest => rest.and_then(|rest| Some(rest.strip_prefix('/')?.to_owned())),
        };
        let at_home = from(&machine.home)
            .filter(|rest| rest.starts_with('/'))
            .map(|rest| format!("~{rest}"));
        [relative, None, at_home].map(|spelling| spelling.unwrap_or_else(|| absolute.into()))
    }
}

/// A finding of a built-in rule, in the text that it was found in.
pub(super) struct Matched<'a> {
    pub judge: &'a Judge<'a>,
    pub finding: &'a Finding,
    pub text: &'a str,
}

impl Matched<'_> {
    pub fn is_excepted(&self, tool: &str) -> bool {
        self.judge
            .exceptions_to(self.finding.rule.as_str(), tool)
            .any(|exception| {
                let is_this = |digest: &String| self.digest().as_ref() == Some(digest);
                exception.pattern.as_ref().is_none_or(|pattern| self.fits(pattern))
                    && self.has_targets(exception)
                    && self.has_secret(exception)
                    && exception.digest.as_ref().is_none_or(is_this)
            })
    }

    /// `holds_secret` says that a credential stands somewhere in the text.
    pub fn narrowest(&self, holds_secret: bool) -> Option<Box<Narrowest>> {
        let mut narrowest = self.judge.unconditional();
        let text = self
            .commands()
            .next()
            .filter(|command| !command.contains(char::is_control));
        let text = text.unwrap_or_else(|| self.part().trim().into());
        let targets: Vec<_> = self
            .finding
            .targets
            .iter()
            .map(|target| target.absolute.clone())
            .collect();
        let destinations = self.destinations();
        let are_short =
            |texts: &[String]| can_be_written(&texts.join(" ")) && !texts.concat().contains(char::is_control);
        if !destinations.is_empty() && are_short(&destinations) {
            narrowest.secret = self.secret()?;
            narrowest.to = destinations;
        } else if !holds_secret
            && can_be_written(&text)
            && are_short(&targets)
            && !(targets.is_empty() && removes_any_folder(&text))
        {
            narrowest.text = text;
            narrowest.targets = targets;
        } else {
            narrowest.digest = self.digest()?;
        }
        Some(Box::new(narrowest))
    }

    /// The command or statement that the finding is in, as it was written.
    fn part(&self) -> &str {
        let Finding {
            part, span, targets, ..
        } = self.finding;
        if let Some(part) = part.clone().and_then(|part| self.text.get(part)) {
            return part;
        }
        let (Some(before), Some(after)) = (self.text.get(..span.start), self.text.get(span.end..)) else {
            return self.text;
        };
        let start = before.rfind([';', '\n']).map_or(0, |at| at + 1);
        let end = span.end + after.find(';').unwrap_or(after.len());
        if targets.is_empty() {
            &self.text[start..end]
        } else {
            self.text
        }
    }

    /// The ways to write the command that the finding is in, the plainest first.
    fn commands(&self) -> impl Iterator<Item = String> {
        let resolved = move |words: &[String], way: usize| {
            let targets = self.finding.targets.iter().rev();
            let targets: HashMap<_, _> = targets.map(|target| (&target.written, target)).collect();
            let word = |word: &String| match targets.get(word) {
                Some(target) => self.judge.spellings_of(&target.absolute)[way].clone(),
                None => word.clone(),
            };
            words.iter().map(word).collect::<Vec<_>>().join(" ")
        };
        self.finding
            .commands
            .iter()
            .flat_map(move |words| (0..3).map(move |way| resolved(words, way)))
    }

    fn fits(&self, pattern: &Glob) -> bool {
        if pattern.is_literal() && (pattern.is_match(self.text) || (pattern.is_match(self.part()) && self.stays_put()))
        {
            return true;
        }
        let fits_one = |pattern: &str| {
            let Ok(plain) = Glob::new(&plain_words(pattern)) else {
                return false;
            };
            let fits = |command: &str| plain.is_match(&plain_words(command)) && has_same_shape(pattern, command);
            let is_path = self.finding.part.is_none() && self.finding.commands.is_empty();
            match &self.finding.targets[..] {
                [only] if is_path => {
                    Glob::new(pattern).is_ok_and(|pattern| self.judge.fits_path(&pattern, &only.absolute))
                }
                _ => self.commands().any(|command| fits(&command)) || (self.stays_put() && fits(self.part())),
            }
        };
        // A pattern for a whole line holds for each of its commands.
        let parts = || {
            pattern
                .as_str()
                .split(SEPARATORS)
                .filter(|part| !part.trim().is_empty())
        };
        fits_one(pattern.as_str()) || (parts().count() > 1 && pattern.is_match(self.text) && parts().any(fits_one))
    }

    /// Whether every path leads where it would if it were read from the call's folder, without `..`.
    fn stays_put(&self) -> bool {
        let machine = self.judge.context.machine;
        self.finding.targets.iter().all(|target| {
            !target.written.contains("..")
                && normalised(&machine.absolute(&target.written, &machine.cwd)) == target.absolute
        })
    }

    fn has_targets(&self, exception: &Exception) -> bool {
        let mut targets = self.finding.targets.iter().map(|target| target.absolute.as_str());
        if !exception.targets.is_empty() {
            let fits = |target| {
                exception
                    .targets
                    .iter()
                    .any(|pattern| self.judge.fits_path(pattern, target))
            };
            return !self.finding.targets.is_empty() && targets.all(fits);
        }
        // Held to a project, a pattern does not reach out of it, though a literal command may.
        let project = match &exception.folder {
            Some(folder) => Some(normalised(&folder.replace('\\', "/"))),
            None if exception.project.is_some() && exception.digest.is_none() => self.judge.context.facts.project(),
            None => None,
        };
        let is_named = |target: &str| {
            exception
                .pattern
                .as_ref()
                .is_some_and(|pattern| pattern.is_literal() && !target.contains('*'))
        };
        let is_in = |path: &str, project: &str| format!("{}/", normalised(path)).starts_with(&format!("{project}/"));
        let moved_to = self
            .finding
            .folder
            .as_deref()
            .filter(|folder| *folder != self.judge.context.machine.cwd);
        project.is_none_or(|project| match moved_to {
            Some(folder) if self.finding.targets.is_empty() => is_in(folder, &project),
            _ => targets.all(|target| is_named(target) || is_in(target, &project)),
        })
    }

    fn has_secret(&self, exception: &Exception) -> bool {
        let goes_there = || {
            let destinations = self.destinations();
            let is_listed = |destination: &String| exception.to.iter().any(|to| to.matches(destination, true));
            !destinations.is_empty() && destinations.iter().all(is_listed)
        };
        exception
            .secret
            .as_ref()
            .is_none_or(|secret| self.secret().as_ref() == Some(secret))
            && (exception.to.is_empty() || goes_there())
    }

    fn secret(&self) -> Option<String> {
        let is_secret = self.finding.rule == rules::SECRET_EXFIL;
        self.judge.digest(
            "secret",
            self.text.get(self.finding.span.clone()).filter(|_| is_secret)?,
        )
    }

    /// Where the call may send the credential. None if that cannot be told, as with a variable for a host.
    fn destinations(&self) -> Vec<String> {
        if self.finding.rule != rules::SECRET_EXFIL || self.finding.part.is_some() {
            return Vec::new();
        }
        let secret = self.text.get(self.finding.span.clone()).unwrap_or_default();
        let commands = || self.text.split(SEPARATORS).filter(|command| command.contains(secret));
        let is_command = self.text.split_whitespace().count() > 2;
        let is_open =
            self.text.contains(['$', '`']) || (is_command && commands().any(|command| addresses(command).is_empty()));
        let mut found = addresses(&self.judge.arguments.replace(secret, " ").replace("\\/", "/"));
        found.sort();
        found.dedup();
        if is_open { Vec::new() } else { found }
    }

    /// Of the command with its targets or, for a credential, of the whole call.
    fn digest(&self) -> Option<String> {
        let targets: Vec<_> = self
            .finding
            .targets
            .iter()
            .map(|target| target.absolute.as_str())
            .collect();
        let command = self
            .commands()
            .next()
            .filter(|command| !command.contains(|c: char| c.is_control() && c != '\n'));
        let text = match self.finding.rule {
            rules::SECRET_EXFIL => format!("{}\n{}", self.text, addresses(self.judge.arguments).join(" ")),
            _ => format!(
                "{}\n{}\n{}",
                command.unwrap_or_default(),
                self.part(),
                targets.join("\n")
            ),
        };
        self.judge.digest(self.finding.rule.as_str(), &text)
    }
}

fn can_be_written(text: &str) -> bool {
    text.len() <= LONGEST_TEXT && secrets::find(text).is_empty()
}

/// One spelling for words that mean the same: no quotes, no `./` or last slash, and short options in order.
fn plain_words(command: &str) -> String {
    let plain = |word: &str| {
        let word = word.replace(['"', '\''], "");
        match word
            .strip_prefix('-')
            .filter(|letters| letters.bytes().all(|letter| letter.is_ascii_alphabetic()))
        {
            Some(letters) => {
                let mut letters: Vec<_> = letters.chars().collect();
                letters.sort_unstable();
                std::iter::once('-').chain(letters).collect()
            }
            None if word.len() > 2 => word.trim_start_matches("./").trim_end_matches('/').to_owned(),
            None => word,
        }
    };
    command.split_whitespace().map(plain).collect::<Vec<_>>().join(" ")
}

/// A wildcard within a word, as in `feature/*`, stands for part of that word only: not for further words, nor for
/// the other half of a refspec.
fn has_same_shape(pattern: &str, command: &str) -> bool {
    let words: Vec<_> = pattern.split_whitespace().collect();
    let is_open = |(at, word): (usize, &&str)| {
        *word == "*"
            || (at == 0 && word.contains('*'))
            || (at == 1 && word.ends_with('*') && !word.contains(['/', '\\']))
    };
    words.iter().enumerate().any(is_open)
        || (words.len() == command.split_whitespace().count()
            && pattern.matches(':').count() == command.matches(':').count())
}

/// The hosts and e-mail addresses in a text. A file's name may pass for one, which only makes an exception narrower.
fn addresses(text: &str) -> Vec<String> {
    let address = |word: &str| {
        let after_scheme = word.split_once("://").map(|(_, rest)| rest);
        let authority = after_scheme.unwrap_or(word).split(['/', '?', '#']).next()?;
        let host = if after_scheme.is_some() {
            authority.rsplit('@').next()?
        } else {
            authority.rsplit('=').next()?
        };
        let host = host.trim_matches(|c: char| !c.is_ascii_alphanumeric());
        let is_host = after_scheme.is_some()
            || host.contains('.')
            || paths::strip_prefix_ignoring_case(host, "localhost").is_some();
        (is_host && !host.is_empty()).then(|| host.to_ascii_lowercase())
    };
    text.split(|c: char| c.is_whitespace() || "\"'\\,;()<>{}|&".contains(c))
        .filter_map(address)
        .collect()
}
