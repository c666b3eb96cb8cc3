//! The SQL function `has_words(search, words, arguments)`. A `LIKE` for each word and column takes twice as long.

use memchr::memmem::Finder;
use rusqlite::Connection;
use rusqlite::functions::FunctionFlags;

/// Words of a search beyond these are ignored.
const MAX_WORDS: usize = 16;

struct Word {
    plain: Finder<'static>,
    /// Arguments are stored as JSON, where quotes and backslashes are escaped.
    in_json: Finder<'static>,
}

pub(super) fn register(connection: &Connection) -> rusqlite::Result<()> {
    let flags = FunctionFlags::SQLITE_UTF8 | FunctionFlags::SQLITE_DETERMINISTIC;
    connection.create_scalar_function(c"has_words", 3, flags, |call| {
        let wanted = call.get_or_create_aux(0, |search| search.as_str().map(words))?;
        let [text, json] = [1, 2].map(|at| call.get_raw(at).as_bytes().unwrap_or_default().to_ascii_lowercase());
        Ok(wanted
            .iter()
            .all(|word| word.plain.find(&text).is_some() || word.in_json.find(&json).is_some()))
    })
}

fn words(search: &str) -> Vec<Word> {
    let finder = |word: &str| Finder::new(&word.to_ascii_lowercase()).into_owned();
    let word = |word| Word {
        plain: finder(word),
        in_json: finder(&word.replace('\\', r"\\").replace('"', "\\\"")),
    };
    search.split_whitespace().take(MAX_WORDS).map(word).collect()
}
