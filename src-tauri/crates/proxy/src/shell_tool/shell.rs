//! The shell that runs the commands: bash or, on a Windows that has no Git, PowerShell.

use std::path::{Path, PathBuf};
use std::process::Command;

/// In each of these the command comes on standard input: an argument has a limit, and shows in the process list.
const BASH_RUNS_INPUT: &str = r#"eval -- "$(</dev/stdin)" </dev/null"#;
/// Git's bash cannot open a Windows pipe as `/dev/stdin`.
const GIT_BASH_RUNS_INPUT: &str = r#"IFS= read -r -d ''; eval -- "$REPLY" </dev/null"#;
/// The line that is added makes a failure of the last command the exit code, as in bash.
const POWERSHELL_RUNS_INPUT: &str = "[Console]::OutputEncoding = [Text.UTF8Encoding]::new($false); \
    $ProgressPreference = 'SilentlyContinue'; \
    . ([scriptblock]::Create([IO.StreamReader]::new([Console]::OpenStandardInput()).ReadToEnd() + [char]10 + \
    'if (-not $?) { if ($LASTEXITCODE) { exit $LASTEXITCODE }; exit 1 }'))";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Kind {
    Bash,
    GitBash,
    PowerShell,
    /// Version 5.1, which comes with Windows.
    WindowsPowerShell,
}

#[derive(Debug, Clone)]
pub(super) struct Shell {
    kind: Kind,
    pub program: PathBuf,
}

impl Shell {
    pub fn find() -> Self {
        let (kind, program) = if !cfg!(windows) {
            (Kind::Bash, "/bin/bash".into())
        } else if let Some(bash) = git_bash() {
            (Kind::GitBash, bash)
        } else if let Ok(pwsh) = which::which("pwsh.exe") {
            (Kind::PowerShell, pwsh)
        } else {
            (Kind::WindowsPowerShell, windows_powershell())
        };
        Self { kind, program }
    }

    pub fn is_powershell(&self) -> bool {
        matches!(self.kind, Kind::PowerShell | Kind::WindowsPowerShell)
    }

    /// Makes `command`, which starts the program, run what it is given on its standard input.
    pub fn run_input(&self, command: &mut Command) {
        match self.kind {
            Kind::Bash => command.args(["-c", BASH_RUNS_INPUT]),
            Kind::GitBash => command.args(["-c", GIT_BASH_RUNS_INPUT]),
            Kind::PowerShell | Kind::WindowsPowerShell => command
                .args(["-NoProfile", "-NonInteractive", "-Command", POWERSHELL_RUNS_INPUT])
                .env("NO_COLOR", "1"),
        };
    }

    /// For the model, which has to write in this shell's language whatever the tool is called.
    pub fn what_it_runs(&self) -> &'static str {
        match self.kind {
            Kind::Bash => "a bash command",
            Kind::GitBash => "a command in Git Bash on Windows",
            Kind::PowerShell => "a PowerShell command (not bash) on Windows",
            Kind::WindowsPowerShell => "a Windows PowerShell 5.1 command (not bash; no && or ||)",
        }
    }

    pub fn what_it_takes(&self) -> &'static str {
        if self.is_powershell() {
            "The command line for PowerShell."
        } else {
            "The command line for bash -c."
        }
    }
}

/// Never the `bash` on `PATH`: that is usually WSL's, which runs the command on a disk that we do not judge.
fn git_bash() -> Option<PathBuf> {
    // Git is on `PATH` as `cmd\git.exe` or `mingw64\bin\git.exe`.
    let git = which::which("git.exe").unwrap_or_default();
    let above_git = git.ancestors().skip(2).take(2).map(Path::to_path_buf);
    let installed = [("ProgramFiles", "Git"), ("LOCALAPPDATA", r"Programs\Git")]
        .into_iter()
        .filter_map(|(variable, folder)| Some(PathBuf::from(std::env::var_os(variable)?).join(folder)));
    above_git
        .chain(installed)
        // Any user can make a folder at the top of a drive.
        .filter(|folder| folder.is_absolute() && folder.parent().is_some())
        .map(|folder| folder.join(r"bin\bash.exe"))
        .find(|bash| bash.is_file())
}

fn windows_powershell() -> PathBuf {
    let windows = std::env::var_os("SystemRoot").unwrap_or_else(|| r"C:\Windows".into());
    Path::new(&windows).join(r"System32\WindowsPowerShell\v1.0\powershell.exe")
}
