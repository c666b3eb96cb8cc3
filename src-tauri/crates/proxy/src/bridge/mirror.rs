//! The headers that repeat parts of a request, from 2026-07-28 on. A stdio client sends none, and servers insist.

use std::collections::HashMap;

use af_engine::json::{Document, Value};
use axum::http::{HeaderMap, HeaderName, HeaderValue};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use parking_lot::Mutex;

use crate::http::headers::{METHOD, NAME, PARAM_PREFIX, VERSION};

const ENCODED_START: &str = "=?base64?";
const ENCODED_END: &str = "?=";
const MOST_TOOLS: usize = 10_000;

/// An argument that a tool's schema marks with `x-mcp-header`.
struct Mirrored {
    path: Vec<String>,
    header: HeaderName,
}

/// The mirrored arguments of each tool that has any.
#[derive(Default)]
pub struct Mirror(Mutex<HashMap<String, Vec<Mirrored>>>);

impl Mirror {
    /// Reads one page of a tool list.
    pub fn learn(&self, page: &serde_json::Value) {
        let mut tools = self.0.lock();
        for tool in page["tools"].as_array().into_iter().flatten() {
            let name = tool["name"].as_str().unwrap_or_default();
            let mirrored = mirrored_arguments(&tool["inputSchema"], &[]);
            tools.remove(name);
            if !mirrored.is_empty() && tools.len() < MOST_TOOLS {
                tools.insert(name.into(), mirrored);
            }
        }
    }

    pub fn headers(&self, request: &[u8]) -> HeaderMap {
        let mut headers = HeaderMap::new();
        let Ok(document) = Document::parse(request) else {
            return headers;
        };
        let root = document.root();
        let method = root.get_str("method").unwrap_or_default();
        let mut add = |header: HeaderName, value: Option<Value>| {
            headers.extend(value.and_then(header_value).map(|value| (header, value)));
        };
        add(METHOD, root.get("method"));
        add(VERSION, at(root, ["params", "_meta", af_engine::mcp::VERSION_KEY]));
        let name = naming_param(&method).and_then(|key| at(root, ["params", key]));
        add(NAME, name);

        let tool = name.filter(|_| method == "tools/call").and_then(Value::as_str);
        let tools = self.0.lock();
        for argument in tool.and_then(|tool| tools.get(&*tool)).into_iter().flatten() {
            let path = ["params", "arguments"].into_iter();
            let value = at(root, path.chain(argument.path.iter().map(String::as_str)));
            add(argument.header.clone(), value);
        }
        headers
    }
}

/// The param that `Mcp-Name` repeats.
fn naming_param(method: &str) -> Option<&'static str> {
    match method {
        "tools/call" | "prompts/get" => Some("name"),
        "events/poll" | "events/stream" | "events/subscribe" | "events/unsubscribe" => Some("name"),
        "resources/read" => Some("uri"),
        "tasks/get" | "tasks/update" | "tasks/cancel" => Some("taskId"),
        _ => None,
    }
}

fn mirrored_arguments(schema: &serde_json::Value, path: &[String]) -> Vec<Mirrored> {
    let mut found = Vec::new();
    for (key, property) in schema["properties"].as_object().into_iter().flatten() {
        let path = [path, std::slice::from_ref(key)].concat();
        found.extend(mirrored_arguments(property, &path));
        let name = property["x-mcp-header"].as_str().filter(|name| !name.is_empty());
        let header = name.and_then(|name| format!("{PARAM_PREFIX}{name}").parse().ok());
        found.extend(header.map(|header| Mirrored { path, header }));
    }
    found
}

/// Keys are compared exactly, as the server will compare them.
fn at<'a, 'k>(root: Value<'a>, path: impl IntoIterator<Item = &'k str>) -> Option<Value<'a>> {
    path.into_iter().try_fold(root, |holder, key| {
        holder.members().find(|(name, _)| name == key).map(|(_, value)| value)
    })
}

/// A string, number or boolean as a header holds it. Text that is not safe there is encoded.
fn header_value(value: Value) -> Option<HeaderValue> {
    if value.is_null() || value.is_object() || value.is_array() {
        return None;
    }
    let text = value.as_str().unwrap_or(value.raw().into());
    let looks_encoded = text.starts_with(ENCODED_START) && text.ends_with(ENCODED_END);
    let is_printable = text.bytes().all(|byte| byte == b' ' || byte.is_ascii_graphic());
    if is_printable && !looks_encoded && !text.is_empty() && text.trim() == text {
        return text.parse().ok();
    }
    let encoded = STANDARD.encode(text.as_bytes());
    format!("{ENCODED_START}{encoded}{ENCODED_END}").parse().ok()
}
