//! The dashboard API of mcp-firewall (Go), which scripts rely on.

use std::sync::Arc;

use af_engine::policy::{DEFAULT_YAML, Policy, normalize};
use af_engine::{Action, Event, Mode};
use af_store::{PolicyVersion, Timestamp};
use axum::body::Bytes;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Site, parse};
use crate::Control;
use crate::api::Failure;
use crate::failure::Result;
use crate::policy::SAVED_BY_API;

type Shared = State<Arc<Site>>;

const HISTORY_PAGE: u32 = 20;
const NOTES: [&str; 6] = [
    "Every key is optional. A key that is not known is an error.",
    "methods, tools, prompts and resources each take allow, deny and ask lists, strict and case_insensitive.",
    "A deny match wins. An allow list that is not empty blocks the rest, and strict does so for an empty one too.",
    "Patterns match a whole value: * is any text, / included, and ? is one character.",
    "resources also takes allow_schemes, deny_schemes and normalize. allow and allow_schemes must both hold.",
    "rules, arguments, roles, exceptions, inspection, semantic, containment and servers are described in docs/policy.md.",
];

#[derive(Deserialize)]
pub(super) struct Limit {
    pub limit: Option<u32>,
}

pub(super) fn routes() -> Router<Arc<Site>> {
    Router::new()
        .route("/api/status", get(status))
        .route("/api/toggle", get(toggle).post(set_toggle))
        .route("/api/policy", get(policy).post(save))
        .route("/api/policy/templates", get(templates))
        .route(
            "/api/policy/help",
            get(async || Json(json!({"schema": DEFAULT_YAML, "notes": NOTES}))),
        )
        .route("/api/policy/history", get(history))
        .route("/api/policy/history/{id}", get(version))
        .route("/api/policy/rollback", post(rollback))
        .route("/api/simulate", post(simulate))
}

async fn status(State(site): Shared) -> Result<Json<Value>> {
    let facts = site.facts.clone();
    let describe = move |control: &Control| {
        let settings = control.effective_settings();
        let saved = control.saved_policy();
        let ready = saved.is_ok();
        let policy = saved
            .unwrap_or_default()
            .with_inspection(control.options.guard.inspection);
        let [tools, resources, prompts] = allow_list_lengths(&policy);
        let inspection = policy.for_server("").inspection;
        Ok(Json(json!({
            "ready": ready,
            "mode": if facts.upstream.is_some() { "http-proxy" } else { "ui" },
            "upstream": facts.upstream.unwrap_or_default(),
            "enforcementMode": settings.mode,
            "dryRun": settings.mode == Mode::Observe,
            "inspectEnabled": inspection.enabled,
            "inspectThreshold": inspection.threshold,
            "inspectToolThreshold": inspection.thresholds.tools.unwrap_or_default(),
            "inspectResourceThreshold": inspection.thresholds.resources.unwrap_or_default(),
            "inspectPromptThreshold": inspection.thresholds.prompts.unwrap_or_default(),
            "tools": tools,
            "resources": resources,
            "prompts": prompts,
            "policyWritable": !control.options.policy_locked,
            "policyVersion": current(&control.history().unwrap_or_default()),
            "noNetwork": facts.no_network,
            "sandboxBestEffort": facts.best_effort,
            "allowedBins": facts.allowed_bins,
            "enforcementEnabled": settings.is_on(Timestamp::now()),
            "toggleFile": toggle_file(control),
        })))
    };
    site.run(describe).await
}

fn allow_list_lengths(policy: &Policy) -> [usize; 3] {
    let general = policy.for_server("");
    [&general.tools, &general.resources.uris, &general.prompts].map(|rules| rules.allow.len())
}

fn current(versions: &[PolicyVersion]) -> i64 {
    versions.first().map_or(0, |version| version.id)
}

fn toggle_file(control: &Control) -> String {
    control
        .options
        .guard
        .enabled_file
        .clone()
        .unwrap_or_else(|| control.home.settings_file())
        .display()
        .to_string()
}

