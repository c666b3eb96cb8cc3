//! What a pipeline is sure to do with a file, from its spelling alone.
//!
//! The walk only estimates the text that flows between programs. That is enough to find a danger, but not to excuse
//! one, so an excuse needs one of the few exact forms that are recognised here.

mod edits;
mod readers;

use std::ops::Range;

use super::{Analysis, Arg, marks};
use crate::rules::Edit;
use crate::rules::files::{Showing, Use};
use crate::shell::{Command, Kind, Piece, Redirect, Word};

/// Each file is looked up among the words of its pipeline, so longer ones get no excuse.
const MOST_WORDS: usize = 32;

/// The file that the word at `span` names, and what is done with it.
pub(super) struct Spelt {
    span: Range<usize>,
    intent: Intent,
}

#[derive(Clone)]
pub(super) enum Intent {
    Edits(Edit),
    Patches(String),
    Shows(Showing),
    /// Only the line that sets this variable.
    ShowsVariable(String),
    /// Its lines become variables.
    Loads,
}

/// A simple command. A word that has to be expanded is unknown text.
struct Stage<'c, 'a> {
    command: &'c Command<'a>,
    words: &'c [Word<'a>],
    /// From its name to its last argument.
    span: Range<usize>,
    name: String,
    args: Vec<Arg>,
}

impl Analysis<'_> {
    /// Notes what `pipeline` spells out, until the caller truncates `spelt` again.
    pub(super) fn note_spelt(&mut self, pipeline: &[Command]) {
        let is_small = |command: &Command| !matches!(&command.kind, Kind::Simple(words) if words.len() > MOST_WORDS);
        if self.context.by_spelling
            || pipeline.len() > MOST_WORDS
            || !pipeline.iter().all(is_small)
            || !names_file_of_interest(pipeline)
        {
            return;
        }
        let stages = self.stages(pipeline);
        let mut edits = edits::of(self, &stages, pipeline.len());
        if self.state.has_edited {
            edits.retain(|spelt| matches!(spelt.intent, Intent::Edits(Edit::Whole(_))));
        }
        self.state.has_edited |= !edits.is_empty();
        let reads = readers::of(self, &stages);
        self.spelt.extend(edits.into_iter().chain(reads));
    }

    /// Judges a file that a shell takes its variables from.
    pub(super) fn touch_loaded(&mut self, file: &Arg) {
        self.spelt.push(Spelt {
            span: file.span.clone(),
            intent: Intent::Loads,
        });
        self.touch(&file.text, Use::Run, &file.span);
        self.spelt.pop();
    }

    pub(super) fn intent_at(&self, span: &Range<usize>) -> Option<&Intent> {
        let found = self.spelt.iter().rfind(|spelt| spelt.span == *span);
        found.map(|spelt| &spelt.intent)
    }

    /// The leading commands that are plain programs, and not functions of the same name.
    fn stages<'c, 'a>(&self, pipeline: &'c [Command<'a>]) -> Vec<Stage<'c, 'a>> {
        let stage = |command: &'c Command<'a>| {
            let Kind::Simple(words) = &command.kind else {
                return None;
            };
            let (program, words) = words.split_first()?;
            let name = literal(program).filter(|name| !self.state.functions.contains_key(name))?;
            let arg = |word: &Word| Arg {
                text: literal(word).unwrap_or_else(|| marks::UNKNOWN.into()),
                span: word.span.clone(),
            };
            Some(Stage {
                command,
                words,
                span: program.span.start..words.last().unwrap_or(program).span.end,
                name,
                args: words.iter().map(arg).collect(),
            })
        };
        pipeline.iter().map_while(stage).collect()
    }
}

impl<'c, 'a> Stage<'c, 'a> {
    fn is_literal(&self) -> bool {
        self.args.iter().all(|arg| !arg.text.contains(marks::UNKNOWN))
    }

    /// The file that takes what it prints, and whether it is appended to.
    fn output(&self) -> Option<(&'c Word<'a>, bool)> {
        match self.command.redirects.get(self.command.stdout?)? {
            Redirect::Write { target, append } => Some((target, *append)),
            _ => None,
        }
    }
}

/// The word's text, if the shell passes it on as it stands.
fn literal(word: &Word) -> Option<String> {
    let texts = word.parts.iter().map(|part| match &part.piece {
        Piece::Text(text) if part.quoted || !text.contains(',') || !text.contains('{') => Some(&**text),
        _ => None,
    });
    texts.collect()
}

/// A quick look that spares nearly every command the rest.
fn names_file_of_interest(pipeline: &[Command]) -> bool {
    const ENDINGS: [&str; 5] = [".json", ".jsonc", ".code-workspace", ".npmrc", ".vars"];
    let is_of_interest = |word: &Word| {
        word.parts.iter().any(|part| match &part.piece {
            Piece::Text(text) => {
                text.contains(".env") || text == "apply_patch" || ENDINGS.iter().any(|ending| text.ends_with(ending))
            }
            Piece::Substitution(script) | Piece::ProcessOutput(script) => {
                matches!(&script[..], [only] if names_file_of_interest(only))
            }
            _ => false,
        })
    };
    pipeline.iter().any(|command| {
        let mut files = command.redirects.iter().filter_map(|redirect| match redirect {
            Redirect::Write { target: file, .. } | Redirect::Read(file) => Some(file),
            _ => None,
        });
        matches!(&command.kind, Kind::Simple(words) if words.iter().any(is_of_interest)) || files.any(is_of_interest)
    })
}
