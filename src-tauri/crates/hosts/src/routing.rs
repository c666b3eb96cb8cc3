//! Routes through the HTTP proxy: what `--host-install` writes, and what the first release's protect wrote.

use std::collections::BTreeMap;

use af_store::{RouteOrigin, Routes};

use crate::document::{Edit, quote};
use crate::entry::{Entry, Target};
use crate::ledger::{Ledger, RouteNote};
use crate::{FileProblem, Hosts};

/// Any program on this machine can call a route whose id it knows, and a URL may hold a key.
const RANDOM_BYTES: usize = 16;

/// Our own files, as an operation reads and changes them.
#[derive(Debug, Clone, Default)]
pub(crate) struct Records {
    pub ledger: Ledger,
    pub routes: Routes,
    /// False when the routes file is damaged or the proxy's address is of no use, so that no route may be added.
    pub can_route: bool,
    pub go_routes: BTreeMap<String, String>,
    pub errors: Vec<FileProblem>,
}

/// Where a URL in a host's file leads.
#[derive(Debug, PartialEq)]
pub(crate) enum Routing {
    Direct,
    /// Through a route of protect's. It does not work if the route is gone or the proxy has moved.
    Ours {
        id: String,
        upstream: String,
        works: bool,
    },
    /// Through a route that the user wrote into our routes file.
    UserWritten {
        id: String,
        upstream: String,
    },
    Go {
        id: String,
        upstream: String,
    },
    /// To our proxy, which does not know where to.
    Lost,
}

impl Routing {
    pub fn route(&self) -> Option<(&str, &str)> {
        match self {
            Self::Ours { id, upstream, .. } | Self::UserWritten { id, upstream } | Self::Go { id, upstream } => {
                Some((id, upstream))
            }
            Self::Direct | Self::Lost => None,
        }
    }
}

impl Hosts {
    pub(crate) fn records(&self) -> Records {
        let mut records = Records::default();
        match Ledger::load(&self.ledger_file()) {
            Ok(ledger) => records.ledger = ledger,
            Err(problem) => records.errors.push(problem),
        }
        match Routes::load_file(&self.routes_file()) {
            Ok(routes) => (records.routes, records.can_route) = (routes, true),
            Err(error) => records.errors.push(FileProblem::new(self.routes_file(), error)),
        }
        let go_file = self.system.home.join(".mcp-firewall").join("routes.json");
        records.go_routes = Routes::load_file(&go_file).map(|go| go.routes).unwrap_or_default();
        records
    }

    fn local_url(&self, id: &str) -> String {
        // A listener on every interface is reached on loopback.
        let listen = self
            .options
            .listen
            .trim_start_matches("0.0.0.0")
            .trim_start_matches("[::]");
        let host = if listen.starts_with(':') { "127.0.0.1" } else { "" };
        let path = format!("/{}", self.options.mcp_path.trim_matches('/'));
        format!("http://{host}{listen}{}/{id}", path.trim_end_matches('/'))
    }

    pub(crate) fn routing(&self, records: &Records, url: &str) -> Routing {
        let (base, id) = url.rsplit_once('/').unwrap_or_default();
        let id = id.to_owned();
        let is_proxy = url == self.local_url(&id);
        let routed = records.routes.routes.get(&id).cloned();
        let note = records.ledger.routes.get(&id).filter(|note| note.local == url);
        let is_loopback = ["http://127.0.0.1:", "http://localhost:"]
            .iter()
            .any(|start| base.starts_with(start));
        let go = records
            .go_routes
            .get(&id)
            .filter(|upstream| is_loopback && base.ends_with("/mcp") && *upstream != url);
        match (routed, note, go) {
            (Some(upstream), Some(_), _) => Routing::Ours {
                id,
                upstream,
                works: is_proxy,
            },
            (Some(upstream), None, _) if is_proxy && records.routes.origins.contains_key(&id) => Routing::Ours {
                id,
                upstream,
                works: true,
            },
            (Some(upstream), None, _) if is_proxy => Routing::UserWritten { id, upstream },
            (None, Some(note), _) => Routing::Ours {
                id,
                upstream: note.upstream.clone(),
                works: false,
            },
            (_, _, Some(upstream)) => Routing::Go {
                id,
                upstream: upstream.clone(),
            },
            _ if is_proxy => Routing::Lost,
            _ => Routing::Direct,
        }
    }

    /// Records a route for the entry, under the id that it already has if any, and points the entry at it.
    pub(crate) fn route(&self, records: &mut Records, entry: &Entry<'_>) -> Option<Edit> {
        let Target::Remote { url } = entry.target else {
            return None;
        };
        let document = entry.document;
        let (id, upstream, literal) = match self.routing(records, document.word(url)).route() {
            Some((id, upstream)) => (
                id.to_owned(),
                upstream.to_owned(),
                spelling(records, entry, id, upstream),
            ),
            None => (
                new_id(records, entry)?,
                document.word(url).to_owned(),
                document.literal(url).to_owned(),
            ),
        };
        let local = self.local_url(&id);
        records.routes.routes.insert(id.clone(), upstream.clone());
        records.routes.origins.insert(
            id.clone(),
            RouteOrigin {
                host: entry.file.host.id.into(),
                server: entry.label.clone(),
            },
        );
        records.ledger.routes.insert(
            id,
            RouteNote {
                server: entry.id.clone(),
                upstream,
                literal,
                local: local.clone(),
            },
        );
        Some(Edit::replace(url.span.clone(), quote(&local)))
    }

    /// Why hosts must not be pointed at the proxy's address, if so.
    pub(crate) fn unusable_address(&self) -> Option<FileProblem> {
        let listen = &self.options.listen;
        let port = listen.rsplit(':').next().and_then(|port| port.parse::<u16>().ok());
        let why = if port.is_none_or(|port| port == 0) {
            "has no fixed port"
        } else if self
            .options
            .is_taken
            .is_some_and(|is_taken| is_taken(&self.home, listen))
        {
            "is taken by another program, which would get their credentials"
        } else {
            return None;
        };
        let message = format!("remote servers were left alone, as the proxy's address {listen} {why}");
        Some(FileProblem::new(self.routes_file(), message))
    }
}

/// The upstream as this entry spelt it before it was routed.
pub(crate) fn spelling(records: &Records, entry: &Entry<'_>, id: &str, upstream: &str) -> String {
    let note = records
        .ledger
        .routes
        .get(id)
        .filter(|note| note.server == entry.id && note.upstream == upstream);
    note.map_or_else(|| quote(upstream), |note| note.literal.clone())
}

/// The server's name, made safe for a URL, and a random part. An entry that was routed before gets its id again.
fn new_id(records: &Records, entry: &Entry<'_>) -> Option<String> {
    let dashed = entry.label.to_ascii_lowercase().replace(['.', '/', ':', '@', ' '], "-");
    let kept: String = dashed
        .chars()
        .filter(|c| c.is_ascii_alphanumeric() || "_-".contains(*c))
        .take(64)
        .collect();
    let stem = Some(kept.trim_matches('-'))
        .filter(|stem| !stem.is_empty())
        .unwrap_or("server");
    let is_its_own = |(id, note): &(&String, &RouteNote)| {
        let is_random = id.len() > stem.len() + 2 * RANDOM_BYTES;
        is_random && note.server == entry.id && Some(note.upstream.as_str()) == entry.url()
    };
    if let Some((id, _)) = records.ledger.routes.iter().find(is_its_own) {
        return Some(id.clone());
    }
    let mut random = [0; RANDOM_BYTES];
    getrandom::fill(&mut random).ok()?;
    Some(format!("{stem}-{}", hex::encode(random)))
}
