//! The ways in which a server might read a URI.
//!
//! A URL library gives one reading and refuses templates, but servers differ in how often they decode a path before
//! they resolve its `..`, so each order is tried.

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

const ESCAPED: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'<')
    .add(b'>')
    .add(b'%')
    .add(b'?')
    .add(b'#');
/// More rounds of decoding than any server is known to do.
const DECODINGS: usize = 4;

/// `text` with its scheme and host in lower case, its escapes decoded once and for all, and its path resolved.
pub fn normalize(text: &str) -> String {
    let uri = Uri::new(text);
    let [_, encoded] = uri.reading(DECODINGS);
    encoded + &uri.tail
}

pub(super) struct Uri<'a> {
    text: &'a str,
    scheme: Option<String>,
    /// What comes before the path, in its usual spelling.
    head: String,
    path: String,
    /// The query and the fragment.
    tail: String,
}

impl<'a> Uri<'a> {
    pub fn new(text: &'a str) -> Self {
        // Browsers' and Node's parser drops these characters wherever they stand.
        let clean = text.trim_matches(|c| c <= ' ').replace(['\t', '\r', '\n'], "");
        let (scheme, rest) = match clean.split_once(':') {
            Some((scheme, rest)) if is_scheme(scheme) => (Some(scheme.to_ascii_lowercase()), rest),
            _ => (None, clean.as_str()),
        };
        let (rest, tail) = rest.split_at(rest.find(['?', '#']).unwrap_or(rest.len()));
        let (head, path) = match &scheme {
            Some(scheme) => split_head(scheme, &rest.replace('\\', "/")),
            None => (String::new(), rest.to_owned()),
        };
        Self {
            text,
            scheme,
            head,
            path,
            tail: tail.to_owned(),
        }
    }

    pub fn scheme(&self) -> &str {
        self.scheme.as_deref().unwrap_or("local")
    }

    /// Whether a server could take this for a place other than the one that it seems to name.
    pub fn can_mislead(&self) -> bool {
        self.text.contains(['%', '\\', '@', '\t', '\r', '\n']) || self.text.contains("..")
    }

    /// Each reading, decoded and encoded, since a pattern may be written either way.
    pub fn readings(&self) -> Vec<[String; 2]> {
        self.bare_readings()
            .map(|forms| forms.map(|form| form + &self.tail))
            .collect()
    }

    /// Everything that a deny pattern is compared with.
    pub fn spellings(&self) -> Vec<String> {
        let mut all = vec![self.text.to_owned()];
        for form in self.bare_readings().flatten() {
            all.extend([format!("{form}{}", self.tail), form]);
        }
        all.dedup();
        all
    }

    fn bare_readings(&self) -> impl Iterator<Item = [String; 2]> {
        let rounds = if self.path.contains('%') { DECODINGS } else { 0 };
        (0..=rounds).map(|decodings| self.reading(decodings))
    }

    fn reading(&self, decodings: usize) -> [String; 2] {
        let path = decode(&resolve(&decode(&self.path, decodings)), DECODINGS - decodings);
        [
            format!("{}{path}", self.head),
            format!("{}{}", self.head, utf8_percent_encode(&path, ESCAPED)),
        ]
    }
}

/// One letter is a Windows drive.
fn is_scheme(text: &str) -> bool {
    text.len() > 1
        && text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || matches!(c, '+' | '-' | '.'))
}

fn split_head(scheme: &str, rest: &str) -> (String, String) {
    let located = match (scheme, rest.strip_prefix("//")) {
        ("http" | "https", _) => rest.trim_start_matches('/'),
        (_, Some(located)) => located,
        ("file", None) => return ("file://".into(), format!("/{rest}")),
        (_, None) => return (format!("{scheme}:"), rest.into()),
    };
    let (authority, path) = located.split_at(located.find('/').unwrap_or(located.len()));
    let host = decode(authority.rsplit('@').next().unwrap_or_default(), 1).to_lowercase();
    let usual = match scheme {
        "file" if host == "localhost" => "",
        "http" => host.strip_suffix(":80").unwrap_or(&host).trim_end_matches('.'),
        "https" => host.strip_suffix(":443").unwrap_or(&host).trim_end_matches('.'),
        _ => &host,
    };
    (format!("{scheme}://{usual}"), path.into())
}

fn decode(text: &str, rounds: usize) -> String {
    (0..rounds).fold(text.to_owned(), |text, _| {
        percent_decode_str(&text).decode_utf8_lossy().into_owned()
    })
}

fn resolve(path: &str) -> String {
    let absolute = path.starts_with(['/', '\\']);
    let mut segments = Vec::new();
    for segment in path.split(['/', '\\']) {
        match segment {
            "" | "." => {}
            ".." if segments.last().is_some_and(|last| *last != "..") => drop(segments.pop()),
            ".." if absolute => {}
            _ => segments.push(segment),
        }
    }
    format!("{}{}", if absolute { "/" } else { "" }, segments.join("/"))
}
