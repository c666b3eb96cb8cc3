//! Programs that run a command on another machine or in a container.

use std::rc::Rc;

use super::super::options::Options;
use super::super::{Analysis, Invocation, join, marks};
use super::{interpreters, launchers, unknown};
use crate::paths::strip_prefix_ignoring_case;
use crate::roles::is_listed;
use crate::rules::files::Use;

pub(super) fn ssh(analysis: &mut Analysis, call: &Invocation) -> String {
    const VALUED: &str = "-B -b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w";
    let valued = if call.name == "autossh" {
        &format!("{VALUED} -M")
    } else {
        VALUED
    };
    let before = Options::leading(call.args, valued);
    let after = Options::leading(before.rest.get(1..).unwrap_or(&[]), valued);
    for option in before.values("-o").chain(after.values("-o")) {
        let settings = ["ProxyCommand", "LocalCommand", "RemoteCommand"];
        if let Some(script) = settings
            .iter()
            .find_map(|name| strip_prefix_ignoring_case(&option.text, name))
        {
            analysis.shell(script.trim_start_matches('='), "", &option.span);
        }
    }
    let cwd = std::mem::replace(&mut analysis.cwd, Rc::from(analysis.machine.home.as_str()));
    let output = analysis.elsewhere(|analysis| match after.rest {
        [] => interpreters::session(analysis, call),
        [first, ..] => {
            // What was meant, as well as what the other shell makes of it.
            analysis.run(if after.rest.len() > 1 { after.rest } else { &[] }, call.stdin);
            analysis.shell(&join(after.rest), call.stdin, &(first.span.start..call.span.end))
        }
    });
    analysis.cwd = cwd;
    output
}

pub(super) fn docker(analysis: &mut Analysis, call: &Invocation) -> String {
    const SWITCHES: &str = "-d -i -t -T -P -q --detach --interactive --tty --rm --privileged --init --read-only \
        --publish-all --no-deps --service-ports --no-TTY --no-tty --build --quiet --remove-orphans --use-aliases \
        --no-healthcheck --oom-kill-disable --sig-proxy --latest --replace";
    let Some(verb) = call.texts().position(|text| is_listed(text, "exec run create cp")) else {
        return if call.has("unshare") {
            launchers::runner(analysis, call)
        } else {
            marks::origin(call.stdin)
        };
    };
    let args = &call.args[verb + 1..];
    if call.args[verb].text == "cp" {
        return analysis.run(&[&[call.arg("cp")], args].concat(), call.stdin);
    }
    let options = Options::leading_except(args, SWITCHES);
    for volume in options.values("-v --volume") {
        analysis.touch(volume.text.split(':').next().unwrap_or(""), Use::Open, &volume.span);
    }
    for mount in options.values("--mount") {
        let source = |field: &'_ str| field.starts_with("source=") || field.starts_with("src=");
        if let Some((_, path)) = mount
            .text
            .split(',')
            .find(|field| source(field))
            .and_then(|field| field.split_once('='))
        {
            analysis.touch(path, Use::Open, &mount.span);
        }
    }
    super::irreversible::check_image(analysis, &call.with_args(options.rest));
    let command = options.rest.get(1..).unwrap_or(&[]);
    match options.value("--entrypoint") {
        Some(program) => analysis.run(&[std::slice::from_ref(program), command].concat(), call.stdin),
        // An image is often named after its entry point, as `alpine/git` is.
        None if options.rest.first().is_some_and(|image| image.text.ends_with("/git")) => {
            analysis.run(options.rest, "")
        }
        None => analysis.run(
            &command[usize::from(command.first().is_some_and(|arg| arg.text == "--"))..],
            call.stdin,
        ),
    }
}

pub(super) fn kubectl(analysis: &mut Analysis, call: &Invocation) -> String {
    let start = call.texts().position(|text| text == "--");
    if let Some(at) = start {
        analysis.run(&call.args[at + 1..], call.stdin)
    } else if let Some(at) = call.texts().position(|text| is_listed(text, "exec rsh")) {
        launchers::runner(analysis, &call.with_args(&call.args[at + 1..]))
    } else {
        unknown::open_operands(analysis, call.args);
        marks::origin(call.stdin)
    }
}
