//! The TypeSafe key: from the environment, else from the keychain.

use std::time::SystemTime;

use af_store::{Home, keychain};
use parking_lot::Mutex;

use super::{ScoreError, TYPESAFE_KEY_ENV, env};

pub struct Key {
    home: Home,
    /// The key as last read, and the keychain's revision then.
    known: Mutex<Option<(Option<SystemTime>, String)>>,
}

impl Key {
    pub fn new(home: &Home) -> Self {
        Self {
            home: home.clone(),
            known: Mutex::default(),
        }
    }

    pub fn get(&self) -> Result<String, ScoreError> {
        if let Some(key) = env(TYPESAFE_KEY_ENV) {
            return Ok(keychain::checked(&key)?.into());
        }
        let known = || self.known.lock();
        let revision = keychain::revision(&self.home);
        if let Some((_, key)) = known().as_ref().filter(|(read_at, _)| *read_at == revision) {
            return Ok(key.clone());
        }
        let key = keychain::get(&self.home)?.ok_or(ScoreError::NoKey)?;
        *known() = Some((revision, key.clone()));
        Ok(key)
    }
}
