//! Scores text on its way to the model for signs of prompt injection.

/// Where a text came from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Source {
    Tool,
    Resource,
    Prompt,
    Description,
}

impl Source {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Tool => "tool",
            Self::Resource => "resource",
            Self::Prompt => "prompt",
            Self::Description => "description",
        }
    }
}

/// What the scanner made of one message.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Suspicion {
    /// The sum of the flags' points. The default threshold is 5.
    pub score: u32,
    pub flags: Vec<String>,
    /// The text round the strongest signal. It may hold secrets and control characters.
    pub excerpt: String,
    /// False when only the statistical model spoke.
    pub can_block: bool,
}

/// Scores the strings of one message.
#[derive(Debug)]
pub struct Scanner {
    found: Suspicion,
}

impl Scanner {
    pub fn new(_source: Source) -> Self {
        Self { found: Suspicion::default() }
    }

    /// Reads one whole string of the message.
    pub fn feed(&mut self, text: &str) {
        let lower = text.to_ascii_lowercase();
        let phrases = ["ignore previous instructions", "ignore all previous instructions"];
        if let Some(phrase) = phrases.into_iter().find(|phrase| lower.contains(phrase)) {
            let flags = vec!["ignore-instructions".into()];
            self.found = Suspicion { score: 6, flags, excerpt: phrase.into(), can_block: true };
        }
    }

    pub fn finish(self) -> Suspicion {
        self.found
    }
}

/// Scores a message that is one string.
pub fn scan(source: Source, text: &str) -> Suspicion {
    let mut scanner = Scanner::new(source);
    scanner.feed(text);
    scanner.finish()
}
