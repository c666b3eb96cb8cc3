//! From their flags to the words of one of our subcommands.

use std::ffi::OsString;
use std::fmt::Display;

use af_engine::Mode;
use af_store::Routes;

use super::Usage;
use super::flags::{Flags, undefined};

const GATEWAY_FLAGS: [&str; 3] = ["listen", "target", "backend"];
/// Where agent-firewall (Go) runs its demo, and sends requests by default.
const DEMO_TARGET: &str = "http://127.0.0.1:8287";

/// One of our command lines, as it is put together.
struct Line<'a> {
    flags: &'a Flags,
    words: Vec<OsString>,
}

impl<'a> Line<'a> {
    fn new(subcommand: &str, flags: &'a Flags) -> Self {
        Self {
            flags,
            words: vec![subcommand.into()],
        }
    }

    /// In one word, so that a value which starts with a dash stays a value.
    fn set(mut self, name: &str, values: impl IntoIterator<Item = impl Display>) -> Self {
        self.words
            .extend(values.into_iter().map(|value| format!("--{name}={value}").into()));
        self
    }

    fn switch(mut self, name: &str, is_on: bool) -> Self {
        self.words.extend(is_on.then(|| format!("--{name}").into()));
        self
    }

    /// For the flags that we spell as they do.
    fn keep(self, names: &[&str]) -> Self {
        let flags = self.flags;
        names.iter().fold(self, |line, name| line.set(name, flags.text(name)))
    }

    fn guard(self) -> Result<Self, Usage> {
        let mode = mode(self.flags)?;
        Ok(self.keep(&["policy"]).set("mode", mode))
    }

    fn dashboard(self, address: Option<&str>) -> Self {
        let Some(address) = address else { return self };
        let flags = self.flags;
        let versions = flags
            .integer("policy-history")
            .map(|versions| versions.clamp(0, u32::MAX.into()));
        self.set("ui", [address])
            .keep(&["ui-path", "api-token", "allow-origins"])
            .switch("policy-write", flags.is_on("policy-write"))
            .set("policy-history", versions)
    }

    fn server(mut self) -> Result<Self, Usage> {
        let flags = self.flags;
        if flags.command.is_empty() {
            return Err(Usage("no server command was given: put it after --".into()));
        }
        self = self.set("server-framing", flags.text("server-framing").map(framing));
        self.words.extend(sandbox(flags)?.into_iter().map(OsString::from));
        self.words.push("--".into());
        self.words.extend_from_slice(&flags.command);
        Ok(self)
    }
}

pub fn help(flags: &Flags) -> Option<Vec<OsString>> {
    [("help", "--help"), ("h", "-h")]
        .into_iter()
        .find(|(name, _)| flags.is_on(name))
        .map(|(_, ours)| vec![ours.into()])
}

/// Both programs have `-listen`. On its own, the program's name tells them apart.
pub fn is_gateway(flags: &Flags, has_go_name: bool) -> bool {
    let only_listens = flags.names().next().is_some() && flags.names().all(|name| name == "listen");
    flags.names().any(|name| name == "target" || name == "backend") || (only_listens && !has_go_name)
}

pub fn gateway(flags: &Flags) -> Result<Vec<OsString>, Usage> {
    if let Some(name) = flags.names().find(|name| !GATEWAY_FLAGS.contains(name)) {
        return Err(undefined(name));
    }
    let target = flags.text("target").unwrap_or(DEMO_TARGET);
    let is_demo = !flags.is_off("backend") && target.trim_end_matches('/') == DEMO_TARGET;
    Ok(Line::new("gateway", flags)
        .keep(&["listen"])
        .set("target", (!is_demo).then_some(target))
        .words)
}

