//! Dangers that show in what a program names as a whole, wherever the parts stand.

use super::programs;
use super::tokens::Token;
use super::values::is_download;
use crate::roles::is_listed;
use crate::rules::files::Breach;
use crate::rules::{PIPE_TO_SHELL, REVERSE_SHELL, SYSTEM_DESTRUCT};

const SOCKETS: &str = "socket fsockopen TCPSocket INET net create_connection";
const SHELLS: &str = "sh bash zsh dash ash cmd powershell pwsh";

pub(super) fn breach(tokens: &[Token]) -> Option<Breach> {
    if is_reverse_shell(tokens) {
        Some((REVERSE_SHELL, "joins a shell to a socket"))
    } else if evaluates_download(tokens) {
        Some((PIPE_TO_SHELL, "runs downloaded text as code"))
    } else {
        let is_bomb = tokens.starts_with(&[Token::Name("fork"), Token::Name("while")]);
        is_bomb.then_some((SYSTEM_DESTRUCT, "starts a fork bomb"))
    }
}

/// `fetch(…).then(eval)`.
fn evaluates_download(tokens: &[Token]) -> bool {
    tokens
        .windows(3)
        .any(|call| matches!(call, [Token::Name("then"), _, Token::Name("eval")]))
        && (0..tokens.len()).any(|at| matches!(tokens[at], Token::Name(name) if is_download(name, &tokens[at..])))
}

fn is_reverse_shell(tokens: &[Token]) -> bool {
    let names = |list| {
        tokens
            .iter()
            .any(|token| matches!(token, Token::Name(name) if is_listed(name, list)))
    };
    let has_text = |fits: fn(&str) -> bool| {
        tokens
            .iter()
            .any(|token| matches!(token, Token::Text(text) | Token::Command(text) if fits(text)))
    };
    let has_socket = names(SOCKETS) || has_text(|text| matches!(text, "net" | "node:net" | "socket"));
    let connects = names("connect connect_ex createConnection create_connection fsockopen TCPSocket INET accept");
    let starts_shell = || {
        has_text(|text| {
            let mut words = text.split(' ');
            is_listed(&programs::name_of(words.next().unwrap_or("")), SHELLS)
                && words.next().is_none_or(|next| next == "-i" || next.starts_with('<'))
        })
    };
    let relays = || {
        names("dup2")
            || (names("fdopen") && names("system"))
            || (names("popen") && names("gets recv"))
            || (names("subprocess") && names("recv") && names("shell"))
    };
    has_text(|text| text.starts_with("/inet/tcp/")) && names("getline")
        || (has_socket && connects && (starts_shell() || relays()))
}
