//! Adds signals up. Weak ones count together only when they lie close, so length alone earns nothing.

use std::ops::Range;

/// Enough by itself at the default threshold.
pub const STRONG: u32 = 5;
pub const MEDIUM: u32 = 3;
pub const FAINT: u32 = 2;
/// The statistical model's flag.
pub const MODEL: &str = "statistical-model";
/// How many bytes apart weak signals may lie and still add up.
const WINDOW: usize = 300;

/// One signal, at its place in a page.
#[derive(Debug, Clone)]
pub struct Hit {
    pub flag: &'static str,
    pub points: u32,
    pub span: Range<usize>,
}

#[derive(Debug, Default)]
pub struct Tally {
    /// The latest place of each flag at each of its strengths.
    recent: Vec<(&'static str, u32, usize)>,
    /// The flags of the worst stretch so far, each with its points.
    pub worst: Vec<(&'static str, u32)>,
    pub score: u32,
    /// The score of the worst stretch, had there been no model.
    pub rule_score: u32,
}

impl Tally {
    /// Counts a signal at a place in the message, and says whether the score rose.
    pub fn add(&mut self, flag: &'static str, points: u32, at: usize) -> bool {
        self.recent.retain(|&(old_flag, old_points, old_at)| {
            let lasts = (old_points >= STRONG && old_flag != MODEL) || old_at.abs_diff(at) <= WINDOW;
            lasts && (old_flag, old_points) != (flag, points)
        });
        self.recent.push((flag, points, at));

        let strongest = self
            .recent
            .iter()
            .map(|&(flag, points, _)| (flag, points))
            .filter(|&(flag, points)| {
                !self
                    .recent
                    .iter()
                    .any(|&(other, other_points, _)| other == flag && other_points > points)
            });
        let score = strongest.clone().map(|(_, points)| points).sum();
        let rule_score = strongest
            .clone()
            .filter(|&(flag, _)| flag != MODEL)
            .map(|(_, points)| points)
            .sum();
        self.rule_score = self.rule_score.max(rule_score);
        // A hunch of the model's backs other signals up, but is not worth reporting alone.
        let rose = score > self.score && (rule_score > 0 || score >= STRONG);
        if rose {
            self.worst = strongest.collect();
            self.score = score;
        }
        rose
    }
}
