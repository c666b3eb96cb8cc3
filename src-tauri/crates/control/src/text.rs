//! Small things done to text: diffs, revisions and counts in words.

use std::time::Duration;

use sha2::{Digest, Sha256};
use similar::{ChangeTag, TextDiff};

use crate::api::Diff;

/// Past this a diff is still right, but no longer the shortest.
const DIFF_TIMEOUT: Duration = Duration::from_millis(500);

impl Diff {
    /// Ignores a BOM and the kind of line ending, which an editor does not show.
    pub(crate) fn between(before: &str, after: &str) -> Self {
        let [before, after] = [before, after].map(|text| text.trim_start_matches('\u{feff}').replace("\r\n", "\n"));
        let diff = TextDiff::configure().timeout(DIFF_TIMEOUT).diff_lines(&before, &after);
        let count = |tag| diff.iter_all_changes().filter(|change| change.tag() == tag).count();
        let unified = diff.unified_diff().missing_newline_hint(false).to_string();
        Self {
            unified,
            added: count(ChangeTag::Insert),
            removed: count(ChangeTag::Delete),
        }
    }
}

/// A short name that differs whenever the content does.
pub(crate) fn revision(content: impl AsRef<[u8]>) -> String {
    hex::encode(&Sha256::digest(content)[..16])
}

/// "1 call", "5,000 calls".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

pub(crate) fn grouped(count: usize) -> String {
    if count < 1000 {
        count.to_string()
    } else {
        format!("{},{:03}", grouped(count / 1000), count % 1000)
    }
}
