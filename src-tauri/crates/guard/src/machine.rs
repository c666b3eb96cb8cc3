//! The machine as this process sees it, for resolving the paths in arguments.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use af_engine::paths::{Alias, Machine};
use af_store::Home;
use af_store::places::{self, Elsewhere};
use parking_lot::Mutex;

/// How long a running wrapper goes by the links that it last found.
const LINKS_LAST: Duration = Duration::from_secs(1);

struct FoundLinks {
    home: String,
    at: Instant,
    aliases: Arc<[Alias]>,
}

pub fn this_machine(home: &Home) -> Machine {
    let text = |path: Option<PathBuf>| path.unwrap_or_default().to_string_lossy().into_owned();
    let user_home = text(std::env::home_dir());
    Machine {
        moved: aliases(&user_home, &moved(&user_home)),
        home: user_home,
        cwd: text(std::env::current_dir().ok()),
        firewall_home: home.dir().to_string_lossy().into_owned(),
        resolve: |path| Some(dunce::canonicalize(path).ok()?.to_string_lossy().into_owned()),
        links,
    }
}

fn moved(home: &str) -> Vec<Elsewhere> {
    places::moved(Path::new(home), |name| std::env::var_os(name))
}

fn links(home: &str) -> Arc<[Alias]> {
    static LAST: Mutex<Option<FoundLinks>> = Mutex::new(None);
    let mut last = LAST.lock();
    if let Some(found) = last
        .as_ref()
        .filter(|found| found.home == home && found.at.elapsed() < LINKS_LAST)
    {
        return Arc::clone(&found.aliases);
    }
    let aliases = aliases(home, &places::links(Path::new(home), &moved(home)));
    *last = Some(FoundLinks {
        home: home.into(),
        at: Instant::now(),
        aliases: Arc::clone(&aliases),
    });
    aliases
}

fn aliases(home: &str, places: &[Elsewhere]) -> Arc<[Alias]> {
    let alias = |place: &Elsewhere| Alias::new(&place.real.to_string_lossy(), &format!("{home}/{}", place.usual));
    places.iter().map(alias).collect()
}
