//! Programs in scripting languages: the commands that they start, and the files and SQL that they name.

use std::collections::BTreeMap;
use std::ops::Range;

use super::tokens::{Language, Token, tokenise};
use super::values::{Program, extent, receiver};
use super::{Analysis, Arg, marks, programs, signatures};
use crate::roles::is_listed;
use crate::rules::RM_RF;
use crate::rules::files::Use;
use crate::rules::losses::Destruction;

const STARTS_PROCESS: &str = "system popen popen3 run call check_call check_output getoutput getstatusoutput exec \
    execSync execFile execFileSync execa spawn spawnSync execv execvp execl execlp shell_exec passthru proc_open \
    execute capture2 capture2e capture3 popen2 popen2e execaSync execaCommand Command \
    create_subprocess_shell create_subprocess_exec script";
const RUNS_CODE: &str = "eval exec Function runInThisContext instance_eval loadstring";
const RUNS_SQL: &str = "execute executescript executemany exec query raw run prepare sql statement \
    exec_driver_sql executeRaw executeRawUnsafe queryRaw queryRawUnsafe unsafe unprepared";
const READS: &str = "open read readlines readFile readFileSync readTextFile createReadStream file_get_contents \
    file foreach binread dotenv_values copy copy2 copyfile copyFileSync";
const WRITES: &str = "write writeFile writeFileSync writeTextFile appendFile appendFileSync createWriteStream \
    file_put_contents";
/// Methods of an object that stands for a path.
const PATH_METHODS: &str = "read_text read_bytes write_text write_bytes unlink open";
const COPIES: &str = "copy copy2 copyfile copyFile copyFileSync copytree cp cpSync";
const MOVES: &str = "rename renameSync replace move mv";
const REMOVES: &str = "remove unlink unlinkSync rename renameSync rmtree remove_tree rm rmSync rmdirSync rm_r rm_rf";

/// In a program this short, what is removed under an unknown name is taken to be what its patterns find.
const LONGEST_ONE_LINER: usize = 400;

