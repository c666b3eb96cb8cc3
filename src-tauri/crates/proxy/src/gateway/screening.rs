//! A REST request, put to the pipeline as a call of the tool `METHOD PATH`.

use af_engine::roles::Role;
use af_engine::{Action, Verdict};
use axum::http::request::Parts;
use bytes::Bytes;
use percent_encoding::percent_decode_str;
use url::Url;

use super::fields::Fields;
use crate::guard::Request;
use crate::http::checkpoint::Checkpoint;

/// The path as the target will see it, so that no spelling gets it past a rule or a secret past the mask.
pub fn path(request: &Parts) -> String {
    let resolved = Url::parse(&format!("http://gateway{}", request.uri.path()));
    percent_decode_str(resolved.as_ref().map_or(request.uri.path(), Url::path)).decode_utf8_lossy().into_owned()
}

/// The logged verdict on a request, whose `body` may have been refused already. A harmless read has none.
pub async fn decide(checkpoint: &Checkpoint, request: &Parts, body: Result<Bytes, Verdict>) -> Option<Verdict> {
    let snapshot = Some(checkpoint.guard.snapshot()).filter(|snapshot| snapshot.on)?;
    let only_reads = request.method.is_safe() && body.as_ref().is_ok_and(Bytes::is_empty);
    let mut fields = Fields::default();
    fields.add_form(request.uri.query().unwrap_or_default().as_bytes());
    let unreadable = match body {
        Ok(body) => fields.add_body(&request.headers, body).await.err().map(|why| Verdict::unreadable(why.to_string())),
        Err(verdict) => Some(verdict),
    };

    let (Checkpoint { guard, origin }, method) = (checkpoint.clone(), request.method.to_string());
    let name = format!("{method} {}", path(request));
    let work = move || {
        let (judge, arguments) = (guard.judge(&snapshot, &origin.server), fields.arguments());
        let mut verdict = unreadable.unwrap_or_else(|| judge.rest(&name, &arguments, only_reads));
        for binary in &fields.binaries {
            verdict.tighten(judge.text(&name, Role::Content, binary));
        }
        (!only_reads || verdict.action > Action::Allow).then(|| {
            let asking = guard.asking();
            guard.decide(&origin, Request { method, name, arguments, verdict, asking, ..Request::default() })
        })
    };
    tokio::task::spawn_blocking(work).await.unwrap_or_else(|_| Some(Verdict::unreadable("judging failed")))
}
