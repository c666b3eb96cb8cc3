//! Follows secrets through a pipeline, to tell whether a command prints one or hands one to the network.
//!
//! A line that holds a secret is passed on with a mark, so that `env | grep PATH` can be told from `env | grep KEY`.

use regex::RegexBuilder;

use super::super::options::Options;
use super::super::{Analysis, Invocation, marks};
use super::{Observer, SECRET, has_secret_name};
use crate::calls::among;
use crate::context::{Context, Reach, Replaceable};
use crate::paths::wildcard_matches;

/// The value of a variable that was named. To use it so is our own advice, so only printing it counts.
pub(super) const SECRET_VARIABLE: char = '\u{e001}';

/// These print what they are given, in some form.
const FILTERS: &str = "echo printf print write-output write-host cat tac head tail less more bat nl sort uniq column \
    tee tr rev cut awk gawk sed jq yq base64 xxd od hexdump strings gzip tar zip openssl paste fold get-content gc \
    out-string select-object sort-object format-table format-list convertto-json";
const SEARCHERS: &str = "grep egrep fgrep rg ag ack findstr select-string sls";
/// What they print is no local data.
const GENERATORS: &str = "date uuidgen seq expr uname arch";
const NEVER_FAIL: &str = "echo printf true : pwd";

/// A program, and the arguments with which it prints a credential. Each `|` parts alternatives.
const CREDENTIAL_PRINTERS: &[(&str, &str)] = &[
    ("gh glab fly flyctl", "auth token"),
    ("gh glab", "auth status -t|--show-token"),
    ("gcloud", "auth print-access-token|print-identity-token"),
    ("gcloud", "secrets versions access"),
    ("aws", "configure get aws_secret_access_key|aws_session_token"),
    ("aws", "configure export-credentials"),
    ("aws", "sts get-session-token|assume-role|get-federation-token"),
    (
        "aws",
        "get-login-password|get-secret-value|get-authorization-token|create-access-key",
    ),
    ("aws", "ssm --with-decryption"),
    ("az", "account get-access-token"),
    ("az", "keyvault secret show"),
    ("az", "keys list|renew"),
    ("kubectl oc", "config view --raw|--flatten"),
    ("kubectl oc", "create token"),
    ("oc", "whoami -t|--show-token"),
    ("vault bao", "kv get"),
    ("vault bao", "read|print"),
    ("op", "read|--reveal"),
    ("bw", "get password|item"),
    ("pass gopass", "show"),
    ("heroku", "auth:token|config|config:get"),
    ("doppler infisical", "secrets get|download"),
    ("sops", "-d|--decrypt|decrypt"),
    ("git", "credential fill"),
];

pub(super) fn is_secret_mark(c: char) -> bool {
    c == SECRET || c == SECRET_VARIABLE
}

pub(in super::super) fn is_secret_variable(name: &str, context: &Context) -> bool {
    let is_exported = name.bytes().all(|byte| !byte.is_ascii_lowercase());
    let is_known = || {
        context
            .known_secrets(Reach::Near)
            .iter()
            .any(|secret| secret.name == name)
    };
    is_exported && (has_secret_name(name) || is_known())
}

/// What `call` prints: the walk's `output`, with a mark for each secret that gets through, and for no other.
pub(super) fn printed(analysis: &Analysis, call: &Invocation, output: String, observer: &mut Observer) -> String {
    let context = &observer.context;
    let shown = std::mem::take(&mut observer.shown);
    if among(call.name, GENERATORS) {
        return "1".into();
    }
    let mut lines = own_secrets(call, context);
    let is_search = among(call.name, SEARCHERS);
    if is_search || among(call.name, FILTERS) {
        let given = call
            .stdin
            .lines()
            .chain(call.texts().filter(|_| !is_search))
            .chain(output.lines());
        lines.extend(given.filter(|line| line.contains(is_secret_mark)).map(String::from));
        lines.extend(shown.iter().flat_map(|file| secret_lines(file, context)));
    }
    if is_search {
        lines = search(analysis, call, lines, context);
    } else if drops_values(call) {
        lines.clear();
    }
    lines.dedup();
    let may_fail = lines.is_empty() && !call.stdin.contains(is_secret_mark) && !among(call.name, NEVER_FAIL);
    observer.conduct.may_fail_after_printing |= observer.has_printed_secret && may_fail;
    observer.conduct.may_fail_after_printing |= !lines.is_empty() && fails_itself(call, &shown, context);
    observer.has_printed_secret |= !lines.is_empty();
    if output.contains(is_secret_mark) && !lines.is_empty() && !is_search {
        return output;
    }
    let marked = lines.iter().map(|line| format!("\n{line}"));
    output.replace(is_secret_mark, "") + &marked.collect::<String>()
}

