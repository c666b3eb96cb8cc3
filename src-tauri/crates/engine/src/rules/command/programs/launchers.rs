//! Programs that start another program on this machine.

use std::rc::Rc;

use super::super::options::Options;
use super::super::{Analysis, Arg, Invocation, join, marks};
use super::unknown::open_operands;
use super::{interpreters, is_known};
use crate::roles::is_listed;

/// For a program that takes a command after its options: those with a value, and how many operands come first.
pub(super) fn prefix_syntax(name: &str) -> Option<(&'static str, usize)> {
    Some(match name {
        "sudo" | "doas" | "pkexec" | "run0" | "gsudo" => (
            "-u -g -p -C -D -R -T -U -r -t -h --user --group --prompt --chdir --chroot --role --type --host \
             --close-from --command-timeout --other-user",
            0,
        ),
        "command" | "builtin" | "nohup" | "setsid" | "busybox" | "toybox" | "coreutils" | "unbuffer" | "noglob"
        | "nocorrect" | "chronic" | "fakeroot" | "winpty" | "call" | "not" => ("", 0),
        "exec" => ("-a", 0),
        "time" | "gtime" => ("-f -o --format --output", 0),
        "nice" | "ionice" => ("-n -c --adjustment --class --classdata", 0),
        "stdbuf" => ("-i -o -e --input --output --error", 0),
        "caffeinate" => ("-t -w", 0),
        "sshpass" => ("-p -f -d -P", 0),
        "timeout" | "gtimeout" => ("-s -k --signal --kill-after", 1),
        "chroot" | "chrt" | "taskset" | "gosu" | "su-exec" | "faketime" => ("--userspec --groups", 1),
        _ => return None,
    })
}

pub(super) fn prefix(analysis: &mut Analysis, call: &Invocation) -> String {
    let (valued, operands) = prefix_syntax(call.name).unwrap_or_default();
    let options = Options::leading(call.args, valued);
    let command = after_assignments(analysis, options.rest.get(operands..).unwrap_or(&[]));
    match call.name {
        "command" if options.has("-v -V") && command.len() == 1 => format!("/usr/bin/{}", command[0].text),
        "sudo" if options.has("-e --edit") => analysis.run(&[&[call.arg("sudoedit")], command].concat(), ""),
        "sudo" | "doas" if options.has("-s -i --shell --login") => match command {
            [] => interpreters::session(analysis, call),
            [script] => analysis.shell(&script.text, call.stdin, &script.span),
            _ => analysis.run(command, call.stdin),
        },
        _ => analysis.run(command, call.stdin),
    }
}

fn after_assignments<'a>(analysis: &mut Analysis, args: &'a [Arg]) -> &'a [Arg] {
    &args[args
        .iter()
        .take_while(|arg| analysis.assignment(arg) || matches!(arg.text.as_str(), "-" | "--"))
        .count()..]
}

pub(super) fn env(analysis: &mut Analysis, call: &Invocation) -> String {
    let options = Options::leading(call.args, "-u -C -S -P -a --unset --chdir --split-string --argv0");
    let cwd = Rc::clone(&analysis.cwd);
    if let Some(folder) = options.value("-C --chdir") {
        analysis.cwd = analysis.machine.absolute(&folder.text, &cwd).into();
    }
    let output = if let Some(split) = options.value("-S --split-string") {
        let script = format!("env {} \"$@\"", split.text.replace("\\_", " "));
        analysis.with_parameters("env", options.rest, |analysis| {
            analysis.shell(&script, call.stdin, &call.span)
        })
    } else {
        // Any argument with an equals sign is a variable to `env`.
        let command = after_assignments(analysis, options.rest);
        analysis.run(
            &command[command.iter().take_while(|arg| arg.text.contains('=')).count()..],
            call.stdin,
        )
    };
    analysis.cwd = cwd;
    output
}

/// Programs that take a script with `-c`.
pub(super) fn with_command_option(analysis: &mut Analysis, call: &Invocation) -> String {
    const SCRIPT: &str = "-c --command --session-command --run --call";
    let options = match call.name {
        "npx" => Options::leading(call.args, "-c -p --call --package"),
        _ => Options::anywhere(call.args, SCRIPT),
    };
    let scripts: String = options
        .values(SCRIPT)
        .map(|script| analysis.shell(&script.text, call.stdin, &script.span))
        .collect();
    match (call.name, options.operands.as_slice()) {
        ("su", _) if !options.has(SCRIPT) => interpreters::session(analysis, call),
        ("npx", _) => scripts + &analysis.run(options.rest, call.stdin),
        ("sg", [_, script]) => analysis.shell(&script.text, call.stdin, &script.span),
        _ => scripts + &runner(analysis, call),
    }
}

/// Programs that start a command somewhere after options and operands of their own.
pub(super) fn is_runner(name: &str) -> bool {
    const RUNNERS: &str = "strace ltrace dtruss valgrind perf unshare nsenter firejail bwrap sandbox-exec systemd-run \
        systemd-inhibit setpriv prlimit numactl cpulimit proxychains proxychains4 torsocks tsocks xvfb-run dbus-launch \
        dbus-run-session flatpak-spawn arch setarch wsl rtk rlwrap uvx bunx pnpx dotenv cross-env shx xcrun eatmydata \
        retry daemonize catchsegv tini dumb-init envdir chpst proot nocache if for repeat";
    is_listed(name, RUNNERS)
}

