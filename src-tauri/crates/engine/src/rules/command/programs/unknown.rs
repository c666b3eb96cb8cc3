//! Programs that we do not know. They may start what their arguments spell, and open any file that they are given.

use super::super::{Analysis, Arg, Invocation, marks};
use super::{databases, interpreters, is_known, launchers, name_of};
use crate::paths;
use crate::roles::{is_listed, words};
use crate::rules::files::Use;

/// Their `rm` removes from the index what history still has.
const VERSION_CONTROL: &str = "hg svn jj bzr fossil p4 dvc sl";
/// Their `rm` uninstalls a package.
const PACKAGE_MANAGERS: &str = "npm pnpm yarn";
/// No program has such a name: "Never use rm -rf" is a sentence.
const SENTENCE_OPENERS: &str = "never always avoid i we you they it this that the why how what";

pub(super) fn program(analysis: &mut Analysis, call: &Invocation) -> String {
    if call.name.is_empty() {
        return nameless(analysis, call);
    }
    if is_listed(call.name, SENTENCE_OPENERS) {
        open_operands(analysis, call.args);
        return marks::origin(call.stdin);
    }
    hosted_code(analysis, call);
    script_options(analysis, call.args);
    let is_own_verb = |at: usize| {
        is_listed(call.name, VERSION_CONTROL)
            || (is_listed(call.name, PACKAGE_MANAGERS) && at == 0 && call.args[0].text == "rm")
    };
    if let Some(at) = spelt_command(call.args).filter(|&at| !is_own_verb(at)) {
        analysis.run(&call.args[at..], call.stdin);
    }
    // These make or choose an environment, which is often called `.env`.
    if matches!(call.texts().next(), Some("venv" | "env" | "activate")) {
        return marks::UNKNOWN.into();
    }
    let verb = call
        .texts()
        .take(4)
        .position(|text| is_listed(text, "run exec x dlx shell ssh"));
    let Some(at) = call.texts().position(|text| text == "--").or(verb) else {
        open_operands(analysis, call.args);
        return marks::origin(call.stdin);
    };
    let (own, command) = call.args.split_at(at + 1);
    open_operands(analysis, own);
    if call.name == "uv" && command.last().is_some_and(|script| script.text == "-") {
        analysis.run(&[call.arg("python")], call.stdin);
    }
    // `vagrant ssh -c SCRIPT`, `adb shell SCRIPT`.
    let is_remote = own.iter().any(|arg| is_listed(&arg.text, "shell ssh"));
    if let Some(script) = command.last().filter(|last| is_remote && last.text.contains(' ')) {
        analysis.shell(&script.text, "", &script.span);
    }
    launchers::runner(analysis, &call.with_args(command))
}

/// The name comes from a variable: it could be `rm`, `git`, or nothing at all.
fn nameless(analysis: &mut Analysis, call: &Invocation) -> String {
    let may_remove = call
        .texts()
        .any(|text| ["-r", "-R", "-f"].iter().any(|option| text.starts_with(option)));
    for name in ["git"].into_iter().chain(may_remove.then_some("rm")) {
        analysis.run(&[&[call.arg(name)], call.args].concat(), call.stdin);
    }
    open_operands(analysis, call.args);
    analysis.run(call.args, call.stdin) + &marks::origin(call.stdin)
}

/// Where the arguments go on with `rm -…` or `sh -c`, which no program takes for anything but a command.
fn spelt_command(args: &[Arg]) -> Option<usize> {
    args.windows(2).position(|pair| match pair[1].text.as_str() {
        option if !option.starts_with('-') => false,
        option if option.ends_with('c') => is_listed(&name_of(&pair[0].text), "sh bash zsh dash"),
        _ => matches!(pair[0].text.as_str(), "rm" | "/bin/rm" | "/usr/bin/rm"),
    })
}

/// Options that commonly take a command line.
pub(super) fn script_options(analysis: &mut Analysis, args: &[Arg]) {
    let is_watcher = args.first().is_some_and(|verb| verb.text == "watch");
    let mut previous = "";
    for arg in args {
        let attached = arg
            .text
            .split_once('=')
            .filter(|(name, _)| name.starts_with("--") || *name == "commands");
        let (option, script) = attached.unwrap_or((previous, &arg.text));
        let starts_program = || script.split_once(' ').is_some_and(|(program, _)| is_known(program));
        let is_script = match option {
            "--command" | "--sql" | "--exec" => true,
            "-c" | "--cmd" | "--run" | "--shell" | "--script" | "--scripts" | "cmd.run" => starts_program(),
            "-s" => is_watcher,
            _ => false,
        };
        if is_script {
            analysis.shell(script, "", &arg.span);
        } else if option == "commands" {
            // A cloud's list of lines: `commands=["…","…"]`.
            analysis.shell(
                &script.trim_matches(['[', ']', '"']).replace("\",\"", "\n"),
                "",
                &arg.span,
            );
        }
        previous = &arg.text;
    }
}

/// Frameworks and clouds have subcommands that take SQL or code, such as `wp db query` and `rails runner`.
pub(super) fn hosted_code(analysis: &mut Analysis, call: &Invocation) {
    let is_about_sql = |word: &str| word.ends_with("sql") || is_listed(word, "db dbshell dbconsole query database");
    let verbs = || {
        call.texts()
            .take(4)
            .filter(|text| text.len() < 32 && !text.contains([' ', '.', '/']))
    };
    if verbs().chain([call.name]).flat_map(words).any(is_about_sql) {
        databases::client(analysis, call);
    }
    let language = match verbs().find(|verb| matches!(*verb, "runner" | "tinker" | "shell")) {
        Some("shell") if call.name.starts_with("python") || call.name == "django-admin" => "python",
        Some("runner" | "tinker") => "ruby",
        _ => return,
    };
    if let Some((code, language)) = call.args.last().zip(interpreters::language_of(language)) {
        analysis.code(code.text.trim_start_matches("--execute="), language, "", &code.span);
    }
}

/// Judges each argument as a file that is opened, except those that a program uses without showing them.
pub(super) fn open_operands(analysis: &mut Analysis, args: &[Arg]) {
    const USED_IN_PLACE: &str = "i e identity key keyfile env envfile dotenv kubeconfig exclude ignore name prefix";
    let mut option = "";
    for arg in args {
        let name = arg.text.split_once('=').map_or(option, |(name, _)| name);
        if !words(name).any(|word| is_listed(word, USED_IN_PLACE)) {
            open_operand(analysis, arg);
        }
        option = if arg.text.starts_with('-') && !arg.text.contains('=') {
            &arg.text
        } else {
            ""
        };
    }
}

pub(super) fn open_operand(analysis: &mut Analysis, arg: &Arg) {
    let path = arg
        .text
        .split_once('=')
        .map_or(arg.text.as_str(), |(_, value)| value)
        .trim_start_matches(['@', '<']);
    let is_prose = path.contains(char::is_whitespace) || path.contains("://") || path.starts_with('-');
    if paths::is_rooted(path) || !is_prose {
        analysis.touch(path, Use::Open, &arg.span);
    }
}
