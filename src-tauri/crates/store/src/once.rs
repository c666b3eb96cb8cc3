//! `allowed-once.json`: stopped calls that the user has let pass one time.

use std::path::PathBuf;

use af_engine::{Authority, Event, Layer, Narrowest, Offence, Verdict};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::versioned::Format;
use crate::{Home, files, versioned};

/// A yes that nobody has used by then is forgotten, so that it cannot surprise its giver.
pub const LIFETIME: SignedDuration = SignedDuration::from_hours(1);

/// What stopped a call, in the terms of the narrowest exceptions that would lift it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Objections {
    server: String,
    tool: String,
    matches: Vec<Match>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Match {
    rule: String,
    conditions: Narrowest,
}

impl Objections {
    /// `None` if something stopped the call that the user cannot lift, such as the administrator's policy.
    pub fn to(call: &Event, verdict: &Verdict) -> Option<Self> {
        let further = verdict.also.iter().filter(|found| found.action.stops());
        Some(Self {
            server: call.server.clone(),
            tool: call.name.clone(),
            matches: std::iter::once(verdict)
                .chain(further)
                .map(Match::of)
                .collect::<Option<_>>()?,
        })
    }

    fn include(&self, other: &Self) -> bool {
        let is_same_tool = self.server == other.server && self.tool == other.tool;
        is_same_tool && other.matches.iter().all(|found| self.matches.contains(found))
    }
}

impl Match {
    fn of(found: &Verdict) -> Option<Self> {
        if found.decided_by == Authority::Administrator {
            return None;
        }
        if !matches!(found.layer?, Layer::Policy | Layer::HardRule | Layer::Semantic) || found.rule == "scorer" {
            return None;
        }
        let conditions = match &found.narrowest {
            Some(narrowest) => (**narrowest).clone(),
            None => Narrowest {
                text: exact_text(found.offence.clone()?)?,
                ..Narrowest::default()
            },
        };
        Some(Self {
            rule: found.rule.clone(),
            conditions,
        })
    }
}

/// The judged value, if the log keeps it as it is.
fn exact_text(mut offence: Offence) -> Option<String> {
    crate::scrub_offence(&mut offence);
    Some(offence.text()).filter(|text| !offence.inexact && !text.trim().is_empty())
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Allowances {
    version: u32,
    allowed: Vec<Allowance>,
}

#[derive(Serialize, Deserialize)]
struct Allowance {
    until: Timestamp,
    objections: Objections,
}

impl Format for Allowances {}

/// Lets the next call with these objections pass. Saying so twice still lets one pass.
pub fn allow(home: &Home, objections: Objections) -> Result<()> {
    home.ensure()?;
    update(home, |allowed| {
        allowed.retain(|allowance| allowance.objections != objections);
        allowed.push(Allowance {
            until: Timestamp::now() + LIFETIME,
            objections,
        });
    })
}

/// Uses up a yes that covers these objections, and says whether there was one. Of two callers only one gets it.
pub fn take(home: &Home, objections: &Objections) -> Result<bool> {
    if !path(home).exists() {
        return Ok(false);
    }
    update(home, |allowed| {
        let position = allowed
            .iter()
            .position(|allowance| allowance.objections.include(objections));
        position.map(|position| allowed.remove(position)).is_some()
    })
}

fn update<T>(home: &Home, change: impl FnOnce(&mut Vec<Allowance>) -> T) -> Result<T> {
    let path = path(home);
    let _lock = files::lock(&path)?;
    // A damaged file allows nothing, and holds nothing that cannot be said again.
    let mut allowed = versioned::load::<Allowances>(&path).unwrap_or_default().allowed;
    let now = Timestamp::now();
    allowed.retain(|allowance| allowance.until > now && allowance.until <= now + LIFETIME);
    let outcome = change(&mut allowed);
    if !allowed.is_empty() || std::fs::remove_file(&path).is_err() {
        versioned::save(
            &path,
            &Allowances {
                version: Allowances::VERSION,
                allowed,
            },
        )?;
    }
    Ok(outcome)
}

fn path(home: &Home) -> PathBuf {
    home.dir().join("allowed-once.json")
}
