//! Reads any host's payload as a tool call.

use std::borrow::Cow;
use std::path::PathBuf;

use af_engine::json::{Document, Value};
use af_guard::session::call_id;
use serde_json::json;

use super::HookFormat;

const SHELL_TOOLS: [&str; 6] = [
    "bash",
    "powershell",
    "shell",
    "run_in_terminal",
    "runTerminalCommand",
    "run_shell_command",
];
/// Where Claude Code says that a server comes from, if that is a file in which we can protect it.
const LISTED_SOURCES: [&str; 3] = ["user", "project", "local"];
const PATCH_TOOL: &str = "apply_patch";

pub(super) struct HookedCall {
    pub tool: Tool,
    /// A JSON object.
    pub arguments: String,
    /// Where relative paths start.
    pub folder: PathBuf,
    /// The folders that the host was opened in, as far as it tells.
    pub given_folders: Vec<String>,
    /// The id that the host gave the call; empty if it gave none.
    pub host_id: String,
    /// The same before and after the call. See [`af_engine::Event::call`].
    pub id: String,
    /// True for a server that none of the host's files lists, though one there may have its name.
    pub is_unlisted: bool,
}

pub(super) enum Tool {
    BuiltIn(String),
    /// An MCP tool, with its server's name if the host tells it.
    Mcp {
        server: Option<String>,
        name: String,
    },
    /// An MCP tool whose name the host has put behind its server's.
    Joined {
        text: String,
        separator: &'static str,
    },
}

impl HookedCall {
    pub fn read(format: HookFormat, payload: Value) -> Result<Self, String> {
        if let Some(key) = payload.clash().or_else(|| payload.duplicate()) {
            return Err(format!("the hook's input holds the key {key:?} twice"));
        }
        let only = |key: &str| match payload.get_str(key) {
            Some(value) => Ok(Cow::Owned(json!({key: value}).to_string())),
            None => Err(missing(key)),
        };
        let (tool, input) = match payload.get_str("hook_event_name").as_deref() {
            Some("beforeShellExecution") => (Tool::BuiltIn("Shell".into()), only("command")?),
            Some("beforeReadFile") => (Tool::BuiltIn("Read".into()), only("file_path")?),
            _ => (Tool::read(format, payload)?, input(payload)),
        };
        let built_in = if let Tool::BuiltIn(name) = &tool {
            name.as_str()
        } else {
            ""
        };
        if built_in == PATCH_TOOL && !input.trim_start().starts_with('{') {
            return Ok(Self::new(format, payload, tool, patch_arguments(&input)));
        }

        let document = Document::parse(input.as_bytes()).map_err(|error| error.to_string())?;
        let arguments = Some(document.root())
            .filter(|root| root.is_object())
            .ok_or_else(|| missing("tool_input"))?;
        if let Some(key) = arguments.duplicate() {
            return Err(format!("the tool's input holds the key {key:?} twice"));
        }

        if SHELL_TOOLS.iter().any(|shell| shell.eq_ignore_ascii_case(built_in)) {
            let command = arguments
                .get("command")
                .filter(|command| command.is_array() || command.as_str().is_some());
            command.ok_or_else(|| missing("command"))?;
        }
        let patch = (built_in == PATCH_TOOL).then(|| patch_arguments(&all_text(arguments)));
        let arguments = patch.unwrap_or_else(|| arguments.raw().into());
        Ok(Self::new(format, payload, tool, arguments))
    }

    /// A call that has run. Its result must be inspected even if the call cannot be read.
    pub fn read_past(format: HookFormat, payload: Value) -> Self {
        Self::read(format, payload).unwrap_or_else(|_| {
            let tool = Tool::read(format, payload).unwrap_or(Tool::BuiltIn(String::new()));
            Self::new(format, payload, tool, "{}".into())
        })
    }

