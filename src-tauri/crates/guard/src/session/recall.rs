//! A session's memory as one call finds it. Nothing is read until a rule asks.

use std::cell::OnceCell;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use af_engine::Memory;
use af_engine::history::{History, Reading};
use af_engine::mentions::Mentions;

use super::Session;
use super::record::{Kind, Record};

/// Where no hook tells us that the user spoke, flagged text counts for this long.
const FLAG_WITHOUT_PROMPTS: Duration = Duration::from_secs(30 * 60);

#[derive(Debug)]
pub(crate) struct Recall {
    session: Arc<Session>,
    notes: OnceCell<Vec<Record>>,
    history: OnceCell<History>,
}

impl Recall {
    pub fn new(session: Arc<Session>) -> Self {
        Self {
            session,
            notes: OnceCell::new(),
            history: OnceCell::new(),
        }
    }

    fn notes(&self) -> &[Record] {
        self.notes.get_or_init(|| self.session.notes.read())
    }

    fn of_kind(&self, kind: Kind) -> impl Iterator<Item = &Record> {
        self.notes().iter().filter(move |record| record.kind == kind)
    }
}

impl Memory for Recall {
    fn since(&self, key: &str) -> Option<SystemTime> {
        let key = self.session.key(key);
        let mut noted = self
            .notes()
            .iter()
            .filter(|record| matches!(record.kind, Kind::Noted | Kind::Approved));
        noted
            .find(|record| record.digests.contains(&key))
            .map(|record| record.time)
    }

    fn flagged(&self) -> Vec<Reading> {
        let notes = self.notes();
        let prompt = notes.iter().rposition(|record| record.kind == Kind::Prompt);
        let counts = |record: &&Record| prompt.is_some() || record.age() < FLAG_WITHOUT_PROMPTS;
        let since = notes[prompt.unwrap_or(0)..].iter();
        since
            .filter(|record| record.kind == Kind::Flagged)
            .filter(counts)
            .map(reading)
            .collect()
    }

    fn history(&self) -> &History {
        let text = |record: Record| {
            let reading = reading(&record);
            let mentions = Mentions {
                is_cut: record.kind == Kind::CutText,
                prose: record.digests,
                fields: record.fields,
            };
            (reading, mentions)
        };
        self.history.get_or_init(|| History {
            digester: self.session.digester,
            typed: self
                .of_kind(Kind::Prompt)
                .flat_map(|prompt| prompt.digests.iter().copied())
                .collect(),
            texts: self.session.texts.read().into_iter().map(text).collect(),
            has_forgotten: self.of_kind(Kind::Forgot).next().is_some(),
        })
    }
}

fn reading(record: &Record) -> Reading {
    Reading {
        call: record.call.clone(),
        label: record.label.clone(),
        age: record.age(),
    }
}
