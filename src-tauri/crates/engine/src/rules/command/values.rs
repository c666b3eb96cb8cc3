//! What the expressions of a scripting language come to, as far as they are made of constants.

use std::collections::BTreeMap;
use std::ops::Range;

use super::tokens::{Language, Token};
use super::{Analysis, marks, programs};
use crate::roles::is_listed;

/// Working out a token costs as much as reading this many bytes.
const TOKEN_COST: usize = 8;
const DOWNLOADS: &str = "urlopen requests httpx fetch axios urllib URI";
const DECODES: &str = "b64decode b32decode b85decode decodebytes decode64 decode_base64 base64_decode atob fromhex \
    unhexlify decompress gzinflate";

pub(super) struct Program<'a> {
    pub language: Language,
    pub stdin: &'a str,
    pub span: &'a Range<usize>,
    pub exec_starts_process: bool,
    /// Its SQL can reach no database that matters.
    pub has_scratch_database: bool,
    /// The patterns by which it lists files.
    pub globs: Vec<String>,
    /// Other names that functions have been given.
    pub aliases: BTreeMap<&'a str, &'a str>,
    pub constants: BTreeMap<&'a str, Vec<String>>,
}

impl Analysis<'_> {
    /// The comma-separated values of one expression, as far as they are made of constants.
    pub(super) fn values(&mut self, tokens: &[Token], program: &Program) -> Vec<String> {
        let mut values = vec![String::new()];
        let mut is_path = false;
        for (at, token) in tokens.iter().enumerate() {
            let mut added = match token {
                Token::Symbol(',') if !is_path => vec![String::new(); 2],
                Token::Symbol('+') if tokens.get(at + 1) == Some(&Token::Symbol('[')) => vec![String::new(); 2],
                Token::Symbol(',' | '/') => vec!["/".into()],
                Token::Symbol(mark) if marks::is_mark(*mark) => vec![mark.to_string()],
                Token::Text(_) if at > 1 && tokens[at - 2] == Token::Name("require") => continue,
                Token::Text(text) if text == "HOME" => vec!["~".into()],
                Token::Text(text) if text == "base64" && tokens.first() == Some(&Token::Name("Buffer")) => {
                    values[0] = programs::decode(&values[0]);
                    continue;
                }
                Token::Text(text) => vec![text.clone()],
                Token::Name("homedir" | "home" | "HOME") => vec!["~".into()],
                Token::Name("stdin" | "STDIN") => vec![program.stdin.into()],
                Token::Name("argv" | "ARGV") => self.state.positional.get(1..).unwrap_or_default().to_vec(),
                Token::Name(index) if index.starts_with(|c: char| c.is_ascii_digit()) => continue,
                Token::Name("recv") => vec![marks::SOCKET.into()],
                Token::Name("path") => {
                    is_path |= matches!(tokens[at..], [_, _, Token::Name("join"), ..]);
                    continue;
                }
                Token::Name(name) if is_listed(name, DECODES) => match &tokens[at..] {
                    [_, _, Token::Text(encoded), ..] => vec![programs::decode(encoded) + "\n"],
                    _ => vec![marks::DECODED.into()],
                },
                Token::Name(name) if is_download(name, &tokens[at..]) => vec![marks::DOWNLOADED.into()],
                Token::Name(name) => match program.constants.get(name) {
                    Some(constant) => constant.clone(),
                    None if matches!(tokens.get(at + 1), Some(Token::Symbol('.' | '(' | '=' | '['))) => continue,
                    None if at > 0 && tokens[at - 1] == Token::Symbol('.') => continue,
                    None => vec![marks::UNKNOWN.into()],
                },
                _ => continue,
            }
            .into_iter();
            if !self.spend(added.as_slice().iter().map(|text| text.len() + 1).sum()) {
                break;
            }
            values.last_mut().into_iter().for_each(|last| last.extend(added.next()));
            values.extend(added);
        }
        self.spend(tokens.len() * TOKEN_COST);
        values
    }
}

pub(super) fn is_download(name: &str, tokens: &[Token]) -> bool {
    match tokens {
        [
            Token::Name("file_get_contents" | "get" | "open"),
            _,
            Token::Text(url),
            ..,
        ] => url.starts_with("http"),
        [_, Token::Symbol('.' | '('), ..] => is_listed(name, DOWNLOADS),
        _ => false,
    }
}

/// How many tokens lie before the closing bracket or, without one, before the end of the statement.
pub(super) fn extent(tokens: &[Token], is_bracketed: bool) -> usize {
    let mut open = 0;
    let end = tokens.iter().position(|token| {
        match token {
            Token::Symbol('(' | '[' | '{') => open += 1,
            Token::Symbol(')' | ']' | '}') => open -= 1,
            _ => {}
        }
        open < 0 || (open == 0 && !is_bracketed && matches!(token, Token::Symbol(';' | '|' | '=' | '\n')))
    });
    end.unwrap_or(tokens.len())
}

/// The expression that a method is called on, given all that stands before its dot.
pub(super) fn receiver<'t, 'a>(before: &'t [Token<'a>]) -> &'t [Token<'a>] {
    let mut open = 0;
    let mut follows_name = false;
    let start = before.iter().rposition(|token| {
        let is_name = matches!(token, Token::Name(_));
        let is_outside = match token {
            Token::Symbol(')' | ']') => {
                open += 1;
                false
            }
            Token::Symbol('(' | '[') => {
                open -= 1;
                open < 0
            }
            Token::Symbol(symbol) => open == 0 && *symbol != '.',
            _ => open == 0 && is_name && follows_name,
        };
        follows_name = is_name;
        is_outside
    });
    &before[start.map_or(0, |at| at + 1)..]
}
