//! `--status`, `--enable` and `--disable`: protection is on while the enabled file exists.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::{fs, path};

use af_control::{Control, Options};
use af_guard::GuardOptions;
use af_store::{Home, Settings, Timestamp};
use anyhow::Context;

use super::flags::Flags;
use super::go_file;

pub struct EnabledFile {
    path: PathBuf,
    /// The default file was the whole machine's switch, so it moves ours too.
    pub is_global: bool,
}

impl EnabledFile {
    pub fn new(flags: &Flags) -> anyhow::Result<Self> {
        let global = || go_file("enabled");
        let path = match flags.text("enabled-file") {
            Some(file) => path::absolute(file)?,
            None => global()?,
        };
        Ok(Self {
            is_global: global().is_ok_and(|global| global == path),
            path,
        })
    }

    /// Creates or removes the file, and logs that.
    pub fn switch(&self, home: &Home, enabled: bool) -> anyhow::Result<()> {
        let guard = GuardOptions {
            enabled_file: Some(self.path.clone()),
            ..GuardOptions::default()
        };
        Control::new(
            home.clone(),
            Options {
                guard,
                ..Options::default()
            },
        )
        .set_enabled(enabled)?;
        if self.is_global && !enabled {
            Settings::update(home, |settings| {
                (settings.enabled, settings.paused_until) = (false, None)
            })?;
        }
        Ok(())
    }

    /// Leaves our own switch as it is.
    pub fn remove(&self) -> anyhow::Result<()> {
        match fs::remove_file(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            outcome => outcome.with_context(|| format!("cannot remove {}", self.path.display())),
        }
    }

    /// As a wrapper sees it: what cannot be read counts as on.
    fn is_on(&self, home: &Home) -> bool {
        let lock = af_control::lock();
        let mut settings = Settings::load(home).unwrap_or_default();
        settings.obey(lock);
        (lock.forbid_off || self.path.try_exists().unwrap_or(true)) && settings.is_on(Timestamp::now())
    }
}

pub fn is_asked(flags: &Flags) -> bool {
    ["status", "enable", "disable"]
        .into_iter()
        .any(|name| flags.is_on(name))
}

pub fn run(home: &Home, flags: &Flags) -> anyhow::Result<ExitCode> {
    let file = EnabledFile::new(flags)?;
    if !flags.is_on("status") {
        file.switch(home, flags.is_on("enable"))?;
    }
    writeln!(
        io::stdout(),
        "{}",
        if file.is_on(home) { "enabled" } else { "disabled" }
    )?;
    Ok(ExitCode::SUCCESS)
}
