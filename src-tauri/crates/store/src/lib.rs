//! The home folder: settings, policy history, events, pins and the keychain.
