//! Just enough of the scripting languages to tell code from strings and comments.

use crate::shell::unescape;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Language {
    Python,
    JavaScript,
    /// Perl, Ruby and PHP, where backticks run a command.
    Perl,
    Awk,
    /// Lua, R, AppleScript and the like.
    Other,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Token<'a> {
    Name(&'a str),
    Text(String),
    /// Backticks, `qx(…)`, `%x(…)`, or the `$` template of Bun and zx.
    Command(String),
    Symbol(char),
}

pub(super) fn tokenise(mut rest: &str, language: Language) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    while let Some(first) = rest.chars().next().filter(|_| tokens.len() <= crate::shell::MAX_PIECES) {
        let after = &rest[first.len_utf8()..];
        let is_javascript = language == Language::JavaScript;
        let is_perl = language == Language::Perl;
        let perl_quote = ["qx", "%x", "qq", "qw", "%q", "%w", "q"].into_iter().find(|prefix| {
            is_perl
                && rest
                    .strip_prefix(prefix)
                    .is_some_and(|after| after.starts_with(['(', '{', '[', '/', '!', '|']))
        });
        rest = if let Some(prefix) = perl_quote {
            let (opening, inside) = rest[prefix.len()..].split_at(1);
            let closer = [("(", ")"), ("{", "}"), ("[", "]")]
                .iter()
                .find(|pair| pair.0 == opening)
                .map(|pair| pair.1);
            let (text, after) = quotation(inside, closer.unwrap_or(opening));
            tokens.push(if prefix.ends_with('x') {
                Token::Command(text)
            } else {
                Token::Text(text)
            });
            after
        } else if let Some(inside) = rest.strip_prefix("$`").filter(|_| is_javascript) {
            let (text, after) = quotation(inside, "`");
            tokens.push(Token::Command(text));
            after
        } else if is_javascript && rest.starts_with("/*") {
            rest.split_once("*/").map_or("", |(_, after)| after)
        } else if if is_javascript {
            rest.starts_with("//")
        } else {
            first == '#' && !after.starts_with('{')
        } {
            rest.trim_start_matches(|c| c != '\n')
        } else if let Some(after) = (first == '/')
            .then(|| after_pattern(after, language, tokens.last()))
            .flatten()
        {
            tokens.push(Token::Name(""));
            after
        } else if matches!(first, '"' | '\'' | '`') {
            let is_triple = language == Language::Python && (rest.starts_with("\"\"\"") || rest.starts_with("'''"));
            let (quote, inside) = rest.split_at(if is_triple { 3 } else { 1 });
            let (text, after) = quotation(inside, quote);
            tokens.push(if first == '`' && is_perl {
                Token::Command(text)
            } else {
                Token::Text(text)
            });
            after
        } else if first.is_alphanumeric() || first == '_' {
            let (name, after) = rest.split_at(
                rest.find(|c: char| !c.is_alphanumeric() && c != '_')
                    .unwrap_or(rest.len()),
            );
            let is_string_prefix = matches!(name, "f" | "r" | "b" | "rb" | "u") && after.starts_with(['"', '\'']);
            tokens.extend((!is_string_prefix).then_some(Token::Name(name)));
            after
        } else {
            tokens.extend((first == '\n' || !(first.is_whitespace() || first == '$')).then_some(Token::Symbol(first)));
            after
        };
    }
    tokens
}

/// What follows `/a pattern/`, given what follows a slash. `None` if that slash divides.
fn after_pattern<'a>(inside: &'a str, language: Language, previous: Option<&Token>) -> Option<&'a str> {
    const LONGEST: usize = 256;
    let expects_value = match previous {
        Some(Token::Name(word)) => matches!(*word, "return" | "if" | "unless" | "s" | "m"),
        Some(Token::Symbol(symbol)) => !matches!(symbol, ')' | ']' | '\\'),
        other => other.is_none(),
    };
    if !expects_value || matches!(language, Language::Python | Language::Other) {
        return None;
    }
    let bytes = inside.as_bytes();
    let line = bytes.iter().take(LONGEST).take_while(|&&byte| byte != b'\n');
    let (end, _) = line
        .enumerate()
        .find(|&(at, &byte)| byte == b'/' && !bytes[..at].ends_with(b"\\"))?;
    inside.get(end + 1..)
}

/// The text up to `closer`, and what follows it.
fn quotation<'a>(inside: &'a str, closer: &str) -> (String, &'a str) {
    let mut escaped = false;
    let end = inside.char_indices().find(|&(at, c)| {
        let closes = !escaped && inside[at..].starts_with(closer);
        escaped = c == '\\' && !escaped;
        closes
    });
    end.map_or_else(
        || (unescape(inside), ""),
        |(at, _)| (unescape(&inside[..at]), &inside[at + closer.len()..]),
    )
}
