//! Joins two changes that were made to the same text.

use af_engine::Policy;

const OURS: &str = "<<<<<<< ours\n";
const ORIGINAL: &str = "||||||| original\n";
const BETWEEN: &str = "=======\n";
const THEIRS: &str = ">>>>>>> theirs\n";
const DRAFT_MARK: &str = "<<<<<<< your draft\n";

/// The text with both changes, and the first line, from 1, of those that are marked because both changed them.
/// It keeps the file's byte order mark and line ends.
pub(crate) fn merge(original: &str, draft: &str, file: &str) -> (String, Option<usize>) {
    let merged = diffy::merge(&plain(original), &plain(draft), &plain(file)).unwrap_or_else(|marked| {
        let joined = with_both_additions(&marked).filter(|text| Policy::parse(text).is_ok());
        joined.unwrap_or_else(|| {
            marked
                .replace(OURS, DRAFT_MARK)
                .replace(ORIGINAL, "||||||| before either change\n")
                .replace(THEIRS, ">>>>>>> the file\n")
        })
    });
    let conflict = merged.split_inclusive('\n').position(|line| line == DRAFT_MARK);
    let mark = if file.starts_with('\u{feff}') { "\u{feff}" } else { "" };
    let line_end = if file.contains("\r\n") { "\r\n" } else { "\n" };
    (
        format!("{mark}{}", merged.replace('\n', line_end)),
        conflict.map(|index| index + 1),
    )
}

fn plain(text: &str) -> String {
    let lines = text.trim_start_matches('\u{feff}').lines();
    lines.flat_map(|line| [line, "\n"]).collect()
}

/// Lines that both added at one place, usually the end, need no choice between them.
fn with_both_additions(marked: &str) -> Option<String> {
    let text = marked.replace(&format!("{ORIGINAL}{BETWEEN}"), "");
    (!text.contains(ORIGINAL)).then(|| text.replace(OURS, "").replace(THEIRS, ""))
}
