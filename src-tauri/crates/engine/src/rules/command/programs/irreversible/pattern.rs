//! One line of `rules/irreversible.txt`, and how arguments are matched against it.

use super::marks;
use crate::paths::wildcard_matches;

const ANY_OPERANDS: &str = "...";
const UNKNOWN_OPERAND: &str = "$";
const DRY_RUNS: &str = "--help|-help|--dry-run|--dry-run=client|--dry-run=server|--dryrun|--preview|--preview-only|\
    --what-if|-whatif|--pretend|--noop|--generate-cli-skeleton|-ddryrun";
const REAL_RUNS: &str = "--no-dry-run|--dry-run=false|--dry-run=none";

pub(super) struct Pattern {
    operands: &'static [&'static str],
    required: &'static [&'static str],
    excusing: &'static [&'static str],
    pub effect: Effect,
}

pub(super) enum Effect {
    /// With a clause that says what is lost.
    Loses(&'static str),
    Launches,
}

include!(concat!(env!("OUT_DIR"), "/irreversible.rs"));

/// The lines for a program, whose name may carry a version: `prisma@6`, `python3.12`.
pub(super) fn of(program: &str) -> &'static [Pattern] {
    let name = program.split('@').next().unwrap_or(program);
    let unversioned = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    match patterns_of(name) {
        [] if unversioned.len() < name.len() => patterns_of(unversioned),
        patterns => patterns,
    }
}

impl Pattern {
    /// If the lower-case `words` fit, the position after the last operand that the line names.
    pub fn end_in(&self, words: &[String]) -> Option<usize> {
        let end = self.end_of_operands(words)?;
        let is_there = |choices: &&str| words.iter().any(|word| is_argument(word, choices));
        (self.required.iter().all(is_there) && !self.excusing.iter().any(is_there)).then_some(end)
    }

    /// We do not know which options take a value, so a word after one is tried both as its value and as an operand.
    fn end_of_operands(&self, words: &[String]) -> Option<usize> {
        // Bit n is set while the first n operands may have been seen.
        let mut reached = self.past_gaps(1);
        for at in 0..=words.len() {
            if reached & (1 << self.operands.len()) != 0 {
                return Some(at);
            }
            let word = words.get(at).filter(|_| reached != 0)?;
            let mut next = if may_be_skipped(words, at) { reached } else { 0 };
            for (seen, &operand) in self.operands.iter().enumerate() {
                if reached & (1 << seen) == 0 {
                    continue;
                }
                if operand == ANY_OPERANDS {
                    next |= 1 << seen;
                } else if is_operand(word, operand) {
                    next |= 1 << (seen + 1);
                }
            }
            reached = self.past_gaps(next);
        }
        None
    }

    /// `...` may stand for no operand at all.
    fn past_gaps(&self, mut reached: u32) -> u32 {
        for (seen, &operand) in self.operands.iter().enumerate() {
            if operand == ANY_OPERANDS && reached & (1 << seen) != 0 {
                reached |= 1 << (seen + 1);
            }
        }
        reached
    }
}

/// Whether the word may be an option, an option's value, a variable or Cargo's `+toolchain`.
pub(super) fn may_be_skipped(words: &[String], at: usize) -> bool {
    let takes_value = |option: &String| option.starts_with('-') && option != "--" && !option.contains('=');
    words[at].starts_with(['-', '+']) || words[at].contains('=') || words[..at].last().is_some_and(takes_value)
}

/// Whether the command only says what it would do.
pub(super) fn is_dry_run(words: &[String]) -> bool {
    let own = || words.iter().take_while(|word| *word != "--");
    let has = |choices| own().any(|word| is_argument(word, choices));
    // `-h` before a value names a host.
    let asks_for_help = own().last().is_some_and(|last| last == "-h" || last == "help");
    let is_switched_off = words
        .windows(2)
        .any(|pair| pair[0] == "--dry-run" && pair[1] == "false");
    (has(DRY_RUNS) || asks_for_help) && !has(REAL_RUNS) && !is_switched_off
}

fn is_operand(word: &str, choices: &str) -> bool {
    let fits = |choice| match choice {
        UNKNOWN_OPERAND => word.starts_with(marks::is_mark),
        _ => wildcard_matches(choice, word),
    };
    !word.starts_with('-') && choices.split('|').any(fits)
}

fn is_argument(word: &str, choices: &str) -> bool {
    let word = word.strip_suffix("=true").unwrap_or(word);
    choices.split('|').any(|choice| match choice.as_bytes() {
        // One of several letters, as in `-rf`.
        [b'-', letter] => word.strip_prefix('-').is_some_and(|letters| {
            letters.len() <= 3 && !letters.starts_with('-') && letters.as_bytes().contains(letter)
        }),
        // Go's options take one dash or two.
        [b'-', first, ..] if *first != b'-' => word == choice || word.strip_prefix('-') == Some(choice),
        _ => wildcard_matches(choice, word),
    })
}
