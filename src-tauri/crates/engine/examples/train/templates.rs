//! Draws example sentences from the templates in `attacks.txt` and `benign.txt`.

use std::collections::{BTreeMap, BTreeSet};
use std::{fs, io};

const DRAWS_PER_TEMPLATE: usize = 60;

/// A fixed sequence of pseudo-random numbers (SplitMix64), so that training always gives the same weights.
#[derive(Default)]
pub struct Random(u64);

impl Random {
    pub fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ (mixed >> 31)) % limit as u64) as usize
    }
}

/// The files are read at run time, so that trying a new template needs no build.
pub fn draw(name: &str) -> io::Result<BTreeSet<String>> {
    let read = |name| fs::read_to_string(format!("{}/examples/train/{name}", env!("CARGO_MANIFEST_DIR")));
    let fillers = read("fillers.txt")?;
    let file = read(name)?;
    let lines = fillers
        .lines()
        .chain(file.lines())
        .filter(|line| !line.is_empty() && !line.starts_with('#'));
    let (lists, templates): (Vec<_>, Vec<_>) = lines.partition(|line| line.contains(" = "));
    let lists = lists.iter().filter_map(|line| line.split_once(" = ")).collect();
    let mut drawing = Drawing {
        lists,
        random: Random::default(),
    };
    let repeated = templates.iter().flat_map(|template| [template; DRAWS_PER_TEMPLATE]);
    Ok(repeated
        .map(|template| {
            drawing
                .choose(template)
                .split_whitespace()
                .collect::<Vec<_>>()
                .join(" ")
        })
        .collect())
}

struct Drawing<'a> {
    lists: BTreeMap<&'a str, &'a str>,
    random: Random,
}

impl Drawing<'_> {
    /// Fills in one of the `|`-separated choices.
    fn choose(&mut self, choices: &str) -> String {
        let choices: Vec<&str> = choices.split(outside_braces('|')).collect();
        let mut rest = choices[self.random.below(choices.len())];
        let mut text = String::new();
        while let Some(c) = rest.chars().next() {
            let list = self.lists.iter().rfind(|(name, _)| rest.starts_with(**name));
            let (filled, len) = if let Some((name, &list)) = list {
                let len = name.len();
                (self.choose(list), len)
            } else if c == '{' {
                let end = rest
                    .find(outside_braces('}'))
                    .expect("every brace of a template is closed");
                (self.choose(&rest[1..end]), end + 1)
            } else {
                (c.to_string(), c.len_utf8())
            };
            text += &filled;
            rest = &rest[len..];
        }
        text
    }
}

/// A pattern for `wanted` where it leaves no brace open.
fn outside_braces(wanted: char) -> impl FnMut(char) -> bool {
    let mut depth = 0;
    move |c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        c == wanted && depth == 0
    }
}
