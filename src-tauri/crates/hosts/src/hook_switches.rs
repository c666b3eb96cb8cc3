//! Whether a host will run a hook that is installed: its off-switches, and what it asks the user to trust first.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::json;
use sha2::{Digest, Sha256};

use crate::discover::target;
use crate::document::{ConfigText, Kind, Node};
use crate::host::{FolderTrust, Hook, Off, Switch, Trust};
use crate::{HookReport, HookStatus, Hosts, Protection};

/// How many folders a sentence names.
const NAMED: usize = 3;

impl Hosts {
    /// What keeps the hook from running in any project: the state that leaves, and what the user must do.
    /// `positions` has our place in each event's list.
    pub(crate) fn hook_stopped(
        &self,
        hook: &Hook,
        document: &ConfigText,
        positions: &[usize],
    ) -> Option<(Protection, String)> {
        let no_projects = BTreeSet::new();
        if let Some((_, remedy)) = self.switched_off(hook, &no_projects).into_iter().next() {
            return Some((Protection::Unprotected, format!("Hooks are switched off. {remedy}")));
        }
        match hook.trust.as_ref()? {
            Trust::Hashes { place, keys, todo } => {
                let settings = self.read_settings(&[*place], &no_projects);
                let states = settings.first().and_then(|settings| settings.document.at(keys));
                let untrusted = hook.events.iter().zip(positions).position(|((event, _), &position)| {
                    !states.is_some_and(|states| is_trusted(states, document, event, position))
                })?;
                // The first event is the one before a tool.
                Some(match untrusted {
                    0 => (Protection::Unprotected, (*todo).into()),
                    _ => (
                        Protection::Partial,
                        format!("Calls are judged, but not all of their results are seen. {todo}"),
                    ),
                })
            }
            Trust::Folders(trust) => {
                let trusts_some = self.folder_rules(trust)?.iter().any(|rule| rule.trusts);
                let todo = format!("{}, and you trust none yet. {}", trust.limit, trust.todo);
                (!trusts_some).then_some((Protection::Unprotected, todo))
            }
        }
    }

    /// Adds to the report of a hook that runs the projects in which it does not.
    pub(crate) fn note_projects_without_hook(
        &self,
        hook: &Hook,
        projects: &BTreeSet<PathBuf>,
        report: &mut HookReport,
    ) {
        if !matches!(report.state, Protection::Protected | Protection::Partial) {
            return;
        }
        let mut without = self.switched_off(hook, projects);
        if let Some(Trust::Folders(trust)) = &hook.trust
            && let Some(rules) = self.folder_rules(trust)
        {
            report.note = Some(format!("{}.", trust.limit));
            let remedy = format!("{}. {}", trust.limit, trust.todo);
            without.extend(
                self.untrusted(&rules)
                    .into_iter()
                    .map(|folder| (folder, remedy.clone())),
            );
        }
        let mut seen = BTreeSet::new();
        without.retain(|(folder, _)| seen.insert(folder.clone()));
        let Some((_, remedy)) = without.first() else {
            return;
        };
        let mut folders: Vec<_> = without.iter().map(|(folder, _)| folder.display().to_string()).collect();
        let more = folders.split_off(folders.len().min(NAMED)).len();
        let more = if more == 0 {
            String::new()
        } else {
            format!(" and {more} more")
        };
        report.todo = Some(format!(
            "The hook does not run in {}{more}. {remedy}",
            folders.join(", ")
        ));
        report.not_in = without.into_iter().map(|(folder, _)| folder).collect();
        if report.status == HookStatus::Active {
            report.status = HookStatus::NeedsUser;
        }
        report.state = Protection::Partial;
    }

    /// Each project that switches hooks off, with the remedy. An empty path stands for everywhere.
    fn switched_off(&self, hook: &Hook, projects: &BTreeSet<PathBuf>) -> Vec<(PathBuf, String)> {
        let mut found = Vec::new();
        for switch in hook.switches {
            for settings in self.read_settings(switch.places, projects) {
                let remedy = remedy(switch, &settings.document);
                found.extend(remedy.map(|remedy| (settings.project.map(Into::into).unwrap_or_default(), remedy)));
            }
        }
        found
    }

