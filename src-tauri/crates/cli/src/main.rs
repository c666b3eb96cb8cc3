//! The agent-firewall command line.

fn main() {}
