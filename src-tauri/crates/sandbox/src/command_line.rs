//! Finds the program that a command really starts.

use std::ffi::OsStr;

/// Why a server behind a URL is not contained.
pub const REMOTE_SERVER: &str = "a remote server runs elsewhere, so it cannot be contained";

/// Why a sandbox round this command would not hold the server, if so.
pub fn uncontainable<S: AsRef<OsStr>>(command: &[S]) -> Option<String> {
    const ENGINES: [&str; 6] = ["docker", "docker-compose", "podman", "nerdctl", "finch", "kubectl"];
    let words = launch_words(command);
    let name = program_name(words.first()?);
    if ENGINES.contains(&name.as_str()) {
        return Some(format!(
            "{name} runs the server outside our sandbox, so it cannot be contained"
        ));
    }
    matches!(name.as_str(), "ssh" | "wsl").then(|| REMOTE_SERVER.into())
}

/// The words of the command that does the work, after any `env`, `sh -c` or `cmd /c` in front of it.
pub(crate) fn launch_words<S: AsRef<OsStr>>(command: &[S]) -> Vec<String> {
    const SHELLS: [&str; 5] = ["sh", "bash", "zsh", "dash", "cmd"];
    let mut words: Vec<String> = command
        .iter()
        .map(|word| word.as_ref().to_string_lossy().into_owned())
        .collect();
    if let [shell, flag, script @ ..] = words.as_slice()
        && SHELLS.contains(&program_name(shell).as_str())
        && matches!(flag.as_str(), "-c" | "-lc" | "/c" | "/C")
    {
        let split = script.iter().flat_map(|text| text.split_whitespace());
        words = split.map(|word| word.trim_matches(['"', '\'']).to_owned()).collect();
    }
    let is_prefix = |word: &String| {
        matches!(program_name(word).as_str(), "env" | "exec" | "sudo")
            || word.starts_with('-')
            || word.split_once('=').is_some_and(|(name, _)| !name.contains('/'))
    };
    words.into_iter().skip_while(is_prefix).collect()
}

/// The file name in lower case, without a Windows extension.
pub(crate) fn program_name(program: &str) -> String {
    let name = program
        .rsplit(['/', '\\'])
        .next()
        .unwrap_or(program)
        .to_ascii_lowercase();
    name.trim_end_matches(".exe").trim_end_matches(".cmd").to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn container_engines_are_recognised_behind_launchers() {
        let commands: [&[&str]; 5] = [
            &["docker", "run", "-i", "image"],
            &["/usr/bin/env", "A=/b", "podman", "run", "image"],
            &["sh", "-c", "exec docker run image"],
            &["cmd", "/c", "docker", "run", "image"],
            &[r"C:\Program Files\Docker\docker.exe", "run", "image"],
        ];
        for command in commands {
            assert!(
                uncontainable(command).unwrap().contains("cannot be contained"),
                "{command:?}"
            );
        }
        assert_eq!(uncontainable(&["npx", "docker"]), None);
        assert_eq!(uncontainable::<&str>(&[]), None);
    }
}