async fn toggle(State(site): Shared) -> Result<Json<Value>> {
    let is_on = |control: &Control| control.effective_settings().is_on(Timestamp::now());
    site.run(move |control| {
        Ok(Json(
            json!({"enabled": is_on(control), "toggleFile": toggle_file(control)}),
        ))
    })
    .await
}

async fn set_toggle(State(site): Shared, body: Bytes) -> Result<StatusCode> {
    #[derive(Deserialize)]
    struct Toggle {
        enabled: bool,
    }
    let Toggle { enabled } = parse(&body)?;
    site.run(move |control| control.set_enabled(enabled))
        .await
        .map(|_| StatusCode::NO_CONTENT)
}

fn yaml(text: String) -> impl IntoResponse {
    ([(CONTENT_TYPE, "text/yaml; charset=utf-8")], text)
}

async fn policy(State(site): Shared) -> Result<impl IntoResponse> {
    site.run(Control::policy).await.map(|file| yaml(file.yaml))
}

async fn save(State(site): Shared, text: String) -> Result<StatusCode> {
    site.run(move |control| control.replace_policy(&text, None, SAVED_BY_API))
        .await
        .map(|_| StatusCode::NO_CONTENT)
}

async fn templates(State(site): Shared) -> Result<Json<Value>> {
    Ok(Json(json!({"templates": site.control.templates()?})))
}

async fn history(State(site): Shared, Query(Limit { limit }): Query<Limit>) -> Result<Json<Value>> {
    let entry = |PolicyVersion { id, ts, reason, yaml }: &PolicyVersion| {
        let [tools, resources, prompts] = allow_list_lengths(&Policy::parse(yaml).unwrap_or_default());
        json!({"id": id, "ts": ts, "reason": reason, "tools": tools, "resources": resources, "prompts": prompts})
    };
    let describe = move |control: &Control| {
        let versions = control.history()?;
        let kept = control.effective_settings().policy_history;
        let page: Vec<_> = versions
            .iter()
            .take(limit.unwrap_or(HISTORY_PAGE) as usize)
            .map(entry)
            .collect();
        Ok(Json(
            json!({"current": current(&versions), "history": page, "total": versions.len(), "maxItems": kept}),
        ))
    };
    site.run(describe).await
}

async fn version(State(site): Shared, Path(id): Path<i64>) -> Result<impl IntoResponse> {
    site.run(move |control| control.version(id))
        .await
        .map(|version| yaml(version.yaml))
}

async fn rollback(State(site): Shared, body: Bytes) -> Result<StatusCode> {
    #[derive(Deserialize)]
    struct Rollback {
        id: i64,
    }
    site.control.check_policy_writable()?;
    let Rollback { id } = parse(&body)?;
    site.run(move |control| control.rollback(id, None))
        .await
        .map(|_| StatusCode::NO_CONTENT)
}

async fn simulate(State(site): Shared, body: Bytes) -> Result<Json<Value>> {
    #[derive(Deserialize)]
    struct Simulation {
        policy: Option<String>,
        event: Event,
    }
    let Simulation { policy, event } = parse(&body)?;
    if event.method.is_empty() {
        return Err(Failure::invalid("The event needs a method"));
    }
    let judge = move |control: &Control| {
        let verdict = control.simulate(policy.filter(|yaml| !yaml.trim().is_empty()), &event)?;
        // Those scripts know no "ask", which is a block unless somebody approves.
        let decision = match verdict.action {
            Action::Allow => "allowed",
            Action::Flag => "flagged",
            Action::Ask | Action::Block => "blocked",
        };
        Ok(Json(json!({
            "decision": decision,
            "action": verdict.action,
            "reason": verdict.reason,
            "method": event.method,
            "name": event.name,
            "uri": event.uri,
            "normalized": normalize(&event.uri),
            "policyRule": verdict.rule,
            "policyPattern": verdict.pattern,
        })))
    };
    site.run(judge).await
}
