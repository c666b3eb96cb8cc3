//! Judges by each layer of the policy alone, so that no exception reaches beyond its own file.

use std::borrow::Borrow;

use super::Judge;
use crate::calls::{CallKind, Conduct};
use crate::context::Context;
use crate::policy::ServerPolicy;
use crate::rules::HIJACK;
use crate::verdict::{Action, Authority, Layer, Verdict};

impl<'a> Judge<'a> {
    /// A judge for each layer, and last one for the user's policy. None of them has layers.
    pub(super) fn each(&self) -> impl Iterator<Item = Judge<'a>> {
        let own = Self { layers: &[], ..*self };
        let of_layer = move |policy: &'a ServerPolicy| Self {
            policy,
            context: Context {
                by_spelling: policy.literal,
                ..own.context
            },
            ..own
        };
        self.layers.iter().map(of_layer).chain([own])
    }

    /// The matches that `judge` finds in every layer. On a tie, the earlier layer decides.
    pub fn by_each_layer(&self, judge: impl Fn(&Judge) -> Verdict) -> Verdict {
        if self.layers.is_empty() {
            return judge(self);
        }
        let mut verdict = Verdict::default();
        let mut conducts = Vec::new();
        for one in self.each() {
            let mut found = judge(&one);
            found.also.iter_mut().for_each(|other| one.sign(other));
            one.sign(&mut found);
            conducts.extend(found.conduct.take().map(|conduct| (one.policy, conduct)));
            if !one.policy.authority.is_user() {
                // What is saved for undo is the user's affair.
                found.losses.clear();
                found.knows_of_no_undo = false;
            }
            if one.policy.authority == Authority::Project {
                // A note can excuse a later call.
                found.notes.clear();
            }
            verdict.tighten(found);
        }
        verdict.conduct = conduct_to_remember(conducts);
        verdict
    }

    /// Whether the session's memory is to be written.
    pub fn remembers(&self) -> bool {
        let needs_memory = |one: Judge| !one.context.by_spelling && one.policy.reads_values();
        self.each().any(needs_memory)
    }

    /// The block of every call, if this layer cannot be read.
    pub(super) fn by_fault(&self) -> Verdict {
        let block = |fault: &String| Verdict {
            decided_by: self.policy.authority,
            ..Verdict::unreadable(fault)
        };
        self.policy.fault.as_ref().map(block).unwrap_or_default()
    }

    /// What cannot be read is blocked by no policy in particular.
    fn sign(&self, found: &mut Verdict) {
        if found.layer.is_some_and(|layer| layer != Layer::Pipeline) {
            found.decided_by = self.policy.authority;
        }
    }
}

/// Of each layer's reading of one call, the one that the session goes by. What a layer that holds hijacks takes for
/// outside text is remembered as that, and no layer's `tool_kinds` can blur the reading of a layer above it.
pub(super) fn conduct_to_remember<C: Borrow<Conduct>>(readings: Vec<(&ServerPolicy, C)>) -> Option<C> {
    let rank = |(policy, conduct): &(&ServerPolicy, C)| {
        let is_outside = conduct.borrow().kinds.has(CallKind::BringsIn);
        let is_watched = is_outside && policy.rule_action(HIJACK) != Action::Allow;
        match policy.authority {
            Authority::Administrator if is_watched => 0,
            Authority::User if is_watched => 1,
            Authority::Project if is_watched => 2,
            Authority::User => 3,
            _ => 4,
        }
    };
    readings.into_iter().min_by_key(rank).map(|(_, conduct)| conduct)
}
