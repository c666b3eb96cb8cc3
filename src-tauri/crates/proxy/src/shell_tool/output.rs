//! A command's output, cut to a limit. The start and the end are kept, as errors come last.

use std::collections::VecDeque;

pub(super) struct Output {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    limit: usize,
    left_out: u64,
}

impl Output {
    pub(super) fn new(limit: usize) -> Self {
        Self {
            head: Vec::new(),
            tail: VecDeque::new(),
            limit,
            left_out: 0,
        }
    }

    pub(super) fn push(&mut self, bytes: &[u8]) {
        let (head, tail) = bytes.split_at(bytes.len().min(self.limit / 2 - self.head.len()));
        self.head.extend(head);
        self.tail.extend(tail);
        let excess = (self.head.len() + self.tail.len()).saturating_sub(self.limit);
        self.tail.drain(..excess);
        self.left_out += excess as u64;
    }

    pub(super) fn into_text(mut self) -> String {
        if self.left_out > 0 {
            self.head
                .extend(format!("\n[{} bytes of output left out]\n", self.left_out).bytes());
        }
        self.head.extend(self.tail);
        String::from_utf8_lossy(&self.head).into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_output_past_the_limit_is_cut() {
        let text = |limit| {
            let mut output = Output::new(limit);
            "aé12345".bytes().for_each(|byte| output.push(&[byte]));
            output.into_text()
        };
        assert_eq!(text(8), "aé12345");
        assert_eq!(text(7), "aé\n[1 bytes of output left out]\n2345");
        assert_eq!(text(0), "\n[8 bytes of output left out]\n");
    }
}
