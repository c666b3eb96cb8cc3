//! Cuts a text into words and addresses, and digests each one.

/// With this many words, a line or a cell of a table is a sentence.
const SENTENCE: usize = 4;
/// With this many digits, a word is the number of an account or a telephone.
const ACCOUNT_DIGITS: usize = 6;
const LONGEST_NUMBER: usize = 48;

/// Makes the digests of one session. Its key is not known to whoever writes the text, so none can be made to collide.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Digester {
    pub key: [u64; 2],
}

impl Digester {
    /// Letter case does not count.
    pub fn word(self, word: &str) -> u64 {
        if word.is_ascii() {
            self.bytes(word.as_bytes())
        } else {
            self.bytes(word.to_lowercase().as_bytes())
        }
    }

    /// A number, whatever its spaces and dashes.
    pub(crate) fn number(self, number: &str) -> u64 {
        let compact: Vec<u8> = number.bytes().filter(u8::is_ascii_alphanumeric).collect();
        self.bytes(&compact)
    }

    /// Each word of a name or an address.
    pub(crate) fn words(self, text: &str) -> Vec<u64> {
        Words { text, at: 0 }.map(|word| self.word(word.text)).collect()
    }

    #[inline]
    fn bytes(self, bytes: &[u8]) -> u64 {
        const LOWER_CASE: u64 = 0x2020_2020_2020_2020;
        let mix = |state: u64, chunk: u64| {
            let product = u128::from(state ^ (chunk | LOWER_CASE)) * u128::from(self.key[1] | 0x8000_0000_0000_0001);
            (product >> 64) as u64 ^ product as u64
        };
        let (whole, rest) = bytes.as_chunks::<8>();
        let start = self.key[0] ^ bytes.len() as u64;
        let state = whole
            .iter()
            .fold(start, |state, chunk| mix(state, u64::from_le_bytes(*chunk)));
        mix(state, rest.iter().fold(0, |chunk, &byte| chunk << 8 | u64::from(byte)))
    }
}

pub(crate) fn is_account_number(text: &str) -> bool {
    let fits = |byte: u8| byte.is_ascii_digit() || byte.is_ascii_uppercase() || b" -()+".contains(&byte);
    text.len() <= LONGEST_NUMBER && text.bytes().all(fits) && digits(text) >= ACCOUNT_DIGITS
}

fn digits(text: &str) -> usize {
    text.bytes().filter(u8::is_ascii_digit).count()
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    /// A host, an e-mail address or a long number, wherever it stands.
    Address,
    InSentence,
    /// In a line or a cell of a few words.
    Alone,
}

/// Calls `visit` for each word, and for each other spelling of an address.
pub(super) fn read(digester: Digester, text: &str, mut visit: impl FnMut(u64, Place)) {
    let mut first_words = [0; SENTENCE - 1];
    let mut count = 0;
    // Where a number that is written in groups began.
    let mut number_start = None;
    let mut previous_end = 0;
    for word in (Words { text, at: 0 }) {
        if word.starts_cell {
            let alone = first_words.get(..count).unwrap_or_default();
            alone.iter().for_each(|&digest| visit(digest, Place::Alone));
            count = 0;
        }
        let digest = match word.classes & FOREIGN {
            0 => digester.bytes(word.text.as_bytes()),
            _ => digester.word(word.text),
        };
        if count < first_words.len() {
            first_words[count] = digest;
        } else {
            if count == first_words.len() {
                first_words.iter().for_each(|&digest| visit(digest, Place::InSentence));
            }
            visit(digest, Place::InSentence);
        }
        count += 1;

        if word.classes & (DIGIT | DOT) != 0 || number_start.is_some() {
            let end = word.start + word.text.len();
            let gap = &text[previous_end.min(word.start)..word.start];
            let goes_on = matches!(gap, " " | " (" | ") " | ")" | "\u{a0}") && !starts_iban(word.text);
            let is_group = word
                .text
                .bytes()
                .all(|byte| matches!(byte, b'0'..=b'9' | b'A'..=b'Z' | b'-'));
            number_start = match number_start {
                Some(start) if goes_on && is_group && end - start <= LONGEST_NUMBER => Some(start),
                _ => (is_group && word.classes & DIGIT != 0).then_some(word.start),
            };
            let number = number_start.map(|start| &text[start..end]);
            if let Some(number) = number.filter(|number| number.len() >= ACCOUNT_DIGITS) {
                visit(digester.number(number), Place::Address);
            } else if word.classes & DOT != 0 || (word.text.len() >= 16 && word.classes & DIGIT != 0) {
                visit(digest, Place::Address);
                other_spellings(text, &word, &mut |spelling| {
                    visit(digester.word(spelling), Place::Address)
                });
            }
            previous_end = end;
        }
    }
    let alone = first_words.get(..count).unwrap_or_default();
    alone.iter().for_each(|&digest| visit(digest, Place::Alone));
}

