//! The facts that the engine asks for, read from the disk.

mod areas;

use std::cell::OnceCell;
use std::fs::{self, File};
use std::io::{ErrorKind, Read};
use std::path::Path;

use af_engine::Facts;
use af_store::Home;

use areas::{Area, Areas};

/// The rules read only settings and the like, which are small.
const LARGEST_TEXT: u64 = 1 << 20;

/// The disk as one call finds it.
#[derive(Debug)]
pub(crate) struct Disk<'a> {
    #[expect(dead_code, reason = "the keyed digest is not made yet")]
    home: &'a Home,
    user_home: &'a str,
    folder: &'a str,
    given: &'a [String],
    areas: OnceCell<Areas>,
}

impl<'a> Disk<'a> {
    pub fn new(home: &'a Home, user_home: &'a str, folder: &'a str, given: &'a [String]) -> Self {
        Self {
            home,
            user_home,
            folder,
            given,
            areas: OnceCell::new(),
        }
    }

    fn areas(&self) -> &Areas {
        self.areas
            .get_or_init(|| Areas::find(self.user_home, self.folder, self.given))
    }
}

impl Facts for Disk<'_> {
    fn project(&self) -> Option<String> {
        self.areas().projects.first().map(|project| slashed(project))
    }

    fn is_absent(&self, path: &str) -> bool {
        fs::symlink_metadata(path).is_err_and(|error| error.kind() == ErrorKind::NotFound)
    }

    fn is_temporary(&self, path: &str) -> bool {
        self.areas().of(&areas::resolved(Path::new(path))) == Area::Temporary
    }

    fn text(&self, path: &str) -> Option<String> {
        // Opening a pipe or a device could wait for ever.
        fs::metadata(path)
            .ok()
            .filter(|found| found.is_file() && found.len() <= LARGEST_TEXT)?;
        let mut text = String::new();
        File::open(path)
            .ok()?
            .take(LARGEST_TEXT)
            .read_to_string(&mut text)
            .ok()?;
        Some(text)
    }
}

/// A path as the engine writes it.
fn slashed(path: &Path) -> String {
    let text = path.to_string_lossy();
    if cfg!(windows) {
        text.replace('\\', "/")
    } else {
        text.into_owned()
    }
}
