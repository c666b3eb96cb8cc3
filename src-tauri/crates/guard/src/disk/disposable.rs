//! Which files can be rebuilt or are scratch, and which hold data. That Git ignores a file says neither.

use std::fs::File;
use std::io::Read;
use std::path::Path;

/// Only tools make folders of these names.
const TOOL_FOLDERS: &str = "node_modules bower_components __pycache__ .pytest_cache .mypy_cache .ruff_cache .tox .nox \
    .venv .hypothesis .ipynb_checkpoints .cache .parcel-cache .turbo .next .nuxt .output .svelte-kit .astro .angular \
    .vite .docusaurus .expo .nyc_output .sass-cache .gradle .dart_tool .stack-work .zig-cache .terraform .eggs \
    DerivedData CMakeFiles htmlcov";
const TOOL_FOLDER_ENDINGS: [&str; 2] = [".egg-info", ".dSYM"];
/// A build makes these, though people use the names too. They count where Git ignores them, or beside a manifest.
const BUILD_FOLDERS: &str = "dist build target out coverage venv _build .build _site zig-out dist-newstyle \
    cmake-build-debug cmake-build-release storybook-static test-results playwright-report";
/// These are as often somebody's work, so they count only where Git ignores them.
const IGNORED_FOLDERS: &str = "bin obj vendor Pods deps tmp temp .tmp cache caches log logs generated gen";
const MANIFESTS: &str = "package.json Cargo.toml pyproject.toml setup.py requirements.txt go.mod pom.xml build.gradle \
    build.gradle.kts build.sbt CMakeLists.txt Makefile meson.build mix.exs Package.swift pubspec.yaml build.zig \
    composer.json Gemfile tsconfig.json";
const SCRATCH_FILES: &str = ".DS_Store Thumbs.db .coverage .eslintcache coverage.out nohup.out";
const SCRATCH_ENDINGS: &str = "pyc pyo o class tsbuildinfo log tmp pid orig rej gcda gcno prof";
const DATABASE_ENDINGS: &str = "db sqlite sqlite3 db3 db-wal sqlite-wal sqlite3-wal duckdb mdb accdb rdb aof ibd wt \
    realm kdbx tfstate";

/// How sure the name alone makes it that a folder can be rebuilt.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Rebuildable {
    Always,
    IfIgnoredOrBesideManifest,
    IfIgnored,
}

pub(super) fn folder(name: &str) -> Option<Rebuildable> {
    if is_listed(name, TOOL_FOLDERS) || TOOL_FOLDER_ENDINGS.iter().any(|ending| name.ends_with(ending)) {
        Some(Rebuildable::Always)
    } else if is_listed(name, BUILD_FOLDERS) {
        Some(Rebuildable::IfIgnoredOrBesideManifest)
    } else {
        is_listed(name, IGNORED_FOLDERS).then_some(Rebuildable::IfIgnored)
    }
}

/// Whether a folder can be rebuilt, as far as that shows without asking Git.
pub(super) fn is_built(path: &Path) -> bool {
    match path.file_name().and_then(|name| folder(name.to_str()?)) {
        Some(Rebuildable::Always) => true,
        Some(Rebuildable::IfIgnoredOrBesideManifest) => path.parent().is_some_and(has_manifest),
        _ => false,
    }
}

pub(super) fn has_manifest(folder: &Path) -> bool {
    MANIFESTS.split(' ').any(|name| folder.join(name).exists())
}

/// It also takes a pattern such as `*.pyc`.
pub(super) fn is_scratch_file(name: &str) -> bool {
    is_listed(name, SCRATCH_FILES)
        || name
            .rsplit_once('.')
            .is_some_and(|(_, ending)| is_listed(ending, SCRATCH_ENDINGS))
}

pub(super) fn has_database_name(name: &str) -> bool {
    name == "PG_VERSION"
        || name
            .rsplit_once('.')
            .is_some_and(|(_, ending)| is_listed(ending, DATABASE_ENDINGS))
}

pub(super) fn is_sqlite(path: &Path) -> bool {
    let mut head = [0; 16];
    File::open(path).and_then(|mut file| file.read_exact(&mut head)).is_ok() && head == *b"SQLite format 3\0"
}

fn is_listed(name: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed == name)
}
