//! From a request's path to its upstream.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use af_engine::Transport;
use af_store::{Home, Routes};
use parking_lot::Mutex;
use url::Url;

use super::upstream::{self, BadUrl};
use super::{StartError, Upstreams};
use af_guard::Origin;

const RELOAD_AFTER: Duration = Duration::from_millis(250);

pub struct Route {
    /// Where we serve it.
    pub path: String,
    pub url: Url,
    pub origin: Origin,
}

impl Route {
    fn new(path: String, url: Url, host: String, server: String) -> Arc<Self> {
        Arc::new(Self {
            path,
            url,
            origin: Origin {
                host,
                server,
                transport: Transport::Http,
                workplace: af_guard::Workplace::elsewhere(),
            },
        })
    }
}

/// A route with a bad address is kept, so that its clients learn what is wrong and the others work.
type Found = Result<Arc<Route>, BadUrl>;

pub struct RouteTable {
    /// Starts with a slash and ends without one, or is empty.
    prefix: String,
    source: Source,
}

enum Source {
    One(Arc<Route>),
    File(PathBuf, Mutex<Loaded>),
}

struct Loaded {
    routes: HashMap<String, Found>,
    at: Instant,
    is_stale: bool,
}

impl RouteTable {
    pub fn open(path: &str, upstreams: Upstreams, home: &Home) -> Result<Self, StartError> {
        let prefix = format!("/{}", path.trim_start_matches('/'))
            .trim_end_matches('/')
            .to_owned();
        let name = upstreams.name().unwrap_or_default();
        let file = match upstreams {
            Upstreams::Home => home.routes_file(),
            Upstreams::Routes(file) => file,
            Upstreams::One { url, .. } => {
                let url = upstream::parse_url(&url)?;
                let path = if prefix.is_empty() {
                    "/".to_owned()
                } else {
                    prefix.clone()
                };
                return Ok(Self {
                    prefix,
                    source: Source::One(Route::new(path, url, String::new(), name)),
                });
            }
        };
        let loaded = Loaded {
            routes: index(Routes::load_file(&file)?, &prefix),
            at: Instant::now(),
            is_stale: false,
        };
        Ok(Self {
            prefix,
            source: Source::File(file, Mutex::new(loaded)),
        })
    }

    /// Whether `path` is the proxy's to answer.
    pub fn covers(&self, path: &str) -> bool {
        self.id_in(path).is_some()
    }

    pub fn find(&self, path: &str) -> Option<Found> {
        let id = self.id_in(path)?;
        let (file, loaded) = match &self.source {
            Source::One(route) => return id.is_empty().then(|| Ok(route.clone())),
            Source::File(file, loaded) => (file, loaded),
        };
        let mut loaded = loaded.lock();
        if loaded.at.elapsed() > RELOAD_AFTER || !loaded.routes.contains_key(id) {
            loaded.at = Instant::now();
            match Routes::load_file(file) {
                Ok(routes) => (loaded.routes, loaded.is_stale) = (index(routes, &self.prefix), false),
                Err(_) if loaded.is_stale => {}
                Err(error) => {
                    loaded.is_stale = true;
                    tracing::warn!("keeping the last good routes: {error}");
                }
            }
        }
        loaded.routes.get(id).cloned()
    }

    /// The segment after the prefix. Further ones are ignored.
    fn id_in<'a>(&self, path: &'a str) -> Option<&'a str> {
        match path.strip_prefix(&self.prefix)? {
            "" => Some(""),
            rest => rest.strip_prefix('/')?.split('/').next(),
        }
    }
}

fn index(
    Routes {
        routes, mut origins, ..
    }: Routes,
    prefix: &str,
) -> HashMap<String, Found> {
    let entries = routes.into_iter().map(|(id, url)| {
        let origin = origins.remove(&id).unwrap_or_default();
        let server = if origin.server.is_empty() {
            id.clone()
        } else {
            origin.server
        };
        let route = upstream::parse_url(&url).map(|url| Route::new(format!("{prefix}/{id}"), url, origin.host, server));
        (id, route)
    });
    entries.collect()
}
