//! The JSON report on host configs, in mcp-firewall (Go)'s shape.

use std::path::Path;

use af_hosts::{FileProblem, FileReport, FileScope, HostOutcome, HostScan, ServerReport, ServerTransport};
use serde::Serialize;

#[derive(Serialize)]
pub struct Report<'a> {
    files: Vec<File<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    errors: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct File<'a> {
    file: Place<'a>,
    servers: Vec<Server<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    errors: Vec<String>,
    changed: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    restored: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    backup_path: Option<&'a Path>,
    #[serde(skip_serializing_if = "Option::is_none")]
    diff: Option<&'a str>,
}

#[derive(Serialize)]
struct Place<'a> {
    host: &'a str,
    scope: &'static str,
    path: &'a Path,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Server<'a> {
    name: &'a str,
    transport: ServerTransport,
    #[serde(skip_serializing_if = "Option::is_none")]
    command: Option<&'a str>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    args: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    url: Option<&'a str>,
    wrapped: bool,
    proxied: bool,
    #[serde(skip_serializing_if = "str::is_empty")]
    message: &'a str,
    origin_path: &'a Path,
}

impl<'a> Report<'a> {
    /// `scan` is how the files are now, after `outcome`.
    pub fn new(scan: &'a HostScan, outcome: &'a HostOutcome, is_restore: bool) -> Self {
        let describe = |host: &'a str, file: &'a FileReport| {
            let change = outcome.changes.iter().find(|change| change.path == file.path);
            let problems = file
                .error
                .iter()
                .chain(outcome.errors.iter().filter(|problem| problem.path == file.path));
            File {
                file: Place::new(host, file),
                servers: file
                    .servers
                    .iter()
                    .map(|server| Server::new(server, &file.path))
                    .collect(),
                errors: messages(problems),
                changed: change.is_some(),
                restored: change.is_some() && is_restore,
                backup_path: change.and_then(|change| change.backup.as_deref()),
                diff: change.map(|change| change.diff.as_str()),
            }
        };
        let editable = scan.files().filter(|(_, file)| file.scope != FileScope::Managed);
        let mut files: Vec<_> = editable.map(|(host, file)| describe(&host.id, file)).collect();
        files.sort_by_key(|file| file.file.path);
        let has_no_file = |problem: &&FileProblem| files.iter().all(|file| file.file.path != problem.path);
        Self {
            errors: messages(scan.errors.iter().chain(outcome.errors.iter().filter(has_no_file))),
            files,
        }
    }

    pub fn has_errors(&self) -> bool {
        !self.errors.is_empty() || self.files.iter().any(|file| !file.errors.is_empty())
    }
}

impl<'a> Place<'a> {
    fn new(host: &'a str, file: &'a FileReport) -> Self {
        let scope = match file.scope {
            FileScope::User | FileScope::Managed => "user",
            FileScope::Profile => "profile",
            FileScope::Project => "workspace",
        };
        Self {
            host: if host == "other" { "unknown" } else { host },
            scope,
            path: &file.path,
        }
    }
}

impl<'a> Server<'a> {
    fn new(server: &'a ServerReport, origin_path: &'a Path) -> Self {
        let is_remote = matches!(server.transport, ServerTransport::Http | ServerTransport::Sse);
        Self {
            name: &server.name,
            transport: if is_remote {
                ServerTransport::Http
            } else {
                server.transport
            },
            command: server.command.as_deref(),
            args: &server.args,
            url: server.url.as_deref(),
            wrapped: server.behind_firewall && !is_remote,
            proxied: server.behind_firewall && is_remote,
            message: &server.reason,
            origin_path,
        }
    }
}

/// The scan and the operation may both have met the same problem.
fn messages<'a>(problems: impl Iterator<Item = &'a FileProblem>) -> Vec<String> {
    let mut messages: Vec<_> = problems.map(ToString::to_string).collect();
    messages.sort();
    messages.dedup();
    messages
}
