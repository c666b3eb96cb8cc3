//! The flags of every subcommand that starts a program.

use af_proxy::contain::Flags;
use af_sandbox::Grants;

#[derive(clap::Args, Default)]
pub struct SandboxArgs {
    /// Cut off the network
    #[arg(long)]
    pub no_network: bool,
    /// Cut off the network, except for this host
    #[arg(long, value_name = "HOST[:PORT]", value_delimiter = ',')]
    pub allow_host: Vec<String>,
    /// Let no program start but the server's launchers and this one
    #[arg(long, value_name = "PROGRAM", value_delimiter = ',')]
    pub allow_bin: Vec<String>,
    /// Start even if this system cannot enforce a limit
    #[arg(long)]
    pub best_effort: bool,
}

impl SandboxArgs {
    pub fn flags(self) -> Flags {
        let trimmed = |list: Vec<String>| list.iter().map(|item| item.trim().to_owned()).collect();
        let hosts = trimmed(self.allow_host);
        let programs = trimmed(self.allow_bin);
        let grants = Grants {
            hosts,
            programs,
            best_effort: self.best_effort,
            ..Grants::default()
        };
        Flags {
            no_network: self.no_network,
            grants,
        }
    }
}
