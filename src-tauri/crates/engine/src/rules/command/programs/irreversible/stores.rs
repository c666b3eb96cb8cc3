//! Redis and MongoDB, whose commands come as a script or as calls of a library.

use std::ops::Range;

use super::super::super::listings::Listing;
use super::super::super::tokens::{Language, Token, tokenise};
use super::super::super::{Analysis, Invocation};
use super::super::unknown;
use crate::roles::is_listed;
use crate::rules::IRREVERSIBLE;

const FLUSHES: &str = "flushall flushdb";
const FLUSH_NOTE: &str = "empties a Redis database";
const DELETES: &str = "del unlink";
const SEARCHES: &str = "keys scan --scan";
const DROPS: &str = "dropDatabase drop_database dropCollection drop_collection";
const DROP_NOTE: &str = "drops a MongoDB database or collection";
/// With an empty filter, these reach every document.
const CHANGES_MANY: &str = "deleteMany delete_many updateMany update_many";

pub(super) fn check_mongo_client(analysis: &mut Analysis, call: &Invocation) {
    for script in call.texts().chain([call.stdin]) {
        let script = analysis.written(script).unwrap_or_else(|| script.into());
        let script = script.strip_prefix("--eval=").unwrap_or(&script);
        check_calls(analysis, &tokenise(script, Language::JavaScript), true, &call.span);
    }
}

/// Judges a client of Redis. Returns what it prints.
pub(in super::super) fn redis(analysis: &mut Analysis, call: &Invocation) -> String {
    let found_keys = Listing::Keys.text();
    let is_given = |commands| {
        let mut piped = call.stdin.lines().filter_map(|line| line.split_whitespace().next());
        piped.any(|command| is_listed(command, commands))
    };
    let is_scripted = |commands| {
        let mut scripts = call.texts().filter(|text| text.contains("redis."));
        scripts.any(|script| script.split(['\'', '"']).any(|name| is_listed(name, commands)))
    };
    let takes_found_keys = call.texts().chain([call.stdin]).any(|text| text.contains(&found_keys));
    if is_given(FLUSHES) || is_scripted(FLUSHES) {
        analysis.report(IRREVERSIBLE, &call.span, FLUSH_NOTE);
    } else if (takes_found_keys && (call.has(DELETES) || is_given(DELETES)))
        || (is_scripted(DELETES) && is_scripted(SEARCHES))
    {
        analysis.report(IRREVERSIBLE, &call.span, "deletes every Redis key that a search finds");
    }
    let output = unknown::program(analysis, call);
    if call.has(SEARCHES) { found_keys } else { output }
}

/// Judges the query of a tool, which may be for Redis or MongoDB.
pub(in super::super::super) fn check_store_query(analysis: &mut Analysis, query: &str, span: &Range<usize>) {
    let mut words = query.split_whitespace();
    let is_flush = words
        .next()
        .is_some_and(|first| is_listed(first.trim_end_matches(';'), FLUSHES));
    // With other words, it is a search for the command.
    if is_flush && words.all(|option| is_listed(option, "sync async")) {
        analysis.report(IRREVERSIBLE, span, FLUSH_NOTE);
    } else if query.trim_start().starts_with("db.") {
        check_calls(analysis, &tokenise(query, Language::JavaScript), true, span);
    }
}

/// Judges the calls in a program of any kind.
pub(in super::super::super) fn check_store_calls(analysis: &mut Analysis, tokens: &[Token], span: &Range<usize>) {
    let is_mongo = tokens
        .iter()
        .any(|token| matches!(token, Token::Name("MongoClient" | "mongoose")));
    check_calls(analysis, tokens, is_mongo, span);
}

/// `drop` and `remove` are everybody's names, so they count only if the program `is_mongo`.
fn check_calls(analysis: &mut Analysis, tokens: &[Token], is_mongo: bool, span: &Range<usize>) {
    let loss = |at: usize| {
        let [
            Token::Symbol(before),
            Token::Name(name),
            Token::Symbol(after),
            arguments @ ..,
        ] = &tokens[at..]
        else {
            return None;
        };
        // `db.runCommand({dropDatabase: 1})`.
        if is_mongo && (*before, *after) == ('{', ':') && is_listed(name, "drop dropDatabase") {
            return Some(DROP_NOTE);
        }
        if (*before, *after) != ('.', '(') {
            return None;
        }
        let has_no_argument = matches!(arguments, [Token::Symbol(')'), ..]);
        let has_no_filter = has_no_argument || matches!(arguments, [Token::Symbol('{'), Token::Symbol('}'), ..]);
        if is_listed(name, FLUSHES) {
            Some(FLUSH_NOTE)
        } else if is_listed(name, DROPS) || (is_mongo && *name == "drop" && has_no_filter) {
            Some(DROP_NOTE)
        } else {
            let changes_many = is_listed(name, CHANGES_MANY) || (is_mongo && *name == "remove" && !has_no_argument);
            (changes_many && has_no_filter).then_some("deletes or changes every record of a collection")
        }
    };
    if let Some(note) = (0..tokens.len()).find_map(loss) {
        analysis.report(IRREVERSIBLE, span, note);
    }
}
