//! Whether a variable's value is a secret, and not a port, a placeholder, a hash or an id.

use crate::calls::among;
use crate::calls::names::Name;
use crate::secrets::{Secrecy, credentials, is_secret_key};

const SHORTEST: usize = 6;
const LONGEST: usize = 8 << 10;
/// A name with one of these words holds something that is meant to be seen.
const PUBLIC_NAMES: &str = "public publishable pub anon site";
const PLAIN_ENDINGS: &str = "id ids hash sha commit digest checksum fingerprint version name path file dir sock \
    region bucket host port user username type mode method provider algorithm header length ttl expiry enabled pwd";
const PLACEHOLDER_WORDS: &str = "changeme change changeit replace replaceme your example sample placeholder dummy \
    todo tbd fixme fake here redacted masked insert";
/// What stands in for a password on a developer's own machine.
const STOCK_VALUES: &str = "password secret postgres mysql admin default testing development production minioadmin \
    rabbitmq mariadb disabled enabled required undefined";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Strength {
    /// It cannot turn up by chance, so it is masked anywhere.
    Strong,
    /// An ordinary word or number. It is masked only beside its name, or as a URL's password.
    Weak,
}

/// The secret part of `value`. A random value under a name that says nothing counts only `in_file`.
pub(super) fn secret_in<'a>(name: &str, value: &'a str, in_file: bool) -> Option<(&'a str, Strength)> {
    let value = value.trim();
    if !(SHORTEST..=LONGEST).contains(&value.len()) {
        return None;
    }
    if value.contains("://") {
        return secret_in_url(name, value);
    }
    // A header for a remote server.
    let is_header = |(header, _): &(&str, &str)| !header.contains(' ') && is_secret_key(header);
    if let Some((_, rest)) = value.split_once(": ").filter(is_header) {
        return rated(rest.rsplit(' ').next()?);
    }
    if let Some(password) = connection_password(value) {
        return rated(password);
    }
    let is_path = value.starts_with(['/', '~']) || value.starts_with("./") || value.get(1..3) == Some(":\\");
    if is_path && !is_random(value) {
        return None;
    }
    if let Some(credential) = credentials(value).into_iter().next() {
        let is_public = Name::new(name).has(PUBLIC_NAMES);
        return rated(&value[credential.span.clone()]).filter(|_| !is_public && !credential.is_example);
    }
    let is_secret = Secrecy::of(name).covers(value) || (in_file && is_random(value));
    if !is_secret {
        return None;
    }
    let name = Name::new(name);
    let is_folder_or_id = name.ends_with(PLAIN_ENDINGS) && !(name.ends_with("pwd") && name.stem().has("db mysql"));
    let bare = value.strip_prefix("Bearer ").unwrap_or(value);
    rated(bare).filter(|_| !name.has(PUBLIC_NAMES) && !is_folder_or_id)
}

fn secret_in_url<'a>(name: &str, url: &'a str) -> Option<(&'a str, Strength)> {
    let (_, rest) = url.split_once("://")?;
    let (place, query) = rest.split_once('?').unwrap_or((rest, ""));
    let user = place.rsplit_once('@').map(|(user, _)| user);
    let password = user.and_then(|user| user.split_once(':')).map(|(_, password)| password);
    let token = user.filter(|user| user.len() >= 20 && !user.contains(['/', ':']));
    let pairs = query.split('&').filter_map(|pair| pair.split_once('='));
    let mut keys = pairs.filter(|(key, _)| is_secret_key(key) || matches!(*key, "key" | "sig"));
    // A webhook's address is its secret.
    let last = place
        .rsplit('/')
        .next()
        .filter(|last| last.len() >= 20 && !last.contains('.'));
    let hook = last.filter(|_| Name::new(name).has("webhook hook"));
    let secret = password.or(token).or_else(|| keys.next().map(|(_, key)| key)).or(hook);
    rated(secret.or_else(|| connection_password(url))?)
}

/// The password in `Server=db;Password=…;`.
fn connection_password(value: &str) -> Option<&str> {
    let mut pairs = value.split([';', ' ']).filter_map(|pair| pair.split_once('='));
    let is_password = |key: &str| among(&key.to_ascii_lowercase(), "password pwd accountkey sharedaccesskey");
    pairs.find(|(key, _)| is_password(key)).map(|(_, password)| password)
}

/// None for what only stands in for a secret.
pub(super) fn rated(secret: &str) -> Option<(&str, Strength)> {
    let lowered = secret.to_ascii_lowercase();
    let mut words = lowered.split(|c: char| !c.is_ascii_alphanumeric());
    let is_reference = secret.starts_with(['<', '[']) || ["${", "$(", "{{"].iter().any(|sign| secret.contains(sign));
    let is_variable = secret.strip_prefix('$').is_some_and(crate::shell::is_name) && secret == secret.to_uppercase();
    let stem = lowered.trim_end_matches(|c: char| c.is_ascii_digit() || c == '!');
    let is_stock = among(stem, STOCK_VALUES) || among(stem, PLACEHOLDER_WORDS);
    let has_few_digits = secret.bytes().filter(u8::is_ascii_digit).count() < 4;
    let is_filler = ["xxxx", "****", "....", "example"]
        .iter()
        .any(|filler| lowered.contains(filler));
    // A long key holds any few letters by chance.
    let is_placeholder =
        secret.len() < 200 && (is_filler || (has_few_digits && words.any(|word| among(word, PLACEHOLDER_WORDS))));
    if secret.len() < SHORTEST || is_reference || is_variable || is_stock || is_placeholder {
        return None;
    }
    let is_word = secret
        .bytes()
        .all(|byte| byte.is_ascii_lowercase() || b"-_.".contains(&byte));
    let is_number = secret.bytes().all(|byte| byte.is_ascii_digit());
    let is_ordinary = (is_word || is_number) && secret.len() < 14;
    Some((secret, if is_ordinary { Strength::Weak } else { Strength::Strong }))
}

/// Long, with both cases and digits all through it. Hashes and UUIDs have one case only.
pub(super) fn is_random(value: &str) -> bool {
    let class = |byte: &u8| {
        (
            byte.is_ascii_lowercase(),
            byte.is_ascii_uppercase(),
            byte.is_ascii_digit(),
        )
    };
    let bytes = value.as_bytes();
    let changes = bytes
        .windows(2)
        .filter(|pair| class(&pair[0]) != class(&pair[1]))
        .count();
    let has_all = [u8::is_ascii_lowercase, u8::is_ascii_uppercase, u8::is_ascii_digit];
    let has_all = has_all.iter().all(|is| bytes.iter().any(is));
    bytes.len() >= 20 && has_all && changes * 2 >= bytes.len() && !value.contains([' ', '.', ','])
}
