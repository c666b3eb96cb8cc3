//! One module for each subcommand.

use std::process::ExitCode;

use af_store::Home;

/// Declares each subcommand and its dispatch from one line.
macro_rules! commands {
    ($($(#[$help:meta])* $variant:ident => $module:ident,)*) => {
        #[derive(clap::Subcommand)]
        // Every hook is a new process, which would otherwise build the flags of all commands.
        #[command(defer = true)]
        #[allow(clippy::large_enum_variant, reason = "there is one, for the length of the process")]
        pub enum Command {
            $($(#[$help])* $variant($module::Args),)*
        }

        impl Command {
            pub fn run(self, home: Home) -> anyhow::Result<ExitCode> {
                match self {
                    $(Self::$variant(args) => $module::run(home, args),)*
                }
            }
        }
    };
}

mod allow;
mod brokered;
mod check;
mod completions;
mod connect;
mod disable;
mod discover;
mod doctor;
mod enable;
mod gateway;
mod hook;
mod hosts;
#[cfg(unix)]
pub mod inside;
mod key;
mod log;
mod mode;
mod pause;
mod run;
mod serve;
mod sessions;
mod shell;
mod status;
mod trust;
mod undo;
mod watch;
mod wrap;

commands! {
    /// Run a stdio MCP server behind the firewall
    Wrap => wrap,
    /// Reach a remote MCP server over stdio, behind the firewall
    Connect => connect,
    /// Run a terminal agent, and all that it starts, in the sandbox
    Run => run,
    #[command(hide = true)]
    Brokered => brokered,
    /// Put remote MCP servers behind the firewall
    Serve => serve,
    /// Put a REST API behind the firewall
    Gateway => gateway,
    /// Set, test or clear the TypeSafe key in the keychain
    Key => key,
    /// Serve the MCP tool execute_bash_command behind the firewall
    Shell => shell,
    /// Explain the verdict on a command or a text, without running anything
    Check => check,
    /// Print a policy that allows exactly what a server offers
    Discover => discover,
    /// Judge a tool call, its result or a prompt as a host's hook
    Hook => hook,
    /// Scan, protect, unprotect or restore the config files of agent hosts
    Hosts => hosts,
    /// Print the log of decisions
    Log => log,
    /// List the agent sessions, or tell what one of them did
    Sessions => sessions,
    /// Show the live log, and answer questions, in this terminal
    Watch => watch,
    /// Let a stopped call pass next time
    Allow => allow,
    /// Accept what a project's .agent-firewall.yaml loosens
    Trust => trust,
    /// Put back what a call deleted or overwrote
    Undo => undo,
    /// Say what is protected, and what needs attention
    Status => status,
    /// Turn protection on, and end a pause
    Enable => enable,
    /// Turn protection off
    Disable => disable,
    /// Turn protection off for a while
    Pause => pause,
    /// Choose observe, enforce or contain
    Mode => mode,
    /// Check the installation, and give the fix for each fault
    Doctor => doctor,
    /// Print a shell's completion script
    Completions => completions,
}
