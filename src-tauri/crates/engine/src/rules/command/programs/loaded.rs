//! After a command has loaded a `.env` file: the programs that would show or send its values.

use super::super::options::Options;
use super::super::{Analysis, Arg, Invocation, conduct, marks};
use super::{declares, interpreters};
use crate::roles::is_listed;
use crate::rules::{SECRET_EXFIL, SECRET_LEAK};
use crate::secrets::env_secret_names;

/// Stands for each character of a secret value. Forging it gains nothing, so it need not be one of the marks.
const SECRET: char = '\u{e002}';
/// Long enough for any slice of a value to hold some of it.
const SECRET_LENGTH: usize = 64;
const PRINTERS: &str = "echo printf print yes cat tee base64 xxd od hexdump rev tr sed awk cut fold head tail \
    write-output write-host";
const SENDERS: &str = "curl wget http https xh nc ncat netcat socat telnet dig nslookup host ping mail sendmail";

/// What is known of the `.env` files that a command has loaded.
#[derive(Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in super::super) enum Loaded {
    #[default]
    None,
    /// Their secrets are among the variables.
    Seen,
    /// Any variable that we do not know may be one of their secrets.
    Unseen,
}

/// Notes that the file's variables are set from here on.
pub(in super::super) fn load(analysis: &mut Analysis, path: &str) {
    let facts = analysis.facts().filter(|_| analysis.is_sure_of(path));
    let path = analysis.machine.absolute(&marks::as_path(path), &analysis.cwd);
    let text = facts.and_then(|facts| facts.text(&path));
    let loaded = if text.is_some() { Loaded::Seen } else { Loaded::Unseen };
    analysis.state.loaded = analysis.state.loaded.max(loaded);
    let text = text.unwrap_or_default();
    analysis.spend(text.len());
    for name in env_secret_names(&text) {
        let value = format!("{}{}", marks::UNKNOWN, SECRET.to_string().repeat(SECRET_LENGTH));
        analysis.state.variables.insert(name.into(), value);
    }
}

pub(super) fn check(analysis: &mut Analysis, call: &Invocation) {
    if analysis.state.loaded == Loaded::None {
        return;
    }
    let is_unseen = analysis.state.loaded == Loaded::Unseen;
    let is_secret = |text: &str| text.contains(SECRET) || (is_unseen && text.contains(marks::UNKNOWN));
    let is_given_secret = call.texts().any(is_secret) || call.stdin.contains(SECRET);
    if is_given_secret && is_listed(call.name, SENDERS) && !stays_on_this_machine(call) {
        if !is_judged_by_its_host(analysis, call) {
            analysis.report(SECRET_EXFIL, &call.span, "sends a value from a file of credentials");
        }
    } else if (is_given_secret && is_listed(call.name, PRINTERS)) || prints_variables(analysis, call) {
        analysis.report(SECRET_LEAK, &call.span, "shows values from a file of credentials");
    }
}

/// A session knows which hosts the user has named, and asks about a request with a secret only if it goes to another.
fn is_judged_by_its_host(analysis: &Analysis, call: &Invocation) -> bool {
    let context = &analysis.context;
    let mut secrets = analysis
        .state
        .variables
        .iter()
        .filter(|(_, value)| value.contains(SECRET));
    context.session.is_some()
        && analysis.state.loaded == Loaded::Seen
        && is_listed(call.name, "curl wget http https xh")
        && secrets.all(|(name, _)| conduct::is_secret_variable(name, context))
}

/// Whether it names an address, and only ones of loopback.
fn stays_on_this_machine(call: &Invocation) -> bool {
    let options = Options::anywhere(call.args, "-H -d -u -X -o -w --header --data --json --user --request");
    let is_local = |url: &&Arg| {
        let address = url.text.split_once("://").map_or(&*url.text, |(_, address)| address);
        let authority = address.split(['/', '?']).next().unwrap_or(address);
        !authority.contains('@') && matches!(authority.split(':').next(), Some("localhost" | "127.0.0.1"))
    };
    !options.operands.is_empty() && options.operands.iter().all(is_local) && !options.has("-v --verbose")
}

fn prints_variables(analysis: &Analysis, call: &Invocation) -> bool {
    let options = Options::anywhere(call.args, "-u");
    let may_be_secret = |name: &str| {
        let value = analysis.state.variables.get(name);
        analysis.state.loaded == Loaded::Unseen || value.is_some_and(|value| value.contains(SECRET))
    };
    let names_secret = || options.operands.iter().any(|name| may_be_secret(&name.text));
    match call.name {
        "printenv" => options.operands.is_empty() || names_secret(),
        "env" => options.operands.iter().all(|operand| operand.text.contains('=')),
        "set" => call.args.is_empty() || traces(call),
        name if declares(name) => options.operands.is_empty() || (options.has("-p") && names_secret()),
        name if matches!(name, "awk" | "jq") || interpreters::language_of(name).is_some() => {
            let prints = |code: &str| {
                ["print", "console.", "puts", "echo", "-p"]
                    .iter()
                    .any(|word| code.contains(word))
            };
            let reads = |code: &str| {
                ["environ", "getenv", "process.env", "ENV"]
                    .iter()
                    .any(|word| code.replace(" in os.environ)", "").contains(word))
            };
            let code = || call.texts().chain([call.stdin]);
            code().any(reads) && (name == "jq" || code().any(prints))
        }
        _ => false,
    }
}

/// Whether `set` or a shell is told to print each command, with its values.
pub(super) fn traces(call: &Invocation) -> bool {
    let options = Options::leading(call.args, "-o");
    options.has("-x -v") || options.values("-o").any(|name| is_listed(&name.text, "xtrace verbose"))
}
