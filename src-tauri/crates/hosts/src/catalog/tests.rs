//! The catalog against the engine's table of sensitive places.

use std::path::Path;

use af_engine::Context;
use af_engine::paths::{Alias, Machine};
use af_engine::roles::{Access, Role};
use af_engine::rules::{self, TAMPER};

use super::HOSTS;
use crate::system::{Base, Place};

const HOME: &str = "/home/user";
const MOVED_TO: &str = "/srv/moved";

/// Each folder that a base can be, with the variable that has put it there.
fn folders(base: Base) -> Vec<(String, Option<&'static str>)> {
    let usual = |folder: &str| (format!("{HOME}/{folder}"), None);
    let moved = |variable| (MOVED_TO.to_owned(), Some(variable));
    let xdg = || vec![usual(".config"), moved("XDG_CONFIG_HOME")];
    let windows = || vec![usual("AppData/Roaming"), moved("APPDATA")];
    match base {
        Base::Home => vec![usual("")],
        Base::Config => [xdg(), windows(), vec![usual("Library/Application Support")]].concat(),
        Base::DotConfig => [xdg(), windows()].concat(),
        Base::Xdg => xdg(),
        Base::LocalAppData => vec![usual("AppData/Local"), moved("LOCALAPPDATA")],
        Base::VarOr(variable, folder) => vec![usual(folder), moved(variable)],
        Base::Var(variable) => vec![moved(variable)],
        Base::Root(_) => vec![(String::new(), None)],
        Base::Project => vec![usual("project")],
    }
}

/// A path for each of the pattern's alternatives.
fn paths(folder: String, pattern: &str) -> Vec<String> {
    let segments = pattern.split('/').filter(|segment| !segment.is_empty());
    segments.fold(vec![folder], |parents, segment| {
        let names = || segment.split('|').map(|name| name.replace('*', "x"));
        let children = |parent: String| names().map(move |name| format!("{parent}/{name}"));
        parents.into_iter().flat_map(children).collect()
    })
}

fn is_guarded(path: &str, variable: Option<&str>) -> bool {
    let moved = af_store::places::moved(Path::new(HOME), |name| {
        (Some(name) == variable).then(|| MOVED_TO.into())
    });
    let alias = |place: &af_store::places::Elsewhere| {
        Alias::new(&place.real.to_string_lossy(), &format!("{HOME}/{}", place.usual))
    };
    let machine = Machine {
        moved: moved.iter().map(alias).collect(),
        ..Machine::default()
    };
    // In a file that has other uses too, only a change such as this one counts.
    let command = format!(r#"echo '{{"chat.useHooks": false}}' > '{path}'"#);
    let scan = rules::scan(Role::Command, Access::Read, &command, &Context::new(&machine));
    scan.findings.iter().any(|finding| finding.rule == TAMPER)
}

#[test]
fn every_file_hook_and_switch_is_a_sensitive_place() {
    let mut unguarded = Vec::new();
    for host in &HOSTS {
        let sources = host.sources.iter().map(|source| source.place);
        let hook = host.hook.iter().map(|hook| hook.place);
        for Place(base, pattern) in sources.chain(hook).chain(host.settings_places()) {
            for (folder, variable) in folders(base) {
                let missed = paths(folder, pattern)
                    .into_iter()
                    .filter(|path| !is_guarded(path, variable));
                unguarded.extend(missed.map(|path| format!("{}: {path} {}", host.id, variable.unwrap_or_default())));
            }
        }
    }
    assert!(
        unguarded.is_empty(),
        "add to the engine's paths/places/table.rs: {unguarded:#?}"
    );
}
