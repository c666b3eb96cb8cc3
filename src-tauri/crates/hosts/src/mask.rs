//! Keeps the secrets of a config out of reports and diffs.

use std::path::Path;

use af_engine::secrets::{self, MASK, Secrecy, is_secret_key};

use crate::disk;
use crate::document::{Edit, Kind, Node, quote, splice};

/// Any value under these keys may be a secret, whatever its own name.
const PRIVATE_MAPS: [&str; 8] = [
    "env",
    "environment",
    "headers",
    "http_headers",
    "auth",
    "oauth",
    "oauthAccount",
    "requestInit",
];

/// Masks a command line, in which a flag's value is the next word.
pub(crate) fn words(words: &[&str]) -> Vec<String> {
    secrets::mask_words(words).iter().map(|masked| word(masked)).collect()
}

fn follows_secret_flag(flag: &str, value: &str) -> bool {
    secrets::follows_secret_flag(flag, value) && !is_variable(value)
}

fn is_variable(value: &str) -> bool {
    let value = value.trim_start_matches("Bearer ");
    value.is_empty() || (value.starts_with("${") && value.find('}') == Some(value.len() - 1) && !value.contains(":-"))
}

pub(crate) fn word(text: &str) -> String {
    if let Some((name, value)) = text.split_once(':')
        && !name.contains([' ', '='])
        && is_secret_key(name)
        && !is_variable(value.trim())
    {
        return format!("{name}: {MASK}");
    }
    if let Some((flag, _)) = text
        .split_once('=')
        .filter(|(flag, value)| follows_secret_flag(flag, value))
    {
        return format!("{flag}={MASK}");
    }
    let text = secrets::mask(text);
    let Some((lead, url)) = text.split_once("://") else {
        return text.into_owned();
    };
    // Hosted servers often carry their key as a path segment or under a name of their own.
    let mask_part = |part: &str| {
        let value = part.trim_end_matches(['/', '?', '&', '=']);
        let is_token = value.chars().all(|c| c.is_ascii_alphanumeric() || "-_%".contains(c));
        let is_random = value.len() >= 20 && is_token && value.contains(|c: char| c.is_ascii_digit());
        if is_random {
            format!("{MASK}{}", &part[value.len()..])
        } else {
            part.to_owned()
        }
    };
    format!(
        "{lead}://{}",
        url.split_inclusive(['/', '?', '&', '='])
            .map(mask_part)
            .collect::<String>()
    )
}

pub(crate) fn diff(path: &Path, before: Option<&[u8]>, after: Option<&[u8]>) -> String {
    let name = path.to_string_lossy();
    let before = file(path, before);
    let after = file(path, after);
    let diff = similar::TextDiff::configure()
        .timeout(std::time::Duration::from_secs(2))
        .diff_lines(&before, &after);
    diff.unified_diff().context_radius(2).header(&name, &name).to_string()
}

fn file(path: &Path, bytes: Option<&[u8]>) -> String {
    let Ok(document) = disk::parse(path, bytes) else {
        return "(not shown: it cannot be parsed, so its secrets cannot be masked)\n".into();
    };
    let mut edits = Vec::new();
    if let Some(root) = &document.root {
        collect(root, false, &mut edits);
    }
    // The second pass is for comments.
    secrets::mask(&splice(&document.text, edits)).into_owned()
}

fn collect(parent: &Node, is_private: bool, edits: &mut Vec<Edit>) {
    // For an entry such as `{"name": "API_KEY", "value": …}`.
    let label = parent.text_at("name").or(parent.text_at("key")).unwrap_or_default();
    for node in parent.children.iter().filter(|node| node.key != crate::bridge::WAS) {
        let is_private = is_private || is_secret_key(&node.key) || PRIVATE_MAPS.contains(&node.key.as_str());
        let Some(text) = node.text() else {
            if node.kind == Kind::Array && !is_private {
                collect_arguments(parent.text_at("command").unwrap_or_default(), node, edits);
            } else {
                collect(node, is_private, edits);
            }
            continue;
        };
        let name = if node.key == "value" { label } else { &node.key };
        let is_secret = (is_private || Secrecy::of(name).covers(text)) && !is_variable(text);
        replace(node, &if is_secret { MASK.into() } else { word(text) }, edits);
    }
}

/// A list of texts may be the arguments of `program`.
fn collect_arguments(program: &str, list: &Node, edits: &mut Vec<Edit>) {
    let texts = list.children.iter().map(|item| item.text().unwrap_or_default());
    let line: Vec<_> = std::iter::once(program).chain(texts).collect();
    for (item, masked) in list.children.iter().zip(&words(&line)[1..]) {
        match item.text() {
            Some(_) => replace(item, masked, edits),
            None => collect(item, false, edits),
        }
    }
}

fn replace(node: &Node, masked: &str, edits: &mut Vec<Edit>) {
    if node.text() != Some(masked) {
        edits.push(Edit::replace(node.span.clone(), quote(masked)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_joined_to_its_flag_is_masked() {
        assert_eq!(word("--key=short"), "--key=[masked]");
        assert_eq!(word("--key=${KEY}"), "--key=${KEY}");
        assert_eq!(
            word("--url=https://h/s/0123456789abcdefghij/mcp"),
            "--url=https://h/s/[masked]/mcp"
        );
    }
}
