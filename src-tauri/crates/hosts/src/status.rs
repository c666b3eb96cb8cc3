//! What an entry's file says about its protection, and so what protect can do for it.

use std::path::Path;

use crate::binary::is_executable;
use crate::bridge::{Bridge, OAUTH};
use crate::discover::target;
use crate::entry::{Entry, Local, Target};
use crate::routing::{Records, Routing};
use crate::wrapper::{Launcher, Wrapper, fixed_mode};
use crate::{Hosts, ServerStatus};
use ServerStatus::{Broken, Protected, Unprotected, Unreachable};
use af_engine::Mode;

const CANNOT_RUN: &str = "The firewall's program is not where this entry points, or cannot be run. Protect again.";
const OTHER_COPY: &str = "It points at another copy of Agent Firewall, with its own settings.";
const OBSERVES: &str = "Its entry sets the mode to observe, so nothing is blocked. Remove that flag.";

pub(crate) struct Status {
    pub status: ServerStatus,
    pub reason: String,
    /// We have rewritten the entry, and must give it back.
    pub must_hand_back: bool,
    pub is_banned: bool,
}

impl Hosts {
    pub(crate) fn status(&self, entry: &Entry<'_>, records: &Records) -> Status {
        let routing = self.routing_of(entry, records);
        let url = routing.route().map(|(_, upstream)| upstream).or(entry.url());
        let conflict = entry.conflict(url, entry.is_rewritten(&routing));
        let is_banned = conflict.as_ref().is_some_and(|conflict| conflict.is_banned) || entry.is_banned_by_name();
        let signs_in = url.is_some_and(|url| records.ledger.sign_in.contains(url)) && !entry.sends_credentials();
        let obstacle = match entry.target {
            Target::Remote { .. } => entry.obstacle().or(signs_in.then_some(OAUTH)),
            _ if entry.is_rewritten(&routing) => None,
            _ => entry.obstacle(),
        };
        let leave_alone = conflict.map(|conflict| conflict.reason).or(obstacle.map(Into::into));
        let (status, reason) = self.status_by_target(entry, &routing);
        let must_hand_back = leave_alone.is_some() && entry.is_rewritten(&routing);
        let (status, reason) = match leave_alone {
            Some(why) if must_hand_back => (Broken, format!("{why} Protect gives it back to the host.")),
            Some(why) if status == Unprotected => (Unreachable, why),
            _ => (status, reason.into()),
        };
        Status {
            status,
            reason,
            must_hand_back,
            is_banned,
        }
    }

    pub(crate) fn routing_of(&self, entry: &Entry<'_>, records: &Records) -> Routing {
        entry
            .direct_url()
            .map_or(Routing::Direct, |url| self.routing(records, url))
    }

    fn status_by_target(&self, entry: &Entry<'_>, routing: &Routing) -> (ServerStatus, &'static str) {
        match (&entry.target, routing) {
            (Target::Local(local), _) => self.local_status(entry, local),
            (Target::Bridged(bridge), _) => self.bridge_status(entry, bridge),
            (Target::Unknown, _) => (Unprotected, ""),
            (_, Routing::Ours { works: true, .. } | Routing::UserWritten { .. }) => (Protected, ""),
            (_, Routing::Ours { .. }) => (Broken, "Its route is gone, or the proxy has moved. Protect again."),
            (_, Routing::Lost) => (
                Broken,
                "The proxy has no route for it. Restore a backup, or put its URL back.",
            ),
            (_, Routing::Go { .. }) => (Unprotected, "mcp-firewall (Go) routes it. Protect takes it over."),
            (_, Routing::Direct) => (Unprotected, "The host connects to it directly."),
        }
    }

    fn local_status(&self, entry: &Entry<'_>, local: &Local<'_>) -> (ServerStatus, &'static str) {
        let program = Path::new(local.command.text().unwrap_or_default());
        match &local.launcher {
            Launcher::Bare => (Unprotected, "The host starts it directly."),
            Launcher::Wrapped(wrapping) if wrapping.by == Wrapper::Go => {
                (Unprotected, "mcp-firewall (Go) wraps it. Protect takes it over.")
            }
            _ if cannot_run(program) => (Broken, CANNOT_RUN),
            Launcher::Wrapped(wrapping)
                if wrapping.by == Wrapper::Protect && !self.owns(entry, program, wrapping.home.as_deref()) =>
            {
                (Unprotected, OTHER_COPY)
            }
            _ if entry.fixed_mode() == Some(Mode::Observe) => (Unreachable, OBSERVES),
            Launcher::Wrapped(_) if entry.node.has("sandboxEnabled", true) => (
                Protected,
                "Inside the host's sandbox the firewall may be unable to log or to ask you.",
            ),
            Launcher::Shell(_) | Launcher::Wrapped(_) => (Protected, ""),
        }
    }

    fn bridge_status(&self, entry: &Entry<'_>, bridge: &Bridge<'_>) -> (ServerStatus, &'static str) {
        let program = Path::new(bridge.command.text().unwrap_or_default());
        if cannot_run(program) {
            (Broken, CANNOT_RUN)
        } else if bridge.is_by_protect() && !self.owns(entry, program, bridge.home) {
            (Unprotected, OTHER_COPY)
        } else if fixed_mode(&bridge.flags) == Some(Mode::Observe) {
            (Unreachable, OBSERVES)
        } else {
            (Protected, "")
        }
    }

    /// Whether an entry that protect wrote uses this home folder. `home` is its `--home`.
    pub(crate) fn owns(&self, entry: &Entry<'_>, program: &Path, home: Option<&str>) -> bool {
        let is_home = |home: &str| target(home.as_ref()) == target(self.home.dir());
        let needs_no_flag = self.home_flag(entry.moves_home()).is_none();
        target(program) == target(&self.home.stable_binary()) && home.map_or(needs_no_flag, is_home)
    }
}

fn cannot_run(program: &Path) -> bool {
    program.is_absolute() && !is_executable(program)
}

impl Entry<'_> {
    /// Whether protect has put us in front of it.
    pub fn is_rewritten(&self, routing: &Routing) -> bool {
        match &self.target {
            Target::Local(local) => matches!(&local.launcher, Launcher::Wrapped(wrapping) if wrapping.is_by_protect()),
            Target::Bridged(bridge) => bridge.is_by_protect(),
            Target::Remote { .. } => matches!(routing, Routing::Ours { .. }),
            Target::Unknown => false,
        }
    }

    /// The flags that it gives to our program, beyond those that say which server it is.
    pub fn own_flags(&self) -> &[String] {
        match self.launcher() {
            Some(Launcher::Wrapped(wrapping)) => wrapping.flags.as_deref().unwrap_or_default(),
            Some(Launcher::Shell(flags)) => flags,
            _ => self.bridge().map_or(&[], |bridge| &bridge.flags),
        }
    }

    /// The mode that its own flags set, whatever the settings say.
    pub fn fixed_mode(&self) -> Option<Mode> {
        fixed_mode(self.own_flags())
    }
}
