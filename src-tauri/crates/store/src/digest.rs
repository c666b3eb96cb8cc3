//! Digests under a key that only this home folder has, so that one in the policy gives nothing away about a secret.

use std::fs;
use std::io::{self, Write};

use sha2::{Digest, Sha512_256};

use crate::Home;

/// None if there is no key yet.
pub fn keyed(home: &Home, text: &str) -> Option<String> {
    let key = fs::read(home.digest_key_file()).ok().filter(|key| !key.is_empty())?;
    // This hash cannot be extended, so a key in front of the text is a sound use of it.
    let digest = Sha512_256::new().chain_update(key).chain_update(text).finalize();
    Some(hex::encode(&digest[..16]))
}

/// Makes the key, unless there is one.
pub fn ensure_key(home: &Home) -> io::Result<()> {
    if home.digest_key_file().exists() {
        return Ok(());
    }
    home.ensure().map_err(io::Error::other)?;
    let mut key = [0; 32];
    getrandom::fill(&mut key).map_err(|error| io::Error::other(error.to_string()))?;
    let mut file = tempfile::NamedTempFile::new_in(home.dir())?;
    file.write_all(&key)?;
    file.as_file().sync_all()?;
    match file.persist_noclobber(home.digest_key_file()) {
        Err(failure) if failure.error.kind() != io::ErrorKind::AlreadyExists => Err(failure.error),
        _ => Ok(()),
    }
}
