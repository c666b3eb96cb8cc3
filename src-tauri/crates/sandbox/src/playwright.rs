//! What Playwright's server needs in order to drive a browser in the sandbox.

use std::ffi::OsString;
use std::net::SocketAddr;

use crate::command_line::launch_words;
use crate::launcher::{Launcher, Tool};
use crate::request::Request;

/// Its usual cache holds browsers and profiles that are also used outside, so it gets this one beside it.
const OWN_CACHE: &str = "contained-playwright";

pub(crate) fn is_started_by(request: &Request, launcher: Option<&Launcher>) -> bool {
    // uv would lose its own cache along with Playwright's.
    request.agent.is_none()
        && launcher.is_none_or(|launcher| launcher.tool != Tool::Uv)
        && launch_words(&request.command)
            .iter()
            .any(|word| word.contains("playwright"))
}

/// Grants it a cache of its own, and tells it where the installed browsers are.
pub(crate) fn give_cache(request: &mut Request) {
    let caches = request.var("XDG_CACHE_HOME");
    let caches = caches.map_or_else(|| request.user_home.join(".cache"), |folder| request.cwd.join(folder));
    let own = caches.join(OWN_CACHE);
    if !cfg!(target_os = "linux") || std::fs::create_dir_all(&own).is_err() {
        return;
    }
    request.flags.write.push(own.to_string_lossy().into_owned());
    request.env.push(("XDG_CACHE_HOME".into(), own.into()));
    set_default(request, "PLAYWRIGHT_BROWSERS_PATH", caches.join("ms-playwright").into());
}

/// A browser takes no proxy for loopback from the usual variables.
pub(crate) fn give_proxy(request: &mut Request, proxy: SocketAddr) {
    set_default(request, "PLAYWRIGHT_MCP_PROXY_SERVER", format!("http://{proxy}").into());
}

fn set_default(request: &mut Request, name: &str, value: OsString) {
    if request.var(name).is_none() {
        request.env.push((name.into(), value));
    }
}
