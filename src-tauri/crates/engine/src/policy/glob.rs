//! Patterns over a whole value: `*`, `?`, `[a-z]`, `[^a]` and `\` escapes. `*` and `?` also match `/`.

use std::fmt;
use std::str::{Chars, FromStr};

use unicode_normalization::{UnicodeNormalization, is_nfc};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Glob {
    source: String,
    tokens: Vec<Token>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
enum Token {
    Literal(char),
    One,
    Many,
    Class { negated: bool, ranges: Vec<(char, char)> },
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("bad pattern {pattern:?}: {cause}")]
pub struct GlobError {
    pattern: String,
    cause: &'static str,
}

impl Glob {
    /// White space round the pattern is ignored, as it is round the values that it is matched with.
    pub fn new(pattern: &str) -> Result<Self, GlobError> {
        let source = pattern.trim();
        let tokens = tokenise(composed(source).as_deref().unwrap_or(source));
        let tokens = tokens.map_err(|cause| GlobError {
            pattern: pattern.into(),
            cause,
        })?;
        Ok(Self {
            source: source.into(),
            tokens,
        })
    }

    /// The pattern that matches only `text`.
    pub fn escape(text: &str) -> String {
        let escaped = |c| {
            matches!(c, '*' | '?' | '[' | '\\')
                .then_some('\\')
                .into_iter()
                .chain([c])
        };
        text.trim().chars().flat_map(escaped).collect()
    }

    pub fn as_str(&self) -> &str {
        &self.source
    }

    pub fn is_literal(&self) -> bool {
        self.tokens.iter().all(|token| matches!(token, Token::Literal(_)))
    }

    pub fn is_match(&self, value: &str) -> bool {
        self.matches(value, false)
    }

    pub fn matches(&self, value: &str, ignore_case: bool) -> bool {
        self.fits(value, ignore_case) || composed(value).is_some_and(|value| self.fits(&value, ignore_case))
    }

    fn fits(&self, value: &str, ignore_case: bool) -> bool {
        let mut tokens = self.tokens.iter();
        let mut value = value.trim().chars();
        // Only the latest `*` ever needs to take more, which keeps matching free of exponential cases.
        let mut retry = None;
        loop {
            match tokens.next() {
                Some(Token::Many) if tokens.as_slice().is_empty() => return true,
                Some(Token::Many) => retry = Some((tokens.clone(), value.clone())),
                Some(token) if value.next().is_some_and(|c| token.accepts(c, ignore_case)) => {}
                None if value.as_str().is_empty() => return true,
                _ => {
                    let Some((after_star, rest)) = &mut retry else {
                        return false;
                    };
                    if rest.next().is_none() {
                        return false;
                    }
                    tokens = after_star.clone();
                    value = rest.clone();
                }
            }
        }
    }
}

/// `text` with each accent joined to its letter, if that changes it. macOS spells file names with the two apart.
pub(crate) fn composed(text: &str) -> Option<String> {
    (!text.is_ascii() && !is_nfc(text)).then(|| text.nfc().collect())
}

impl Token {
    fn accepts(&self, c: char, ignore_case: bool) -> bool {
        match self {
            Self::One | Self::Many => true,
            Self::Literal(own) => *own == c || (ignore_case && own.to_lowercase().eq(c.to_lowercase())),
            Self::Class { negated, ranges } => {
                let within = |c| ranges.iter().any(|&(low, high)| (low..=high).contains(&c));
                *negated != (within(c) || (ignore_case && c.to_lowercase().chain(c.to_uppercase()).any(within)))
            }
        }
    }
}

fn tokenise(pattern: &str) -> Result<Vec<Token>, &'static str> {
    let mut chars = pattern.chars();
    let mut tokens = Vec::new();
    while let Some(c) = chars.next() {
        tokens.push(match c {
            '*' => Token::Many,
            '?' => Token::One,
            '[' => class(&mut chars)?,
            '\\' => Token::Literal(chars.next().ok_or("it ends in a backslash; write \\\\ for one")?),
            _ => Token::Literal(c),
        });
    }
    if tokens.is_empty() {
        Err("it is empty")
    } else {
        Ok(tokens)
    }
}

fn class(chars: &mut Chars) -> Result<Token, &'static str> {
    const UNCLOSED: &str = "a [ has no ]; write \\[ for a bracket";
    let eat = |chars: &mut Chars, wanted: char| chars.as_str().starts_with(wanted) && chars.next().is_some();
    let member = |chars: &mut Chars| match chars.next().ok_or(UNCLOSED)? {
        '\\' => chars.next().ok_or(UNCLOSED),
        ']' => Err("a [ ] class is empty or ends in -"),
        c => Ok(c),
    };
    let negated = eat(chars, '^');
    let mut ranges = Vec::new();
    while ranges.is_empty() || !eat(chars, ']') {
        let low = member(chars)?;
        let high = if eat(chars, '-') { member(chars)? } else { low };
        if high < low {
            return Err("a range runs backwards");
        }
        ranges.push((low, high));
    }
    Ok(Token::Class { negated, ranges })
}

impl FromStr for Glob {
    type Err = GlobError;

    fn from_str(pattern: &str) -> Result<Self, GlobError> {
        Self::new(pattern)
    }
}

impl fmt::Display for Glob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.source)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_whole_values() {
        let cases = [
            ("*", "file:///a/b", true),
            ("**/.ssh/*", "file:///home/u/.ssh/id", true),
            ("read_*", "xread_file", false),
            ("a*b*c", "a-b-b-c", true),
            ("a*b*c", "a-b-c-", false),
            ("t?ol", "töol", true),
            ("café", "cafe\u{301}", true),
            ("cafe\u{301}", "café", true),
            ("cafe\u{301}", "cafe", false),
            ("[a-c]x", "bx", true),
            ("[^a]x", "ax", false),
            ("[!a]x", "!x", true),
            ("{a,b}", "a", false),
            ("a\\*", "a*", true),
            (" a ", "a\n", true),
        ];
        for (pattern, value, expected) in cases {
            assert_eq!(
                Glob::new(pattern).unwrap().is_match(value),
                expected,
                "{pattern} on {value}"
            );
        }
        assert!(Glob::new("Read_[a-f]*").unwrap().matches("READ_FILE", true));
    }

    #[test]
    fn rejects_malformed_patterns() {
        for pattern in ["", " ", "[a", "[]", "a\\", "[z-a]", "[a-]"] {
            assert!(Glob::new(pattern).is_err(), "{pattern}");
        }
    }

    #[test]
    fn an_escaped_text_matches_only_itself() {
        let glob = Glob::new(&Glob::escape("rm *.[ch] \\?")).unwrap();
        assert!(glob.is_literal() && glob.is_match("rm *.[ch] \\?"));
        assert!(!glob.is_match("rm a.c \\x"));
    }
}
