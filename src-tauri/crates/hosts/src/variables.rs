//! The variables that hosts expand in their files: `$NAME`, `${NAME}`, `${NAME:-default}`, `${env:NAME}`,
//! `${input:id}`, `{env:NAME}` and `{file:path}`.

/// The name of each variable in `text`.
pub(crate) fn names(text: &str) -> impl Iterator<Item = &str> {
    let after_dollar = text.split('$').skip(1).map(|rest| rest.trim_start_matches('{'));
    let in_braces = text
        .split('{')
        .skip(1)
        .filter(|rest| rest.starts_with("env:") || rest.starts_with("file:"));
    after_dollar.chain(in_braces).filter_map(|rest| {
        let rest = rest.strip_prefix("env:").unwrap_or(rest);
        let name = rest.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next()?;
        name.starts_with(|c: char| !c.is_ascii_digit()).then_some(name)
    })
}

pub(crate) fn has_any(text: &str) -> bool {
    names(text).next().is_some()
}
