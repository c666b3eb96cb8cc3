//! The copy of `~/.npmrc` that an agent or `npx` gets. The file is hidden, but npm needs the registry that it names.

use std::fs;

use af_engine::secrets::{self, is_secret_key};

use crate::files::FilePlan;
use crate::request::Request;

/// npm's own settings that hold a credential, by the end of their name.
const SECRET_ENDINGS: [&str; 5] = ["_authtoken", "_auth", "password", "key", "otp"];

/// npm reads its settings from the file that one of these names.
pub(crate) const VARIABLES: [&str; 2] = ["npm_config_userconfig", "NPM_CONFIG_USERCONFIG"];

/// None if there is no file, or the sandbox can read it as it is.
pub(crate) fn without_credentials(request: &Request, files: &FilePlan) -> Option<String> {
    let named = VARIABLES.iter().find_map(|name| request.var(name));
    let file = named.map_or_else(|| request.user_home.join(".npmrc"), |file| request.cwd.join(file));
    let hidden = file.canonicalize().ok().filter(|file| !files.can_read(file))?;
    let bytes = fs::read(hidden).ok()?;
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
