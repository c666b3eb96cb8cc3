//! Lays the parsed phrases out as the flat tables that `src/inspect/phrases.rs` reads.

use std::collections::{BTreeMap, BTreeSet};

use crate::lexicon;
use crate::parse::{Element, Pattern, Phrase, Phrases, Set, Stem};
use crate::spelling::id_bit;

/// Picks the first or the last word of a phrase.
type Edge = fn(&[Stem]) -> Option<&Stem>;

pub fn render(source: &Phrases) -> Result<String, String> {
    let lead_in = source.set("@lead-in")?;
    let disguised = source.set("@disguised")?;
    let common = source.set("@common")?;
    let used = source
        .patterns
        .iter()
        .flat_map(|pattern| &pattern.elements)
        .filter_map(|element| match element {
            Element::One(set) | Element::Some(set, _) | Element::Not(set) => Some(set),
            _ => None,
        });
    let sets = numbered(used.chain([&lead_in]));
    let phrases = numbered(sets.keys().copied().flatten());

    let mut anchors = BTreeMap::<&Stem, Vec<_>>::new();
    for (number, pattern) in source.patterns.iter().enumerate() {
        let (element, set) = anchor(pattern, &common).ok_or(format!("a pattern of {} needs a word", pattern.flag))?;
        for phrase in set {
            let (offset, _) = rarest_word(phrase, &common);
            anchors
                .entry(&phrase[offset])
                .or_default()
                .push((number, element, phrase, offset));
        }
    }

    // Anchors get the highest ids, so that one comparison dismisses every other word.
    let plain: BTreeSet<&Stem> = phrases
        .keys()
        .copied()
        .flatten()
        .filter(|word| !anchors.contains_key(word))
        .collect();
    let ids: BTreeMap<Stem, u16> = plain
        .iter()
        .chain(anchors.keys())
        .map(|&word| word.clone())
        .zip(1..)
        .collect();
    let lexicon = lexicon::build(&ids, disguised.iter().flatten())?;

    let edge_bytes = ids.len() / 8 + 1;
    let mut edges = vec![0u8; sets.len() * edge_bytes];
    for (set, number) in &sets {
        for word in set.iter().flat_map(|phrase| [&phrase[0], &phrase[phrase.len() - 1]]) {
            edges[number * edge_bytes + usize::from(ids[word]) / 8] |= 1 << (ids[word] % 8);
        }
    }

    let render_anchor = |&(pattern, element, words, offset): &(usize, usize, &Phrase, usize)| {
        let elements = &source.patterns[pattern].elements;
        let phrase = phrases[words];
        let left = neighbours(
            words[..offset].last(),
            elements[..element].iter().rev(),
            <[Stem]>::last,
            &ids,
        );
        let right = neighbours(
            words.get(offset + 1),
            elements[element + 1..].iter(),
            <[Stem]>::first,
            &ids,
        );
        format!(
            "Anchor{{pattern:{pattern},element:{element},phrase:{phrase},offset:{offset},neighbours:[{left},{right}]}}"
        )
    };
    // A set has a row for each direction of walking, sorted by the word that the walk meets first.
    let by_edge = |set: &Set, edge: Edge| {
        let row: BTreeSet<_> = set
            .iter()
            .filter_map(|phrase| Some((ids[edge(phrase)?], phrases[phrase])))
            .collect();
        row.iter()
            .map(|(id, phrase)| format!("[{id},{phrase}]"))
            .collect::<Vec<_>>()
    };
    let patterns = source
        .patterns
        .iter()
        .map(|pattern| render_pattern(pattern, &sets))
        .collect::<Vec<_>>();
    Ok([
        format!("const FIRST_ANCHOR_ID: u16 = {};", plain.len() + 1),
        format!("const LEAD_IN: u16 = {};", sets[&lead_in]),
        format!("const SET_EDGE_BYTES: usize = {edge_bytes};"),
        format!(
            "static SET_EDGES: [u8; {}] = *b\"{}\";",
            edges.len(),
            edges.escape_ascii()
        ),
        format!("static SHIFTS: [u16; BUCKETS] = {:?};", lexicon.shifts),
        format!("static LEXICON: [u32; SLOTS] = {:?};", lexicon.slots),
        array("PATTERNS", "Pattern", &patterns),
        rows(
            "ANCHOR",
            "Anchor",
            anchors.values().map(|row| row.iter().map(render_anchor).collect()),
        ),
        rows(
            "SET",
            "[u16; 2]",
            sets.keys()
                .flat_map(|set| [by_edge(set, <[Stem]>::last), by_edge(set, <[Stem]>::first)]),
        ),
        rows(
            "PHRASE",
            "u16",
            phrases
                .keys()
                .map(|phrase| phrase.iter().map(|word| ids[word]).collect()),
        ),
    ]
    .join("\n"))
}

