//! The TypeSafe key, in the operating system's keychain.
//!
//! The home folder holds only a note that says when the key last changed and, on Linux, which session bus leads to
//! it: hosts start wrappers with little more than `HOME` and `PATH`, and not every desktop has its bus in the usual place.

use std::path::PathBuf;
use std::sync::mpsc;
use std::time::{Duration, SystemTime};

use keyring::Entry;
use serde_json::json;

use crate::{Home, write_atomic};

const SERVICE: &str = "agent-firewall";
const ACCOUNT: &str = "typesafe";
const BUS_ENV: &str = "DBUS_SESSION_BUS_ADDRESS";
const MAX_KEY_BYTES: usize = 1024;
const NOTE_VERSION: u32 = 1;
/// A locked keychain asks the user, who may be away.
const READ_TIMEOUT: Duration = Duration::from_secs(15);

/// No message holds the key.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum KeychainError {
    #[error("that is not a key: expected 1 to {MAX_KEY_BYTES} printable ASCII characters with no spaces")]
    Malformed,
    #[error("the keychain is not available ({0}): unlock it, or set TYPESAFE_API_KEY instead")]
    Unavailable(String),
    #[error("the keychain was changed, but running wrappers could not be told: {0}")]
    Unannounced(String),
}

type Result<T> = std::result::Result<T, KeychainError>;

/// The key without the white space or byte-order mark that pasting and piping add.
pub fn checked(key: &str) -> Result<&str> {
    let key = key.trim_start_matches('\u{feff}').trim();
    let well_formed = (1..=MAX_KEY_BYTES).contains(&key.len()) && key.bytes().all(|byte| byte.is_ascii_graphic());
    if well_formed {
        Ok(key)
    } else {
        Err(KeychainError::Malformed)
    }
}

pub fn get(home: &Home) -> Result<Option<String>> {
    let home = home.clone();
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send(read(&home)).is_ok());
    receiver
        .recv_timeout(READ_TIMEOUT)
        .map_err(|_| unavailable("it did not answer"))?
}

pub fn set(home: &Home, key: &str) -> Result<()> {
    let key = checked(key)?;
    entry()?.set_password(key).map_err(unavailable)?;
    announce(home)
}

/// Says whether there was a key.
pub fn clear(home: &Home) -> Result<bool> {
    match entry()?.delete_credential() {
        Err(keyring::Error::NoEntry) => Ok(false),
        other => other.map_err(unavailable).and_then(|()| announce(home)).map(|()| true),
    }
}

/// Changes whenever the key does, and is cheap enough to ask before each use.
pub fn revision(home: &Home) -> Option<SystemTime> {
    note_file(home).metadata().and_then(|note| note.modified()).ok()
}

fn read(home: &Home) -> Result<Option<String>> {
    #[cfg(target_os = "linux")]
    if let Some(answer) = noted_bus::read(home) {
        return answer;
    }
    #[cfg(not(target_os = "linux"))]
    let _ = home;
    match entry()?.get_password() {
        Err(keyring::Error::NoEntry) => Ok(None),
        other => other.map(Some).map_err(unavailable),
    }
}

/// Connects anew each time. `Entry::new` connects once, and keeps a failure or a dead connection for ever.
#[cfg(target_os = "linux")]
fn entry() -> Result<Entry> {
    use keyring_core::api::CredentialStoreApi;
    let store = zbus_secret_service_keyring_store::Store::new().map_err(unavailable)?;
    let inner = store.build(SERVICE, ACCOUNT, None).map_err(unavailable)?;
    Ok(Entry { inner })
}

/// These systems' stores hold no connection that could fail.
#[cfg(not(target_os = "linux"))]
fn entry() -> Result<Entry> {
    Entry::store_status().as_ref().map_err(unavailable)?;
    Entry::new(SERVICE, ACCOUNT).map_err(unavailable)
}

fn unavailable(cause: impl ToString) -> KeychainError {
    KeychainError::Unavailable(cause.to_string())
}

fn note_file(home: &Home) -> PathBuf {
    home.dir().join("keychain.json")
}

fn announce(home: &Home) -> Result<()> {
    let note = json!({"version": NOTE_VERSION, "bus": std::env::var(BUS_ENV).ok()});
    let written = home
        .ensure()
        .and_then(|()| write_atomic(&note_file(home), format!("{note}\n").as_bytes()));
    written.map_err(|error| KeychainError::Unannounced(error.to_string()))
}

#[cfg(target_os = "linux")]
mod noted_bus {
    use secret_service::EncryptionType;
    use secret_service::blocking::SecretService;

    use super::{ACCOUNT, BUS_ENV, Home, Result, SERVICE, note_file, unavailable};

    /// Reads the key over the bus on which it was stored, for a process that was not told of any bus.
    /// `keyring` can only take a bus from the environment, which children would inherit.
    /// `None` means that no keychain answers there.
    pub fn read(home: &Home) -> Option<Result<Option<String>>> {
        if std::env::var_os(BUS_ENV).is_some() {
            return None;
        }
        let address = address(&std::fs::read(note_file(home)).ok()?)?;
        let bus = zbus::blocking::connection::Builder::address(address.as_str())
            .ok()?
            .build()
            .ok()?;
        let service = SecretService::connect_with_existing(EncryptionType::Dh, bus).ok()?;
        let items = service
            .search_items([("service", SERVICE), ("username", ACCOUNT)].into())
            .ok()?;
        let Some(item) = items.unlocked.first() else {
            return Some(if items.locked.is_empty() {
                Ok(None)
            } else {
                Err(unavailable("it is locked"))
            });
        };
        Some(Ok(String::from_utf8(item.get_secret().ok()?).ok()))
    }

    fn address(note: &[u8]) -> Option<String> {
        let note: serde_json::Value = serde_json::from_slice(note).ok()?;
        // Other kinds of address can name a host, or a program to run.
        note["bus"]
            .as_str()
            .filter(|address| address.starts_with("unix:"))
            .map(str::to_owned)
    }

    #[test]
    fn a_note_of_version_1_gives_its_bus_but_never_a_program() {
        assert_eq!(
            address(include_bytes!("../tests/samples/v1/keychain.json")).unwrap(),
            "unix:path=/run/user/1000/bus"
        );
        assert_eq!(address(br#"{"version":1,"bus":"unixexec:path=true"}"#), None);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_trimmed_and_checked() {
        assert_eq!(checked("\u{feff} ts-abc123\r\n"), Ok("ts-abc123"));
        for bad in [
            "",
            " \n",
            "two words",
            "two\nlines",
            "clé",
            &"x".repeat(MAX_KEY_BYTES + 1),
        ] {
            assert_eq!(checked(bad), Err(KeychainError::Malformed));
        }
    }
}
