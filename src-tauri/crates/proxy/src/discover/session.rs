//! Asks a server for its lists, in either protocol era, over any transport.

use std::collections::BTreeSet;

use af_engine::mcp::VERSION_KEY;
use serde_json::{Value, json};

use super::{DiscoverError, Offer};

/// The first revision with no handshake. Revisions are dates, so they compare as text.
pub(super) const MODERN: &str = "2026-07-28";
const METHOD_NOT_FOUND: i64 = -32601;
const MAX_PAGES: usize = 1000;
const MAX_NAME_BYTES: usize = 16 << 20;

pub(super) trait Channel {
    fn send(&mut self, message: &Value) -> Result<(), DiscoverError>;
    /// The server's next message, or an error once the time is up.
    fn receive(&mut self) -> Result<Value, DiscoverError>;
}

pub(super) fn list(channel: &mut dyn Channel, version: &str) -> Result<Offer, DiscoverError> {
    let mut session = Session {
        channel,
        next_id: 0,
        meta: None,
    };
    // The handshake goes first because a modern server refuses it at once, while an old one may ignore the probe.
    let greeting = if version >= MODERN {
        session.probe(version)?
    } else {
        match session.initialize(version) {
            Err(refusal @ DiscoverError::Refused { .. }) => session.probe(MODERN).map_err(|_| refusal)?,
            other => other?,
        }
    };
    let declares = |capability: &str| !greeting["capabilities"][capability].is_null();
    let mut offer = Offer {
        tools: session.names("tools/list", "tools", "name")?,
        ..Offer::default()
    };
    if declares("prompts") {
        offer.prompts = session.names("prompts/list", "prompts", "name")?;
    }
    if declares("resources") {
        offer.resources = session.names("resources/list", "resources", "uri")?;
        offer.templates = session.names("resources/templates/list", "resourceTemplates", "uriTemplate")?;
    }
    Ok(offer)
}

struct Session<'a> {
    channel: &'a mut dyn Channel,
    next_id: u64,
    /// What every request carries in the modern era.
    meta: Option<Value>,
}

impl Session<'_> {
    fn initialize(&mut self, version: &str) -> Result<Value, DiscoverError> {
        let params = json!({"protocolVersion": version, "capabilities": capabilities(), "clientInfo": client()});
        let result = self.request("initialize", params)?;
        self.channel
            .send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))?;
        Ok(result)
    }

    fn probe(&mut self, version: &str) -> Result<Value, DiscoverError> {
        self.meta = Some(json!({
            VERSION_KEY: version,
            "io.modelcontextprotocol/clientCapabilities": capabilities(),
            "io.modelcontextprotocol/clientInfo": client(),
        }));
        self.request("server/discover", json!({}))
    }

    fn names(&mut self, method: &'static str, list: &str, key: &str) -> Result<BTreeSet<String>, DiscoverError> {
        let mut names = BTreeSet::new();
        let mut bytes = 0;
        let mut params = json!({});
        for number in 0..MAX_PAGES {
            let page = match self.request(method, params) {
                Err(DiscoverError::Refused {
                    code: METHOD_NOT_FOUND, ..
                }) if number == 0 => return Ok(names),
                other => other?,
            };
            let items = page[list]
                .as_array()
                .ok_or(DiscoverError::BadList(method, "is not a list"))?;
            for name in items
                .iter()
                .filter_map(|item| item[key].as_str())
                .filter(|name| !name.trim().is_empty())
            {
                bytes += name.len();
                names.insert(name.to_owned());
            }
            if bytes > MAX_NAME_BYTES {
                return Err(DiscoverError::BadList(method, "holds more than 16 MiB of names"));
            }
            // An empty string is a real cursor.
            let Some(cursor) = page["nextCursor"].as_str() else {
                return Ok(names);
            };
            params = json!({"cursor": cursor});
        }
        Err(DiscoverError::BadList(method, "has more than 1,000 pages"))
    }

    fn request(&mut self, method: &'static str, mut params: Value) -> Result<Value, DiscoverError> {
        self.next_id += 1;
        if let Some(meta) = &self.meta {
            params["_meta"] = meta.clone();
        }
        self.channel
            .send(&json!({"jsonrpc": "2.0", "id": self.next_id, "method": method, "params": params}))?;
        loop {
            let message = self.channel.receive()?;
            let id = &message["id"];
            let error = &message["error"];
            match message["method"].as_str() {
                Some(_) if id.is_null() => {}
                Some("ping") => self.channel.send(&json!({"jsonrpc": "2.0", "id": id, "result": {}}))?,
                Some(_) => {
                    let error = json!({"code": METHOD_NOT_FOUND, "message": "not offered during discovery"});
                    self.channel
                        .send(&json!({"jsonrpc": "2.0", "id": id, "error": error}))?;
                }
                None if !error.is_null() && (id.is_null() || *id == self.next_id) => {
                    let message = error["message"]
                        .as_str()
                        .unwrap_or_default()
                        .chars()
                        .take(300)
                        .collect();
                    return Err(DiscoverError::Refused {
                        method,
                        code: error["code"].as_i64().unwrap_or(0),
                        message,
                    });
                }
                None if *id == self.next_id => return Ok(message["result"].clone()),
                None => {}
            }
        }
    }
}

/// Servers keep some tools for clients that declare these, as real hosts do.
fn capabilities() -> Value {
    json!({"roots": {}, "sampling": {}, "elicitation": {"form": {}, "url": {}}})
}

fn client() -> Value {
    json!({"name": "agent-firewall", "version": env!("CARGO_PKG_VERSION")})
}
