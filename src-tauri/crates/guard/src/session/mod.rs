//! The memory of an agent session, which its hooks and wrappers share through files in the home folder.
//!
//! It holds digests, never a prompt or a result. It is bounded, and forgets after a day.

mod file;
mod identity;
mod process;
mod recall;
mod record;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use af_engine::calls::Expected;
use af_engine::mentions::{Collector, Digester, Mentions};
use parking_lot::Mutex;
use sha2::{Digest, Sha256};

use file::RecordFile;
pub use identity::{Caller, ServerSide};
pub(crate) use recall::Recall;
use record::{Kind, Record};

const LIFETIME: Duration = Duration::from_secs(24 * 60 * 60);
const NOTES_LIMIT: u64 = 1 << 20;
const TEXTS_LIMIT: u64 = 2 << 20;
const MOST_OPEN: usize = 64;

/// The sessions that this process has met.
#[derive(Debug)]
pub struct Sessions {
    folder: PathBuf,
    open: Mutex<HashMap<String, Arc<Session>>>,
    pub(crate) is_contained: bool,
}

impl Sessions {
    pub(crate) fn new(home: &Path) -> Self {
        Self {
            folder: home.join("sessions"),
            open: Mutex::default(),
            is_contained: std::env::var_os(crate::RUN_VARIABLE).is_some(),
        }
    }

    /// None for the empty id.
    pub fn get(&self, id: &str) -> Option<Arc<Session>> {
        if id.is_empty() {
            return None;
        }
        let mut open = self.open.lock();
        if let Some(session) = open.get(id) {
            return Some(Arc::clone(session));
        }
        if open.len() >= MOST_OPEN {
            open.clear();
        }
        let session = Arc::new(Session::new(self, id));
        open.insert(id.into(), Arc::clone(&session));
        Some(session)
    }

    /// An id comes from outside, so it is no file's name.
    fn path(&self, id: &str, extension: &str) -> PathBuf {
        let [name, ..] = self.digest(id);
        self.folder.join(format!("{name:016x}.{extension}"))
    }

    fn digest(&self, id: &str) -> [u64; 4] {
        sha256(&[id.as_bytes(), &[u8::from(self.is_contained)]])
    }
}

#[derive(Debug)]
pub struct Session {
    digester: Digester,
    /// What the user typed and agreed to. A flood of outside text cannot push it out.
    notes: RecordFile,
    texts: RecordFile,
    has_failed: AtomicBool,
}

/// A question that the host's own prompt put to the user.
pub struct Asked {
    pub call: String,
    pub tool: String,
}

impl Session {
    fn new(sessions: &Sessions, id: &str) -> Self {
        let [_, first, second, _] = sessions.digest(id);
        Self {
            digester: Digester { key: [first, second] },
            notes: RecordFile::new(sessions.path(id, "notes"), NOTES_LIMIT),
            texts: RecordFile::new(sessions.path(id, "texts"), TEXTS_LIMIT),
            has_failed: AtomicBool::new(false),
        }
    }

    pub(crate) fn digester(&self) -> Digester {
        self.digester
    }

    pub fn note<'k>(&self, keys: impl IntoIterator<Item = &'k str>) {
        let digests: Vec<_> = keys.into_iter().map(|key| self.key(key)).collect();
        if !digests.is_empty() {
            self.add(Record {
                digests,
                ..Record::new(Kind::Noted)
            });
        }
    }

    /// Whether `key` has been noted.
    pub fn has(self: &Arc<Self>, key: &str) -> bool {
        af_engine::Memory::since(&Recall::new(Arc::clone(self)), key).is_some()
    }

    /// The host is asking the user about `call`. If that then runs, `keys` are noted.
    pub(crate) fn ask<'k>(&self, call: &str, tool: &str, keys: impl IntoIterator<Item = &'k str>) {
        self.add(Record {
            digests: keys.into_iter().map(|key| self.key(key)).collect(),
            ..Record::about(Kind::Asked, call, tool)
        });
    }

    /// `call` has run. Returns true if that is the yes to a question.
    pub fn ran(&self, call: &str) -> bool {
        let is_about_call =
            |record: &Record| matches!(record.kind, Kind::Asked | Kind::Approved) && record.call == call;
        let latest = self.notes.read().into_iter().rfind(is_about_call);
        let Some(question) = latest.filter(|record| record.kind == Kind::Asked) else {
            return false;
        };
        self.add(Record {
            digests: question.digests,
            ..Record::about(Kind::Approved, call, "")
        });
        true
    }

    /// The user has gone on. Gives the questions whose calls never ran, each only once.
    pub fn decline_open_questions(&self) -> Vec<Asked> {
        let mut open: Vec<Record> = Vec::new();
        for record in self.notes.read() {
            if matches!(record.kind, Kind::Asked | Kind::Approved | Kind::Declined) {
                open.retain(|question| question.call != record.call);
                open.extend((record.kind == Kind::Asked).then_some(record));
            }
        }
        let decline = |question: Record| {
            self.add(Record::about(Kind::Declined, &question.call, ""));
            Asked {
                call: question.call,
                tool: question.label,
            }
        };
        open.into_iter().map(decline).collect()
    }

    pub fn hear_prompt(&self, prompt: &str) {
        let mut words = Collector::new(self.digester);
        words.field(prompt);
        self.add(Record {
            digests: words.finish().fields,
            ..Record::new(Kind::Prompt)
        });
    }

    pub(crate) fn remember_text(&self, from: &Expected, mentions: Mentions) {
        if mentions == Mentions::default() {
            return;
        }
        let kind = if mentions.is_cut { Kind::CutText } else { Kind::Text };
        let record = Record {
            digests: mentions.prose,
            fields: mentions.fields,
            ..Record::about(kind, &from.call, &from.label)
        };
        if self.append(&self.texts, &record) {
            self.add(Record::new(Kind::Forgot));
        }
    }

    pub(crate) fn remember_flag(&self, from: &Expected) {
        self.add(Record::about(Kind::Flagged, &from.call, &from.label));
    }

    fn key(&self, key: &str) -> u64 {
        let [digest, ..] = sha256(&[&self.digester.key[0].to_le_bytes(), key.as_bytes()]);
        digest
    }

    fn add(&self, record: Record) {
        self.append(&self.notes, &record);
    }

    /// A memory that cannot be written stops no call, as a log that cannot be written stops none.
    fn append(&self, file: &RecordFile, record: &Record) -> bool {
        file.append(record).unwrap_or_else(|error| {
            if !self.has_failed.swap(true, Ordering::Relaxed) {
                tracing::warn!("cannot write the session's memory, so a hijack may go unnoticed: {error}");
            }
            false
        })
    }
}

fn sha256(parts: &[&[u8]]) -> [u64; 4] {
    let digest = parts.iter().fold(Sha256::new(), Sha256::chain_update).finalize();
    let (words, _) = digest.as_chunks::<8>();
    std::array::from_fn(|at| u64::from_le_bytes(words[at]))
}

/// A short id for a call that its host gave none, which is the same wherever the call is seen.
pub fn call_id(text: &str) -> String {
    let [digest, ..] = sha256(&[text.as_bytes()]);
    format!("{digest:016x}")
}
