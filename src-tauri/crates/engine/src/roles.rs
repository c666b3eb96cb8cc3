//! What an argument is for, guessed from the names of its tool and its key.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::context::Context;

/// How the rules read a value. Credentials are looked for in every role.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, TS, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// A shell, PowerShell or cmd.exe command.
    Command,
    /// A program that the tool runs, in Python, JavaScript or the like.
    Code,
    Sql,
    /// SQL, or perhaps words to search for, so only a whole statement counts. A policy cannot set it.
    #[serde(skip)]
    Query,
    Path,
    Url,
    /// Text that is stored or shown, never run or opened.
    Content,
    /// The names say nothing. Judged as a path if the whole value looks like one.
    Unknown,
}

/// What a tool does with the paths that it is given.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    /// Writes a whole file, and shows nothing of what it held.
    Overwrite,
}

/// The one tool of `agent-firewall shell`.
pub const SHELL_TOOL: &str = "execute_bash_command";

/// The `server` of a host's own tools, in events and under `servers:` in the policy.
pub const BUILT_IN: &str = "built-in";

/// The tool through which `server` would be given a command.
pub fn shell_tool_of(server: &str) -> &'static str {
    if server == BUILT_IN { "Bash" } else { SHELL_TOOL }
}

/// These run a command where they stand, whatever else they are given. Most calls are theirs, so they skip the lists.
pub(crate) fn is_plain_shell(tool: &str) -> bool {
    tool == "Bash" || tool == SHELL_TOOL
}

/// Only this much of a name is read, as it is read again for each value under it. MCP allows a tool no longer one.
pub(crate) const LONGEST_NAME: usize = 128;

const COMMAND_KEYS: &str = "command commands cmd cmds cmdline commandline bash shell powershell argv entrypoint";
const SHELL_TOOLS: &str = "shell bash sh zsh terminal powershell pwsh cmd command commands ssh tmux process exec";
const SHELL_INPUT_KEYS: &str = "script code input args arguments line text keys chars stdin";
const RUNNING_TOOLS: &str = "run execute exec eval evaluate repl interpreter python node";
const SEARCH_TOOLS: &str = "search find grep lookup docs documentation web ask graphql";
const SQL_TOOLS: &str = "sql db database postgres postgresql pg mysql sqlite query migration";
const DATABASES: &str = "sql db database postgres postgresql pg mysql mariadb mssql sqlite oracle duckdb clickhouse \
    snowflake bigquery cql migration";
const PATH_KEYS: &str = "path paths file files filename filenames filepath dir dirs directory directories folder cwd \
    workdir root destination dest dst src attachment attachments";
const URL_KEYS: &str = "url urls uri uris href link endpoint webhook";
const CONTENT_KEYS: &str = "content contents body text message description title comment summary note notes prompt \
    thought string str pattern patterns regex glob query q diff patch markdown html code subject question exclude \
    label labels filter plan step instruction instructions explanation";
/// Under these keys a tool is told what to leave alone.
const EXCLUDING_KEYS: &str = "ignore ignores ignored exclude excludes excluded";
/// Tools that put a question to the user. Whatever they are given is only shown.
const ASKING_TOOLS: &str = "ask user question questions followup request input vscode";
const WRITING_TOOLS: &str = "write edit multiedit create update delete remove rm move mv rename copy cp append insert \
    replace patch put save set mkdir touch chmod truncate unlink modify overwrite download extract link symlink editor";

/// The role of the value under `key` in a call of `tool`. For an array, `key` is the array's own key.
pub fn infer(tool: &str, key: &str) -> Role {
    if key == "command" && is_plain_shell(tool) {
        return Role::Command;
    }
    let last = words(key).last().unwrap_or_default();
    let key_is = |list| is_listed(last, list);
    let tool_is = |list| has_word(tool, list);
    let key_has = |list| has_word(key, list);
    let is_command_line = key_is("line string text run execute") && key_has("command cmd");
    let is_left_alone = || key_has(EXCLUDING_KEYS) && !key_is("file") && access(tool) == Access::Read;
    if is_left_alone() || (tool_is("user question questions") && has_only(tool, ASKING_TOOLS)) {
        Role::Content
    } else if key_is("script code snippet") && tool_is("applescript osascript") {
        Role::Code
    } else if key_is(COMMAND_KEYS) || is_command_line {
        if tool_is("patch") { Role::Content } else { Role::Command }
    } else if key_is("sql ddl") || (key_is("query queries statement statements stmt") && !tool_is(SEARCH_TOOLS)) {
        if key_has("sql ddl") || is_database(tool) {
            Role::Sql
        } else {
            Role::Query
        }
    } else if key_is(PATH_KEYS) || is_file_filter(tool, key) {
        Role::Path
    } else if key_is(URL_KEYS) {
        Role::Url
    } else if key_is("script code input text q") && tool_is(SQL_TOOLS) && !tool_is(SEARCH_TOOLS) {
        if is_database(tool) { Role::Sql } else { Role::Query }
    } else if key_is("code") && tool_is(RUNNING_TOOLS) && !tool_is("shell bash sh terminal powershell") {
        Role::Code
    } else if key_is(SHELL_INPUT_KEYS) && tool_is(SHELL_TOOLS) && !tool_is(SEARCH_TOOLS) {
        Role::Command
    } else if key_is("script expression input source") && tool_is(RUNNING_TOOLS) {
        if tool_is("python node js javascript evaluate") || !key_is("script") {
            Role::Code
        } else {
            Role::Command
        }
    } else if key_is(CONTENT_KEYS) || (key_is("source") && tool_is("notebook")) {
        Role::Content
    } else {
        Role::Unknown
    }
}

