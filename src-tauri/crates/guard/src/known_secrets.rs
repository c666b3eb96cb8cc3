//! Reads the user's own secrets from the environment and the project's `.env` files. They are never stored.

use std::collections::VecDeque;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use af_engine::context::Reach;
use af_engine::secrets::{KnownSecrets, MASK, is_env_file};
use af_engine::verdict::Narrowest;
use af_engine::{Event, Verdict};
use parking_lot::Mutex;

const FRESH_FOR: Duration = Duration::from_millis(100);
/// Deep enough for `apps/web/.env`. Each folder costs every hook some time.
const DEEPEST: usize = 3;
const MOST_FOLDERS: usize = 64;
const MOST_ENTRIES: usize = 2000;
const LARGEST_FILE: u64 = 256 << 10;
/// What lies in these is not the project's own.
const SKIPPED: [&str; 8] = [
    "node_modules",
    "target",
    "vendor",
    "dist",
    "build",
    "venv",
    "coverage",
    "testdata",
];

/// The secrets as they were last read, for each reach.
#[derive(Debug, Default)]
pub(crate) struct SecretCache(Mutex<[Option<Cached>; 2]>);

#[derive(Debug)]
struct Cached {
    folder: String,
    read_at: Instant,
    secrets: Arc<KnownSecrets>,
}

impl SecretCache {
    /// `folder` is where the call starts, and `projects` finds the folders that are searched in depth.
    pub fn get(&self, reach: Reach, folder: &str, projects: impl FnOnce() -> Vec<String>) -> Arc<KnownSecrets> {
        let slot = &mut self.0.lock()[reach as usize];
        slot.take_if(|cached| cached.folder != folder || cached.read_at.elapsed() >= FRESH_FOR);
        let cached = slot.get_or_insert_with(|| Cached {
            secrets: Arc::new(read(reach, folder, projects())),
            folder: folder.into(),
            read_at: Instant::now(),
        });
        Arc::clone(&cached.secrets)
    }

    /// Masks the secrets that were read for the latest call. Returns true if there were any in `text`.
    pub fn mask(&self, text: &mut String) -> bool {
        if text.is_empty() {
            return false;
        }
        let cached = self.0.lock();
        let found = cached.iter().flatten().flat_map(|cached| cached.secrets.find(text));
        let mut spans: Vec<Range<usize>> = found.map(|(span, _)| span).collect();
        if spans.is_empty() {
            return false;
        }
        spans.sort_by_key(|span| span.start);
        let mut masked = String::new();
        let mut copied = 0;
        for span in spans {
            if span.start >= copied {
                masked.extend([&text[copied..span.start], MASK]);
            }
            copied = copied.max(span.end);
        }
        *text = masked + &text[copied..];
        true
    }

    /// The log knows a secret by its format or its label. These have neither.
    pub fn mask_event(&self, event: &mut Event) {
        event.inexact |= self.mask(&mut event.arguments);
        let lists = event.contacts.iter_mut().chain(&mut event.changes);
        let texts = [
            &mut event.name,
            &mut event.uri,
            &mut event.normalized,
            &mut event.detail,
        ];
        for text in lists
            .chain(texts)
            .chain([&mut event.outside, &mut event.suspicion_excerpt])
        {
            self.mask(text);
        }
        event.offence.iter_mut().for_each(|offence| self.mask_offence(offence));
        self.drop_if_secret(&mut event.narrowest);
        event.also.iter_mut().for_each(|verdict| self.mask_verdict(verdict));
    }

    pub fn mask_verdict(&self, verdict: &mut Verdict) {
        self.mask(&mut verdict.detail);
        self.mask(&mut verdict.grant);
        self.drop_if_secret(&mut verdict.narrowest);
        verdict
            .offence
            .iter_mut()
            .for_each(|offence| self.mask_offence(offence));
        verdict.also.iter_mut().for_each(|other| self.mask_verdict(other));
    }

    fn drop_if_secret(&self, narrowest: &mut Option<Box<Narrowest>>) {
        narrowest.take_if(|it| {
            let mut texts = it.targets.iter_mut().chain(&mut it.to).chain([&mut it.text]);
            texts.any(|text| self.mask(text))
        });
    }

    fn mask_offence(&self, offence: &mut af_engine::Offence) {
        for part in [&mut offence.before, &mut offence.marked, &mut offence.after] {
            offence.inexact |= self.mask(part);
        }
    }
}

fn read(reach: Reach, folder: &str, projects: Vec<String>) -> KnownSecrets {
    let mut secrets = KnownSecrets::default();
    for (name, value) in std::env::vars_os() {
        if let Some((name, value)) = name.to_str().zip(value.to_str()) {
            secrets.add(name.trim_start_matches(crate::INSIDE_PREFIX), value, None);
        }
    }
    let depth = if reach == Reach::Project { DEEPEST } else { 0 };
    let roots = projects.into_iter().map(|project| (PathBuf::from(project), depth));
    let mut waiting: VecDeque<_> = roots.chain([(folder.into(), 0)]).collect();
    let mut seen = Vec::new();
    while let Some((folder, depth)) = waiting.pop_front().filter(|_| seen.len() < MOST_FOLDERS) {
        if seen.contains(&folder) {
            continue;
        }
        for entry in fs::read_dir(&folder).into_iter().flatten().flatten().take(MOST_ENTRIES) {
            let name = entry.file_name();
            let name = name.to_string_lossy();
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                let is_own = depth > 0 && !name.starts_with('.') && !SKIPPED.contains(&&*name);
                waiting.extend(is_own.then(|| (entry.path(), depth - 1)));
            } else if let Some(text) = is_env_file(&name).then(|| text_of(&entry.path())).flatten() {
                secrets.add_file(
                    &entry.path().to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"),
                    &text,
                );
            }
        }
        seen.push(folder);
    }
    secrets
}

/// Windows PowerShell saves text as UTF-16.
fn text_of(file: &Path) -> Option<String> {
    // Opening a pipe could wait for ever.
    fs::metadata(file)
        .ok()
        .filter(|found| found.is_file() && found.len() <= LARGEST_FILE)?;
    let bytes = fs::read(file).ok()?;
    let unit = match bytes[..] {
        [0xff, 0xfe, ..] => u16::from_le_bytes,
        [0xfe, 0xff, ..] => u16::from_be_bytes,
        _ => return Some(String::from_utf8_lossy(&bytes).into_owned()),
    };
    let units: Vec<_> = bytes.as_chunks::<2>().0.iter().copied().map(unit).collect();
    Some(String::from_utf16_lossy(&units))
}
