//! Measures inspection on one core, beside counting the same text's words. `tests/bench/inspect.mjs` supplies the files.
//!
//! `cargo run --release -p af-engine --example inspect_speed -- FILE...`

use std::error::Error;
use std::hint::black_box;
use std::path::PathBuf;
use std::time::Instant;
use std::{env, fs};

use af_engine::inspect::{Source, scan};

const MIB: usize = 1 << 20;
const SHORT: usize = 64;

fn main() -> Result<(), Box<dyn Error>> {
    println!("| Text | Counting words, MB/s | 1 MiB, MB/s | 10 MiB, MB/s | {SHORT} bytes, µs |\n|---|--:|--:|--:|--:|");
    for path in env::args_os().skip(1).map(PathBuf::from) {
        let sample = fs::read_to_string(&path).map_err(|error| format!("{}: {error}", path.display()))?;
        let text = sample.repeat(10 * MIB / sample.len().max(1) + 1);
        let stretch = |start, len| &text[text.floor_char_boundary(start)..text.floor_char_boundary(start + len)];
        let inspect = |text: &str| scan(Source::Tool, text).score as usize;
        let rate =
            |len: usize, rounds, work: fn(&str) -> usize| len as f64 / 1e6 / fastest(&[stretch(0, len)], rounds, work);
        let short: Vec<&str> = (0..1000).map(|at| stretch(at * SHORT, SHORT)).collect();
        println!(
            "| {} | {:.0} | {:.0} | {:.0} | {:.2} |",
            path.file_name().unwrap_or_default().display(),
            rate(MIB, 15, |text| text.split_whitespace().count()),
            rate(MIB, 15, inspect),
            rate(10 * MIB, 3, inspect),
            fastest(&short, 15, inspect) * 1e6,
        );
    }
    Ok(())
}

/// Seconds for one text, in the fastest round.
fn fastest(texts: &[&str], rounds: usize, work: fn(&str) -> usize) -> f64 {
    let round = |_| {
        let started = Instant::now();
        for text in texts {
            black_box(work(black_box(text)));
        }
        started.elapsed().as_secs_f64() / texts.len() as f64
    };
    (0..rounds).map(round).fold(f64::INFINITY, f64::min)
}
