//! The tools of each server, as far as the hosts' files, the log and the pins tell.

use std::collections::BTreeMap;

use af_engine::Event;
use af_engine::roles::{self, Role};
use af_store::{Filter, Page};
use serde_json::{Map, Value};

use crate::failure::Result;
use crate::{Control, self_test};

/// How many of the newest calls are searched for tools that were never listed.
const SEARCHED_CALLS: usize = 5000;
/// How many of the newest tool lists are searched for tools that the policy hid.
const RECENT_LISTS: u32 = 500;

pub(super) type KnownTools = BTreeMap<String, KnownServer>;

#[derive(Clone, Default)]
pub(super) struct KnownServer {
    /// Descriptions, by the tool's name.
    pub tools: BTreeMap<String, String>,
    /// The tool that runs commands, and the argument that holds one. Of several, the one that was called last.
    pub command: Option<(String, String)>,
}

impl Control {
    /// The servers that are configured or were seen, with the tools that they listed or that were called lately.
    pub(super) fn known_tools(&self) -> KnownTools {
        let scan = self.current_scan();
        let configured = scan
            .servers()
            .map(|(_, _, server)| (server.label.clone(), KnownServer::default()));
        let mut known: KnownTools = configured.collect();
        // The editor must work without the log.
        if let Err(error) = self.add_logged_tools(&mut known) {
            tracing::debug!("the tools in the log are not known: {error}");
        }
        known.retain(|server, _| !server.is_empty() && server != self_test::NAME);
        known
    }

    fn add_logged_tools(&self, known: &mut KnownTools) -> Result<()> {
        let of_method = |method: &str| Filter {
            method: method.into(),
            ..Filter::default()
        };
        let mut calls = 0;
        self.each_call(
            &of_method("tools/call"),
            |Event {
                 server,
                 name,
                 arguments,
                 ..
             }| {
                let server = known.entry(server).or_default();
                if !server.tools.contains_key(&name) {
                    server.add(
                        name,
                        String::new(),
                        &serde_json::from_str(&arguments).unwrap_or_default(),
                    );
                }
                calls += 1;
                calls < SEARCHED_CALLS
            },
        )?;
        let db = self.db()?;
        for pin in db.all_pins()? {
            let json = pin.definition.unwrap_or_default();
            let definition: Value = serde_json::from_str(&json).unwrap_or_default();
            let mut description = definition["description"].as_str().unwrap_or_default().to_owned();
            af_store::scrub_text(&mut description);
            let arguments = definition["inputSchema"]["properties"]
                .as_object()
                .cloned()
                .unwrap_or_default();
            known
                .entry(pin.server)
                .or_default()
                .add(pin.tool, description, &arguments);
        }
        // A tool that the policy hides is never pinned.
        for event in db.events(&of_method("tools/list"), Page::Latest { limit: RECENT_LISTS })? {
            for tool in af_engine::mcp::hidden_tools(&event) {
                let server = known.entry(event.server.clone()).or_default();
                server.tools.entry(tool.into()).or_default();
            }
        }
        Ok(())
    }
}

impl KnownServer {
    fn add(&mut self, tool: String, description: String, arguments: &Map<String, Value>) {
        if self.command.is_none() {
            let key = arguments.keys().find(|key| roles::infer(&tool, key) == Role::Command);
            self.command = key.map(|key| (tool.clone(), key.clone()));
        }
        self.tools.insert(tool, description);
    }
}

/// `cursor` and `db` for the section `cursor/db`. The host is empty where the section names none.
pub(super) fn host_and_name(section: &str) -> (&str, &str) {
    let is_host = |(host, _): &(&str, &str)| host.is_empty() || af_hosts::host_ids().any(|id| id == *host);
    section.split_once('/').filter(is_host).unwrap_or(("", section))
}
