//! Whether SQL reads, writes, destroys or grants.

use super::lexer::{Kind, Lexer, SqlDialect, Token};
use crate::calls::{CallKind, Kinds};

const READING: &str = "select with show describe desc explain values table pragma use begin start commit rollback end";
const WRITING: &str = "insert update merge upsert create alter copy call exec execute do set load vacuum reindex \
    attach detach comment refresh lock rename replace analyze declare";
/// These change something wherever they stand, as after `WITH` or `EXPLAIN ANALYZE`.
const WRITING_ANYWHERE: &str = "insert update merge into nextval setval pg_terminate_backend lo_export lo_unlink";
const DESTROYING: &str = "delete drop truncate";
const GRANTING: &str = "grant revoke";

/// None if the text does not start as SQL. It is read in each dialect, and all that any of them finds counts.
pub(crate) fn kinds(sql: &str) -> Option<Kinds> {
    let mut kinds = Kinds::default();
    for dialect in [SqlDialect::Postgres, SqlDialect::MySql, SqlDialect::Bracketed] {
        let tokens: Vec<_> = Lexer::new(sql, dialect).collect();
        let first = tokens.iter().find(|token| !token.is("( ;"));
        if first.is_some_and(|first| {
            [READING, WRITING, DESTROYING, GRANTING]
                .iter()
                .any(|list| first.is(list))
        }) {
            let statements = tokens.split(|token| token.is(";"));
            statements.for_each(|statement| add_statement(statement, &mut kinds));
        }
    }
    Some(kinds).filter(|kinds| *kinds != Kinds::default())
}

fn add_statement(tokens: &[Token], kinds: &mut Kinds) {
    let Some(first) = tokens.iter().find(|token| token.kind == Kind::Word) else {
        return;
    };
    let sets_pragma = first.is("pragma") && tokens.iter().any(|token| token.is("="));
    if first.is(READING) && !sets_pragma {
        kinds.add(CallKind::Reads);
    } else {
        kinds.add(CallKind::Writes);
    }
    for (at, token) in tokens.iter().enumerate() {
        // `t.delete` is a column, `ON DELETE` a constraint, `FOR UPDATE` a lock, and `TRUNCATE(x, 2)` a function.
        let is_no_verb = at.checked_sub(1).is_some_and(|before| tokens[before].is(". on for"));
        let is_function = token.is("truncate insert") && tokens.get(at + 1).is_some_and(|next| next.is("("));
        if is_no_verb || is_function {
            continue;
        }
        if token.is(DESTROYING) && !first.is(GRANTING) {
            kinds.add(CallKind::Destroys);
        } else if token.is(GRANTING) {
            kinds.add(CallKind::Sends);
        } else if token.is(WRITING_ANYWHERE) {
            kinds.add(CallKind::Writes);
        }
    }
}
