//! Finds, rewrites and restores the config files of agent hosts.
