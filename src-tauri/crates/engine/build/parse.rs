//! Reads the notation that the head of `phrases.txt` describes.

use std::collections::{BTreeMap, BTreeSet};

use crate::spelling::{STEM, fold, is_word_byte};

/// A word as the scanner sees it: folded, in lower case, and cut to its stem.
pub type Stem = Vec<u8>;
pub type Phrase = Vec<Stem>;
pub type Set = BTreeSet<Phrase>;

pub enum Element {
    One(Set),
    Some(Set, u8),
    Not(Set),
    Gap(u8),
    Leap(u8),
    Mark(Vec<String>),
    Start,
}

pub struct Pattern {
    pub flag: String,
    pub points: u32,
    pub description_points: u32,
    pub elements: Vec<Element>,
}

#[derive(Default)]
pub struct Phrases {
    sets: BTreeMap<String, Set>,
    pub patterns: Vec<Pattern>,
}

pub fn parse(text: &str) -> Result<Phrases, String> {
    let mut phrases = Phrases::default();
    let mut flag = "";
    let mut set = "";
    for (number, line) in text.lines().enumerate() {
        let result = match line.split_whitespace().collect::<Vec<_>>().as_slice() {
            [] | ["#", ..] => Ok(()),
            ["flag", name] => {
                flag = name;
                Ok(())
            }
            [name, "=", members @ ..] => {
                set = name;
                phrases.extend_set(set, members)
            }
            members if line.starts_with(' ') => phrases.extend_set(set, members),
            [points, elements @ ..] => phrases.add_pattern(flag, points, elements),
        };
        result.map_err(|error| format!("line {}: {error}", number + 1))?;
    }
    Ok(phrases)
}

impl Phrases {
    /// The phrases of alternatives such as `a|b_c|@name`.
    pub fn set(&self, alternatives: &str) -> Result<Set, String> {
        let mut set = Set::new();
        for member in alternatives.split('|') {
            if member.starts_with('@') {
                set.extend(
                    self.sets
                        .get(member)
                        .ok_or(format!("unknown set {member}"))?
                        .iter()
                        .cloned(),
                );
            } else {
                set.insert(phrase(member).ok_or(format!("{member:?} holds no word"))?);
            }
        }
        Ok(set)
    }

    fn extend_set(&mut self, name: &str, members: &[&str]) -> Result<(), String> {
        let members = self.set(&members.join("|"))?;
        self.sets.entry(name.into()).or_default().extend(members);
        Ok(())
    }

    fn add_pattern(&mut self, flag: &str, points: &str, elements: &[&str]) -> Result<(), String> {
        let (points, description_points) = points.split_once('/').unwrap_or((points, points));
        let elements = elements
            .iter()
            .map(|element| self.element(element))
            .collect::<Result<_, _>>()?;
        let points = number(points)?.into();
        let description_points = number(description_points)?.into();
        self.patterns.push(Pattern {
            flag: flag.into(),
            points,
            description_points,
            elements,
        });
        Ok(())
    }

    fn element(&self, text: &str) -> Result<Element, String> {
        Ok(if text == "^" {
            Element::Start
        } else if let Some(marks) = text.strip_prefix('`') {
            Element::Mark(
                marks
                    .trim_end_matches('`')
                    .split(',')
                    .map(|mark| mark.replace("\\n", "\n"))
                    .collect(),
            )
        } else if let Some(most) = text.strip_prefix('~') {
            Element::Gap(number(most)?)
        } else if let Some(most) = text.strip_prefix("..") {
            Element::Leap(number(most)?)
        } else if let Some(set) = text.strip_prefix('!') {
            Element::Not(self.set(set)?)
        } else if let Some(set) = text.strip_suffix('?') {
            Element::Some(self.set(set)?, 1)
        } else if let Some(set) = text.strip_suffix('*') {
            Element::Some(self.set(set)?, 4)
        } else {
            Element::One(self.set(text)?)
        })
    }
}

fn number(text: &str) -> Result<u8, String> {
    text.parse().map_err(|_| format!("{text:?} is not a small number"))
}

fn phrase(text: &str) -> Option<Phrase> {
    let mut folded = Vec::new();
    text.chars().for_each(|c| fold(c, &mut folded));
    let words = folded
        .split(|&byte| !is_word_byte(byte))
        .filter(|word| !word.is_empty());
    let phrase: Phrase = words
        .map(|word| word[..word.len().min(STEM)].to_ascii_lowercase())
        .collect();
    (!phrase.is_empty()).then_some(phrase)
}
