//! Compiles `rules/irreversible.txt` into a `match` on the program's name.

use std::collections::BTreeMap;
use std::fmt::Write;

/// The matcher keeps its place among the words in the bits of a `u32`.
const MOST_WORDS: usize = 31;

pub fn render(source: &str) -> Result<String, String> {
    let mut note = None;
    let mut programs = BTreeMap::<&str, String>::new();
    for (index, line) in source.lines().enumerate() {
        let fault = |what| format!("line {}: {what}", index + 1);
        if let Some(heading) = line.strip_prefix("## ") {
            note = Some(heading);
        }
        if line.trim().is_empty() || line.starts_with('#') {
            continue;
        }
        let note = note.ok_or_else(|| fault("no heading says what this does"))?;
        let (names, pattern) = line.split_once(':').ok_or_else(|| fault("the colon is missing"))?;
        if line.contains(char::is_uppercase) {
            return Err(fault("write it in lower case"));
        }
        let mut words: Vec<_> = pattern.split_whitespace().collect();
        let launches = words.pop_if(|last| *last == ">").is_some();
        let marked = |mark| {
            words
                .iter()
                .filter_map(|word| word.strip_prefix(mark))
                .collect::<Vec<_>>()
        };
        let required = marked('+');
        let excusing = marked('!');
        words.retain(|word| !word.starts_with(['+', '!']));
        if words.len() > MOST_WORDS {
            return Err(fault("it has too many words"));
        }
        let effect = if launches {
            "Effect::Launches".into()
        } else {
            format!("Effect::Loses({note:?})")
        };
        for name in names.split_whitespace() {
            let fields = format!("operands: &{words:?}, required: &{required:?}, excusing: &{excusing:?}");
            let _ = write!(
                programs.entry(name).or_default(),
                "Pattern {{ {fields}, effect: {effect} }},"
            );
        }
    }
    let mut code = String::from("fn patterns_of(program: &str) -> &'static [Pattern] {\nmatch program {\n");
    for (name, patterns) in programs {
        let _ = writeln!(code, "{name:?} => &[{patterns}],");
    }
    Ok(code + "_ => &[],\n}\n}\n")
}
