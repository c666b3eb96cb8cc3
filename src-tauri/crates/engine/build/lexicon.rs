//! The perfect hash from a word, or a disguised spelling of it, to its id.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use crate::parse::Stem;
use crate::spelling::{self, BUCKETS, ID_BITS, SLOTS, STEM};

const LEET: [(u8, u8); 7] = [
    (b'a', b'4'),
    (b'e', b'3'),
    (b'i', b'1'),
    (b'l', b'1'),
    (b'o', b'0'),
    (b's', b'5'),
    (b't', b'7'),
];

pub struct Lexicon {
    pub shifts: Vec<u16>,
    pub slots: Vec<u32>,
}

/// Words in `disguised` are also known by their misspellings.
pub fn build<'a>(ids: &BTreeMap<Stem, u16>, disguised: impl Iterator<Item = &'a Stem>) -> Result<Lexicon, String> {
    if ids.len() >= 1 << ID_BITS {
        return Err(format!("{} words are more than the lexicon holds", ids.len()));
    }
    let mut entries = BTreeMap::new();
    for word in disguised {
        let id = ids.get(word).ok_or("a word of @disguised is in no pattern")?;
        entries.extend(misspellings(word).iter().map(|spelling| (hash(spelling), *id)));
    }
    entries.extend(ids.iter().map(|(word, id)| (hash(word), *id)));

    let mut buckets = vec![Vec::new(); BUCKETS];
    for (hash, id) in entries {
        buckets[spelling::bucket(hash)].push((hash, id));
    }
    buckets.sort_by_key(|bucket| Reverse(bucket.len()));
    let mut lexicon = Lexicon {
        shifts: vec![0; BUCKETS],
        slots: vec![0; SLOTS],
    };
    for bucket in &buckets {
        let fits = |&shift: &u16| {
            let slots: BTreeSet<usize> = bucket.iter().map(|&(hash, _)| spelling::slot(hash, shift)).collect();
            slots.len() == bucket.len() && slots.iter().all(|&slot| lexicon.slots[slot] == 0)
        };
        let shift = (0..SLOTS as u16).find(fits).ok_or("the lexicon is full")?;
        for &(hash, id) in bucket {
            lexicon.shifts[spelling::bucket(hash)] = shift;
            lexicon.slots[spelling::slot(hash, shift)] = spelling::fingerprint(hash) | u32::from(id);
        }
    }
    Ok(lexicon)
}

fn hash(word: &[u8]) -> u64 {
    spelling::hash(
        &std::array::from_fn(|at| word.get(at).copied().unwrap_or(b' ')),
        word.len(),
    )
}

/// Digits for letters, ROT13, and one slip of the keyboard inside a long word.
fn misspellings(word: &[u8]) -> Vec<Vec<u8>> {
    let mut spellings = vec![word.to_vec()];
    for (at, letter) in word.iter().enumerate() {
        if let Some((_, digit)) = LEET.iter().find(|(plain, _)| plain == letter) {
            let swap = |spelling: &Vec<u8>| [&spelling[..at], &[*digit], &spelling[at + 1..]].concat();
            spellings.extend(spellings.iter().map(swap).collect::<Vec<_>>());
        }
    }
    spellings.push(word.iter().map(|letter| b'a' + (letter - b'a' + 13) % 26).collect());
    if word.len() < 6 {
        return spellings;
    }
    for at in 1..word.len() - 1 {
        let (head, tail) = word.split_at(at);
        spellings.push([head, &[tail[1], tail[0]], &tail[2..]].concat());
        spellings.push([head, &tail[1..]].concat());
        for letter in b'a'..=b'z' {
            spellings.push([head, &[letter], tail].concat());
            // Where the stem is not the whole word, a dropped letter pulls the next one into it.
            if word.len() == STEM {
                spellings.push([head, &tail[1..], &[letter]].concat());
            }
        }
    }
    spellings
}