/// Whether the program prints what it finds, and then fails because one of its operands is missing.
fn fails_itself(call: &Invocation, files: &[String], context: &Context) -> bool {
    let is_missing = |file: &String| !file.contains(['*', '?', '$', '[']) && context.facts.is_absent(file);
    (call.name == "printenv" && call.args.len() > 1) || files.iter().any(is_missing)
}

/// The secrets that the program prints of its own accord, a line each.
fn own_secrets(call: &Invocation, context: &Context) -> Vec<String> {
    let operands = || call.texts().filter(|text| !text.starts_with('-'));
    let lists_environment = match call.name {
        "env" | "printenv" => operands().all(|operand| operand.contains('=')),
        "set" => call.args.is_empty(),
        "node" | "bun" | "python" | "python3" => call.texts().any(prints_whole_environment),
        "export" | "declare" | "typeset" => operands().next().is_none() && !call.has("-f"),
        "get-childitem" | "gci" | "dir" | "ls" => call.has("env: env:\\ env:*"),
        _ => false,
    };
    let known = |in_files: bool| {
        let secrets = context.known_secrets(Reach::Near).iter();
        let secrets = secrets.filter(move |secret| secret.file.is_some() == in_files);
        secrets.map(|secret| &*secret.name)
    };
    let line = |name: &str| format!("{name}={SECRET}");
    if lists_environment {
        // The agent's shell may have more than we were started with.
        return ["TOKEN", "API_KEY", "SECRET", "PASSWORD"]
            .into_iter()
            .chain(known(false))
            .map(line)
            .collect();
    }
    let is_compose = call.name.ends_with("-compose") || (among(call.name, "docker podman") && call.has("compose"));
    if is_compose && call.has("config") && !call.has("-q --quiet --services --no-interpolate") {
        return known(true).map(line).collect();
    }
    if call.name == "printenv" {
        let secret = operands().filter(|name| is_secret_variable(name, context));
        return secret.map(|name| format!("${name}{SECRET_VARIABLE}")).collect();
    }
    let has_all = |wanted: &str| wanted.split(' ').all(|choices| call.has(&choices.replace('|', " ")));
    let mut printers = CREDENTIAL_PRINTERS.iter();
    let prints = printers.any(|(programs, wanted)| among(call.name, programs) && has_all(wanted));
    Vec::from_iter((prints || shows_cluster_secret(call)).then(|| line("token password secret key")))
}

/// `print(os.environ)`, or `node -p process.env`.
fn prints_whole_environment(code: &str) -> bool {
    let printed = [
        "print(os.environ)",
        "print(dict(os.environ))",
        "log(process.env)",
        "stringify(process.env",
    ];
    code == "process.env" || printed.iter().any(|form| code.contains(form))
}

fn shows_cluster_secret(call: &Invocation) -> bool {
    if !among(call.name, "kubectl oc") || !call.has("get") {
        return false;
    }
    let options = Options::anywhere(call.args, "-o --output -n --namespace --template");
    let format = options
        .value("-o --output --template")
        .map_or("name", |format| &format.text);
    let is_secret = |kind: &str| among(kind.split('/').next().unwrap_or(kind), "secret secrets");
    let shows_data = among(format, "yaml json") || format.contains(".data");
    shows_data && options.operand(1).split(',').any(is_secret)
}

/// Whether the filter keeps only the names of variables.
fn drops_values(call: &Invocation) -> bool {
    let has = |part: &str| call.texts().any(|text| text.contains(part));
    match call.name {
        "cut" => {
            let options = Options::anywhere(call.args, "-d -f -c");
            options.has("-c") || options.value("-f").is_some_and(|fields| fields.text == "1")
        }
        "awk" | "gawk" => has("$1") && !has("$0") && !has("$2"),
        "sed" => has("=.*") || call.texts().any(|text| text.starts_with("-i")),
        "head" => call.texts().any(|text| text.starts_with("-c")),
        "jq" | "yq" => has("keys") || has("metadata"),
        _ => false,
    }
}

/// Whether a tool that prints the file would hand the model a secret, with no way to mask it.
pub(crate) fn shows_secret(file: &str, context: &Context) -> bool {
    !secret_lines(file, context).is_empty()
}

fn secret_lines(file: &str, context: &Context) -> Vec<String> {
    let text = (context.results == Replaceable::Never).then(|| context.facts.text(file));
    let text = text.flatten().unwrap_or_default();
    let found = context.known_secrets(Reach::Near).all_in(&text).into_iter().take(64);
    let line_start = |at: usize| text[..at].rfind('\n').map_or(0, |at| at + 1);
    let before = found.map(|secret| &text[line_start(secret.span.start)..secret.span.start]);
    before
        .map(|before| format!("{}{SECRET}", marks::disarmed(before)))
        .collect()
}