    fn new(format: HookFormat, payload: Value, tool: Tool, arguments: String) -> Self {
        let host_id = payload.get_str("tool_use_id").unwrap_or_default().into_owned();
        // Cursor gives an id after a command, but none before it.
        let id = match host_id.is_empty() || format == HookFormat::Cursor {
            true => call_id(&essence(&arguments)),
            false => call_id(&host_id),
        };
        let source = payload.get("mcp_server").and_then(|server| server.get_str("source"));
        Self {
            tool,
            arguments,
            folder: folder(payload),
            given_folders: given_folders(payload),
            host_id,
            id,
            is_unlisted: source.is_some_and(|source| !LISTED_SOURCES.contains(&&*source)),
        }
    }
}

/// What stays the same in a call's arguments, however its host's events spell them.
fn essence(arguments: &str) -> String {
    let document = Document::parse(arguments.as_bytes()).ok();
    let essence = |root: Value| root.get_str("command").map_or_else(|| root.canonical(), String::from);
    document.map(|document| essence(document.root())).unwrap_or_default()
}

impl Tool {
    fn read(format: HookFormat, payload: Value) -> Result<Self, String> {
        let name = payload.get_str("tool_name").or_else(|| payload.get_str("toolName"));
        let name = name
            .filter(|name| !name.is_empty())
            .ok_or_else(|| missing("tool_name"))?;
        let mcp = |server: Option<Cow<str>>, name: &str| Self::Mcp {
            server: server.map(Into::into),
            name: name.into(),
        };
        let joined = |text: &str, separator| Self::Joined {
            text: text.into(),
            separator,
        };
        let context = |key| payload.get("mcp_context")?.get_str(key);
        Ok(if let Some(tool) = context("tool_name") {
            mcp(context("server_name"), &tool)
        } else if payload.get_str("hook_event_name").as_deref() == Some("beforeMCPExecution") {
            mcp(payload.get_str("mcp_server_name"), &name)
        } else if let Some(tool) = name.strip_prefix("MCP:") {
            mcp(None, tool)
        } else if let Some(text) = name.strip_prefix("mcp__") {
            joined(text, "__")
        } else if let Some(text) = name.strip_prefix("mcp_") {
            joined(text, "_")
        } else if format == HookFormat::Copilot && name.contains('-') {
            joined(&name, "-")
        } else {
            Self::BuiltIn(name.into())
        })
    }
}

/// Some hosts send the arguments as an object, and some as a string that holds one.
fn input(payload: Value<'_>) -> Cow<'_, str> {
    let given = payload
        .get("tool_input")
        .or_else(|| payload.get("toolArgs"))
        .filter(|input| !input.is_null());
    let text = given.map(|input| input.as_str().unwrap_or(input.raw().into()));
    text.filter(|text| !text.trim().is_empty()).unwrap_or("{}".into())
}

fn folder(payload: Value) -> PathBuf {
    let mut named = payload
        .get("cwd")
        .into_iter()
        .chain(payload.list("workspace_roots"))
        .filter_map(Value::as_str);
    let named = named.find(|folder| !folder.is_empty());
    named.map_or_else(
        || std::env::current_dir().unwrap_or_default(),
        |folder| PathBuf::from(&*folder),
    )
}

fn given_folders(payload: Value) -> Vec<String> {
    let roots = payload
        .list("workspace_roots")
        .filter_map(Value::as_str)
        .map(String::from);
    let variables = ["CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR"].map(std::env::var);
    roots
        .chain(variables.into_iter().flatten())
        .filter(|folder| !folder.is_empty())
        .collect()
}

fn all_text(arguments: Value) -> String {
    af_engine::mcp::scorer_text(arguments).unwrap_or_default()
}

/// Names the files that a patch changes, so that they are judged as paths.
fn patch_arguments(patch: &str) -> String {
    let paths: Vec<_> = af_engine::rules::patch::files(patch)
        .into_iter()
        .map(|(path, _)| path)
        .collect();
    json!({"paths": paths, "patch": patch}).to_string()
}

fn missing(key: &str) -> String {
    format!("the hook's \"{key}\" is missing or of the wrong type")
}
