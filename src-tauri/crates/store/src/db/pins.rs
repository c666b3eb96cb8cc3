//! Tool definitions as they were first seen or last accepted.

use rusqlite::params;
use serde::Serialize;
use ts_rs::TS;

use super::Db;
use crate::error::Result;

const SELECT: &str = "SELECT server, tool, definition, pending, reason FROM pins";

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, TS)]
pub struct Pin {
    pub server: String,
    pub tool: String,
    /// The accepted definition as JSON; none for a new tool that is withheld.
    pub definition: Option<String>,
    /// The withheld definition as JSON.
    pub pending: Option<String>,
    /// Why `pending` is withheld.
    pub reason: String,
}

impl Db {
    pub fn pins(&self, server: &str) -> Result<Vec<Pin>> {
        self.select(&format!("{SELECT} WHERE server = ? ORDER BY tool"), [server], read)
    }

    /// The pins of every server, which is to say every tool ever listed.
    pub fn all_pins(&self) -> Result<Vec<Pin>> {
        self.select(&format!("{SELECT} ORDER BY server, tool"), [], read)
    }

    /// The tools that wait for the user.
    pub fn withheld(&self) -> Result<Vec<Pin>> {
        self.select(
            &format!("{SELECT} WHERE pending IS NOT NULL ORDER BY server, tool"),
            [],
            read,
        )
    }

    /// Stores a whole tool list in one transaction.
    pub fn put_pins(&self, pins: &[Pin]) -> Result<()> {
        self.write(|db| {
            let mut put = db.prepare_cached("INSERT OR REPLACE INTO pins VALUES (?, ?, ?, ?, ?)")?;
            for Pin {
                server,
                tool,
                definition,
                pending,
                reason,
            } in pins
            {
                put.execute(params![server, tool, definition, pending, reason])?;
            }
            Ok(())
        })
    }

    /// Accepts the withheld definition if it is still the `reviewed` one. Returns whether it was.
    pub fn accept_pin(&self, server: &str, tool: &str, reviewed: &str) -> Result<bool> {
        let sql = "UPDATE pins SET definition = pending, pending = NULL, reason = ''
                   WHERE server = ? AND tool = ? AND pending = ?";
        Ok(self.write(|db| db.execute(sql, [server, tool, reviewed]))? > 0)
    }
}

fn read(row: &rusqlite::Row<'_>) -> rusqlite::Result<Pin> {
    Ok(Pin {
        server: row.get(0)?,
        tool: row.get(1)?,
        definition: row.get(2)?,
        pending: row.get(3)?,
        reason: row.get(4)?,
    })
}
