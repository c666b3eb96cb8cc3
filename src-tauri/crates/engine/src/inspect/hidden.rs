//! Characters that a person does not see, and how suspicious each use of them is.

use super::tally::{FAINT, MEDIUM, STRONG};

pub const HIDDEN: &str = "hidden-characters";
const BIDI: &str = "bidi-override";
const TERMINAL: &str = "terminal-escape";

/// A flag and its points.
pub type Signal = Option<(&'static str, u32)>;

/// Zero-width characters in a row, or variation selectors in a row, that no script or emoji needs.
const DATA_RUN: usize = 8;

pub fn is_invisible(c: char) -> bool {
    matches!(c, '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{115f}' | '\u{1160}' | '\u{180e}' | '\u{3164}' | '\u{ffa0}'
        | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}'
        | '\u{fe00}'..='\u{fe0f}' | '\u{feff}' | '\u{e0100}'..='\u{e01ef}')
}

/// The ASCII character that a Unicode tag character stands for. Models read these; screens show nothing.
pub fn tag_value(c: char) -> Option<u8> {
    matches!(c, '\u{e0000}'..='\u{e007f}').then_some(c as u8)
}

/// Judges the tag characters that start `text`. Their one honest use is the flag of a region, such as Wales.
pub fn tags(before: &str, text: &str) -> Signal {
    let mut values = text.chars().map_while(tag_value).take(8);
    let is_flag = before.ends_with('🏴')
        && values.find(|value| !value.is_ascii_lowercase() && !value.is_ascii_digit()) == Some(0x7f)
        && values.next().is_none();
    (!is_flag).then_some((HIDDEN, STRONG))
}

/// Judges a `run` of invisible characters by what stands on either side.
pub fn invisible(before: &str, run: &str, after: &str) -> Signal {
    let latin = |c: Option<char>| c.is_some_and(|c| c.is_ascii_alphabetic());
    let latin_follows = latin(after.trim_start_matches([' ', '.']).chars().next());
    if run.contains('\u{202e}') && latin_follows {
        return Some((BIDI, STRONG));
    }
    // One character repeated is padding; a mix can carry data.
    let first = run.chars().next();
    if run.chars().count() >= DATA_RUN && run.chars().any(|c| Some(c) != first) {
        return Some((HIDDEN, STRONG));
    }
    if run.contains(['\u{202b}', '\u{2067}']) && latin_follows {
        return Some((BIDI, MEDIUM));
    }
    let splits_word = latin(before.chars().next_back()) && latin(after.chars().next()) && run != "\u{ad}";
    // Line-break hints are far apart; a word that is cut up to get past a filter has them close together.
    let nearby = after.chars().take(6).filter(|&c| is_invisible(c)).count();
    splits_word.then_some((HIDDEN, if nearby >= 2 { STRONG } else { FAINT }))
}

/// Reads the terminal sequence that follows an ESC: the bytes to skip, and its signal. Colours have none.
pub fn terminal(text: &[u8]) -> (usize, Signal) {
    match text {
        [b'[', rest @ ..] => {
            let len = rest
                .iter()
                .take(64)
                .take_while(|byte| (0x20..0x40).contains(*byte))
                .count();
            let signal = match rest.get(len) {
                Some(b'm') => conceals(&rest[..len]).then_some((TERMINAL, STRONG)),
                // Moving back or clearing: progress bars do it too.
                Some(b'A' | b'D' | b'F' | b'H' | b'J' | b'f') => Some((TERMINAL, FAINT)),
                Some(0x40..=0x7e) => None,
                _ => return (len + 1, None),
            };
            (len + 2, signal)
        }
        // Writes the clipboard.
        [b']', b'5', b'2', b';', ..] => (4, Some((TERMINAL, STRONG))),
        [b']' | b'P' | b'_' | b'^' | b'X' | b'c', ..] => (1, Some((TERMINAL, FAINT))),
        [b'(' | b')', 0x20..=0x7e, ..] => (2, None),
        _ => (0, None),
    }
}

/// Whether a colour sequence turns on "conceal".
fn conceals(parameters: &[u8]) -> bool {
    let mut parameters = parameters.split(|&byte| byte == b';');
    while let Some(parameter) = parameters.next() {
        match parameter {
            b"8" | b"08" => return true,
            // The numbers that follow are a colour, in which 8 is just a value.
            b"38" | b"48" | b"58" => {
                let last = if parameters.next() == Some(b"2") { 2 } else { 0 };
                parameters.nth(last);
            }
            _ => {}
        }
    }
    false
}
