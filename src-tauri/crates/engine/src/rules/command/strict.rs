//! The stricter look at text that does not parse.

use super::{Analysis, Arg, marks, programs};
use crate::rules::files::Use;

impl Analysis<'_> {
    /// Quotes protect nothing, and any word may start a command.
    pub(super) fn strict_look(&mut self, source: &str) {
        const REACH: usize = 16;
        self.state.is_guessing = true;
        let mut start = 0;
        let mut piped = String::new();
        for segment in source.split_inclusive([';', '|', '&', '(', ')', '`', '\n']) {
            if self.fuel == 0 {
                return;
            }
            let span = start..start + segment.len();
            start = span.end;
            let bare = segment.replace(['\'', '"', '\\', ';', '|', '&', '(', ')', '`'], "");
            let words: Vec<_> = bare
                .split_whitespace()
                .map(|word| Arg {
                    text: word.into(),
                    span: span.clone(),
                })
                .collect();
            let stdin = std::mem::take(&mut piped);
            for (at, word) in words.iter().enumerate() {
                if word.text.starts_with('>') {
                    let target = Some(word.text.trim_start_matches('>')).filter(|target| !target.is_empty());
                    let target = target.or(words.get(at + 1).map(|next| next.text.as_str()));
                    self.touch(target.unwrap_or(""), Use::Change, &span);
                } else if programs::is_known(&word.text) && !(at > 0 && is_verb(&words[at..])) {
                    let output = self.run(&words[at..words.len().min(at + REACH)], &stdin);
                    if segment.ends_with('|') {
                        piped.push_str(&marks::origin(&output));
                    }
                }
            }
        }
    }
}

/// "I can't truncate it" is English. The program needs an option, and SQL in a sentence says TABLE or shouts.
fn is_verb(words: &[Arg]) -> bool {
    let is_operand = |next: &Arg| next.text.starts_with('-') || next.text.eq_ignore_ascii_case("table");
    matches!(words, [word, rest @ ..] if word.text == "truncate" && !rest.iter().any(is_operand))
}
