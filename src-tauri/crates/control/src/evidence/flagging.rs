//! What is only observed although the mode enforces, because its policy asks about nothing and blocks nothing.

use std::path::Path;
use std::sync::Arc;

use af_engine::policy::{Policy, server_id};
use af_engine::roles::BUILT_IN;
use af_engine::{Mode, Transport};
use af_guard::{Origin, Workplace, layers};
use af_hosts::{HookReport, HostScan, Protection, ServerReport};
use af_proxy::contain;
use af_store::{ProjectRecord, Run};

use super::server::own_policy;
use super::{Evidence, is_protected, is_running, sandbox_of};
use crate::team;

/// The reason of each such server and hook.
pub(crate) const ONLY_FLAGS: &str = "The policy only flags, so nothing is blocked.";

impl Evidence {
    /// Marks each such server and hook. Returns whether nothing is left that blocks.
    pub(super) fn mark_only_flagged(&self, scan: &mut HostScan) -> bool {
        let mut any_blocks = self.runs.iter().any(|run| self.blocks_in(run));
        let mut any_flags = self.runs.iter().any(|run| self.only_flags_run(run));
        for host in &mut scan.hosts {
            let servers = host.files.iter_mut().flat_map(|file| &mut file.servers);
            for server in servers.filter(|server| is_protected(server.state) || server.state == Protection::Hooked) {
                if self.only_flags_server(&host.id, server) {
                    server.state = Protection::Observing;
                    server.reason = ONLY_FLAGS.into();
                    any_flags = true;
                } else {
                    any_blocks = true;
                }
            }
            if let Some(hook) = host.hook.as_mut().filter(|hook| is_running(hook)) {
                self.mark_hook(&host.id, hook);
                any_blocks |= is_running(hook);
                any_flags |= !is_running(hook);
            }
        }
        !any_blocks && (any_flags || !self.policy.for_server("").can_stop("", ""))
    }

    /// Whether a running process of ours can block anything.
    pub(super) fn blocks_in(&self, run: &Run) -> bool {
        self.mode_of(run) != Mode::Observe && !self.only_flags_run(run)
    }

    fn only_flags_run(&self, run: &Run) -> bool {
        let policy = self.policy_from(run.policy_file.as_deref());
        let folder = run.folder.as_deref().map(Path::new);
        !sandbox_of(run).is_sandboxed()
            && policy.is_some_and(|policy| !self.can_stop(&policy, &run.host, &run.server, folder))
    }

    fn only_flags_server(&self, host: &str, server: &ServerReport) -> bool {
        let mut runs = self.runs_of(host, &server.label).peekable();
        if runs.peek().is_some() {
            return runs.any(|run| self.only_flags_run(run));
        }
        let Some(policy) = self.policy_from(own_policy(server)) else {
            return false;
        };
        let is_local = server.url.is_none() && server.state != Protection::Hooked;
        let grants = contain::grants_under_layers(policy.for_server(&server_id(host, &server.label)));
        let is_sandboxed = is_local && self.mode_for(server) == Mode::Contain && !grants.exempt;
        !is_sandboxed && !self.can_stop(&policy, host, &server.label, server.facts.project.as_deref())
    }

    /// A hook works in every project, so it names those whose own policy makes a difference.
    fn mark_hook(&self, host: &str, hook: &mut HookReport) {
        let can_stop = |folder: Option<&Path>| self.can_stop(&self.policy, host, BUILT_IN, folder);
        let usually_stops = can_stop(None);
        let projects = ProjectRecord::all(&self.home);
        let others = projects
            .iter()
            .filter(|project| can_stop(Some(&project.folder)) != usually_stops);
        let others: Vec<_> = others.map(|project| project.folder.display().to_string()).collect();
        let others = others.join(", ");
        if !usually_stops {
            hook.state = Protection::Observing;
            hook.note = Some(match others.as_str() {
                "" => ONLY_FLAGS.into(),
                _ => format!("The policy only flags, so nothing is blocked outside {others}."),
            });
        } else if !others.is_empty() && hook.state == Protection::Protected {
            hook.state = Protection::Partial;
            hook.todo = Some(format!("Nothing is blocked in {others}. Tighten the policy there."));
        }
    }

    /// The policy in `file`, or else the user's. None if we cannot read it from here.
    fn policy_from(&self, file: Option<&Path>) -> Option<Arc<Policy>> {
        let Some(file) = file else {
            return Some(Arc::clone(&self.policy));
        };
        let file = Some(file).filter(|file| file.is_absolute() && file.is_file())?;
        let policy = Policy::parse(&std::fs::read_to_string(file).ok()?).ok()?;
        Some(team::with_administrators(policy))
    }

    fn can_stop(&self, policy: &Arc<Policy>, host: &str, server: &str, folder: Option<&Path>) -> bool {
        let with_projects = folder.map(|folder| {
            let origin = Origin {
                // Any other would also bring in the project of this process's own folder.
                transport: Transport::Hook,
                workplace: Workplace {
                    folder: Some(folder.to_string_lossy().into_owned()),
                    ..Workplace::default()
                },
                ..Origin::default()
            };
            layers::in_projects(policy, &self.home, &self.machine, &origin)
        });
        let policy = with_projects.as_ref().unwrap_or(policy);
        policy.for_server(&server_id(host, server)).can_stop(host, server)
    }
}
