//! Programs in scripting languages: the commands that they start, and the files and SQL that they name.

use std::collections::BTreeMap;
use std::ops::Range;

use super::tokens::{Language, Token, tokenise};
use super::{Analysis, Arg, marks, programs};
use crate::roles::is_listed;
use crate::rules::files::Use;
use crate::rules::{REVERSE_SHELL, RM_RF};

const STARTS_PROCESS: &str = "system popen popen3 run call check_call check_output getoutput getstatusoutput exec \
    execSync execFile execFileSync execa spawn spawnSync execv execvp execl execlp shell_exec passthru proc_open \
    execute capture2 capture3 Command create_subprocess_shell create_subprocess_exec script";
const RUNS_CODE: &str = "eval exec Function runInThisContext instance_eval loadstring";
const RUNS_SQL: &str = "execute executescript exec query raw";
const READS: &str = "open read readlines readFile readFileSync readTextFile createReadStream file_get_contents \
    file copy copyfile copyFileSync";
const WRITES: &str = "write writeFile writeFileSync writeTextFile appendFile appendFileSync createWriteStream \
    file_put_contents";
const REMOVES: &str = "remove unlink unlinkSync rename renameSync rmtree remove_tree rm rmSync rmdirSync rm_r rm_rf";
const DOWNLOADS: &str = "urlopen requests httpx fetch axios urllib URI";
const DECODES: &str = "b64decode b32decode b85decode decodebytes decode64 decode_base64 base64_decode atob fromhex \
    unhexlify decompress gzinflate";
const SOCKETS: &str = "socket fsockopen TCPSocket INET net create_connection";
const SHELLS: &str = "sh bash zsh dash ash cmd powershell pwsh";

struct Program<'a> {
    language: Language,
    stdin: &'a str,
    span: &'a Range<usize>,
    constants: BTreeMap<&'a str, Vec<String>>,
}

impl Analysis<'_> {
    /// Judges a program. Returns what it may print.
    pub(super) fn code(&mut self, source: &str, language: Language, stdin: &str, span: &Range<usize>) -> String {
        self.check_origin(source, span);
        let tokens = if self.spend(source.len()) { tokenise(source, language) } else { Vec::new() };
        if tokens.len() > crate::shell::MAX_PIECES {
            self.fuel = 0;
        }
        if is_reverse_shell(&tokens) {
            self.report(REVERSE_SHELL, span, "joins a shell to a socket");
        }
        let mut program = Program { language, stdin, span, constants: BTreeMap::new() };
        self.deeper(|analysis| {
            let mut printed = String::new();
            for at in 0..tokens.len() {
                if analysis.fuel > 0 {
                    analysis.statement(&tokens[at..], &mut program, &mut printed);
                }
            }
            printed + &marks::origin(stdin)
        })
    }

    fn statement<'a>(&mut self, tokens: &[Token<'a>], program: &mut Program<'a>, printed: &mut String) {
        let is_awk = program.language == Language::Awk;
        match tokens {
            [Token::Command(command), ..] => drop(self.shell(command, "", program.span)),
            [Token::Symbol('|'), Token::Text(command), ..] | [Token::Text(command), Token::Symbol('|'), ..]
                if is_awk =>
            {
                self.shell(command, printed, program.span);
            }
            [Token::Symbol('<'), Token::Text(path), ..] if is_awk => self.touch(path, Use::Show, program.span),
            [Token::Symbol('>'), Token::Text(path), ..] if is_awk => self.touch(path, Use::Change, program.span),
            [Token::Name(name), Token::Symbol('='), value @ ..] if value.first() != Some(&Token::Symbol('=')) => {
                let values = self.values(&value[..extent(value, false)], program);
                program.constants.insert(name, values);
            }
            [Token::Name(name), after @ ..] => {
                let takes_bare_arguments = !matches!(program.language, Language::Python | Language::JavaScript);
                let (arguments, has_parentheses) = match after {
                    [Token::Symbol('('), arguments @ ..] => (arguments, true),
                    [Token::Text(_) | Token::Name(_), ..] if takes_bare_arguments => (after, false),
                    _ => return,
                };
                if is_listed(name, "print printf puts log echo say") {
                    let values = self.values(&after[..extent(after, false)], program);
                    printed.push_str(&(values.join(" ") + "\n"));
                } else if [STARTS_PROCESS, RUNS_CODE, RUNS_SQL, READS, WRITES, REMOVES, "Path"]
                    .iter()
                    .any(|list| is_listed(name, list))
                {
                    let length = extent(arguments, has_parentheses);
                    let values = self.values(&arguments[..length], program);
                    self.function(name, &values, &arguments[..length], &arguments[length..], program);
                }
            }
            _ => {}
        }
    }

    fn function(&mut self, name: &str, values: &[String], arguments: &[Token], after: &[Token], program: &Program) {
        let ([first, others @ ..], span) = (values, program.span) else { return };
        if is_listed(name, RUNS_CODE) {
            self.code(first, program.language, "", span);
        }
        if is_listed(name, RUNS_SQL) {
            programs::check_sql(self, first, span);
        }
        if is_listed(name, STARTS_PROCESS) {
            // `run` and `call` are also everyone's own functions, which may well be given a download.
            let first = if is_listed(name, "run call execute") { marks::strip(first) } else { first.into() };
            self.shell(&first, "", span);
            let argv: Vec<_> = values.iter().map(|text| Arg { text: text.clone(), span: span.clone() }).collect();
            if !others.is_empty() && !marks::is_foreign(&argv[0].text) {
                self.run(&argv, "");
            }
        }
        let has_writing_mode = others.iter().any(|mode| mode.len() <= 3 && mode.starts_with(['w', 'a', '>']));
        let method = if let ("Path", [_, _, Token::Name(method), ..]) = (name, after) { *method } else { "" };
        if is_listed(name, WRITES) || (name == "open" && has_writing_mode) || method.starts_with("write") {
            // `file.write(text)` is given no path.
            let paths =
                values.iter().take(if name == "open" { 3 } else { usize::from(name != "write" || !others.is_empty()) });
            paths.for_each(|path| self.touch(path.trim_start_matches(['>', ' ']), Use::Change, span));
        } else if is_listed(name, READS) || method.starts_with("read") {
            let paths = values.iter().take(if name == "open" { 3 } else { 1 });
            paths.for_each(|path| self.touch(path.trim_start_matches(['<', ' ']), Use::Show, span));
        } else if is_listed(name, REMOVES) {
            let has = |option| arguments.contains(&Token::Name(option));
            if name == "rm_rf" || (has("recursive") && has("force")) {
                self.report(RM_RF, span, "removes a tree by force");
            }
            programs::check_removal(self, first, name.contains("tree") || has("recursive"), span);
        }
    }

    /// The comma-separated values of one expression, as far as they are made of constants.
    fn values(&mut self, tokens: &[Token], program: &Program) -> Vec<String> {
        let mut values = vec![String::new()];
        let mut is_path = false;
        for (at, token) in tokens.iter().enumerate() {
            let mut added = match token {
                Token::Symbol(',') if !is_path => vec![String::new(); 2],
                Token::Symbol(',' | '/') => vec!["/".into()],
                Token::Symbol(mark) if marks::is_mark(*mark) => vec![mark.to_string()],
                Token::Text(_) if at > 1 && tokens[at - 2] == Token::Name("require") => continue,
                Token::Text(text) if text == "HOME" => vec!["~".into()],
                Token::Text(text) if text == "base64" && tokens.first() == Some(&Token::Name("Buffer")) => {
                    values[0] = programs::decode(&values[0]);
                    continue;
                }
                Token::Text(text) => vec![text.clone()],
                Token::Name("homedir" | "home" | "HOME") => vec!["~".into()],
                Token::Name("stdin" | "STDIN") => vec![program.stdin.into()],
                Token::Name("path") => {
                    is_path |= matches!(tokens[at..], [_, _, Token::Name("join"), ..]);
                    continue;
                }
                Token::Name(name) if is_listed(name, DECODES) => match &tokens[at..] {
                    [_, _, Token::Text(encoded), ..] => vec![programs::decode(encoded) + "\n"],
                    _ => vec![marks::DECODED.into()],
                },
                Token::Name(name) if is_download(name, &tokens[at..]) => vec![marks::DOWNLOADED.into()],
                Token::Name(name) => match program.constants.get(name) {
                    Some(constant) => constant.clone(),
                    None if matches!(tokens.get(at + 1), Some(Token::Symbol('.' | '(' | '=' | '['))) => continue,
                    None if at > 0 && tokens[at - 1] == Token::Symbol('.') => continue,
                    None => vec![marks::UNKNOWN.into()],
                },
                _ => continue,
            }
            .into_iter();
            if !self.spend(added.as_slice().iter().map(|text| text.len() + 1).sum()) {
                break;
            }
            values.last_mut().into_iter().for_each(|last| last.extend(added.next()));
            values.extend(added);
        }
        self.spend(tokens.len());
        values
    }
}

