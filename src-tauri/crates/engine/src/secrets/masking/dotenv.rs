//! `.env` files, read as leniently as the tools that load them. A line that is no assignment is skipped.

use std::borrow::Cow;

const TEMPLATES: [&str; 6] = ["example", "sample", "template", "dist", "defaults", "schema"];

/// Whether a file of this name sets a project's variables, and is not a template for doing so.
pub fn is_env_file(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let is_env = name.starts_with(".env.") || name.ends_with(".env") || matches!(&*name, ".envrc" | ".dev.vars");
    is_env && !name.split(['.', '-', '_']).any(|part| TEMPLATES.contains(&part))
}

/// Each name with its value. One that is commented out counts too, as an old key may still work.
pub(super) fn variables(text: &str) -> Vec<(&str, Cow<'_, str>)> {
    let mut found = Vec::new();
    let mut rest = text.trim_start_matches('\u{feff}');
    while !rest.is_empty() {
        let line_end = rest.find(['\n', '\r']).map_or(rest.len(), |at| at + 1);
        let mut next = line_end;
        if let Some(at) = rest[..line_end].find(['=', ':']) {
            let name = rest[..at].trim_start_matches(['#', ' ', '\t']);
            let name = name.strip_prefix("export ").unwrap_or(name).trim();
            let is_name = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c));
            let written = rest[at + 1..].trim_start_matches([' ', '\t']);
            if is_name {
                let (value, length) = value(written);
                next = next.max(rest.len() - written.len() + length);
                found.push((name, value));
            }
        }
        rest = &rest[next..];
    }
    found
}

/// The value at the start of `text`, and how much of the text it takes.
fn value(text: &str) -> (Cow<'_, str>, usize) {
    let line = text.split(['\n', '\r']).next().unwrap_or_default();
    let bare = line.split(" #").next().unwrap_or(line).trim();
    let Some(quote) = text.chars().next().filter(|c| "\"'`".contains(*c)) else {
        return (bare.into(), 0);
    };
    let inside = &text[1..];
    let is_closing = |at: &usize| quote != '"' || !inside[..*at].ends_with('\\');
    let end = inside.match_indices(quote).map(|(at, _)| at).find(is_closing);
    // A quote that is left open must not swallow the variables after it.
    let is_sound = |end: &usize| *end < line.len() || inside.starts_with(['-', '{', '\n', '\r']);
    match end.filter(is_sound) {
        Some(end) if quote == '"' => {
            let unescaped = inside[..end].replace("\\\"", "\"").replace("\\n", "\n");
            (unescaped.replace("\\$", "$").into(), end + 2)
        }
        Some(end) => (inside[..end].into(), end + 2),
        None => (bare[1..].into(), 0),
    }
}

/// The variables of a `.env` file whose values are secrets.
pub(crate) fn env_secret_names(text: &str) -> Vec<&str> {
    let secret = variables(text)
        .into_iter()
        .filter(|(name, value)| super::values::secret_in(name, value, true).is_some());
    secret.map(|(name, _)| name).collect()
}
