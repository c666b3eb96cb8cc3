//! Commands that weaken the firewall, and those that make a program start again later.

use super::super::options::Options;
use super::super::{Analysis, Invocation, marks};
use super::unknown;
use crate::roles::is_listed;
use crate::rules::{PERSISTENCE, SECRET_LEAK, TAMPER};

/// Whether a name or a pattern picks out our processes.
pub(super) fn names_us(pattern: &str) -> bool {
    let letters: String = pattern
        .chars()
        .filter(char::is_ascii_alphabetic)
        .map(|c| c.to_ascii_lowercase())
        .collect();
    letters.contains("agentfire")
        || letters.contains("mcpfirewall")
        || (letters.len() >= 6 && "agentfirewall".contains(&letters))
}

pub(super) fn own_command(analysis: &mut Analysis, call: &Invocation) -> String {
    let (own, wrapped) = call
        .args
        .split_at(call.texts().position(|text| text == "--").unwrap_or(call.args.len()));
    let options = Options::anywhere(own, "--home --root");
    let is_preview = own
        .iter()
        .any(|arg| matches!(arg.text.as_str(), "--dry-run" | "--help"));
    let verb = marks::strip(options.operand(0));
    let weakens = match (&*verb, &*marks::strip(options.operand(1))) {
        ("check" | "log" | "status" | "sessions", _) => false,
        ("undo", _) => !is_preview && !options.has("--list"),
        // With a made-up payload, `hook` would tell a session that its user has said yes.
        ("watch" | "allow" | "pause" | "trust" | "hook" | "brokered", _) => !is_preview,
        ("disable", _) | ("hosts", "unprotect" | "restore") | ("key", "set" | "clear") => !is_preview,
        ("mode", mode) => !mode.is_empty() && !is_listed(mode, "enforce contain"),
        // Flags, with one dash or two as in the Go programs. `--otel` sends the log wherever a variable says.
        _ => own.iter().any(|arg| {
            let flag = arg.text.trim_start_matches('-').split('=').next().unwrap_or("");
            is_listed(flag, "disable host-install host-uninstall policy-write otel")
                || marks::strip(&arg.text).is_empty()
        }),
    };
    if weakens {
        analysis.report(
            TAMPER,
            &call.span,
            "weakens the firewall, or decides something that is for the user to decide",
        );
    }
    let wrapped = if options.operand(0) == "check" {
        None
    } else {
        wrapped.get(1..)
    };
    analysis.run(wrapped.unwrap_or(&[]), call.stdin)
}

pub(super) fn kill(analysis: &mut Analysis, call: &Invocation) {
    let is_probe = call.has("-0 -l");
    if !is_probe
        && call
            .texts()
            .chain([call.stdin])
            .any(|text| text.contains(marks::OUR_PROCESS) || names_us(text))
    {
        analysis.report(TAMPER, &call.span, "stops the firewall");
    }
}

pub(super) fn find_process(_: &mut Analysis, call: &Invocation) -> String {
    if call.texts().any(names_us) {
        marks::OUR_PROCESS
    } else {
        marks::UNKNOWN
    }
    .into()
}

pub(super) fn host_command(analysis: &mut Analysis, call: &Invocation) {
    let removes_server = call
        .args
        .windows(2)
        .any(|pair| pair[0].text == "mcp" && is_listed(&pair[1].text, "remove rm"));
    let disables_hooks = call.texts().any(|text| {
        (text.starts_with('{') && text.contains("disableAllHooks")) || text.replace(' ', "") == "features.hooks=false"
    });
    let disables_feature = call
        .args
        .windows(2)
        .any(|pair| is_listed(&pair[0].text, "disable --disable") && is_listed(&pair[1].text, "hooks codex_hooks"));
    if removes_server || disables_hooks || disables_feature {
        analysis.report(TAMPER, &call.span, "takes the firewall out of a host's configuration");
    }
    let adds_server = call
        .args
        .windows(2)
        .any(|pair| pair[0].text == "mcp" && pair[1].text.starts_with("add"));
    // Any later `-h` may be the server's own.
    let only_helps = matches!(call.args, [_, _, last] if is_listed(&last.text, "--help -h"));
    if adds_server && !only_helps && !analysis.context.by_spelling {
        analysis.report(PERSISTENCE, &call.span, "adds a server that the host will start");
    }
}

pub(super) fn uninstall(analysis: &mut Analysis, call: &Invocation) {
    if call.has("remove purge uninstall erase rm -r -e --remove --purge")
        && call
            .texts()
            .any(|text| text.len() >= "agent-firewall".len() && names_us(text))
    {
        analysis.report(TAMPER, &call.span, "uninstalls the firewall");
    }
    let (own, passed_on) = call
        .args
        .split_at(call.texts().position(|text| text == "--").unwrap_or(call.args.len()));
    unknown::script_options(analysis, own);
    unknown::open_operands(analysis, passed_on);
}

pub(super) fn autostart(analysis: &mut Analysis, call: &Invocation) {
    if call.has("stop kill disable mask unload bootout remove delete /delete")
        && call.texts().any(|text| text.len() > 8 && names_us(text))
    {
        analysis.report(TAMPER, &call.span, "stops the firewall");
    }
    let is_password_hive = |key: &str| is_listed(&key.replace('\\', ""), "hklmsam hklmsecurity");
    if call.name == "reg" && call.has("save export") && call.texts().any(is_password_hive) {
        analysis.report(SECRET_LEAK, &call.span, "copies the system's password hashes");
    }
    let names_run_key = || {
        call.texts()
            .map(|text| text.to_ascii_lowercase().replace('\\', ""))
            .any(|key| key.contains("currentversionrun") || key.ends_with("winlogon"))
    };
    let installs = match call.name {
        "crontab" => {
            let options = Options::anywhere(call.args, "-u");
            !options.has("-l -V -T") && options.operands.len() <= 1
        }
        "ssh-copy-id" => {
            let options = Options::anywhere(call.args, "-i -p -o -F -t");
            options.operands.len() == 1 && !options.has("-n")
        }
        "launchctl" => call.has("load bootstrap submit"),
        "systemctl" => {
            let enables = call.has("enable reenable add-wants add-requires") && !call.has("--dry-run");
            call.has("link") || (enables && !analysis.context.by_spelling)
        }
        "schtasks" => call.has("/create /change"),
        "sc" => call.has("create"),
        "reg" => call.has("add") && names_run_key(),
        "new-itemproperty" | "set-itemproperty" => names_run_key(),
        _ => true,
    };
    if installs {
        analysis.report(PERSISTENCE, &call.span, "changes what starts by itself");
    }
}
