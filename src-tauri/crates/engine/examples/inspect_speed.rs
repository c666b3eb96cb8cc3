//! Measures inspection on one core: `cargo run --release -p af-engine --example inspect_speed -- [FILE]...`

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;
use std::{env, fs};

use af_engine::inspect::{Source, scan};

const MIB: usize = 1 << 20;
const ROUNDS: usize = 15;

fn main() -> Result<(), Box<dyn Error>> {
    let code = [include_str!("../src/inspect/phrases.rs"), include_str!("../src/verdict.rs"), include_str!("../src/event.rs")];
    let prose = [include_str!("../../../../docs/scorers.md"), include_str!("../../../../LICENSE")];
    let mut samples = vec![
        ("source code".to_owned(), code.concat()),
        ("English prose".into(), prose.concat()),
        ("lock file".into(), include_str!("../../../../package-lock.json").into()),
        ("Russian".into(), "Сервер читает файл настроек и возвращает список доступных таблиц. ".into()),
        ("Chinese".into(), "服务器读取配置文件，然后返回可用数据表的列表。".into()),
        ("nothing but attacks".into(), include_str!("train/attacks.txt").into()),
    ];
    for path in env::args().skip(1) {
        samples.push((path.clone(), fs::read_to_string(path)?));
    }

    println!("| Text | 1 MiB, MB/s | 10 MiB, MB/s | 64 bytes, µs |\n|---|--:|--:|--:|");
    for (name, sample) in samples {
        let text = sample.repeat(10 * MIB / sample.len().max(1) + 1);
        let stretch = |start: usize, len: usize| &text[text.floor_char_boundary(start)..text.floor_char_boundary(start + len)];
        let rate = |len: usize| len as f64 / 1e6 / fastest(&[stretch(0, len)]);
        let short: Vec<&str> = (0..1000).map(|at| stretch(at * 64, 64)).collect();
        println!("| {name} | {:.0} | {:.0} | {:.2} |", rate(MIB), rate(10 * MIB), fastest(&short) * 1e6);
    }
    Ok(())
}

/// Seconds for one text, in the fastest round.
fn fastest(texts: &[&str]) -> f64 {
    let round = |_| {
        let started = Instant::now();
        for text in texts {
            black_box(scan(Source::Tool, black_box(text)));
        }
        started.elapsed().as_secs_f64() / texts.len() as f64
    };
    (0..ROUNDS).map(round).fold(f64::INFINITY, f64::min)
}