impl Analysis<'_> {
    /// Judges a program. Returns what it may print.
    pub(super) fn code(&mut self, source: &str, language: Language, stdin: &str, span: &Range<usize>) -> String {
        self.check_origin(source, span);
        let tokens = if self.spend(source.len()) {
            tokenise(source, language)
        } else {
            Vec::new()
        };
        if tokens.len() > crate::shell::MAX_PIECES {
            self.fuel = 0;
        }
        if let Some((rule, note)) = signatures::breach(&tokens) {
            self.report(rule, span, note);
        }
        programs::check_store_calls(self, &tokens, span);
        let mut program = Program {
            has_scratch_database: programs::opens_only_scratch(self, &tokens),
            language,
            stdin,
            span,
            exec_starts_process: exec_starts_process(language, &tokens),
            globs: if source.len() <= LONGEST_ONE_LINER {
                globs(&tokens)
            } else {
                Vec::new()
            },
            aliases: BTreeMap::new(),
            constants: BTreeMap::new(),
        };
        // We do not follow a program from folder to folder.
        self.state.is_guessing |= source.contains("chdir") || source.contains("cwd");
        self.deeper(|analysis| {
            let mut printed = String::new();
            for at in 0..tokens.len() {
                if analysis.fuel > 0 {
                    analysis.statement(tokens.split_at(at), &mut program, &mut printed);
                }
            }
            printed + &marks::origin(stdin)
        })
    }

    /// Judges what starts at the first of `tokens`.
    fn statement<'a>(
        &mut self,
        (before, tokens): (&[Token<'a>], &[Token<'a>]),
        program: &mut Program<'a>,
        printed: &mut String,
    ) {
        let is_awk = program.language == Language::Awk;
        match tokens {
            [Token::Command(command), ..] => drop(self.shell(command, "", program.span)),
            [Token::Symbol('|'), Token::Text(command), ..] | [Token::Text(command), Token::Symbol('|'), ..]
                if is_awk
                    && before.last() != Some(&Token::Symbol('|'))
                    && tokens.get(2) != Some(&Token::Symbol('|')) =>
            {
                self.shell(command, printed, program.span);
            }
            [Token::Symbol('<'), Token::Text(path), ..] if is_awk => self.touch(path, Use::Show, program.span),
            [Token::Symbol('>'), Token::Text(path), ..] if is_awk => self.touch(path, Use::Change, program.span),
            [Token::Name(name), Token::Symbol('='), value @ ..] if value.first() != Some(&Token::Symbol('=')) => {
                let value = &value[..extent(value, false)];
                if let [.., Token::Symbol('.'), Token::Name(function)] = value {
                    program.aliases.insert(name, function);
                }
                let values = self.values(value, program);
                program.constants.insert(name, values);
            }
            [
                Token::Name(function),
                Token::Name("as") | Token::Symbol(':'),
                Token::Name(alias),
                ..,
            ] if is_listed(function, STARTS_PROCESS) => {
                program.aliases.insert(alias, function);
            }
            // `getattr(os, "system")(…)` and `module["exec"](…)`.
            [
                Token::Text(name),
                Token::Symbol(')' | ']'),
                Token::Symbol('('),
                arguments @ ..,
            ] => {
                self.function(name, arguments, true, program);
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
                    return printed.push_str(&(values.join(" ") + "\n"));
                }
                if let [object @ .., Token::Symbol('.')] = before
                    && is_listed(name, PATH_METHODS)
                {
                    let writes =
                        name.starts_with("write") || matches!(arguments, [Token::Text(mode), ..] if is_writing(mode));
                    let usage = if *name == "unlink" {
                        Use::Remove
                    } else if writes {
                        Use::Change
                    } else {
                        Use::Show
                    };
                    let path = self.values(receiver(object), program).join("/");
                    self.touch(&path, usage, program.span);
                    match usage {
                        Use::Remove if path.contains(marks::is_mark) => {
                            program
                                .globs
                                .iter()
                                .for_each(|pattern| self.remove(pattern, false, program.span));
                        }
                        Use::Remove => self.remove(&path, false, program.span),
                        Use::Change if !matches!(arguments, [Token::Text(mode), ..] if *name == "open" && !is_replacing(mode)) =>
                        {
                            self.replace(&path, program.span);
                        }
                        _ => {}
                    }
                }
                let is_of_files = matches!(
                    before,
                    [
                        ..,
                        Token::Name("os" | "shutil" | "fs" | "promises" | "FileUtils" | "File") | Token::Symbol(')'),
                        Token::Symbol('.')
                    ]
                );
                if is_of_files && (is_listed(name, COPIES) || is_listed(name, MOVES)) {
                    let values = self.values(&arguments[..extent(arguments, has_parentheses)], program);
                    if let [from, to, ..] = values.as_slice() {
                        let how = programs::Transfer {
                            moves: is_listed(name, MOVES),
                            ..programs::Transfer::default()
                        };
                        programs::transfer(self, &[from.trim()], to.trim(), &how, program.span);
                    }
                }
                self.function(
                    program.aliases.get(name).unwrap_or(name),
                    arguments,
                    has_parentheses,
                    program,
                );
            }
            _ => {}
        }
    }

    /// Judges a call, given all that follows its name and bracket.
    fn function(&mut self, name: &str, after: &[Token], has_parentheses: bool, program: &Program) {
        if ![STARTS_PROCESS, RUNS_CODE, RUNS_SQL, READS, WRITES, REMOVES]
            .iter()
            .any(|list| is_listed(name, list))
        {
            return;
        }
        let arguments = &after[..extent(after, has_parentheses)];
        let values = self.values(arguments, program);
        let ([first, others @ ..], span) = (values.as_slice(), program.span) else {
            return;
        };
        if is_listed(name, RUNS_CODE) && (name != "exec" || program.language == Language::Python) {
            self.code(first, program.language, "", span);
        }
        if is_listed(name, RUNS_SQL) && !program.has_scratch_database {
            programs::check_sql(self, first, span);
        }
        if name == "open" && program.language == Language::Perl {
            let piped = values
                .iter()
                .filter_map(|mode| mode.trim().strip_suffix('|').or(mode.strip_prefix('|')));
            piped.for_each(|command| drop(self.shell(command, "", span)));
        }
        let is_scratch_sql = program.has_scratch_database && crate::rules::starts_as_sql(first);
        if is_listed(name, STARTS_PROCESS) && !is_scratch_sql && (name != "exec" || program.exec_starts_process) {
            // `run` and `call` are also everyone's own functions, which may well be given a download.
            let is_generic = is_listed(name, "run call execute");
            let text_of = |text: &str| {
                if is_generic {
                    marks::strip(text).trim().into()
                } else {
                    text.trim().into()
                }
            };
            let argv: Vec<_> = values
                .iter()
                .map(|text| Arg {
                    text: text_of(text),
                    span: span.clone(),
                })
                .collect();
            // What we make of an expression is a guess, unless it is one plain string.
            self.state.is_guessing |= !starts_with_string(arguments);
            self.shell(&argv[0].text, "", span);
            if !others.is_empty() {
                self.run(&argv, "");
            }
        }
        if is_listed(name, WRITES) || (name == "open" && others.iter().any(|mode| is_writing(mode))) {
            // `file.write(text)` is given no path.
            let paths = values.iter().take(if name == "open" {
                3
            } else {
                usize::from(name != "write" || !others.is_empty())
            });
            paths.for_each(|path| self.touch(path.trim_start_matches(['>', ' ']), Use::Change, span));
            let replaces = match name {
                "open" => others.first().is_some_and(|mode| is_replacing(mode)),
                _ => name != "write" && !name.starts_with("append"),
            };
            if replaces {
                self.replace(first, span);
            }
        } else if is_listed(name, READS) {
            let paths = values.iter().take(if name == "open" { 3 } else { 1 });
            paths.for_each(|path| self.touch(path.trim_start_matches(['<', ' ']), Use::Show, span));
        } else if is_listed(name, REMOVES) {
            let has = |option| arguments.contains(&Token::Name(option));
            let recursive = name.contains("tree") || name.starts_with("rm_r") || has("recursive");
            if !name.starts_with("rename") {
                let is_forced = name == "rm_rf" || (has("recursive") && has("force"));
                let mut destruction = Destruction {
                    spelt: is_forced.then_some((RM_RF, "removes a tree by force")),
                    is_partly_unknown: !starts_with_string(arguments),
                    ..Destruction::new("delete")
                };
                self.add_removal(&mut destruction, first, recursive);
                if first.contains(marks::is_mark) {
                    program
                        .globs
                        .iter()
                        .for_each(|pattern| self.add_removal(&mut destruction, pattern, recursive));
                }
                self.destroy(destruction, span);
            }
            programs::check_removal(self, first, recursive, span);
        }
    }
}

