//! Which limits hold, and why the others do not.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::request::Grants;

/// One promise of the sandbox.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Limit {
    /// No network, except through our proxy.
    Network,
    /// Granted hosts can be reached through our proxy.
    Hosts,
    /// Secret stores are hidden, and only granted folders are writable.
    Files,
    /// Only listed programs start.
    Programs,
    /// No process outside can be signalled or traced.
    Processes,
}

impl Limit {
    pub const ALL: [Self; 5] = [Self::Network, Self::Hosts, Self::Files, Self::Programs, Self::Processes];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Network => "network",
            Self::Hosts => "hosts",
            Self::Files => "files",
            Self::Programs => "programs",
            Self::Processes => "processes",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct LimitStatus {
    pub limit: Limit,
    pub holds: bool,
    /// Why it does not hold; empty when it does.
    pub reason: String,
}

/// What a system can enforce.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[ts(rename = "SandboxSupport")]
pub struct Support {
    /// What does the enforcing, such as "Landlock 6 and seccomp".
    pub mechanism: String,
    /// One entry for each [`Limit`].
    pub limits: Vec<LimitStatus>,
}

impl Support {
    pub(crate) fn new(mechanism: impl Into<String>, obstacle: impl Fn(Limit) -> Option<&'static str>) -> Self {
        let status = |limit| {
            let reason = obstacle(limit);
            LimitStatus {
                limit,
                holds: reason.is_none(),
                reason: reason.unwrap_or_default().into(),
            }
        };
        Self {
            mechanism: mechanism.into(),
            limits: Limit::ALL.map(status).into(),
        }
    }

    /// What cannot be enforced, as one line; `None` when everything can.
    pub fn missing(&self) -> Option<String> {
        missing(&self.limits)
    }
}

/// The sandbox that one server was started in. The default is no sandbox.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
#[ts(rename = "SandboxReport")]
pub struct Report {
    /// Whether it started in contain mode. Flags can ask for limits without it.
    pub contain: bool,
    /// Whether it is the sandbox of `run`, which is the same in every mode.
    pub agent: bool,
    pub mechanism: String,
    /// The limits that were asked for.
    pub limits: Vec<LimitStatus>,
    /// The policy's grants at the start.
    pub policy: Grants,
    /// The hosts that the policy and the flags granted at the start. A change of the policy's applies at once.
    pub hosts: Vec<String>,
    /// Folders that it can write to, when files are limited.
    pub writable: Vec<String>,
    /// Programs that it can start, launchers included, when programs are limited.
    pub programs: Vec<String>,
    /// Consequences that a user would not expect, as sentences.
    pub notes: Vec<String>,
}

impl Report {
    pub fn holds(&self, limit: Limit) -> bool {
        self.limits.iter().any(|status| status.limit == limit && status.holds)
    }

    /// Whether any limit is in force. It stays so until the server ends, whatever the mode or the toggle says.
    pub fn is_sandboxed(&self) -> bool {
        self.limits.iter().any(|status| status.holds)
    }

    /// What was asked for and does not hold, as one line.
    pub fn missing(&self) -> Option<String> {
        missing(&self.limits)
    }

    /// The same, now that the policy grants `hosts`. The flags' hosts stay.
    pub fn with_policy_hosts(mut self, hosts: Vec<String>) -> Self {
        if self.holds(Limit::Network) {
            let from_flags = self.hosts.drain(..).skip(self.policy.hosts.len());
            self.hosts = hosts.into_iter().chain(from_flags).collect();
        }
        self
    }

    /// Whether a start now would give another sandbox. `contain` is: protection on, and the mode contain.
    pub fn needs_restart(&self, contain: bool, policy: &Grants) -> bool {
        if self.agent {
            return false;
        }
        let asked = |limit| self.limits.iter().any(|status| status.limit == limit);
        let contain = contain && !policy.exempt;
        let at_start = Grants {
            hosts: self.policy.hosts.clone(),
            ..policy.clone()
        };
        contain != self.contain
            || (contain && at_start != self.policy)
            || (asked(Limit::Programs) && policy.programs != self.policy.programs)
    }
}

fn missing(limits: &[LimitStatus]) -> Option<String> {
    let lacking: Vec<_> = limits.iter().filter(|status| !status.holds).collect();
    let causes: Vec<_> = lacking
        .chunk_by(|a, b| a.reason == b.reason)
        .map(|group| {
            let names: Vec<_> = group.iter().map(|status| status.limit.as_str()).collect();
            format!("{} ({})", names.join(", "), group[0].reason)
        })
        .collect();
    (!causes.is_empty()).then(|| causes.join("; "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn limits_with_one_cause_are_named_together() {
        let support = Support::new("", |limit| {
            matches!(limit, Limit::Files | Limit::Programs).then_some("too old")
        });
        assert_eq!(support.missing().unwrap(), "files, programs (too old)");
        assert_eq!(Support::new("", |_| None).missing(), None);
    }

    #[test]
    fn only_a_change_that_reaches_the_sandbox_needs_a_restart() {
        let none = Grants::default();
        let folder = Grants {
            write: vec!["/data".into()],
            ..Grants::default()
        };
        let host = Grants {
            hosts: vec!["example.com".into()],
            ..Grants::default()
        };
        let free = Report::default();
        assert!(!free.needs_restart(false, &host) && free.needs_restart(true, &none));

        let contained = Report {
            contain: true,
            ..Report::default()
        };
        assert!(!contained.needs_restart(true, &none));
        assert!(contained.needs_restart(true, &folder) && contained.needs_restart(false, &none));

        let network = LimitStatus {
            limit: Limit::Network,
            holds: true,
            reason: String::new(),
        };
        let offline = Report {
            limits: vec![network],
            ..Report::default()
        };
        assert!(!offline.needs_restart(false, &host) && !offline.needs_restart(false, &folder));
        assert!(!contained.needs_restart(true, &host));

        let exempt = Grants {
            exempt: true,
            ..Grants::default()
        };
        assert!(contained.needs_restart(true, &exempt) && !free.needs_restart(true, &exempt));
    }
}
