//! Packs the program's relocations, where this system's C library can read them.
//! Unpacked, they are a megabyte that every wrapper and every hook reads as it starts.

use std::env;
use std::process::Command;

/// The first glibc that knows `DT_RELR`.
const NEEDED: (u32, u32) = (2, 36);

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // Only for this target does Rust bring its own linker, which is sure to know the option.
    let is_native =
        ["HOST", "TARGET"].iter().all(|name| env::var(name).is_ok_and(|it| it == "x86_64-unknown-linux-gnu"));
    if is_native && glibc().is_some_and(|version| version >= NEEDED) {
        println!("cargo::rustc-link-arg-bins=-Wl,-z,pack-relative-relocs");
    }
}

fn glibc() -> Option<(u32, u32)> {
    let output = String::from_utf8(Command::new("getconf").arg("GNU_LIBC_VERSION").output().ok()?.stdout).ok()?;
    let mut numbers = output.strip_prefix("glibc ")?.trim().split('.').map(|number| number.parse().ok());
    numbers.next()?.zip(numbers.next()?)
}
