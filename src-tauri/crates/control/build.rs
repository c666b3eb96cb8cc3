//! Embeds the built UI, if there is one, so that building never needs Node.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let folder = |name| {
        env::var_os(name)
            .map(PathBuf::from)
            .ok_or_else(|| io::Error::other("run this through cargo"))
    };
    let ui = folder("CARGO_MANIFEST_DIR")?.join("../../../ui");
    let dist = ui.join("dist");
    let mut entries = String::new();
    println!("cargo::rerun-if-changed=build.rs");
    // A debug build reads the folder as it serves, so that a change of the UI needs no Rust build.
    if env::var_os("CARGO_CFG_DEBUG_ASSERTIONS").is_none() {
        // Cargo takes a missing path for one that always changes.
        println!(
            "cargo::rerun-if-changed={}",
            if dist.is_dir() { &dist } else { &ui }.display()
        );
        if dist.is_dir() {
            list(&dist, "", &mut entries)?;
        }
    }
    fs::write(folder("OUT_DIR")?.join("pages.rs"), format!("&[{entries}]"))
}

fn list(folder: &Path, prefix: &str, entries: &mut String) -> io::Result<()> {
    let mut paths = fs::read_dir(folder)?
        .map(|entry| Ok(entry?.path()))
        .collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    for path in paths {
        let name = format!("{prefix}{}", path.file_name().unwrap_or_default().display());
        if path.is_dir() {
            list(&path, &format!("{name}/"), entries)?;
        } else {
            entries.push_str(&format!("({name:?}, include_bytes!({path:?})),"));
        }
    }
    Ok(())
}
