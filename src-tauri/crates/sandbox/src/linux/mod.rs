//! Linux: Landlock for files and programs, seccomp for the network. Neither needs a user namespace.

mod kernel;

pub(crate) use kernel::System;
