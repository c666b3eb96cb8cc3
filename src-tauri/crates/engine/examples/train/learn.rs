//! Fits the weights: stochastic gradient descent (AdaGrad) on a smooth hinge loss.

use af_engine::inspect::model::{BIAS, FEATURES, SCALE, Weights, damping};

use crate::templates::Random;

const EPOCHS: usize = 8;
/// The result is the mean over the last epochs, which depends less on the order of the examples.
const AVERAGED_EPOCHS: usize = 4;
const RATE: f32 = 0.35;
/// Each step pulls the weights that it touches toward zero, which spreads the evidence over many words.
const DECAY: f32 = 0.004;
/// The share of features, one in so many, that a step does not see, so that no single word decides.
const DROPOUT: usize = 4;
/// Most honest sentences lie below this margin and teach nothing, so they are skipped.
const PLAINLY_HONEST: f32 = -1.6;

pub type Sentence = Vec<u32>;

/// A text's sentences. In an attack, we know only that at least one of them is the injected one.
pub struct Example {
    pub sentences: Vec<Sentence>,
    pub is_attack: bool,
}

pub fn fit(mut examples: Vec<&Example>) -> Box<Weights> {
    let mut weights = vec![0f32; FEATURES];
    let mut history = vec![0.02f32; FEATURES];
    let mut average = vec![0f32; FEATURES];
    let mut random = Random::default();
    let mut seen = Sentence::new();
    for epoch in 0..EPOCHS {
        for at in 1..examples.len() {
            examples.swap(at, random.below(at + 1));
        }
        // Texts of several sentences wait until the model can tell which of them is the attack.
        for example in examples
            .iter()
            .filter(|example| epoch > 0 || example.sentences.len() == 1)
        {
            let margins = example
                .sentences
                .iter()
                .map(|sentence| (margin(&weights, sentence), sentence));
            let Some((margin, sentence)) = margins.max_by(|a, b| a.0.total_cmp(&b.0)) else {
                continue;
            };
            if !example.is_attack && margin < PLAINLY_HONEST {
                continue;
            }
            seen.clear();
            seen.extend(sentence.iter().filter(|_| random.below(DROPOUT) != 0));
            let scale = damping(sentence.len()) * DROPOUT as f32 / (DROPOUT - 1) as f32;
            let sign = if example.is_attack { 1.0 } else { -1.0 };
            let shortfall = 1.0 - sign * (sum(&weights, &seen) * scale + BIAS);
            if shortfall <= 0.0 {
                continue;
            }
            let push = sign * shortfall.min(2.0) * scale;
            for feature in seen.iter().map(|&feature| feature as usize) {
                let gradient = push - DECAY * weights[feature];
                history[feature] += gradient * gradient;
                weights[feature] += RATE * gradient / history[feature].sqrt();
            }
        }
        if epoch >= EPOCHS - AVERAGED_EPOCHS {
            average
                .iter_mut()
                .zip(&weights)
                .for_each(|(sum, weight)| *sum += weight / AVERAGED_EPOCHS as f32);
        }
    }
    Box::new(std::array::from_fn(|feature| {
        (average[feature] * SCALE).round() as i8 as u8
    }))
}

fn sum(weights: &[f32], features: &[u32]) -> f32 {
    features.iter().map(|&feature| weights[feature as usize]).sum()
}

fn margin(weights: &[f32], sentence: &[u32]) -> f32 {
    sum(weights, sentence) * damping(sentence.len()) + BIAS
}
