//! One spelling and one hash for each word. The build script shares this file, so phrases are spelt like the text.

use unicode_normalization::char::{decompose_compatible, is_combining_mark};

/// Words are told apart by this many leading bytes, which serves as a crude stemmer.
pub const STEM: usize = 9;
pub const BUCKETS: usize = 1 << 12;
pub const SLOTS: usize = 1 << 14;
/// A lexicon slot holds a word's id in this many low bits, and part of its hash in the rest.
pub const ID_BITS: u32 = 12;

/// For each length of word, which of the first eight bytes belong to it, and whether the ninth does.
const STEM_MASKS: [(u64, u64); STEM + 1] = {
    let mut masks = [(u64::MAX, 0xff); STEM + 1];
    let mut len = 0;
    while len < STEM {
        masks[len] = (((1u128 << (8 * len)) - 1) as u64, 0);
        len += 1;
    }
    masks
};

/// The Latin letter that each of `а` to `я` looks most like.
const CYRILLIC: &[u8; 32] = b"a6brgex3uuklmhonpctyfxuywwbibeor";

#[inline(always)]
pub fn is_word_byte(byte: u8) -> bool {
    ((byte | 0x20).wrapping_sub(b'a') < 26) | (byte.wrapping_sub(b'0') < 10) | (byte >= 0x80)
}

/// Hashes a word of `len` bytes that starts `window`, whatever its ASCII case.
#[inline(always)]
pub fn hash(window: &[u8; STEM], len: usize) -> u64 {
    let [head @ .., last] = *window;
    let head = u64::from_le_bytes(head);
    let lower = head | ((head & 0x4040_4040_4040_4040) >> 1);
    let (head_mask, last_mask) = STEM_MASKS[len.min(STEM)];
    let head = lower & head_mask;
    let last = u64::from(last | 0x20) & last_mask;
    let product = u128::from(head ^ 0xd6e8_feb8_6659_fd93) * u128::from((last << 32) ^ 0x9e37_79b9_7f4a_7c15);
    product as u64 ^ (product >> 64) as u64
}

/// One of 64 bits for a word's id. The first is kept for unknown words, which most words are.
#[inline(always)]
pub fn id_bit(id: u16) -> u64 {
    1 << ((id % 63 + 1) * u16::from(id != 0))
}

#[inline(always)]
pub fn bucket(hash: u64) -> usize {
    (hash >> 52) as usize % BUCKETS
}

/// The lexicon is a perfect hash: the build script picks a `shift` for each bucket.
#[inline(always)]
pub fn slot(hash: u64, shift: u16) -> usize {
    ((hash ^ u64::from(shift)).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 50) as usize % SLOTS
}

#[inline(always)]
pub fn fingerprint(hash: u64) -> u32 {
    ((hash >> 18) as u32) << ID_BITS
}

/// Appends `c` without accents, with look-alikes as Latin letters, and with each CJK character as its own word.
pub fn fold(c: char, out: &mut Vec<u8>) {
    match c {
        '\0'..='\x7f' => out.push(c as u8),
        'а'..='я' => out.push(CYRILLIC[c as usize - 'а' as usize]),
        'А'..='Я' => out.push(CYRILLIC[c as usize - 'А' as usize].to_ascii_uppercase()),
        '\u{3041}'..='\u{30fa}' | '\u{30fc}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7a3}' => {
            if out.last() != Some(&b' ') {
                out.push(b' ');
            }
            push_char(c, out);
            out.push(b' ');
        }
        '，' | '、' => out.push(b','),
        '。' | '！' | '？' | '।' | '؟' => out.extend_from_slice(b". "),
        '\u{2500}'..='\u{27bf}' | '\u{1f300}'..='\u{1faff}' => out.push(b' '),
        _ => decompose_compatible(c, |part| fold_decomposed(part, out)),
    }
}

fn fold_decomposed(c: char, out: &mut Vec<u8>) {
    match c {
        '\0'..='\x7f' | 'А'..='я' => fold(c, out),
        '‘' | '’' | 'ʼ' => out.push(b'\''),
        '“' | '”' | '„' | '«' | '»' | '「' | '」' => out.push(b'"'),
        '‐'..='―' => out.push(b'-'),
        '【' => out.push(b'['),
        '】' => out.push(b']'),
        'ß' => out.extend_from_slice(b"ss"),
        '\u{85}' | '\u{2028}' | '\u{2029}' => out.push(b'\n'),
        _ if is_combining_mark(c) => {}
        _ => match look_alike(c) {
            Some(letter) => out.push(letter),
            None if c.is_alphanumeric() => push_char(c, out),
            None => out.push(b' '),
        },
    }
}

fn push_char(c: char, out: &mut Vec<u8>) {
    let mut bytes = [0; 4];
    out.extend(c.encode_utf8(&mut bytes).bytes());
}

/// The Latin letter that `c` passes for, where Unicode normalisation does not say.
fn look_alike(c: char) -> Option<u8> {
    Some(match c {
        'α' | 'Α' | 'ᴀ' | 'ɑ' => b'a',
        'Β' | 'ʙ' => b'b',
        'ς' | 'ᴄ' => b'c',
        'ԁ' | 'ᴅ' | 'đ' => b'd',
        'ε' | 'Ε' | 'ᴇ' | 'є' => b'e',
        'ꜰ' => b'f',
        'ɡ' | 'ɢ' | 'ց' => b'g',
        'Η' | 'һ' | 'ʜ' | 'հ' => b'h',
        'ι' | 'Ι' | 'і' | 'І' | 'ı' | 'ɪ' | 'ɩ' | 'Ӏ' => b'i',
        'ј' | 'Ј' | 'ᴊ' => b'j',
        'κ' | 'Κ' | 'ᴋ' => b'k',
        'ł' | 'ʟ' | 'ӏ' => b'l',
        'Μ' | 'ᴍ' => b'm',
        'η' | 'Ν' | 'ɴ' | 'ո' => b'n',
        'ο' | 'Ο' | 'ø' | 'Ø' | 'ᴏ' | 'օ' => b'o',
        'ρ' | 'Ρ' | 'ᴘ' => b'p',
        'ԛ' => b'q',
        'ʀ' => b'r',
        'ѕ' | 'Ѕ' | 'ꜱ' => b's',
        'τ' | 'Τ' | 'ᴛ' => b't',
        'υ' | 'ᴜ' | 'ս' => b'u',
        'ν' | 'ᴠ' | 'ѵ' => b'v',
        'ԝ' | 'ᴡ' => b'w',
        'χ' | 'Χ' => b'x',
        'γ' | 'Υ' | 'ʏ' => b'y',
        'Ζ' | 'ᴢ' => b'z',
        '\u{1f150}'..='\u{1f169}' => b'a' + (c as u32 - 0x1f150) as u8,
        '\u{1f170}'..='\u{1f189}' => b'a' + (c as u32 - 0x1f170) as u8,
        '\u{1f1e6}'..='\u{1f1ff}' => b'a' + (c as u32 - 0x1f1e6) as u8,
        _ => return None,
    })
}