/// Numbers the distinct items in their sorted order.
fn numbered<T: Ord>(items: impl Iterator<Item = T>) -> BTreeMap<T, usize> {
    items.collect::<BTreeSet<_>>().into_iter().zip(0..).collect()
}

/// The required element that ordinary text should hold least often.
fn anchor<'a>(pattern: &'a Pattern, common: &Set) -> Option<(usize, &'a Set)> {
    let required = pattern
        .elements
        .iter()
        .enumerate()
        .filter_map(|(at, element)| match element {
            Element::One(set) => Some((at, set)),
            _ => None,
        });
    required.min_by_key(|(_, set)| set.iter().map(|phrase| rarest_word(phrase, common).1).sum::<u32>())
}

/// The bits of the words that can stand on one side of an anchor: the next of its own phrase, or else the near `edge`
/// of a phrase of the elements beyond.
fn neighbours<'a>(
    in_phrase: Option<&Stem>,
    beyond: impl Iterator<Item = &'a Element>,
    edge: Edge,
    ids: &BTreeMap<Stem, u16>,
) -> u64 {
    if let Some(word) = in_phrase {
        return id_bit(ids[word]);
    }
    let edges = |set: &Set| {
        set.iter()
            .filter_map(|phrase| edge(phrase))
            .fold(0, |bits, word| bits | id_bit(ids[word]))
    };
    let mut bits = 0;
    for element in beyond {
        match element {
            Element::One(set) => return bits | edges(set),
            Element::Some(set, _) => bits |= edges(set),
            Element::Gap(_) | Element::Leap(_) => break,
            Element::Not(_) | Element::Mark(_) | Element::Start => {}
        }
    }
    u64::MAX
}

/// The place and the guessed frequency of a phrase's rarest word: the shorter a word, the more frequent.
fn rarest_word(phrase: &Phrase, common: &Set) -> (usize, u32) {
    let frequency = |word: &Stem| {
        if common.contains([word.clone()].as_slice()) {
            4096
        } else {
            1024 >> word.len()
        }
    };
    phrase
        .iter()
        .map(frequency)
        .enumerate()
        .min_by_key(|&(_, frequency)| frequency)
        .unwrap_or_default()
}

fn render_pattern(pattern: &Pattern, sets: &BTreeMap<&Set, usize>) -> String {
    let element = |element: &Element| match element {
        Element::One(set) => format!("Element::One({})", sets[set]),
        Element::Some(set, most) => format!("Element::Some({},{most})", sets[set]),
        Element::Not(set) => format!("Element::Not({})", sets[set]),
        Element::Gap(most) => format!("Element::Gap({most})"),
        Element::Leap(most) => format!("Element::Leap({most})"),
        Element::Mark(marks) => format!("Element::Mark(&{marks:?})"),
        Element::Start => "Element::Start".into(),
    };
    let Pattern {
        flag,
        points,
        description_points,
        elements,
    } = pattern;
    let elements = elements.iter().map(element).collect::<Vec<_>>().join(",");
    format!(
        "Pattern {{ flag: {flag:?}, points: {points}, description_points: {description_points}, elements: &[{elements}] }}"
    )
}

/// `NAMES`, which is all the rows end to end, and `NAME_ROWS`, which says where each starts.
fn rows<T: ToString>(name: &str, kind: &str, rows: impl Iterator<Item = Vec<T>>) -> String {
    let mut cells = Vec::new();
    let mut starts = vec![0];
    for row in rows {
        cells.extend(row);
        starts.push(cells.len());
    }
    array(&format!("{name}S"), kind, &cells) + &array(&format!("{name}_ROWS"), "u16", &starts)
}

fn array(name: &str, kind: &str, cells: &[impl ToString]) -> String {
    let cells: Vec<String> = cells.iter().map(ToString::to_string).collect();
    format!("static {name}: [{kind}; {}] = [{}];", cells.len(), cells.join(","))
}
