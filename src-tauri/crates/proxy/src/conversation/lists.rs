//! Tells the client when a list that it holds would now be filtered differently.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use af_engine::Policy;
use af_engine::json::Value;
use af_engine::mcp::{CANCELLED, LISTEN, List, Message, Pending, RequestSummary};
use af_guard::Snapshot;
use parking_lot::Mutex;

use super::Conversation;

/// How often a transport should call [`Conversation::changed_lists`].
pub const LOOK_AT_LISTS: Duration = Duration::from_secs(1);
/// Reading the database costs more than reading the policy.
const LOOKS_PER_DATABASE_READ: u32 = 3;
const MOST_SUBSCRIPTIONS: usize = 64;

#[derive(Default)]
pub(super) struct Lists {
    state: Mutex<State>,
    /// Set at the first list. Until then there is nothing to look at.
    is_watched: OnceLock<()>,
    looks: AtomicU32,
}

#[derive(Default)]
struct State {
    /// What each list was last filtered by.
    filters: BTreeMap<List, Filter>,
    /// The lists that were asked for before 2026-07-28, when a notification needs no subscription.
    fetched: BTreeSet<List>,
    /// Each open `subscriptions/listen`, by its id as JSON, with a list that it wants.
    subscriptions: BTreeSet<(String, List)>,
}

/// All that decides which items of a list the client sees.
struct Filter {
    policy: Arc<Policy>,
    enforces: bool,
    /// The tools that wait for the user.
    withheld: BTreeSet<String>,
}

impl Filter {
    fn differs(&self, now: &Self, list: List, server: &str) -> bool {
        let hides_any = |filter: &Self| {
            filter.enforces && (list.is_restricted(filter.policy.for_server(server)) || !filter.withheld.is_empty())
        };
        if !(self.enforces && now.enforces) {
            return hides_any(self) || hides_any(now);
        }
        list.may_differ(self.policy.for_server(server), now.policy.for_server(server))
            || !self.withheld.is_subset(&now.withheld)
    }
}

impl Conversation {
    /// Blocks until the client holds a list, or has subscribed to one.
    pub fn wait_for_a_list(&self) {
        self.lists.is_watched.wait();
    }

    /// A `list_changed` notification for each list that has become outdated since the last call.
    pub fn changed_lists(&self) -> Vec<String> {
        let mut notifications = Vec::new();
        if self.lists.is_watched.get().is_none() {
            return notifications;
        }
        let snapshot = self.guard.snapshot();
        if self
            .lists
            .looks
            .fetch_add(1, Ordering::Relaxed)
            .is_multiple_of(LOOKS_PER_DATABASE_READ)
        {
            self.guard.pins.notice_acceptances(&self.origin);
        }
        let state = &mut *self.lists.state.lock();
        for (&list, filter) in &mut state.filters {
            let now = self.filter(list, &snapshot);
            if filter.differs(&now, list, &self.origin.server_id()) {
                let subscribers = state.subscriptions.iter().filter(|(_, wanted)| *wanted == list);
                notifications.extend(subscribers.map(|(id, _)| list.changed(Some(id))));
                notifications.extend(state.fetched.contains(&list).then(|| list.changed(None)));
            }
            *filter = now;
        }
        notifications
    }

    /// Call it with each message for the client, once it has been filtered. `call` is the request that it answers.
    pub(super) fn note_answer(&self, message: &Message, call: &RequestSummary, snapshot: &Snapshot) {
        if call.method == LISTEN {
            self.end_subscription(message.id);
        }
        let Some(list) = List::of_method(&call.method) else {
            return;
        };
        let mut state = self.lists.state.lock();
        let mut filter = self.filter(list, snapshot);
        // The client may hold other pages, which the earlier rules filtered.
        if let Some(earlier) = state.filters.remove(&list) {
            filter.policy = earlier.policy;
            filter.enforces = earlier.enforces;
        }
        state.filters.insert(list, filter);
        if !call.is_modern {
            state.fetched.insert(list);
        }
        self.lists.is_watched.get_or_init(|| ());
    }

    /// Call it with each message that goes on to the server.
    pub(super) fn note_request(&self, message: &Message, snapshot: &Snapshot) {
        if message.is(CANCELLED) {
            return self.end_subscription(message.param("requestId"));
        }
        let Some((id, params)) = message.id.zip(message.params).filter(|_| message.is(LISTEN)) else {
            return;
        };
        let mut state = self.lists.state.lock();
        for list in List::ALL.into_iter().filter(|list| list.is_wanted_by(params)) {
            if state.subscriptions.len() < MOST_SUBSCRIPTIONS {
                state.subscriptions.insert((Pending::key(id), list));
                state.filters.entry(list).or_insert_with(|| self.filter(list, snapshot));
                self.lists.is_watched.get_or_init(|| ());
            }
        }
    }

    fn end_subscription(&self, id: Option<Value>) {
        let ended = id.map(Pending::key);
        let subscriptions = &mut self.lists.state.lock().subscriptions;
        subscriptions.retain(|(open, _)| Some(open) != ended.as_ref());
    }

    fn filter(&self, list: List, snapshot: &Snapshot) -> Filter {
        Filter {
            policy: self.guard.policy_for(&snapshot.policy, &self.origin),
            enforces: snapshot.enforces(),
            withheld: match list {
                List::Tools => self.guard.pins.withheld_tools(&self.origin),
                List::Prompts | List::Resources => BTreeSet::new(),
            },
        }
    }
}