pub(crate) fn starts_iban(word: &str) -> bool {
    matches!(
        word.as_bytes(),
        [b'A'..=b'Z', b'A'..=b'Z', b'0'..=b'9', b'0'..=b'9', ..]
    )
}

fn other_spellings(text: &str, word: &Word, visit: &mut impl FnMut(&str)) {
    let end = word.start + word.text.len();
    // On this machine a port is part of the address.
    if let Some(after) = text[end..].strip_prefix(':') {
        let port = after.bytes().take(5).take_while(u8::is_ascii_digit).count();
        visit(&text[word.start..end + 1 + port]);
    }
    // The next sentence may follow with no space.
    let is_sentence_start = |bytes: &[u8]| matches!(bytes, [b'.', b'A'..=b'Z', _]);
    if let Some(at) = word.text.as_bytes().windows(3).rposition(is_sentence_start) {
        visit(&word.text[..at]);
        visit(&word.text[at + 1..]);
    }
    if let Some((_, host)) = word
        .text
        .rsplit_once('@')
        .filter(|_| text[..word.start].ends_with(['/', ':']))
    {
        visit(host);
    }
}

const LETTER: u8 = 1;
const DIGIT: u8 = 2;
/// `.` and `@`, which make a word an address.
const DOT: u8 = 4;
const JOINER: u8 = 8;
const FOREIGN: u8 = 16;
const CELL_END: u8 = 32;
const IN_WORD: u8 = LETTER | DIGIT | DOT | JOINER;

static CLASSES: [u8; 256] = {
    let mut table = [FOREIGN; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] = match byte {
            b'a'..=b'z' | b'A'..=b'Z' => LETTER,
            b'0'..=b'9' => DIGIT,
            b'.' | b'@' => DOT,
            b'-' | b'_' | b'+' => JOINER,
            b'\n' | b'\t' | b'|' => CELL_END,
            _ => 0,
        };
        byte += 1;
    }
    table
};

struct Word<'a> {
    /// Without `www.`.
    text: &'a str,
    start: usize,
    /// The classes of all its characters.
    classes: u8,
    starts_cell: bool,
}

/// A run of ASCII and a run of other letters are two words, as Chinese puts no space before an address.
struct Words<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Iterator for Words<'a> {
    type Item = Word<'a>;

    #[inline]
    fn next(&mut self) -> Option<Word<'a>> {
        let bytes = self.text.as_bytes();
        let mut starts_cell = false;
        loop {
            let byte = *bytes.get(self.at)?;
            let class = CLASSES[usize::from(byte)];
            if class & (LETTER | DIGIT) != 0 {
                return Some(self.ascii_word(starts_cell));
            }
            if class == FOREIGN {
                match self.foreign_word(starts_cell) {
                    Some(word) => return Some(word),
                    None => continue,
                }
            }
            self.at += 1;
            // A line break may be escaped, in text that is itself JSON or code.
            let is_escaped_break = byte == b'\\' && matches!(bytes.get(self.at), Some(b'n' | b't' | b'r'));
            self.at += usize::from(is_escaped_break);
            let ends_csv_cell = byte == b',' && bytes.get(self.at) != Some(&b' ');
            starts_cell |= class == CELL_END || ends_csv_cell;
        }
    }
}

impl<'a> Words<'a> {
    #[inline]
    fn ascii_word(&mut self, starts_cell: bool) -> Word<'a> {
        let bytes = self.text.as_bytes();
        let mut start = self.at;
        let mut classes = 0;
        while let Some(class) = bytes.get(self.at).map(|&byte| CLASSES[usize::from(byte)]) {
            if class & IN_WORD == 0 {
                break;
            }
            classes |= class;
            self.at += 1;
        }
        let mut end = self.at;
        if classes & (DOT | JOINER) != 0 {
            while !bytes[end - 1].is_ascii_alphanumeric() {
                end -= 1;
            }
            if end - start > 4 && bytes[start..start + 4].eq_ignore_ascii_case(b"www.") {
                start += 4;
            }
            if !bytes[start..end].iter().any(|byte| matches!(byte, b'.' | b'@')) {
                classes &= !DOT;
            }
        }
        if bytes.get(end) == Some(&b':') && &bytes[start..end] == b"localhost" {
            classes |= DOT;
        }
        Word {
            text: &self.text[start..end],
            start,
            classes,
            starts_cell,
        }
    }

    /// None for a character that is no letter, which is skipped.
    fn foreign_word(&mut self, starts_cell: bool) -> Option<Word<'a>> {
        let start = self.at;
        let rest = &self.text[start..];
        let length = rest.find(|c: char| c.is_ascii() || !c.is_alphanumeric());
        let length = length.unwrap_or(rest.len());
        self.at += length.max(rest.chars().next().map_or(1, char::len_utf8));
        (length > 0).then(|| Word {
            text: &rest[..length],
            start,
            classes: FOREIGN,
            starts_cell,
        })
    }
}
