//! Each target takes any bytes, and panics if our code does or if a promise about the result is broken.
#![allow(clippy::unwrap_used, reason = "a panic is how a target reports")]

mod calls;
mod files;
mod hooks;
mod messages;
mod network;
mod streams;
mod texts;

pub use calls::{conduct, patch, shell, sql};
pub use files::{host_config, policy};
pub use hooks::{hook_input, session_file};
pub use messages::json_rpc;
pub use network::destination;
pub use streams::{framing, sse};
pub use texts::{masking, mentions, scrubbing};

#[cfg(test)]
mod tests {
    use std::fs;
    use std::path::Path;

    fn replay(name: &str, target: fn(&[u8])) {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("inputs").join(name);
        let files: Vec<_> = fs::read_dir(folder).unwrap().map(|file| file.unwrap().path()).collect();
        assert!(!files.is_empty());
        for file in files {
            println!("{}", file.display());
            target(&fs::read(file).unwrap());
        }
    }

    macro_rules! replays {
        ($($target:ident),*) => {$(
            #[test]
            fn $target() {
                replay(stringify!($target), super::$target);
            }
        )*};
    }

    replays!(framing, sse, json_rpc, shell, policy, host_config);
    replays!(conduct, sql, patch, masking, scrubbing, mentions);
    replays!(hook_input, session_file, destination);
}