/// Whether the name of a server, a program or a tool says that it works on another machine or in a container.
pub fn acts_elsewhere(name: &str) -> bool {
    const REMOTE: &str = "ssh sftp ftp remote docker podman container containers devcontainer pod pods kubectl kubernetes \
        vm sandbox wsl adb cloud aws gcloud azure github gitlab drive dropbox bucket";
    has_word(name, REMOTE)
}

/// Whether the tool's commands go to PowerShell. Codex calls its shell `Bash` on Windows too.
pub(crate) fn is_powershell(tool: &str, context: &Context) -> bool {
    let is_codex_on_windows = context.host == "codex" && tool == "Bash" && context.machine.is_windows();
    context.is_powershell || is_listed(tool, "powershell pwsh") || is_codex_on_windows
}

/// Whether the name says that the tool talks to a database.
pub(crate) fn has_database_name(tool: &str) -> bool {
    !is_plain_shell(tool) && has_word(tool, DATABASES)
}

/// The same, or the tool does nothing but run a query.
fn is_database(tool: &str) -> bool {
    has_database_name(tool) || has_only(tool, "query statement read write run execute exec raw")
}

/// Whether the value is a pattern that picks the files whose text the tool shows.
pub(crate) fn is_file_filter(tool: &str, key: &str) -> bool {
    has_only(key, "glob globs include includes file files pattern patterns")
        && !has_only(key, "pattern patterns")
        && !has_only(key, "file files")
        && has_word(tool, "grep rg ripgrep search read")
        && !has_word(tool, "glob")
}

/// Whether the tool is Git itself, and takes the rest of the command line.
pub(crate) fn is_git(tool: &str) -> bool {
    has_word(tool, "git") && has_only(tool, "git run exec execute command cli")
}

/// Whether the tool takes a patch, which names the files that it changes.
pub(crate) fn applies_patch(tool: &str) -> bool {
    has_word(tool, "apply") && has_word(tool, "patch diff")
}

/// Whether an array in the role of a command is one program with its arguments, and not a list of command lines.
pub(crate) fn is_argv(key: &str, items: &[impl AsRef<str>]) -> bool {
    let is_plain = |first: &str| !first.starts_with('-') && !first.contains(char::is_whitespace);
    words(key).any(|word| is_listed(word, "command cmd argv args arguments"))
        && items.first().is_some_and(|first| is_plain(first.as_ref()))
}

/// Whether `tool` changes the files that it is given.
pub fn access(tool: &str) -> Access {
    if is_plain_shell(tool) || (!has_word(tool, WRITING_TOOLS) && !applies_patch(tool)) {
        Access::Read
    } else if has_only(tool, "write create save new text to file") {
        Access::Overwrite
    } else {
        Access::Write
    }
}

pub(crate) fn has_word(name: &str, list: &str) -> bool {
    words(name).any(|word| is_listed(word, list))
}

pub(crate) fn has_only(name: &str, list: &str) -> bool {
    words(name).next().is_some() && words(name).all(|word| is_listed(word, list))
}

/// Whether `word` is in a space-separated list, in any letter case.
pub(crate) fn is_listed(word: &str, list: &str) -> bool {
    list.as_bytes()
        .split(|&byte| byte == b' ')
        .any(|entry| entry.eq_ignore_ascii_case(word.as_bytes()))
}

/// Splits `snake_case`, `kebab-case` and `camelCase` names.
pub(crate) fn words(name: &str) -> impl Iterator<Item = &str> {
    let mut rest = &name[..name.floor_char_boundary(LONGEST_NAME)];
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|c: char| !c.is_ascii_alphabetic());
        let ends_word = |pair: &[u8]| {
            !pair[1].is_ascii_alphabetic() || (pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase())
        };
        let end = rest
            .as_bytes()
            .windows(2)
            .position(ends_word)
            .map_or(rest.len(), |at| at + 1);
        let (word, after) = rest.split_at(end);
        rest = after;
        (!word.is_empty()).then_some(word)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn roles_follow_the_names_of_real_tools() {
        for (tool, key, role) in [
            ("execute_bash_command", "command", Role::Command),
            ("run_in_terminal", "commandLine", Role::Command),
            ("run_script", "script", Role::Command),
            ("interact_with_process", "input", Role::Command),
            ("execute_code", "code", Role::Code),
            ("write_query", "query", Role::Sql),
            ("apply_migration", "sql", Role::Sql),
            ("Read", "file_path", Role::Path),
            ("read_multiple_files", "paths", Role::Path),
            ("fetch", "url", Role::Url),
            ("brave_web_search", "query", Role::Content),
            ("create_issue", "body", Role::Content),
            ("write_file", "content", Role::Content),
            ("edit_file", "newText", Role::Content),
            ("apply_patch", "command", Role::Content),
            ("move_file", "source", Role::Unknown),
            ("é", "é", Role::Unknown),
        ] {
            assert_eq!(infer(tool, key), role, "{tool} {key}");
        }
    }

    #[test]
    fn only_tools_that_change_files_write() {
        assert_eq!(["apply_diff", "MultiEdit", "move_file"].map(access), [Access::Write; 3]);
        assert_eq!(
            ["Write", "write_file", "create_new_file"].map(access),
            [Access::Overwrite; 3]
        );
        assert_eq!(
            ["read_text_file", "list_directory", "get_settings"].map(access),
            [Access::Read; 3]
        );
    }
}
