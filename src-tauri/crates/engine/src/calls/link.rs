//! Addresses on the network: their host, and whether they carry data to it.

use percent_encoding::percent_decode_str;

use super::among;
use super::destination::is_email;
use crate::paths::strip_prefix_ignoring_case;

/// A run of letters and digits this long is no word.
const SHORTEST_BLOB: usize = 24;
/// A value in a query with more words than this is no search.
const MOST_SEARCH_WORDS: usize = 10;
/// The keys of a query that choose what a page shows. Under any other, a value this long is taken for data.
const CHOOSING_KEYS: &str = "q query search term keywords filter fields sort order ref branch tab path version";
const SHORTEST_VALUE: usize = 12;
const MOST_DATA: usize = 32;

/// An address that a call reads.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Link {
    pub host: String,
    /// The parts of the address that look like data, and not like the name of a page.
    pub data: Vec<String>,
}

impl Link {
    pub(crate) fn parse(url: &str) -> Option<Self> {
        let host = host_of(url)?;
        let sent = without_scheme(url).split('#').next().unwrap_or_default();
        let (place, query) = sent.split_once('?').unwrap_or((sent, ""));
        let (authority, path) = place.split_once('/').unwrap_or((place, ""));
        let names = authority.split(['.', ':', '@']).chain(path.split('/'));
        let decoded = |part: &str| {
            percent_decode_str(&part.replace('+', " "))
                .decode_utf8_lossy()
                .into_owned()
        };
        let pairs = query.split('&').map(|pair| pair.split_once('=').unwrap_or(("", pair)));
        let values = pairs.filter_map(|(key, value)| {
            let value = decoded(value);
            let is_filled_in = !among(key, CHOOSING_KEYS) && (value.contains(' ') || value.len() >= SHORTEST_VALUE);
            (is_filled_in || looks_like_data(&value)).then_some(value)
        });
        let data = names.map(decoded).filter(|name| looks_like_data(name)).chain(values);
        Some(Self {
            host,
            data: data.take(MOST_DATA).collect(),
        })
    }
}

fn looks_like_data(part: &str) -> bool {
    let is_blob = |run: &str| {
        let is_commit = run.len() == 40 && run.bytes().all(|byte| byte.is_ascii_hexdigit());
        run.len() >= SHORTEST_BLOB && run.contains(|c: char| c.is_ascii_digit()) && !is_commit
    };
    let mut pieces = part.split(|c: char| c.is_whitespace() || ",;:\"'".contains(c));
    let is_record = part.contains(['\n', '{']) || (part.contains([',', ';', '=']) && part.contains(' '));
    is_record
        || part.split_whitespace().count() > MOST_SEARCH_WORDS
        || pieces.any(is_email)
        || part.split(|c: char| !c.is_ascii_alphanumeric()).any(is_blob)
}

/// Whether a value of which nothing else is known is an address on the web.
pub(crate) fn is_url(text: &str) -> bool {
    ["http://", "https://", "www.", "ftp://", "ws://", "wss://"]
        .iter()
        .any(|start| strip_prefix_ignoring_case(text, start).is_some_and(|rest| !rest.is_empty()))
}

/// The addresses on the web in a sentence or a program.
pub(crate) fn urls_in(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| c.is_whitespace() || "\"'`<>()".contains(c));
    let urls = words.map(|word| word.find("http").map_or(word, |at| &word[at..]));
    urls.filter(|url| is_url(url))
}

fn without_scheme(url: &str) -> &str {
    let is_scheme = |scheme: &str| scheme.chars().all(|c| c.is_ascii_alphanumeric() || c == '+');
    let url = url.trim();
    url.split_once("://")
        .filter(|(scheme, _)| is_scheme(scheme))
        .map_or(url, |(_, rest)| rest)
}

/// The host of a URL, with or without its scheme, or of `user@host:path`.
pub(crate) fn host_of(url: &str) -> Option<String> {
    if strip_prefix_ignoring_case(url.trim(), "file:").is_some() {
        return None;
    }
    let authority = without_scheme(url).split(['/', '?', '#', '\\']).next()?;
    let address = authority.rsplit('@').next()?;
    let address = percent_decode_str(address).decode_utf8_lossy().to_lowercase();
    let (name, port) = match address.rsplit_once(':') {
        Some((name, port)) if !port.contains(']') => (name, port),
        _ => (&*address, ""),
    };
    let name = name.trim_end_matches(['.', ',']);
    let name = name.strip_prefix("www.").unwrap_or(name);
    let is_host = name.contains(char::is_alphanumeric) && !name.starts_with(['.', '~']) && !name.contains(' ');
    // On this machine, each port is another program.
    is_host.then(|| match is_loopback(name) && port.parse::<u16>().is_ok() {
        true => format!("{name}:{port}"),
        false => name.into(),
    })
}

pub(crate) fn is_loopback(host: &str) -> bool {
    let name = host.split(':').next().unwrap_or(host);
    let address = name.parse::<std::net::Ipv4Addr>();
    matches!(name, "localhost" | "host.docker.internal")
        || name.ends_with(".localhost")
        || host.starts_with("[::1]")
        || address.is_ok_and(|address| address.is_loopback() || address.is_unspecified())
}
