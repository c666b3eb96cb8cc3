//! The copy of `~/.npmrc` that an agent gets. The file itself is hidden, but npm needs the registry that it names.

use std::fs;

use af_engine::secrets::{self, is_secret_key};

use crate::request::Request;

/// npm's own settings that hold a credential, by the end of their name.
const SECRET_ENDINGS: [&str; 5] = ["_authtoken", "_auth", "password", "key", "otp"];

/// None if there is no file, or a variable names another.
pub(crate) fn without_credentials(request: &Request) -> Option<String> {
    if ["npm_config_userconfig", "NPM_CONFIG_USERCONFIG"]
        .iter()
        .any(|name| request.var(name).is_some())
    {
        return None;
    }
    let bytes = fs::read(request.user_home.join(".npmrc")).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    let lines = text
        .trim_start_matches('\u{feff}')
        .lines()
        .filter(|line| is_harmless(line));
    Some(lines.flat_map(|line| [line, "\n"]).collect())
}

/// Install scripts read their own tokens from this file too, under any name.
fn is_harmless(line: &str) -> bool {
    line.split_once('=').is_some_and(|(name, value)| {
        let name = name.trim().to_ascii_lowercase();
        let is_secret = is_secret_key(&name) || SECRET_ENDINGS.iter().any(|ending| name.ends_with(ending));
        let has_user = value.contains("://") && value.contains('@');
        !(name.starts_with(['#', ';']) || is_secret || has_user) && secrets::find(line).is_empty()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_lines_without_a_credential_are_copied() {
        for line in [
            "registry=http://127.0.0.1:1/",
            "@acme:registry=https://npm.acme.invalid/",
            "audit=false",
        ] {
            assert!(is_harmless(line), "{line}");
        }
        for line in [
            "//npm.acme.invalid/:_authToken=canary",
            "; _authToken=canary",
            "proxy=http://me:canary@proxy.invalid",
            "github_token=canary",
            "SENTRY_AUTH_TOKEN = canary",
            "client-secret=canary",
        ] {
            assert!(!is_harmless(line), "{line}");
        }
    }
}