/// Those of `lines`, and of the project's `.env` files, that the search prints.
fn search(analysis: &Analysis, call: &Invocation, mut lines: Vec<String>, context: &Context) -> Vec<String> {
    const VALUED: &str = "-e -f -m -A -B -C -g -t --regexp --include --exclude --exclude-dir --glob --type";
    let options = Options::anywhere(call.args, VALUED);
    if options.has("-q -l -c --quiet --files --files-with-matches --files-without-match --count") {
        return Vec::new();
    }
    let mut operands = options.operands.iter().map(|operand| &*operand.text);
    let mut patterns: Vec<_> = options.values("-e --regexp").map(|pattern| &*pattern.text).collect();
    if patterns.is_empty() {
        patterns.extend(operands.next());
    }
    let pattern = patterns.join("|").replace("\\|", "|");
    let reads_hidden = match call.name {
        "rg" | "ag" => options.has("--hidden -. --unrestricted") || call.has("-uu -uuu"),
        _ => call.name == "ack" || options.has("-r -R --recursive --dereference-recursive"),
    };
    let is_env = |glob: &str| wildcard_matches(glob.trim_start_matches('!'), ".env");
    let is_left_out = options.values("--exclude").any(|glob| is_env(&glob.text))
        || options
            .values("-g --glob")
            .any(|glob| glob.text.starts_with('!') && is_env(&glob.text));
    if reads_hidden && !is_left_out {
        let absolute = |path: &str| analysis.machine.absolute(&marks::as_path(path), &analysis.cwd);
        let mut folders: Vec<_> = operands.map(absolute).collect();
        folders.extend(folders.is_empty().then(|| absolute(".")));
        let include = options.values("--include -g --glob -t --type").map(|glob| &*glob.text);
        let search = TextSearch {
            pattern: &pattern,
            folders: &folders,
            include: include.filter(|glob| !glob.starts_with('!')).last(),
        };
        lines.extend(search.env_lines(context));
    }
    // `grep -o '^[A-Z_]*='` lists names.
    if options.has("-o --only-matching") && !pattern.contains("=.") && !pattern.ends_with(".*") {
        return Vec::new();
    }
    let shows_neighbours = options.has("-A -B -C");
    let found = matching(&pattern, &lines, options.has("-v --invert-match"));
    if shows_neighbours && !found.is_empty() {
        lines
    } else {
        found
    }
}

/// A search through folders for lines of text.
pub(crate) struct TextSearch<'a> {
    pub pattern: &'a str,
    /// None stands for the folder that the call starts in.
    pub folders: &'a [String],
    /// A pattern for the names of the files to look in.
    pub include: Option<&'a str>,
}

impl TextSearch<'_> {
    /// Whether a host's own tool would print a secret, with no way to mask it.
    pub fn finds_secret(&self, context: &Context) -> bool {
        context.results == Replaceable::Never && !matching(self.pattern, &self.env_lines(context), false).is_empty()
    }

    /// The lines with secrets, of the `.env` files that it goes through.
    fn env_lines(&self, context: &Context) -> Vec<String> {
        if context.results == Replaceable::Always {
            return Vec::new();
        }
        let here = [context.machine.absolute(".", &context.machine.cwd)];
        let folders = if self.folders.is_empty() {
            &here[..]
        } else {
            self.folders
        };
        let is_included = |file: &str| {
            let name = file.rsplit('/').next().unwrap_or(file);
            let fits = |glob: &str| wildcard_matches(glob.rsplit('/').next().unwrap_or(glob), name);
            self.include.is_none_or(fits)
        };
        let is_within = |file: &str| {
            folders
                .iter()
                .any(|folder| std::path::Path::new(file).starts_with(folder))
        };
        let is_searched = |file: &str| is_within(file) && is_included(file);
        let secrets = context.known_secrets(Reach::Project).iter();
        let searched = secrets.filter(|secret| secret.file.as_deref().is_some_and(is_searched));
        searched.map(|secret| format!("{}={SECRET}", secret.name)).collect()
    }
}

/// Letter case is ignored, and a pattern that we cannot read is taken as plain text.
fn matching(pattern: &str, lines: &[String], is_inverted: bool) -> Vec<String> {
    if lines.is_empty() {
        return Vec::new();
    }
    let is_plain = pattern.chars().all(|c| c.is_alphanumeric() || "_- =|".contains(c));
    let compile = || {
        RegexBuilder::new(pattern)
            .case_insensitive(true)
            .size_limit(1 << 20)
            .build()
            .ok()
    };
    let regex = (!is_plain).then(compile).flatten();
    let pattern = pattern.to_lowercase();
    let fits = |line: &&String| match &regex {
        Some(regex) => regex.is_match(line),
        None => pattern.split('|').any(|part| line.to_lowercase().contains(part)),
    };
    lines.iter().filter(|line| fits(line) != is_inverted).cloned().collect()
}
