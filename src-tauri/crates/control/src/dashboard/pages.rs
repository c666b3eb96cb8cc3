//! The files of the built UI.

use std::borrow::Cow;
use std::sync::Arc;

use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Redirect, Response};

use super::Site;

const INDEX: &str = "index.html";
const NO_PAGE: &str = "This copy of agent-firewall was built without its web page. The API under /api works.\n\
                       To get the page, run `npm start` in a checkout, or install the desktop package.\n";

pub(super) async fn serve(State(site): State<Arc<Site>>, uri: Uri) -> Response {
    let name = match uri.path().strip_prefix(&site.prefix) {
        Some("") => INDEX,
        Some(name) => name,
        None if uri.path() == "/" || uri.path() == site.prefix.trim_end_matches('/') => {
            let query = uri.query().map(|query| format!("?{query}")).unwrap_or_default();
            return Redirect::temporary(&format!("{}{query}", site.prefix)).into_response();
        }
        None => "",
    };
    match read(name) {
        Some(bytes) => ([(CONTENT_TYPE, content_type(name))], bytes).into_response(),
        None if name == INDEX => (StatusCode::NOT_IMPLEMENTED, NO_PAGE).into_response(),
        None => (StatusCode::NOT_FOUND, "not found\n").into_response(),
    }
}

#[cfg(not(debug_assertions))]
fn read(name: &str) -> Option<Cow<'static, [u8]>> {
    const FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/pages.rs"));
    FILES
        .iter()
        .find(|(known, _)| *known == name)
        .map(|(_, bytes)| Cow::Borrowed(*bytes))
}

#[cfg(debug_assertions)]
fn read(name: &str) -> Option<Cow<'static, [u8]>> {
    use std::path::{Component, Path};
    let stays_inside = Path::new(name)
        .components()
        .all(|part| matches!(part, Component::Normal(_)));
    let dist = Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../../ui/dist"));
    stays_inside
        .then(|| std::fs::read(dist.join(name)))?
        .ok()
        .map(Cow::Owned)
}

fn content_type(name: &str) -> &'static str {
    match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("js") => "text/javascript",
        Some("css") => "text/css",
        Some("svg") => "image/svg+xml",
        Some("png") => "image/png",
        _ => "application/octet-stream",
    }
}
