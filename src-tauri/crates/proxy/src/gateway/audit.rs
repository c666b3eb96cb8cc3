//! The line that agent-firewall (Go) prints on stderr for each request that it judged.

use std::io::Write;
use std::net::IpAddr;

use af_engine::{Verdict, secrets};
use serde::Serialize;

#[derive(Serialize)]
struct Line<'a> {
    time: jiff::Timestamp,
    level: &'a str,
    msg: &'a str,
    client_ip: IpAddr,
    method: &'a str,
    path: &'a str,
    reason: &'a str,
    action: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    risk_score: Option<f64>,
}

pub fn print(client_ip: IpAddr, method: &str, path: &str, verdict: &Verdict) {
    let line = Line {
        time: jiff::Timestamp::now(),
        level: "INFO",
        msg: "firewall",
        client_ip,
        method,
        path: &secrets::mask(path),
        reason: &secrets::mask(&verdict.reason),
        action: if verdict.action.stops() { "BLOCK" } else { "ALLOW" },
        risk_score: verdict.score,
    };
    if let Ok(mut line) = serde_json::to_vec(&line) {
        line.push(b'\n');
        // A closed stderr must not stop the gateway; the event is in the log too.
        std::io::stderr().write_all(&line).ok();
    }
}
