//! A program with its expanded arguments.

use std::ops::Range;

/// One expanded word.
#[derive(Debug, Clone)]
pub(super) struct Arg {
    pub text: String,
    pub span: Range<usize>,
}

impl Arg {
    pub fn with(&self, text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            span: self.span.clone(),
        }
    }
}

/// A program about to run.
pub(super) struct Invocation<'a> {
    /// In lower case, without folder or `.exe`.
    pub name: &'a str,
    pub args: &'a [Arg],
    pub stdin: &'a str,
    pub span: Range<usize>,
}

impl<'a> Invocation<'a> {
    pub fn with_args(&self, args: &'a [Arg]) -> Self {
        Self {
            args,
            span: self.span.clone(),
            ..*self
        }
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.args.iter().map(|arg| arg.text.as_str())
    }

    /// Whether an argument is one of the space-separated `words`, in any letter case.
    pub fn has(&self, words: &str) -> bool {
        self.texts().any(|text| crate::roles::is_listed(text, words))
    }

    pub fn arg(&self, text: impl Into<String>) -> Arg {
        Arg {
            text: text.into(),
            span: self.span.clone(),
        }
    }
}

pub(super) fn join(args: &[Arg]) -> String {
    args.iter().map(|arg| arg.text.as_str()).collect::<Vec<_>>().join(" ")
}
