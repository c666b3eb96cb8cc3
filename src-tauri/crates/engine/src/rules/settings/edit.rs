//! A change to a text file, as far as a call spells it out.

/// More replacements than this are not worked out.
const MOST_REPLACEMENTS: usize = 256;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Edit {
    /// The file's whole new text. Empty if it is removed.
    Whole(String),
    /// Made one after another.
    Replace(Vec<Replacement>),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Replacement {
    pub old: String,
    pub new: String,
    /// Whether it changes every place that holds `old`, and not the only one.
    pub is_for_all: bool,
}

impl Edit {
    /// The new text, if there is no doubt about it.
    pub(super) fn apply(&self, before: &str) -> Option<String> {
        let replacements = match self {
            Self::Whole(text) => return Some(text.clone()),
            Self::Replace(replacements) => replacements,
        };
        if replacements.len() > MOST_REPLACEMENTS {
            return None;
        }
        let mut text = before.replace("\r\n", "\n");
        for Replacement { old, new, is_for_all } in replacements {
            let old = old.replace("\r\n", "\n");
            let places = text.matches(&old).count();
            let is_too_long = places.saturating_mul(new.len()).saturating_add(text.len()) > super::LONGEST;
            if places == 0 || (places > 1 && !is_for_all) || is_too_long {
                return None;
            }
            text = text.replace(&old, new);
        }
        Some(text)
    }

    /// All that it writes.
    pub(super) fn new_text(&self) -> String {
        match self {
            Self::Whole(text) => text.clone(),
            Self::Replace(replacements) => replacements.iter().flat_map(|one| [&one.new, "\n"]).collect(),
        }
    }
}
