//! Programs that make folders and names, which a later part of the command may remove.

use super::super::options::Options;
use super::super::{Analysis, Invocation, marks};

pub(super) fn make_folder(analysis: &mut Analysis, call: &Invocation) {
    for folder in Options::anywhere(call.args, "-m --mode").operands {
        make(analysis, &folder.text);
    }
}

pub(super) fn make(analysis: &mut Analysis, written: &str) {
    if let Some(path) = analysis.places(written).and_then(|places| places.into_iter().next()) {
        analysis.note_making(&path);
    }
}

/// Prints a name that nothing has yet.
pub(super) fn make_temporary(analysis: &mut Analysis, _: &Invocation) -> String {
    let folder = analysis
        .context
        .facts
        .temporary_folder()
        .unwrap_or_else(|| "/tmp".into());
    let path = format!("{folder}/mktemp.q7ZxK2vW{}", analysis.state.made.len());
    analysis.note_making(&path);
    path + "\n"
}

pub(super) fn working_folder(analysis: &mut Analysis, _: &Invocation) -> String {
    match analysis.possible_folders().as_deref() {
        Some([only]) => format!("{only}\n"),
        _ => marks::UNKNOWN.into(),
    }
}

/// A time stamp makes a name that nothing has yet. Any other date may name something old.
pub(super) fn date(analysis: &mut Analysis, call: &Invocation) -> String {
    match call.args {
        [format] if matches!(format.text.as_str(), "+%s" | "+%s%N") => "4815162342\n".into(),
        _ => super::unknown::program(analysis, call),
    }
}

/// Whether a failed command ends the script after this `set`.
pub(super) fn stops_on_error(call: &Invocation, before: bool) -> bool {
    let has_e = |sign| {
        call.texts()
            .any(|text| text.strip_prefix(sign).is_some_and(|letters| letters.contains('e')))
    };
    (before || has_e('-')) && !has_e('+')
}
