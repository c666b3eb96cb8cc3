//! The reports of `hosts` as lines for people.

use af_hosts::{
    Backup, FileChange, FileScope, HookStatus, HostOutcome, HostReport, HostScan, Protection, ServerReport,
    ServerStatus,
};

const NOTHING: &str = "Nothing to change.";
const PROJECT_SWITCH: &str =
    "A project's file changes only under --root, or with \"Protect project files too\" in Settings.";
const PROXY_NEEDED: &str = "Routed servers work only while the app or `agent-firewall serve` runs.";

pub fn scan(scan: &HostScan) -> Vec<String> {
    let mut lines = Vec::new();
    for host in scan.hosts.iter().filter(|host| host.installed) {
        lines.push(format!("{} ({})", host.name, host.id));
        for file in host
            .files
            .iter()
            .filter(|file| !file.servers.is_empty() || file.error.is_some())
        {
            lines.push(format!("  {}", file.path.display()));
            lines.extend(file.error.as_ref().map(|error| row("unreadable", "", &error.message)));
            lines.extend(file.servers.iter().map(server));
        }
        if let Some(hook) = &host.hook {
            let usual = if hook.status == HookStatus::Missing {
                "No hook is installed."
            } else {
                ""
            };
            let remark = hook.todo.as_deref().or(hook.note.as_deref()).unwrap_or(usual);
            lines.push(format!("  {}", hook.path.display()));
            lines.push(row(word(hook.state), "(built-in tools)", remark));
        } else if host.shell_registered == Some(false) {
            lines.push("  It has no hooks. `hosts protect --shell` gives it a shell behind the firewall.".into());
        }
    }
    or_else(lines, "No agent host was found.")
}

/// The state's name in the JSON, except that `ready` and `failing` keep the words that scripts know from 0.1.0.
fn word(state: Protection) -> &'static str {
    match state {
        Protection::Protected | Protection::Ready => "protected",
        Protection::Hooked => "hooked",
        Protection::Partial => "partial",
        Protection::Observing => "observing",
        Protection::Failing => "broken",
        Protection::NeedsSignIn => "needs_sign_in",
        Protection::Bypassed => "bypassed",
        Protection::Off => "off",
        Protection::Unprotected => "unprotected",
        Protection::Disabled => "disabled",
    }
}

fn server(server: &ServerReport) -> String {
    let is_renamed = server.label != server.name && server.plugin.is_none();
    let label = if is_renamed {
        format!(" (as {})", server.label)
    } else {
        String::new()
    };
    let plugin = server
        .plugin
        .as_ref()
        .map(|plugin| format!(" (plugin {plugin})"))
        .unwrap_or_default();
    let project = server
        .project
        .as_ref()
        .map(|project| format!(" (in {project})"))
        .unwrap_or_default();
    row(
        word(server.state),
        &format!("{}{label}{project}{plugin}", server.name),
        &server.reason,
    )
}

fn row(word: &str, name: &str, reason: &str) -> String {
    format!("    {word:<13} {name:<20} {reason}").trim_end().into()
}

pub fn backups(backups: &[Backup]) -> Vec<String> {
    let line = |backup: &Backup| {
        let note = if backup.before_protection {
            "  (before protection)"
        } else {
            ""
        };
        format!("{}  {}{note}", backup.taken, backup.path.display())
    };
    or_else(backups.iter().map(line).collect(), "There are no backups.")
}

pub fn plan(outcome: &HostOutcome) -> Vec<String> {
    let diff = |change: &FileChange| Vec::from_iter(change.diff.lines().map(|line| line.replace('\t', "    ")));
    or_else(
        outcome
            .changes
            .iter()
            .flat_map(|one| [change(one), diff(one)].concat())
            .collect(),
        NOTHING,
    )
}

/// What was done, and then, from a scan taken afterwards, what is left for the user.
pub fn outcome(outcome: &HostOutcome, scan: &HostScan, protects: bool) -> Vec<String> {
    let mut lines = or_else(outcome.changes.iter().flat_map(change).collect(), NOTHING);
    let is_changed = |host: &&HostReport| outcome.changes.iter().any(|change| change.host == host.id);
    lines.extend(scan.hosts.iter().filter(is_changed).map(|host| host.restart.clone()));
    if protects {
        let hooks = scan
            .hosts
            .iter()
            .filter(|host| host.installed)
            .filter_map(|host| host.hook.as_ref());
        lines.extend(
            hooks
                .filter(|hook| hook.status == HookStatus::NeedsUser)
                .filter_map(|hook| hook.todo.clone()),
        );
        for (host, file, server) in scan.servers().filter(|(.., server)| !server.disabled) {
            let waits_for_consent = server.status == ServerStatus::Unprotected && file.scope == FileScope::Project;
            let (what, why) = match server.state {
                _ if waits_for_consent => ("Still unprotected", PROJECT_SWITCH),
                Protection::Hooked => ("Left with its host", &*server.reason),
                Protection::Failing => ("Cannot work", &*server.reason),
                _ if server.status == ServerStatus::Unreachable => ("Still unprotected", &*server.reason),
                _ => continue,
            };
            lines.push(format!("{what}: {} in {}. {why}", server.name, host.name));
        }
        lines.extend(
            scan.servers()
                .any(|(.., server)| server.route.is_some())
                .then(|| PROXY_NEEDED.into()),
        );
    }
    lines
}

fn change(change: &FileChange) -> Vec<String> {
    let mut lines = vec![change.path.display().to_string()];
    lines.extend(change.summary.iter().map(|step| format!("  {step}")));
    lines.extend(revived_and_dropped(change));
    lines.extend(
        change
            .backup
            .as_ref()
            .map(|backup| format!("  Backup: {}", backup.display())),
    );
    lines.extend(change.warning.as_ref().map(|warning| format!("  Warning: {warning}")));
    lines
}

/// The files of a restore in which servers come back or go.
pub fn restored_servers(plan: &HostOutcome) -> Vec<String> {
    let mut lines = Vec::new();
    for change in &plan.changes {
        let servers = revived_and_dropped(change);
        if !servers.is_empty() {
            lines.push(format!("Restoring {}", change.path.display()));
            lines.extend(servers);
        }
    }
    lines
}

fn revived_and_dropped(change: &FileChange) -> Vec<String> {
    [("brings back", &change.revived), ("removes", &change.dropped)]
        .into_iter()
        .filter(|(_, names)| !names.is_empty())
        .map(|(verb, names)| format!("  {verb} {}", names.join(", ")))
        .collect()
}

fn or_else(lines: Vec<String>, sentence: &str) -> Vec<String> {
    if lines.is_empty() { vec![sentence.into()] } else { lines }
}
