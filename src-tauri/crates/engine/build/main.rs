//! Compiles `src/inspect/phrases.txt` and `rules/irreversible.txt` into static tables, so that no process builds them at start-up.

mod irreversible;
mod lexicon;
mod parse;
#[path = "../src/inspect/spelling.rs"]
mod spelling;
mod tables;

use std::error::Error;
use std::path::Path;
use std::{env, fs};

const SOURCE: &str = "src/inspect/phrases.txt";
const PROGRAMS: &str = "../../../rules/irreversible.txt";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={SOURCE}");
    let phrases = parse::parse(&fs::read_to_string(SOURCE)?).map_err(|error| format!("{SOURCE}: {error}"))?;
    fs::write(
        Path::new(&env::var("OUT_DIR")?).join("phrases.rs"),
        tables::render(&phrases)?,
    )?;
    println!("cargo::rerun-if-changed={PROGRAMS}");
    let programs =
        irreversible::render(&fs::read_to_string(PROGRAMS)?).map_err(|error| format!("{PROGRAMS}: {error}"))?;
    fs::write(Path::new(&env::var("OUT_DIR")?).join("irreversible.rs"), programs)?;
    Ok(())
}
