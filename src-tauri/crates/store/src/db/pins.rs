//! Tool definitions as they were first seen or last accepted.

use std::collections::BTreeMap;

use af_engine::policy::without_project;
use rusqlite::params;
use serde::Serialize;
use ts_rs::TS;

use super::Db;
use crate::error::Result;

/// The first release kept its pins in `pins`, by name alone, and its wrappers write there until they are restarted.
/// They are read with the host [`Pin::ANY_HOST`].
const SELECT: &str = "SELECT * FROM (
    SELECT host, server, tool, definition, pending, reason FROM server_pins
    UNION ALL SELECT '*', server, tool, definition, pending, reason FROM pins)";

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, TS)]
pub struct Pin {
    pub host: String,
    pub server: String,
    pub tool: String,
    /// The accepted definition as JSON; none for a new tool that is withheld.
    pub definition: Option<String>,
    /// The withheld definition as JSON.
    pub pending: Option<String>,
    /// Why `pending` is withheld.
    pub reason: String,
}

impl Pin {
    /// The host of a pin that holds for every server of its name, until that server has its own.
    pub const ANY_HOST: &str = "*";
}

impl Db {
    /// One pin for each tool that this server of this host has listed.
    pub fn pins(&self, host: &str, server: &str) -> Result<Vec<Pin>> {
        // The closest fit comes last, and so wins.
        let sql = format!(
            "{SELECT} WHERE (host = ?1 AND server = ?2) OR (host = '*' AND server IN (?2, ?3))
             ORDER BY host = ?1, server = ?2"
        );
        let found = self.select(&sql, [host, server, without_project(server)], read)?;
        let by_tool: BTreeMap<_, _> = found.into_iter().map(|pin| (pin.tool.clone(), pin)).collect();
        Ok(by_tool.into_values().collect())
    }

    /// The pins of every server, which is to say every tool ever listed.
    pub fn all_pins(&self) -> Result<Vec<Pin>> {
        self.select(&format!("{SELECT} ORDER BY server, tool, host"), [], read)
    }

    /// The tools that wait for the user.
    pub fn withheld(&self) -> Result<Vec<Pin>> {
        let sql = format!("{SELECT} WHERE pending IS NOT NULL ORDER BY server, tool, host");
        self.select(&sql, [], read)
    }

    /// Stores a whole tool list in one transaction.
    pub fn put_pins(&self, pins: &[Pin]) -> Result<()> {
        self.write(|db| {
            let mut put = db.prepare_cached("INSERT OR REPLACE INTO server_pins VALUES (?, ?, ?, ?, ?, ?)")?;
            for pin in pins {
                put.execute(params![
                    pin.host,
                    pin.server,
                    pin.tool,
                    pin.definition,
                    pin.pending,
                    pin.reason
                ])?;
            }
            Ok(())
        })
    }

    /// Accepts the withheld definition if it is still the one in `reviewed`. Returns whether it was.
    pub fn accept_pin(&self, reviewed: &Pin) -> Result<bool> {
        const ACCEPT: &str = "SET definition = pending, pending = NULL, reason = ''
                              WHERE server = ? AND tool = ? AND pending = ?";
        let Pin {
            host,
            server,
            tool,
            pending,
            ..
        } = reviewed;
        let changed = self.write(|db| match host.as_str() {
            Pin::ANY_HOST => db.execute(&format!("UPDATE pins {ACCEPT}"), params![server, tool, pending]),
            _ => db.execute(
                &format!("UPDATE server_pins {ACCEPT} AND host = ?"),
                params![server, tool, pending, host],
            ),
        })?;
        Ok(changed > 0)
    }
}

fn read(row: &rusqlite::Row<'_>) -> rusqlite::Result<Pin> {
    Ok(Pin {
        host: row.get(0)?,
        server: row.get(1)?,
        tool: row.get(2)?,
        definition: row.get(3)?,
        pending: row.get(4)?,
        reason: row.get(5)?,
    })
}
