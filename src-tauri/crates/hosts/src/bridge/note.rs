//! Remembers the text that a bridge replaced, without the address and the headers, which may be secrets.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Bridge;
use crate::document::{ConfigText, Edit};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct BridgeNote {
    /// How many bytes before the bridge's program the changed text starts.
    lead: usize,
    /// Of the changed text as we wrote it. Once that differs, the note no longer fits.
    digest: String,
    /// The edits that undo the change, counted from its start. A marker stands for each value that the bridge holds.
    undo: Vec<Edit>,
}

impl BridgeNote {
    /// `undo` is for `document`, in the order of the text.
    pub(super) fn new(document: &ConfigText, bridge: &Bridge<'_>, undo: &[Edit]) -> Option<Self> {
        let start = undo.first()?.span.start;
        let mut values: Vec<_> = values(document, bridge).into_iter().enumerate().collect();
        values.sort_by_key(|(_, literal)| std::cmp::Reverse(literal.len()));
        let hide = |edit: &Edit| {
            let mut text = edit.text.clone();
            for (index, literal) in &values {
                text = text.replace(literal, &marker(*index));
            }
            Edit::replace(edit.span.start - start..edit.span.end - start, text)
        };
        Some(Self {
            lead: bridge.command.span.start.checked_sub(start)?,
            digest: digest(document.text.get(start..undo.last()?.span.end)?),
            undo: undo.iter().map(hide).collect(),
        })
    }

    /// None if the bridge has been edited since.
    pub(super) fn undo(&self, document: &ConfigText, bridge: &Bridge<'_>) -> Option<Vec<Edit>> {
        let start = bridge.command.span.start.checked_sub(self.lead)?;
        let changed = document.text.get(start..)?.get(..self.undo.last()?.span.end)?;
        if digest(changed) != self.digest {
            return None;
        }
        let values = values(document, bridge);
        let fill = |edit: &Edit| {
            changed.get(edit.span.clone())?;
            let mut text = edit.text.clone();
            for (index, literal) in values.iter().enumerate() {
                text = text.replace(&marker(index), literal);
            }
            Some(Edit::replace(start + edit.span.start..start + edit.span.end, text))
        };
        self.undo.iter().map(fill).collect()
    }
}

fn values(document: &ConfigText, bridge: &Bridge<'_>) -> Vec<String> {
    let headers = bridge.headers(document).into_iter().map(|header| header.literal);
    [document.literal(bridge.url).to_owned()]
        .into_iter()
        .chain(headers)
        .collect()
}

/// No valid config holds a NUL.
fn marker(index: usize) -> String {
    format!("\0{index};")
}

fn digest(text: &str) -> String {
    hex::encode(Sha256::digest(text))
}