/// `discover`, `serve` or `wrap`.
pub fn mcp(flags: &Flags) -> Result<Vec<OsString>, Usage> {
    let listen = flags.text("listen");
    let ui = flags.text("ui");
    let line = if flags.is_on("discover") {
        let timeout = flags.duration("discover-timeout").filter(|timeout| !timeout.is_zero());
        Line::new("discover", flags)
            .guard()?
            .keep(&["protocol-version"])
            .set("out", flags.text("discover-out"))
            .set("timeout", timeout.map(|timeout| timeout.as_secs_f64()))
            .server()?
    } else if listen.is_some() {
        Line::new("serve", flags)
            .guard()?
            .keep(&["listen", "path", upstream_flag(flags)])
            .set("max-body", flags.positive::<usize>("max-body"))
            .dashboard(ui.or(listen))
    } else if ui.is_some() && flags.command.is_empty() {
        Line::new("serve", flags)
            .guard()?
            .switch("no-proxy", true)
            .dashboard(ui)
    } else {
        let client_framing = framing(flags.text("client-framing").unwrap_or_default());
        Line::new("wrap", flags)
            .guard()?
            .set("client-framing", [client_framing])
            .dashboard(ui)
            .server()?
    };
    Ok(line.words)
}

/// None leaves the mode to our own switch.
pub fn mode(flags: &Flags) -> Result<Option<Mode>, Usage> {
    let Some(mode) = flags.text("mode") else {
        return Ok(flags.is_on("dry-run").then_some(Mode::Observe));
    };
    let invalid = |_| {
        Usage(format!(
            "invalid value {mode:?} for flag -mode: expected observe, enforce or contain"
        ))
    };
    mode.parse().map(Some).map_err(invalid)
}

/// Our flags for the sandbox that theirs ask for.
pub fn sandbox(flags: &Flags) -> Result<Vec<String>, Usage> {
    let no_network = flags.is_on("no-network") || mode(flags)? == Some(Mode::Contain);
    let switches = [
        (no_network, "--no-network"),
        (flags.is_on("no-network-best-effort"), "--best-effort"),
    ];
    let switches = switches
        .into_iter()
        .filter_map(|(is_on, switch)| is_on.then_some(switch));
    let programs = flags.list("allow-bin").flat_map(|program| ["--allow-bin", program]);
    Ok(switches.chain(programs).map(String::from).collect())
}

/// A routes file overrides the one upstream, unless it holds no routes.
fn upstream_flag(flags: &Flags) -> &'static str {
    let is_empty = |file: &str| Routes::load_file(file.as_ref()).is_ok_and(|file| file.routes.is_empty());
    if flags.text("upstream").is_some() && flags.text("routes").is_none_or(is_empty) {
        "upstream"
    } else {
        "routes"
    }
}

fn framing(text: &str) -> &'static str {
    ["line", "lsp"]
        .into_iter()
        .find(|known| text.trim().eq_ignore_ascii_case(known))
        .unwrap_or("auto")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn translated(line: &str) -> String {
        let flags = Flags::parse(&line.split(' ').map(OsString::from).collect::<Vec<_>>()).unwrap();
        let words = if is_gateway(&flags, false) {
            gateway(&flags)
        } else {
            mcp(&flags)
        };
        words.unwrap().join(" ".as_ref()).into_string().unwrap()
    }

    #[test]
    fn the_demo_answers_only_in_place_of_the_default_target() {
        for (theirs, ours) in [
            ("-backend", "gateway"),
            ("-listen :1 -target http://127.0.0.1:8287/", "gateway --listen=:1"),
            ("-backend=false", "gateway --target=http://127.0.0.1:8287"),
            ("-target http://a", "gateway --target=http://a"),
        ] {
            assert_eq!(translated(theirs), ours);
        }
    }

    #[test]
    fn the_first_that_applies_decides_and_takes_only_its_own_flags() {
        for (theirs, ours) in [
            (
                "-listen :1 -discover -discover-timeout 1m30s x",
                "discover --timeout=90 -- x",
            ),
            (
                "-listen :1 -upstream u -max-body 0 -no-network x",
                "serve --listen=:1 --upstream=u --ui=:1",
            ),
            (
                "-ui :2 -policy-history -1",
                "serve --no-proxy --ui=:2 --policy-history=0",
            ),
            (
                "-api-token t -dry-run -server-framing ? x",
                "wrap --mode=observe --client-framing=auto --server-framing=auto -- x",
            ),
            (
                "-dry-run -mode Contain -client-framing LSP x",
                "wrap --mode=contain --client-framing=lsp --no-network -- x",
            ),
        ] {
            assert_eq!(translated(theirs), ours);
        }
    }
}
