//! A REST request, put to the pipeline as a call of the tool `METHOD PATH`.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use af_engine::{Action, Subject, Verdict};
use axum::http::request::Parts;
use bytes::Bytes;
use percent_encoding::percent_decode_str;
use url::Url;

use super::fields::Fields;
use crate::http::checkpoint::{Checkpoint, LARGEST_INLINE, run};
use af_guard::Request;

/// The path as the target will see it, so that no spelling gets it past a rule or a secret past the mask.
pub fn path(request: &Parts) -> String {
    let resolved = Url::parse(&format!("http://gateway{}", request.uri.path()));
    percent_decode_str(resolved.as_ref().map_or(request.uri.path(), Url::path))
        .decode_utf8_lossy()
        .into_owned()
}

/// The logged verdict on a request, whose `body` may have been refused already. A harmless read has none.
pub async fn decide(checkpoint: &Checkpoint, request: &Parts, body: Result<Bytes, Verdict>) -> Option<Verdict> {
    let snapshot = Some(checkpoint.guard.snapshot()).filter(|snapshot| snapshot.on)?;
    let only_reads = request.method.is_safe() && body.as_ref().is_ok_and(Bytes::is_empty);
    let mut fields = Fields::default();
    fields.add_form(request.uri.query().unwrap_or_default().as_bytes());
    let unreadable = match body {
        Ok(body) => fields
            .add_body(&request.headers, body)
            .await
            .err()
            .map(|why| Verdict::unreadable(why.to_string())),
        Err(verdict) => Some(verdict),
    };

    let method = request.method.to_string();
    let name = format!("{method} {}", path(request));
    let arguments = fields.arguments();
    let is_small = arguments.len() <= LARGEST_INLINE && fields.binaries.is_empty();
    let may_wait = snapshot.scores_remotely();
    let Checkpoint { guard, origin } = checkpoint.clone();
    let judging = run(is_small, move || {
        let readings: Vec<&str> = std::iter::once(&*arguments).chain(fields.raw_form.as_deref()).collect();
        let subject = Subject::Rest {
            name: &name,
            readings: &readings,
            binaries: &fields.binaries,
            only_reads,
        };
        let verdict = unreadable.unwrap_or_else(|| guard.scope(&origin).judge(&snapshot.policy).evaluate(subject));
        Request {
            method,
            name,
            arguments,
            verdict,
            asking: guard.asking(),
            ..Request::default()
        }
    });
    let failed = || Verdict::unreadable("judging failed");
    let Some(judged) = judging.await else {
        return Some(failed());
    };
    if only_reads && judged.verdict.action == Action::Allow {
        return None;
    }
    let Checkpoint { guard, origin } = checkpoint.clone();
    let is_quick = is_small && !may_wait && !judged.verdict.action.stops();
    let _withdraw = Withdraw(Arc::clone(&judged.cancelled));
    Some(
        run(is_quick, move || guard.decide(&origin, judged))
            .await
            .unwrap_or_else(failed),
    )
}

/// Takes the prompt back if the client hangs up, which drops the request's future.
struct Withdraw(Arc<AtomicBool>);

impl Drop for Withdraw {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}
