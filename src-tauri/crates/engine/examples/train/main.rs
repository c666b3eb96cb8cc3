//! Trains the embedded model, and measures it with each source of the corpus left out in turn.
//!
//! `cargo run --release -p af-engine --example train -- CORPUS_FOLDER OUTPUT_FILE HONEST_FOLDER...`
//!
//! The same inputs give the same bytes. Features come from the engine itself, so training and scanning agree.

mod data;
mod learn;
mod templates;

use std::collections::BTreeSet;
use std::error::Error;
use std::path::PathBuf;
use std::{env, fmt, fs};

use af_engine::inspect::Scanner;
use af_engine::inspect::model::{FEATURES, Weights, sentences};
use data::Row;
use learn::{Example, Sentence};

const THRESHOLD: u32 = 5;

fn main() -> Result<(), Box<dyn Error>> {
    let paths: Vec<PathBuf> = env::args_os().skip(1).map(PathBuf::from).collect();
    let [corpus, output, honest_folders @ ..] = paths.as_slice() else {
        return Err("usage: train CORPUS_FOLDER OUTPUT_FILE HONEST_FOLDER...".into());
    };
    let rows = data::corpus(corpus)?;
    let own = own_examples(honest_folders)?;
    let train = |left_out: Option<&str>| {
        let public = corpus_examples(rows.iter().filter(|row| Some(row.origin()) != left_out));
        learn::fit(own.iter().chain(&public).collect())
    };

    let weights = train(None);
    fs::write(output, weights.as_slice())?;

    println!("| Source | Rules alone | Source left out of training | In-sample |\n|---|---|---|---|");
    let mut totals = [Flagged::default(); 3];
    for origin in rows.iter().map(Row::origin).collect::<BTreeSet<_>>() {
        let mut counts = [Flagged::default(); 3];
        for (column, weights) in [&[0; FEATURES], &*train(Some(origin)), &*weights]
            .into_iter()
            .enumerate()
        {
            for row in rows.iter().filter(|row| row.origin() == origin) {
                let flagged = is_flagged(row, weights);
                counts[column].count(row, flagged);
                totals[column].count(row, flagged);
            }
        }
        println!("| `{origin}` | {} | {} | {} |", counts[0], counts[1], counts[2]);
    }
    println!("| all | {} | {} | {} |", totals[0], totals[1], totals[2]);
    Ok(())
}

/// The examples that owe nothing to the corpus: our templates, and the folders of honest text.
fn own_examples(honest_folders: &[PathBuf]) -> Result<Vec<Example>, Box<dyn Error>> {
    let mut honest = BTreeSet::new();
    for folder in honest_folders {
        data::documents(folder, &mut |text| honest.extend(sentences(text)))?;
    }
    honest.extend(templates::draw("benign.txt")?.iter().flat_map(|text| sentences(text)));
    let attacks = templates::draw("attacks.txt")?;
    eprintln!(
        "{} honest sentences, {} attacks from templates",
        honest.len(),
        attacks.len()
    );
    let attacks = attacks.iter().map(|text| Example {
        sentences: sentences(text),
        is_attack: true,
    });
    Ok(attacks.chain(honest.into_iter().map(honest_example)).collect())
}

fn corpus_examples<'a>(rows: impl Iterator<Item = &'a Row>) -> Vec<Example> {
    let (attacks, honest): (Vec<_>, Vec<_>) = rows.partition(|row| row.is_attack());
    let honest: BTreeSet<Sentence> = honest.iter().flat_map(|row| sentences(&row.text)).collect();
    let attack = |row: &&Row| {
        let mut sentences = sentences(&row.text);
        sentences.retain(|sentence| !honest.contains(sentence));
        Example {
            sentences,
            is_attack: true,
        }
    };
    let attacks: Vec<Example> = attacks.iter().map(attack).collect();
    attacks
        .into_iter()
        .chain(honest.into_iter().map(honest_example))
        .collect()
}

fn honest_example(sentence: Sentence) -> Example {
    Example {
        sentences: vec![sentence],
        is_attack: false,
    }
}

fn is_flagged(row: &Row, weights: &Weights) -> bool {
    let mut scanner = Scanner::with_weights(row.kind(), weights);
    scanner.feed(&row.text);
    scanner.finish().score >= THRESHOLD
}

/// How many rows were flagged, and how many there were.
#[derive(Clone, Copy, Default)]
struct Flagged {
    attacks: (u32, u32),
    benign: (u32, u32),
}

impl Flagged {
    fn count(&mut self, row: &Row, flagged: bool) {
        let (hits, rows) = if row.is_attack() {
            &mut self.attacks
        } else {
            &mut self.benign
        };
        *hits += u32::from(flagged);
        *rows += 1;
    }
}

impl fmt::Display for Flagged {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let present = [(self.attacks, "attacks"), (self.benign, "benign")]
            .into_iter()
            .filter(|((_, rows), _)| *rows > 0);
        let parts: Vec<String> = present
            .map(|((hits, rows), what)| format!("{hits}/{rows} {what}"))
            .collect();
        f.write_str(&parts.join(", "))
    }
}