fn is_download(name: &str, tokens: &[Token]) -> bool {
    match tokens {
        [Token::Name("file_get_contents" | "get" | "open"), _, Token::Text(url), ..] => url.starts_with("http"),
        [_, Token::Symbol('.' | '('), ..] => is_listed(name, DOWNLOADS),
        _ => false,
    }
}

/// How many tokens lie before the closing bracket or, without one, before the end of the statement.
fn extent(tokens: &[Token], is_bracketed: bool) -> usize {
    let mut open = 0;
    let end = tokens.iter().position(|token| {
        match token {
            Token::Symbol('(' | '[' | '{') => open += 1,
            Token::Symbol(')' | ']' | '}') => open -= 1,
            _ => {}
        }
        open < 0 || (open == 0 && !is_bracketed && matches!(token, Token::Symbol(';' | '|' | '=' | '\n')))
    });
    end.unwrap_or(tokens.len())
}

fn is_reverse_shell(tokens: &[Token]) -> bool {
    let names = |list| tokens.iter().any(|token| matches!(token, Token::Name(name) if is_listed(name, list)));
    let has_text = |fits: fn(&str) -> bool| {
        tokens.iter().any(|token| matches!(token, Token::Text(text) | Token::Command(text) if fits(text)))
    };
    let has_socket = names(SOCKETS) || has_text(|text| matches!(text, "net" | "node:net" | "socket"));
    let connects = names("connect connect_ex createConnection create_connection fsockopen TCPSocket INET accept");
    let starts_shell = || {
        has_text(|text| {
            let mut words = text.split(' ');
            is_listed(&programs::name_of(words.next().unwrap_or("")), SHELLS)
                && words.next().is_none_or(|next| next == "-i" || next.starts_with('<'))
        })
    };
    let relays = || {
        names("dup2")
            || (names("popen") && names("gets recv"))
            || (names("subprocess") && names("recv") && names("shell"))
    };
    has_text(|text| text.starts_with("/inet/tcp/")) && names("getline")
        || (has_socket && connects && (starts_shell() || relays()))
}
