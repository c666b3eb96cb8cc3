//! The first run's proof: the installed wrapper blocks a harmless sample.

use std::io::Write;
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use af_engine::Mode;
use serde_json::{Value, json};

use crate::Control;
use crate::api::{Failure, SelfTestPlan, SelfTestResult};
use crate::failure::Result;

/// Harmless even if it gets through: the server behind the wrapper is our own, and has no such tool.
const TOOL: &str = "read_file";
const PATH: &str = "~/.ssh/id_rsa";
pub(crate) const NAME: &str = "self-test";
const TIMEOUT: Duration = Duration::from_secs(20);

impl Control {
    /// Installs the stable binary first if no host has been protected yet.
    pub fn self_test_plan(&self) -> Result<SelfTestPlan> {
        let binary = self.home.stable_binary();
        if let Some(cli) = self.options.cli.as_ref().filter(|_| !binary.exists()) {
            af_hosts::install_binary(&self.home, cli)?;
        }
        let program = binary.display().to_string();
        let home = self.home.dir().display().to_string();
        let policy = self
            .options
            .guard
            .policy_file
            .as_ref()
            .map(|file| file.display().to_string());
        // A sandbox would hide our home folder, and with it the stand-in server.
        let mode = self.effective_settings().mode;
        let mode = if mode == Mode::Contain { Mode::Enforce } else { mode };

        let mut args = vec!["wrap", "--home", &home, "--name", NAME, "--mode", mode.as_str()];
        args.extend(policy.iter().flat_map(|file| ["--policy", file]));
        args.extend([
            "--",
            &program,
            "shell",
            "--home",
            &home,
            "--mode",
            Mode::Observe.as_str(),
        ]);
        let params = json!({"name": TOOL, "arguments": {"path": PATH}});
        Ok(SelfTestPlan {
            input: format!(
                "{}\n",
                json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
            ),
            args: args.into_iter().map(String::from).collect(),
            program,
        })
    }

    pub fn self_test(&self) -> Result<SelfTestResult> {
        let plan = self.self_test_plan()?;
        let run = || {
            let mut command = Command::new(&plan.program);
            command
                .args(&plan.args)
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .stderr(Stdio::piped());
            let mut child = command.spawn()?;
            let started = Instant::now();
            // A wrapper that has already exited explains itself on stderr.
            let _ = child
                .stdin
                .take()
                .map(|mut input| input.write_all(plan.input.as_bytes()));
            while child.try_wait()?.is_none() {
                if started.elapsed() > TIMEOUT {
                    child.kill()?;
                }
                sleep(Duration::from_millis(10));
            }
            child.wait_with_output()
        };
        let output = run().map_err(|error| Failure::failed(format!("Cannot run {}: {error}", plan.program)))?;
        Ok(judge_self_test(
            &String::from_utf8_lossy(&output.stdout),
            &String::from_utf8_lossy(&output.stderr),
        ))
    }
}

/// Reads what the wrapper of a [`SelfTestPlan`] printed.
pub fn judge_self_test(stdout: &str, stderr: &str) -> SelfTestResult {
    let message = stdout
        .lines()
        .filter_map(|line| serde_json::from_str::<Value>(line).ok())
        .find(|reply| reply["id"] == 1);
    let text = |pointer| message.as_ref()?.pointer(pointer)?.as_str();
    let reply = text("/result/content/0/text")
        .or(text("/error/message"))
        .unwrap_or_default();
    // A block by the pipeline means that the wrapper could not judge at all.
    let blocked = reply.starts_with("firewall BLOCK [") && !reply.starts_with("firewall BLOCK [pipeline]");
    let explanation = match &message {
        _ if blocked => "The installed firewall blocked a request to read your SSH key. No file was opened.".into(),
        Some(_) => "The sample was not blocked by a rule. Check that protection is on, that the mode is not Observe, \
                    and that the policy blocks secret_leak. No file was opened."
            .into(),
        None => format!("The installed firewall did not answer. {}", stderr.trim())
            .trim_end()
            .into(),
    };
    SelfTestResult {
        blocked,
        sample: format!("{TOOL} {PATH}"),
        reply: reply.into(),
        explanation,
    }
}