/// Runs the first known program among the arguments. One that follows an option may be its value, so the search goes on.
pub(super) fn runner(analysis: &mut Analysis, call: &Invocation) -> String {
    let mut output = marks::origin(call.stdin);
    // In cmd.exe's `if exist FILE …`, the file is not opened.
    let is_clause = matches!(call.name, "if" | "for");
    if !is_clause {
        super::irreversible::check_launched(analysis, call);
    }
    let is_program = |text: &str| !text.starts_with('-') && text != "." && is_known(text);
    for (at, arg) in call.args.iter().enumerate().filter(|(_, arg)| is_program(&arg.text)) {
        output = analysis.run(&call.args[at..], call.stdin);
        let follows_option = at > 0 && call.args[at - 1].text.starts_with('-') && call.args[at - 1].text != "--";
        if !(follows_option || arg.text.contains('/') || is_clause) {
            return output;
        }
    }
    open_operands(analysis, if is_clause { &[] } else { call.args });
    output
}

/// Runs `template` with `placeholder` replaced.
pub(super) fn run_filled(analysis: &mut Analysis, template: &[Arg], placeholder: &str, value: &str) -> String {
    let uses: usize = template.iter().map(|arg| arg.text.matches(placeholder).count()).sum();
    if !analysis.spend(uses.saturating_mul(value.len()) + template.len()) {
        return String::new();
    }
    let command: Vec<_> = template
        .iter()
        .map(|arg| arg.with(arg.text.replace(placeholder, value)))
        .collect();
    analysis.run(&command, "")
}

pub(super) fn xargs(analysis: &mut Analysis, call: &Invocation) -> String {
    const VALUED: &str = "-a -d -E -I -J -L -n -P -R -s -S --arg-file --delimiter --max-args --max-procs --max-chars \
        --process-slot-var";
    let options = Options::leading(call.args, VALUED);
    let input = options
        .value("-a --arg-file")
        .map_or_else(|| call.stdin.into(), |file| analysis.read(&file.text, "", &file.span));
    let placeholder = options
        .value("-I -J --replace")
        .map(|arg| arg.text.as_str())
        .filter(|text| !text.is_empty());
    if options.rest.is_empty() {
        return input;
    }
    if let Some(placeholder) = placeholder.or(options.has("-i --replace").then_some("{}")) {
        let lines = input.lines().chain(input.is_empty().then_some("\u{1}"));
        return lines
            .map(|line| {
                if analysis.fuel > 0 {
                    run_filled(analysis, options.rest, placeholder, line)
                } else {
                    String::new()
                }
            })
            .collect();
    }
    // Quotes group words, and `-0` or `-d` keeps a line whole.
    let is_whole = options.has("-0 -d --null --delimiter") || input.starts_with(['"', '\'']);
    let items = input.split(|c: char| matches!(c, '\n' | '\0') || (!is_whole && c.is_whitespace()));
    let items = items
        .filter(|item| !item.is_empty())
        .map(|item| call.arg(item.trim_matches(['"', '\''])));
    let items: Vec<_> = items.take_while(|_| analysis.spend(size_of::<Arg>())).collect();
    analysis.run(&[options.rest, &items].concat(), "")
}

pub(super) fn parallel(analysis: &mut Analysis, call: &Invocation) -> String {
    const VALUED: &str = "-j -P -S -a -n -N -L -I -d -C --jobs --sshlogin --arg-file --max-args --colsep --delay \
        --timeout --joblog --results --retries --halt --workdir --wd --env --tagstring --tmpdir --load --memfree --block";
    let rest = Options::leading(call.args, VALUED).rest;
    let (template, lists) = rest.split_at(
        rest.iter()
            .position(|arg| arg.text.starts_with(":::"))
            .unwrap_or(rest.len()),
    );
    let listed = lists
        .iter()
        .map(|arg| arg.text.as_str())
        .filter(|text| !text.starts_with(":::"));
    let items: Vec<_> = if lists.is_empty() {
        call.stdin.lines().collect()
    } else {
        listed.collect()
    };
    if template.is_empty() {
        return analysis.shell(&items.join("\n"), "", &call.span);
    }
    // Only a lone word is a script with its own quoting; the others are judged both joined and as they stand.
    let script = join(template);
    let quoted: Vec<_> = items
        .iter()
        .map(|item| format!("'{}'", item.replace('\'', "")))
        .collect();
    let mut output = analysis.shell(&format!("{script} {}", quoted.join(" ")), "", &call.span);
    let appended: Vec<_> = items.iter().map(|item| call.arg(*item)).collect();
    analysis.run(&[template, &appended].concat(), "");
    for item in items.iter().filter(|_| script.contains("{}")) {
        if analysis.spend(script.len()) {
            output.push_str(&run_filled(analysis, template, "{}", item));
        }
    }
    output
}

pub(super) fn watch(analysis: &mut Analysis, call: &Invocation) -> String {
    let command = Options::leading(call.args, "-n -q --interval --equexit").rest;
    analysis.run(command, "") + &analysis.shell(&join(command), "", &call.span)
}

/// Programs that take whole command lines as arguments.
pub(super) fn multiplexer(analysis: &mut Analysis, call: &Invocation) {
    for script in call.args.iter().filter(|arg| arg.text.contains(' ')) {
        analysis.shell(&script.text.replace("\\n", "\n"), "", &script.span);
    }
    runner(analysis, call);
}
