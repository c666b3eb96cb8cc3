//! The pinned tool definitions, in the database.

use std::collections::{BTreeSet, HashMap};

use af_engine::mcp::{Pin, Pins};
use af_store::{Db, Home, StoreError};
use parking_lot::Mutex;

use crate::Origin;

/// Why each withheld tool of a server is withheld.
type Withheld = HashMap<String, String>;

/// Keeps the withheld names in memory, so that an ordinary call does not touch the database.
pub struct PinBook {
    home: Home,
    /// By [`Origin::server_id`].
    withheld: Mutex<HashMap<String, Withheld>>,
}

impl PinBook {
    pub(crate) fn new(home: Home) -> Self {
        Self {
            home,
            withheld: Mutex::default(),
        }
    }

    pub fn of<'a>(&'a self, origin: &'a Origin) -> impl Pins + 'a {
        ServerPins { book: self, origin }
    }

    /// Why `tool` may not be called, if it waits for the user.
    pub fn withheld(&self, origin: &Origin, tool: &str) -> Option<String> {
        let id = origin.server_id();
        let look = || self.memory().get(&id).map(|withheld| withheld.get(tool).cloned());
        // Unless it is known to be free, ask the database: the user may have accepted it since.
        if look() != Some(None) {
            self.of(origin).load();
        }
        look().flatten()
    }

    /// The tools that waited for the user when the database was last read.
    pub fn withheld_tools(&self, origin: &Origin) -> BTreeSet<String> {
        let memory = self.memory();
        let withheld = memory.get(&origin.server_id());
        withheld.into_iter().flat_map(HashMap::keys).cloned().collect()
    }

    /// Reads the database again if a tool is withheld, as the user may have accepted it.
    pub fn notice_acceptances(&self, origin: &Origin) {
        if !self.withheld_tools(origin).is_empty() {
            self.of(origin).load();
        }
    }

    fn memory(&self) -> parking_lot::MutexGuard<'_, HashMap<String, Withheld>> {
        self.withheld.lock()
    }
}

struct ServerPins<'a> {
    book: &'a PinBook,
    origin: &'a Origin,
}

impl ServerPins<'_> {
    /// Without the database a poisoned tool is still withheld; only the memory across restarts is lost.
    fn with_db<T>(&self, work: impl FnOnce(&Db) -> Result<T, StoreError>) -> Option<T> {
        let outcome = Db::open(&self.book.home).and_then(|db| work(&db));
        outcome
            .inspect_err(|error| tracing::warn!("cannot keep tool definitions: {error}"))
            .ok()
    }
}

impl Pins for ServerPins<'_> {
    fn load(&self) -> HashMap<String, Pin> {
        let stored = self.with_db(|db| db.pins(&self.origin.host, &self.origin.server));
        let mut memory = self.book.memory();
        let withheld = memory.entry(self.origin.server_id()).or_default();
        let mut pins = HashMap::new();
        for pin in stored.into_iter().flatten() {
            let tool = pin.tool;
            let pin = Pin {
                accepted: pin.definition,
                withheld: pin.pending,
                reason: pin.reason,
            };
            note(withheld, &tool, &pin);
            pins.insert(tool, pin);
        }
        pins
    }

    fn save(&self, changed: Vec<(String, Pin)>) {
        let mut rows = Vec::new();
        for (tool, pin) in changed {
            note(
                self.book.memory().entry(self.origin.server_id()).or_default(),
                &tool,
                &pin,
            );
            let Pin {
                accepted: definition,
                withheld: pending,
                reason,
            } = pin;
            rows.push(af_store::Pin {
                host: self.origin.host.clone(),
                server: self.origin.server.clone(),
                tool,
                definition,
                pending,
                reason,
            });
        }
        self.with_db(|db| db.put_pins(&rows));
    }
}

fn note(withheld: &mut Withheld, tool: &str, pin: &Pin) {
    if pin.withheld.is_some() {
        withheld.insert(tool.into(), pin.reason.clone());
    } else {
        withheld.remove(tool);
    }
}