    /// None if the host does not ask about folders.
    fn folder_rules(&self, trust: &FolderTrust) -> Option<Vec<FolderRule>> {
        let no_projects = BTreeSet::new();
        let settings = self.read_settings(trust.switch.places, &no_projects);
        // The places are in rising order of precedence.
        let deciding = settings
            .iter()
            .rfind(|settings| settings.document.at(trust.switch.keys).is_some());
        if deciding.is_some_and(|settings| remedy(&trust.switch, &settings.document).is_some()) {
            return None;
        }
        let rule = |node: &Node| {
            let path = Path::new(&node.key);
            let (folder, trusts) = match node.text()? {
                "TRUST_FOLDER" => (path, true),
                "TRUST_PARENT" => (path.parent()?, true),
                _ => (path, false),
            };
            Some(FolderRule {
                folder: target(folder),
                length: node.key.len(),
                trusts,
            })
        };
        let files = self.read_settings(trust.places, &no_projects);
        let listed = files.first().and_then(|file| file.document.root.as_ref());
        Some(listed.map_or(&[][..], Node::fields).iter().filter_map(rule).collect())
    }

    /// The folders that the user has refused to trust or has named to us, unless the work is in trusted ones below.
    fn untrusted(&self, rules: &[FolderRule]) -> BTreeSet<PathBuf> {
        let named = self
            .options
            .roots
            .iter()
            .chain(&self.options.open_roots)
            .chain(&self.options.folder);
        let named = named
            .map(|folder| target(folder))
            .filter(|folder| *folder != target(&self.system.home));
        let holds_trusted = |folder: &PathBuf| rules.iter().any(|rule| rule.trusts && rule.folder.starts_with(folder));
        let refused = rules.iter().filter(|rule| !rule.trusts).map(|rule| rule.folder.clone());
        let is_trusted = |folder: &PathBuf| {
            let above = rules.iter().filter(|rule| folder.starts_with(&rule.folder));
            above.max_by_key(|rule| rule.length).is_some_and(|rule| rule.trusts)
        };
        let folders = named.filter(|folder| !holds_trusted(folder)).chain(refused);
        folders
            .filter(|folder| folder.is_dir() && !is_trusted(folder))
            .collect()
    }
}

struct FolderRule {
    folder: PathBuf,
    /// Of the path as it is written. The longest rule that fits decides.
    length: usize,
    trusts: bool,
}

/// What to do about the switch, if it is off in this file.
fn remedy(switch: &Switch, document: &ConfigText) -> Option<String> {
    let value = document.at(switch.keys)?;
    let key = switch.keys.join(".");
    let file = document.path.display();
    match switch.off {
        Off::When(off) => (value.kind == Kind::Bool(off)).then(|| format!("Remove `{key}` from {file}.")),
        Off::WhenListed(_) if value.kind == Kind::Bool(true) => Some(format!("Remove `{key}` from {file}.")),
        Off::WhenListed(start) => {
            let listed = value
                .items()
                .iter()
                .filter_map(Node::text)
                .find(|item| item.starts_with(start))?;
            Some(format!("Take \"{listed}\" out of `{key}` in {file}."))
        }
    }
}

/// The host files its trust under `FILE:EVENT:GROUP:HANDLER`, with a hash of the entry as it was then.
fn is_trusted(states: &Node, hooks: &ConfigText, event: &str, position: usize) -> bool {
    let event_name = snake_case(event);
    let is_ours = |state: &&Node| {
        let file = state.key.strip_suffix(&format!(":{event_name}:{position}:0"));
        file.is_some_and(|file| target(file.as_ref()) == target(&hooks.path))
    };
    let group = hooks
        .at(&["hooks", event])
        .and_then(|groups| groups.items().get(position));
    let hash = group.and_then(|group| hash(hooks, group, &event_name));
    let mut states = states.fields().iter().filter(is_ours);
    states
        .any(|state| hash.is_some() && state.text_at("trusted_hash") == hash.as_deref() && !state.has("enabled", false))
}

/// SHA-256 of the entry as compact JSON, with sorted keys and the defaults filled in.
fn hash(hooks: &ConfigText, group: &Node, event_name: &str) -> Option<String> {
    let handler = group.get("hooks")?.items().first()?;
    let timeout: u64 = hooks.literal(handler.get("timeout")?).parse().ok()?;
    let handler =
        json!({"async": false, "command": handler.text_at("command")?, "timeout": timeout, "type": "command"});
    let mut identity = json!({"event_name": event_name, "hooks": [handler]});
    // A prompt has nothing to match, so its matcher does not count.
    if let Some(matcher) = group
        .text_at("matcher")
        .filter(|_| !matches!(event_name, "user_prompt_submit" | "stop"))
    {
        identity["matcher"] = matcher.into();
    }
    Some(format!("sha256:{}", hex::encode(Sha256::digest(identity.to_string()))))
}

fn snake_case(event: &str) -> String {
    let mut name = String::new();
    for letter in event.chars() {
        if letter.is_ascii_uppercase() && !name.is_empty() {
            name.push('_');
        }
        name.push(letter.to_ascii_lowercase());
    }
    name
}
