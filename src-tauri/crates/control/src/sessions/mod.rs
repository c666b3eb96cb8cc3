//! Agent sessions, and the story of each.

mod step;

use std::collections::{HashMap, HashSet};
use std::path::Path;

use af_engine::{Approval, Decision, Direction};
use af_store::SessionSummary;

use crate::Control;
use crate::api::{Failure, SessionStep, SessionStory, StepUndo};
use crate::failure::Result;

/// Events are read so many at a time, as their arguments are long and the steps keep only a line.
const PAGE: u32 = 1000;

impl Control {
    pub fn sessions(&self, limit: u32) -> Result<Vec<SessionSummary>> {
        Ok(self
            .db()?
            .sessions(limit as usize)?
            .into_iter()
            .map(in_project)
            .collect())
    }

    pub fn session(&self, id: String) -> Result<SessionStory> {
        let missing = || Failure::not_found(format!("The log has no session {id:?}. It may have expired"));
        let db = self.db()?;
        let whole_id = self.session_id(&id)?.ok_or_else(missing)?;
        let summary = in_project(db.session(&whole_id)?.ok_or_else(missing)?);
        let undoable = if summary.highlights.saved > 0 {
            self.undoable()?
        } else {
            Vec::new()
        };
        let undoable: HashMap<_, _> = undoable.iter().map(|entry| (entry.id.as_str(), entry)).collect();

        let mut steps: Vec<SessionStep> = Vec::new();
        let mut seq_of_call = HashMap::new();
        loop {
            let events = db.session_events(&whole_id, steps.last().map_or(0, |step| step.seq), PAGE)?;
            let is_last_page = events.len() < PAGE as usize;
            for event in events {
                let source = seq_of_call.get(&event.source).copied();
                if !event.call.is_empty() && event.direction == Direction::ToServer {
                    seq_of_call.insert(event.call.clone(), event.seq);
                }
                let undo = undoable.get(event.saved.as_str()).map(|entry| StepUndo {
                    id: entry.id.clone(),
                    summary: entry.summary.clone(),
                    is_undone: entry.is_undone,
                });
                steps.push(SessionStep {
                    source,
                    undo,
                    ..step::of(event)
                });
            }
            if is_last_page {
                break;
            }
        }
        Ok(SessionStory {
            changes: each_once(&steps, |step| &step.changes),
            contacts: each_once(&steps, |step| &step.contacts),
            summary,
            steps,
        })
    }

    /// The whole id of the session that `start` names, as the start of an id is enough.
    pub fn session_id(&self, start: &str) -> Result<Option<String>> {
        let mut ids = self.db()?.session_ids(start)?;
        if ids.len() > 1 {
            return Err(Failure::invalid(format!(
                "Several sessions begin so, such as {}",
                ids.join(" and ")
            )));
        }
        Ok(ids.pop())
    }
}

/// What the steps that went on name, in the order of first mention.
fn each_once(steps: &[SessionStep], names: impl Fn(&SessionStep) -> &Vec<String>) -> Vec<String> {
    let mut seen = HashSet::new();
    // A call that is still with the host's own prompt may never run.
    let went_on = steps
        .iter()
        .filter(|step| step.decision != Decision::Blocked && step.approval != Some(Approval::Deferred));
    went_on
        .flat_map(names)
        .filter(|name| seen.insert(*name))
        .cloned()
        .collect()
}

fn in_project(summary: SessionSummary) -> SessionSummary {
    SessionSummary {
        project: project_of(&summary.project).unwrap_or(summary.project),
        ..summary
    }
}

/// The Git work tree that holds `folder`, or else the folder. The home folder and what is above it are no project.
pub(crate) fn project_of(folder: &str) -> Option<String> {
    let home = std::env::home_dir().unwrap_or_default();
    let candidates = || {
        Path::new(folder)
            .ancestors()
            .take_while(|path| path.is_absolute() && !home.starts_with(path))
    };
    let project = candidates()
        .find(|path| path.join(".git").exists())
        .or_else(|| candidates().next())?;
    Some(project.to_string_lossy().replace('\\', "/"))
}
