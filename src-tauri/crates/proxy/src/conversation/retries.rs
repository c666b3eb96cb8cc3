//! A server that needs more input has its client send the same call again. The user's yes covers that.

use std::time::{Duration, Instant};

use af_engine::Verdict;
use af_engine::json::Value;
use af_engine::mcp::Message;
use af_guard::Origin;
use af_guard::session::call_id;
use parking_lot::Mutex;

/// A person may take this long to fill in the server's form.
const PATIENCE: Duration = Duration::from_secs(15 * 60);
const MOST: usize = 256;

/// The retries that are awaited. They are the process's, as over HTTP each may come in a conversation of its own.
static AWAITED: Mutex<Vec<(String, Instant)>> = Mutex::new(Vec::new());

/// What the user is asked about: this call, from here, with these objections.
pub(super) fn question(origin: &Origin, session: &str, request: &Message, verdict: &Verdict) -> String {
    let params = ["name", "uri", "arguments"].map(|key| request.param(key).map(Value::canonical));
    let objections = verdict
        .matches()
        .map(|found| (&found.rule, found.offence.as_ref().map(|at| &at.marked)));
    let objections: Vec<_> = objections.collect();
    call_id(&format!(
        "{:?}",
        (
            &origin.host,
            &origin.server,
            session,
            &request.method,
            params,
            objections
        )
    ))
}

/// Notes the response to a call whose `question` was answered with yes.
pub(super) fn expect(question: &str, response: &Message) {
    let wants_input = |result: &Value| result.get_str("resultType").as_deref() == Some("input_required");
    if let Some(result) = response.result.filter(wants_input) {
        let mut awaited = AWAITED.lock();
        awaited.retain(|(_, since)| since.elapsed() < PATIENCE);
        if awaited.len() < MOST {
            awaited.push((key(question, result.get("requestState")), Instant::now()));
        }
    }
}

/// Whether `request` is an awaited retry. Each is awaited once.
pub(super) fn take(question: &str, request: &Message) -> bool {
    let is_retry = request
        .param("requestState")
        .or(request.param("inputResponses"))
        .is_some();
    let key = key(question, request.param("requestState"));
    let mut awaited = AWAITED.lock();
    let found = awaited
        .iter()
        .position(|(known, since)| is_retry && *known == key && since.elapsed() < PATIENCE);
    found.map(|at| awaited.swap_remove(at)).is_some()
}

fn key(question: &str, state: Option<Value>) -> String {
    call_id(&format!(
        "{question} {}",
        state.map(Value::canonical).unwrap_or_default()
    ))
}