/// Python's `exec` runs Python, and in JavaScript every pattern has a method of that name.
fn exec_starts_process(language: Language, tokens: &[Token]) -> bool {
    let is_module = |token: &Token| match token {
        Token::Text(text) => ["child", "shell", "exec"].iter().any(|part| text.contains(part)),
        other => *other == Token::Name("child_process"),
    };
    language != Language::Python && (language != Language::JavaScript || tokens.iter().any(is_module))
}

/// The patterns of `glob("src/*")`, `glob "src/*"` and `Path("src").rglob("*")`.
fn globs(tokens: &[Token]) -> Vec<String> {
    let pattern = |at: usize| {
        let (before, call) = tokens.split_at(at);
        let ([Token::Name(name), Token::Text(pattern), ..]
        | [Token::Name(name), Token::Symbol('('), Token::Text(pattern), ..]) = call
        else {
            return None;
        };
        let depth = if *name == "rglob" { "**/" } else { "" };
        let folder = match before {
            [
                ..,
                Token::Name("Path"),
                Token::Symbol('('),
                Token::Text(folder),
                Token::Symbol(')'),
                Token::Symbol('.'),
            ] => format!("{folder}/"),
            _ => String::new(),
        };
        is_listed(name, "glob iglob rglob globSync").then(|| format!("{folder}{depth}{pattern}"))
    };
    (0..tokens.len()).filter_map(pattern).collect()
}

fn starts_with_string(arguments: &[Token]) -> bool {
    matches!(arguments, [Token::Text(text)] | [Token::Text(text), Token::Symbol(','), ..] if !text.contains('{'))
}

fn is_replacing(mode: &str) -> bool {
    mode.len() <= 3 && mode.starts_with('w')
}

fn is_writing(mode: &str) -> bool {
    mode.len() <= 3 && mode.starts_with(['w', 'a', '>'])
}
