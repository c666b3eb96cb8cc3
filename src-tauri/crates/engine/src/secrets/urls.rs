//! Secrets in an address: before the host, or as the path of a webhook.

use std::ops::Range;

use memchr::{memchr, memmem, memrchr};

use super::MASK;
use super::formats::length_while;
use super::names::{Secrecy, ends_with_any, is_among};
use super::values::{ends_bare_value, is_variable, length_before, name_before, window};

const LONGEST_ADDRESS: usize = 1024;
/// Whoever knows the rest of such an address can post to it.
const WEBHOOKS: &[&str] = &[
    "hooks.slack.com/services/",
    "hooks.slack.com/triggers/",
    "discord.com/api/webhooks/",
    "discordapp.com/api/webhooks/",
    "hooks.zapier.com/hooks/catch/",
    "api.telegram.org/bot",
];
/// What stands as the password when the user name is the token.
const FILLERS: &[&str] = &["", "x", "x-oauth-basic", "api_token"];

/// The secret of the URL whose `://` is at `colon`.
pub(super) fn secret(text: &str, colon: usize) -> Option<Range<usize>> {
    let bytes = text.as_bytes();
    let scheme = name_before(text, colon);
    let is_quoted = matches!(bytes[..colon - scheme.len()], [.., b'"' | b'\'']);
    let start = colon + "://".len();
    let rest = window(bytes, start, LONGEST_ADDRESS);
    let fits = |byte: u8| !ends_bare_value(byte) || b"(),".contains(&byte) || (is_quoted && b"&;".contains(&byte));
    let address = &rest[..length_while(rest, fits)];
    // A mask must not hide a command.
    let address = &address[..memmem::find(address, b"$(").unwrap_or(address.len())];
    let address = str::from_utf8(address).ok()?;
    let span = login(scheme, address).or_else(|| webhook(address))?;
    let secret = &address[span.clone()];
    (!is_variable(secret) && !secret.starts_with(MASK)).then_some(start + span.start..start + span.end)
}

fn login(scheme: &str, address: &str) -> Option<Range<usize>> {
    let bytes = address.as_bytes();
    let first_at = memchr(b'@', bytes)?;
    let host_end = first_at + length_while(&bytes[first_at..], |byte| !b"/?".contains(&byte));
    let end = memrchr(b'@', &bytes[..host_end])?;
    let (user, password) = address[..end].split_once(':').unwrap_or((&address[..end], ""));
    let is_web = ends_with_any(scheme, &["http", "https", "ws", "wss"]);
    if user.contains(['/', '?', '#', '[']) {
        return None;
    }
    if is_among(password, FILLERS) && is_token(user) {
        return Some(0..end);
    }
    // In `http://localhost:8080/a@b` the `@` is part of the path.
    let is_port = password
        .split_once(['/', '?', '#'])
        .is_some_and(|(port, path)| port.bytes().all(|byte| byte.is_ascii_digit()) && (is_web || path.contains('=')));
    (!is_port).then_some(end - password.len()..end)
}

fn is_token(user: &str) -> bool {
    let is_long = user.len() >= 20 && !user.contains(['.', '%']);
    is_long || (user.len() >= 10 && Secrecy::Possible.covers(user))
}

fn webhook(address: &str) -> Option<Range<usize>> {
    let start = WEBHOOKS.iter().find(|prefix| address.starts_with(**prefix))?.len();
    let length = length_while(&address.as_bytes()[start..], |byte| !b"?&;(),".contains(&byte));
    Some(start..start + length)
}

/// The password in `user:…@tcp(host)/db` (Go's MySQL driver) and in `jdbc:oracle:thin:user/…@host`.
pub(super) fn login_without_scheme(text: &str, at: usize) -> Option<Range<usize>> {
    let start = at - length_before(text.as_bytes(), at, |byte| !ends_bare_value(byte));
    let login = text.get(start..at)?;
    let (_, password) = if text[at..].starts_with("@tcp(") || text[at..].starts_with("@unix(") {
        login.split_once(':')?
    } else {
        login.split_once(":thin:")?.1.split_once('/')?
    };
    (!is_variable(password)).then_some(at - password.len()..at)
}
