//! From what a call would destroy, and what the disk says of that, to a finding.

use std::ops::Range;

use super::{DATA_LOSS, Finding, RM_RF, RuleId, Scan, Target};
use crate::context::{Context, Location};
use crate::loss::{Level, Loss, Stake};

/// What one command or one tool would destroy.
#[derive(Debug, Default)]
pub(crate) struct Destruction {
    pub losses: Vec<Loss>,
    pub targets: Vec<Target>,
    /// "delete", "overwrite" or "discard".
    pub verb: &'static str,
    /// The rule that the spelling alone breaks, and how.
    pub spelt: Option<(RuleId, &'static str)>,
    /// It may destroy more than `losses` say.
    pub is_partly_unknown: bool,
    /// It is probably not lost at all, as after a `git stash`; so it is saved, and not asked about.
    pub is_kept: bool,
}

impl Destruction {
    pub fn new(verb: &'static str) -> Self {
        Self {
            verb,
            ..Self::default()
        }
    }

    /// The finding, if there is one, and what is to be saved.
    pub fn weigh(self, context: &Context, span: &Range<usize>) -> Scan {
        let can_look = !context.by_spelling && context.location != Location::Elsewhere;
        let stake = if can_look {
            context.facts.stake(&self.losses, context.session)
        } else {
            Stake::default()
        };
        let Stake {
            level,
            what,
            is_outside,
            has_no_undo,
        } = &stake;
        let undo = if *has_no_undo {
            " That is too large to save, so there will be no undo."
        } else {
            ""
        };
        let at_stake = format!("It would {} {what}.{undo}", self.verb);
        let is_sure = context.location == Location::Here && !self.is_partly_unknown && *level != Level::Unseen;

        let breach = match (self.spelt, level) {
            (spelt, Level::Serious) if !self.is_kept => Some((spelt.map_or(DATA_LOSS, |(rule, _)| rule), at_stake)),
            (Some((RM_RF, _)), _) if *is_outside => Some((
                RM_RF,
                "It removes a tree outside the project and the temporary folders by force.".into(),
            )),
            (Some((rule, note)), _) if !is_sure && !context.by_spelling => Some((
                rule,
                format!("It {note}, and the firewall cannot see what that would destroy."),
            )),
            (Some((rule, note)), _) if !is_sure => Some((rule, format!("It {note}."))),
            _ if *has_no_undo && !(self.is_kept && self.is_partly_unknown) => Some((DATA_LOSS, at_stake)),
            _ => None,
        };
        // What we could not see in time cannot be saved in time either, unless the call is to wait for the user anyway.
        let is_to_be_saved =
            matches!(level, Level::Saveable | Level::Serious) || (*level == Level::Unseen && breach.is_some());
        let finding = breach.map(|(rule, sentence)| Finding {
            sentence,
            targets: self.targets,
            ..Finding::new(rule, span.clone(), self.spelt.map_or("destroys data", |(_, note)| note))
        });
        Scan {
            findings: finding.into_iter().collect(),
            knows_of_no_undo: *has_no_undo,
            losses: if can_look && is_to_be_saved {
                self.losses
            } else {
                Vec::new()
            },
            ..Scan::default()
        }
    }
}
