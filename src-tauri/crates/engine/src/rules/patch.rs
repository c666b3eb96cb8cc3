//! The files that a patch names, in Codex's format or as a unified diff.

/// What a patch does to a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Change {
    Edit,
    /// Writes it whole, over whatever is there.
    Replace,
    Delete,
}

const HEADERS: [(&str, Change); 7] = [
    ("*** Add File:", Change::Replace),
    ("*** Move to:", Change::Replace),
    ("*** Update File:", Change::Edit),
    ("*** Delete File:", Change::Delete),
    ("+++ b/", Change::Edit),
    ("--- a/", Change::Edit),
    ("rename to ", Change::Replace),
];

pub fn files(patch: &str) -> Vec<(&str, Change)> {
    let mut files: Vec<(&str, Change)> = Vec::new();
    for line in patch.lines().map(str::trim) {
        let named = |(header, change): &(&str, Change)| Some((line.strip_prefix(header)?.trim(), *change));
        if let Some((path, change)) = HEADERS.iter().find_map(named) {
            // A diff may put a date after the name.
            files.push((path.split('\t').next().unwrap_or(path), change));
        } else if let Some((_, change)) = files.last_mut().filter(|_| line.starts_with("+++ /dev/null")) {
            *change = Change::Delete;
        }
    }
    files.dedup();
    files
}
