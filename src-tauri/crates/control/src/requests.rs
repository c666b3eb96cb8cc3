//! Every request that the window can make, with its reply and the method that serves it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use af_engine::{Event, Mode, Verdict};
use af_hosts::{Backup, HostOperation, HostOutcome};
use af_store::{Facets, Filter, Highlights, PolicyVersion, Retention, ScorerSettings, SessionSummary, Settings, Stats};
use serde::Deserialize;
use ts_rs::TS;

use crate::Control;
use crate::api::*;

/// Declares each request once: its variant, the method of `Control` that serves it, and its reply.
macro_rules! requests {
    ($($(#[$doc:meta])* $variant:ident = $method:ident($($(#[$meta:meta])* $field:ident: $type:ty),*) -> $reply:ty;)*) => {
        /// Everything that the window can ask for. Answering an approval is left out on purpose.
        /// It has no `Debug`, as one request holds a key.
        #[derive(Clone, Deserialize, TS)]
        #[serde(tag = "op", rename_all = "snake_case", deny_unknown_fields)]
        pub enum Request {
            $($variant { $($(#[$meta])* $field: $type),* },)*
        }

        /// The reply to each request, by its `op`.
        #[derive(TS)]
        pub struct Replies {
            $($(#[$doc])* pub $method: $reply,)*
        }

        impl Control {
            /// Serves one request.
            pub fn call(&self, request: Request) -> Result<serde_json::Value, Failure> {
                let reply = match request {
                    $(Request::$variant { $($field),* } => serde_json::to_value::<$reply>(self.$method($($field),*)?),)*
                };
                reply.map_err(Failure::failed)
            }
        }
    };
}

requests! {
    /// Facts that do not change while the process runs.
    About = about() -> About;
    /// The one status. A `status` notice follows every change.
    Status = status() -> Status;
    /// The global toggle. Either way it ends a pause.
    SetEnabled = set_enabled(enabled: bool) -> Status;
    /// Contain is refused where the system has no sandbox, unless the policy chooses best effort.
    SetMode = set_mode(mode: Mode) -> Status;
    /// Pauses for up to a day; 0 resumes.
    Pause = pause(minutes: u32) -> Status;
    /// Checks the installation, and gives the fix for each failure.
    Doctor = doctor() -> Vec<Diagnosis>;
    /// Runs the installed wrapper on a harmless sample. The app has its own command for this.
    SelfTest = self_test() -> SelfTestResult;

    /// Every host and server, with traffic, restarts, sandboxes and grants.
    Servers = servers() -> Servers;
    /// What `apply_hosts` would do, as masked diffs. Writes nothing.
    PlanHosts = plan_hosts(operation: HostOperation) -> HostOutcome;
    /// Protects, unprotects or restores.
    ApplyHosts = apply_hosts(operation: HostOperation) -> HostOutcome;
    /// The backups of a host's file, newest first.
    Backups = backups(file: PathBuf) -> Vec<Backup>;
    /// Unprotects everything, project files too, and turns automatic protection off.
    RemoveFromHosts = remove_from_hosts() -> HostOutcome;
    /// Starts the server with this scan id, lists what it offers, and proposes allowing exactly that. Slow.
    LockToTools = lock_to_tools(id: String) -> Proposal;

    /// The held actions, oldest first. Always empty outside the app.
    Prompts = prompts() -> Vec<Prompt>;
    /// The tools that wait for review.
    Withheld = withheld() -> Vec<WithheldTool>;
    /// Accepts a withheld definition; a conflict if it has changed since. Counts as a policy write.
    AcceptTool = accept_tool(server: String, tool: String, revision: String) -> ();

    /// The newest matches: all, those older than the `seq` in `before`, or those newer than the one in `after`.
    /// `limit` is at most 5,000.
    Events = events(
        filter: Filter,
        #[ts(optional = nullable)] before: Option<i64>,
        #[ts(optional = nullable)] after: Option<i64>,
        limit: u32
    ) -> EventPage;
    /// The oldest matches that are newer than `seq`, oldest first.
    EventsAfter = events_after(filter: Filter, seq: i64, limit: u32) -> Vec<Event>;
    /// How many matches are older than the `seq` in `before`.
    Count = count(filter: Filter, before: i64) -> u32;
    /// The values for the filter menus.
    Facets = facets() -> Facets;
    /// Decisions in buckets of `seconds`, and the top blocked.
    Stats = stats(filter: Filter, seconds: u32) -> Stats;
    /// Every match, oldest first, as the text of a file.
    Export = export(filter: Filter, format: ExportFormat) -> String;
    /// The names of the built-in rules and of the other causes of a verdict, by id.
    RuleNames = rule_names() -> BTreeMap<String, String>;
    /// What can be done from an event, under the saved policy.
    EventOptions = event_options(seq: i64) -> EventOptions;
    /// Judges a logged event again, under a draft or else the saved policy.
    Replay = replay(seq: i64, #[ts(optional = nullable)] yaml: Option<String>) -> Replay;

    /// One event, if it is still in the log.
    Event = event(seq: i64) -> Option<Event>;
    /// How many of the matches saved work, kept secrets from the model, or were held as hijacks.
    Highlights = highlights(filter: Filter) -> Highlights;
    /// The agent sessions, the most recently active first.
    Sessions = sessions(limit: u32) -> Vec<SessionSummary>;
    /// What one session did. The start of its id is enough.
    Session = session(id: String) -> SessionStory;

    /// What was saved before calls destroyed it, newest first.
    Undoable = undoable() -> Vec<Undoable>;
    /// Puts back what is saved under an event's `saved`, or else the latest. Counts as a policy write.
    Undo = undo(#[ts(optional = nullable)] id: Option<String>) -> Undone;

    /// The saved policy.
    Policy = policy() -> PolicyFile;
    /// A draft's error, warnings, and diff from the saved policy.
    CheckPolicy = check_policy(yaml: String) -> PolicyCheck;
    /// Saves a valid policy; a conflict if the file is no longer at the revision `base`.
    SavePolicy = save_policy(yaml: String, base: String, reason: String) -> PolicyFile;
    /// Adds to a draft what has changed in the file since it was the text `original`. Saves nothing.
    MergePolicy = merge_policy(original: String, yaml: String) -> Merged;
    /// Applies an edit to a draft, or else to the saved policy, and saves nothing.
    EditPolicy = edit_policy(edit: PolicyEdit, #[ts(optional = nullable)] yaml: Option<String>) -> Proposal;
    /// The simple view of a draft, or else of the saved policy.
    Outline = outline(#[ts(optional = nullable)] yaml: Option<String>) -> PolicyOutline;
    /// The line, from 1, that holds what decided an event; null if the text does not spell it out.
    FindRule = find_rule(seq: i64, #[ts(optional = nullable)] yaml: Option<String>) -> Option<usize>;
    /// Compares two texts.
    Diff = diff(before: String, after: String) -> Diff;
    /// The library.
    Templates = templates() -> Vec<Template>;
    /// Saved versions, newest first.
    History = history() -> Vec<PolicyVersion>;
    /// What each version changed, by its id, where its reason does not say.
    HistoryTitles = history_titles() -> BTreeMap<String, String>;
    /// Saves an earlier version as the newest, and keeps what it replaces in the history. `base` is as for saving.
    Rollback = rollback(id: i64, #[ts(optional = nullable)] base: Option<String>) -> PolicyFile;
    /// The try box, under a draft or else the saved policy.
    TryAction = try_action(trial: Trial, #[ts(optional = nullable)] yaml: Option<String>) -> Verdict;
    /// What a draft would change about the last 5,000 calls.
    Impact = impact(yaml: String) -> Impact;
    /// Proposes allowing only what the server was seen doing, on top of a draft or else the saved policy.
    Learn = learn(server: String, #[ts(optional = nullable)] yaml: Option<String>) -> Proposal;

    /// The administrator's policy, and those of projects.
    TeamPolicies = team_policies() -> TeamPolicies;
    /// Lets what a project's policy loosens apply; a conflict if it is no longer at `revision`. Counts as a policy write.
    TrustProject = trust_project(folder: PathBuf, revision: String) -> ();
    /// Takes that back. Counts as a policy write.
    DistrustProject = distrust_project(folder: PathBuf) -> ();

    /// The settings, presets included. The values of the classifier's headers are masked.
    Settings = settings() -> Settings;
    /// Replaces the top-level keys that are given. A header whose value is still masked keeps its value.
    /// A change of `scorer`, `classifier` or `collector` counts as a policy write, as do `set_key` and `clear_key`.
    UpdateSettings = update_settings(#[ts(type = "Partial<Settings>")] changes: SettingsChanges) -> Settings;
    /// How many events these limits would delete.
    CountPast = count_past(retention: Retention) -> u32;
    /// Has the saved scorer, or a planned one, rate a harmless sample, and says how it went.
    TestScorer = test_scorer(#[ts(optional = nullable)] planned: Option<ScorerSettings>) -> String;
    /// The same for the classifier.
    TestClassifier = test_classifier() -> String;
    /// How far the log has been sent to the OpenTelemetry collector.
    CollectorStatus = collector_status() -> CollectorStatus;
    /// Whether the keychain holds a TypeSafe key.
    KeyStatus = key_status() -> KeyStatus;
    /// Stores the TypeSafe key in the keychain.
    SetKey = set_key(key: String) -> KeyStatus;
    /// Sends a harmless sample to TypeSafe, and fails with the reason if that does not work.
    TestKey = test_key() -> ();
    /// Removes the key.
    ClearKey = clear_key() -> KeyStatus;
}
