//! The JSON-RPC envelope, accepted only where every receiver would read it as we do.

use std::borrow::Cow;

use crate::event::{Direction, Event};
use crate::json::Value;

/// From 2026-07-28 on, each request names its revision under this key of its `_meta`.
pub const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";

pub const CANCELLED: &str = "notifications/cancelled";
pub const LISTEN: &str = "subscriptions/listen";

const ENVELOPE: [&str; 6] = ["jsonrpc", "id", "method", "params", "result", "error"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Request,
    Notification,
    Response,
}

#[derive(Debug, Clone)]
pub struct Message<'a> {
    pub value: Value<'a>,
    pub id: Option<Value<'a>>,
    /// Empty for a response.
    pub method: Cow<'a, str>,
    pub params: Option<Value<'a>>,
    pub result: Option<Value<'a>>,
    pub error: Option<Value<'a>>,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Malformed {
    #[error("the JSON is not a JSON-RPC request, notification or response")]
    NotJsonRpc,
    #[error("the key \"{0}\" is given twice, perhaps in another letter case")]
    RepeatedKey(String),
    #[error("the member \"{0}\" is written in another letter case")]
    Misspelt(&'static str),
    #[error("a message with a method also has a result or an error")]
    Mixed,
    #[error("the method is not a name")]
    Method,
    #[error("the id is neither a string nor a number")]
    Id,
}

impl<'a> Message<'a> {
    pub fn read(value: Value<'a>, direction: Direction) -> Result<Self, Malformed> {
        let mut members = [None; ENVELOPE.len()];
        for (key, member) in value.pairs() {
            let Some(index) = ENVELOPE.iter().position(|known| key.is_key(known)) else {
                continue;
            };
            let key = key.as_str().unwrap_or_default();
            if members[index].replace(member).is_some() {
                return Err(repeated(&key));
            }
            if ENVELOPE[index] != key {
                return Err(Malformed::Misspelt(ENVELOPE[index]));
            }
        }
        let [version, id, method, params, result, error] = members;
        let is_answer = result.is_some() || error.is_some();
        // A server that logs JSON to stdout may well use these keys, but not together.
        let is_call = method.is_some()
            && (version.is_some() || direction == Direction::ToServer || id.is_some() || params.is_some());
        if !(is_call || (is_answer && (version.is_some() || id.is_some()))) {
            return Err(Malformed::NotJsonRpc);
        }
        if is_call && is_answer {
            return Err(Malformed::Mixed);
        }
        if id.is_some_and(|id| id.is_object() || id.is_array()) {
            return Err(Malformed::Id);
        }
        let method = match method {
            Some(method) => method
                .as_str()
                .filter(|name| !name.is_empty())
                .ok_or(Malformed::Method)?,
            None => Cow::Borrowed(""),
        };
        let message = Self {
            value,
            id,
            method,
            params,
            result,
            error,
        };
        message
            .ambiguous_key(direction)
            .map_or(Ok(message), |key| Err(repeated(&key)))
    }

    /// Arguments and results may hold `http_proxy` beside `HTTP_PROXY`: there, every value is judged anyway.
    fn ambiguous_key(&self, direction: Direction) -> Option<Cow<'a, str>> {
        let named = ["ref", "notifications"]
            .into_iter()
            .filter_map(|key| self.params?.get(key));
        let clash = self
            .params
            .into_iter()
            .chain(self.result)
            .chain(named)
            .find_map(Value::clash);
        clash.or_else(|| {
            (direction == Direction::ToServer)
                .then(|| self.value.duplicate())
                .flatten()
        })
    }

    pub fn kind(&self) -> Kind {
        match (self.method.is_empty(), self.id) {
            (true, _) => Kind::Response,
            (false, Some(_)) => Kind::Request,
            (false, None) => Kind::Notification,
        }
    }

    pub fn param(&self, key: &str) -> Option<Value<'a>> {
        self.params?.get(key)
    }

    pub fn is(&self, method: &str) -> bool {
        self.method.trim().eq_ignore_ascii_case(method)
    }

    /// The message as the log describes it, before any verdict. `call` is the request that it is or answers.
    pub fn event(&self, direction: Direction, call: &RequestSummary) -> Event {
        let id = self.id.map(|id| id.as_str().unwrap_or(id.raw().into()).into_owned());
        Event {
            direction,
            id: id.unwrap_or_default(),
            method: call.method.clone(),
            name: call.name.clone(),
            uri: call.uri.clone(),
            arguments: self
                .param("arguments")
                .map(|arguments| arguments.raw().to_owned())
                .unwrap_or_default(),
            ..Event::default()
        }
    }
}

/// The key may come from a server and the reason goes to the model, so only a short, plain word is repeated.
fn repeated(key: &str) -> Malformed {
    Malformed::RepeatedKey(
        key.chars()
            .filter(|c| c.is_alphanumeric() || *c == '_')
            .take(24)
            .collect(),
    )
}

/// What a request was about.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct RequestSummary {
    pub method: String,
    pub name: String,
    pub uri: String,
    /// From 2026-07-28 on, a result must state its type.
    pub is_modern: bool,
    /// The client expects a task, not the tool's result.
    pub is_task: bool,
    pub expected: crate::calls::Expected,
    /// What the user said yes to, if they were asked about it.
    pub approved: String,
}

impl RequestSummary {
    pub fn new(method: &str, params: Option<Value>) -> Self {
        const LONGEST: usize = 2048;
        let param = |key| params?.get(key);
        let text = |key| {
            let text = param(key)
                .or_else(|| param("ref")?.get(key))
                .and_then(Value::as_str)
                .unwrap_or_default();
            text[..text.floor_char_boundary(LONGEST)].to_owned()
        };
        Self {
            method: method[..method.floor_char_boundary(LONGEST)].to_owned(),
            name: text("name"),
            uri: text("uri"),
            is_modern: param("_meta").is_some_and(|meta| meta.get(VERSION_KEY).is_some()),
            is_task: param("task").is_some_and(|task| !task.is_null()),
            ..Self::default()
        }
    }
}
