//! What a query that is not SQL changes: one in GraphQL or Cypher, or for MongoDB or Redis.
//!
//! An argument named `query` often holds words to search for, so each language is known by its syntax.

use super::names::Name;
use super::{CallKind, Kinds, among};

const REDIS_WRITES: &str = "SET SETEX SETNX MSET GETSET APPEND INCR INCRBY DECR DECRBY HSET HMSET HINCRBY LPUSH RPUSH \
    LSET SADD ZADD XADD RENAME EXPIRE PERSIST EVAL CONFIG PUBLISH";
const REDIS_DESTROYS: &str = "DEL UNLINK GETDEL HDEL LPOP RPOP LREM LTRIM SREM ZREM XDEL XTRIM FLUSHALL FLUSHDB";

/// Empty if it only reads, or is in none of these languages.
pub(super) fn changes(query: &str) -> Kinds {
    let code = without_strings(query);
    let code = code.trim_start();
    let first = words(code).next().unwrap_or_default();
    if code.starts_with("db.") {
        mongo(code)
    } else if among(first, REDIS_DESTROYS) || among(code.trim_end(), "flushall flushdb") {
        Kinds::from_iter([CallKind::Destroys])
    } else if among(first, REDIS_WRITES) {
        Kinds::from_iter([CallKind::Writes])
    } else if among(
        &first.to_ascii_lowercase(),
        "match optional unwind create merge with call",
    ) && code.contains('(')
    {
        cypher(code)
    } else {
        graphql(code)
    }
}

/// Keywords count only outside quotes.
fn without_strings(query: &str) -> String {
    let mut code = String::new();
    let mut quote = None;
    let mut characters = query.chars();
    while let Some(c) = characters.next() {
        match (quote, c) {
            (Some(_), '\\') => drop(characters.next()),
            (Some(open), _) if open == c => quote = None,
            (Some(_), _) => {}
            (None, '"' | '\'') => quote = Some(c),
            // A comment of GraphQL.
            (None, '#') => drop(characters.find(|c| *c == '\n')),
            (None, _) => code.push(c),
        }
    }
    code
}

fn words(code: &str) -> impl Iterator<Item = &str> {
    let is_gap = |c: char| !c.is_alphanumeric() && !"_.$".contains(c);
    code.split(is_gap).filter(|word| !word.is_empty())
}

fn mongo(code: &str) -> Kinds {
    let methods = code.split('(').rev().skip(1).filter_map(|call| call.rsplit('.').next());
    let kind_of = |method| match Name::new(method) {
        name if name.has("delete remove drop") => Some(CallKind::Destroys),
        name if name.has("insert update replace modify write save create rename command") => Some(CallKind::Writes),
        _ => None,
    };
    let stores_result = words(code).any(|stage| among(stage, "$out $merge"));
    let stored = stores_result.then_some(CallKind::Writes);
    methods.filter_map(kind_of).chain(stored).collect()
}

fn cypher(code: &str) -> Kinds {
    let kind_of = |word: &str| match word.to_ascii_lowercase().as_str() {
        "delete" | "remove" => Some(CallKind::Destroys),
        "create" | "merge" | "set" => Some(CallKind::Writes),
        _ => None,
    };
    words(code).filter_map(kind_of).collect()
}

fn graphql(code: &str) -> Kinds {
    let mut kinds = Kinds::default();
    // An operation starts the text, or follows another's closing brace.
    for operation in code.split('}') {
        if let Some((head, fields)) = operation.split_once('{')
            && words(head).next() == Some("mutation")
        {
            kinds.add(CallKind::Writes);
            let field = Name::new(words(fields).next().unwrap_or_default());
            if field.meaning().kinds.has(CallKind::Destroys) {
                kinds.add(CallKind::Destroys);
            }
        }
    }
    kinds
}
