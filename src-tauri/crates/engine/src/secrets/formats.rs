//! Well-known credential formats, plain or under percent, base64 or hex encoding.

use std::ops::Range;

use memchr::memmem;
use percent_encoding::percent_decode;

use super::examples::is_example;

/// No format is shorter, so the scan can leap over ordinary words.
const SHORTEST: usize = 20;
const ENCODING_LAYERS: usize = 3;

pub(crate) struct Credential {
    pub kind: &'static str,
    pub span: Range<usize>,
    /// A key from a manual, or a placeholder.
    pub is_example: bool,
}

impl Credential {
    /// The credential that stands for an encoded text at `span`: a real one, if it holds any.
    fn encoded(inner: Vec<Self>, span: Range<usize>) -> Option<Self> {
        let inner = inner.into_iter().min_by_key(|inner| inner.is_example)?;
        Some(Self { span, ..inner })
    }
}

pub(crate) fn credentials(text: &str) -> Vec<Credential> {
    scan(text.as_bytes(), ENCODING_LAYERS)
}

fn scan(text: &[u8], layers: usize) -> Vec<Credential> {
    let mut found = Vec::new();
    if text.len() < SHORTEST {
        return found;
    }
    private_keys(text, &mut found);
    let mut start = 0;
    while let Some(window) = text.get(start..start + SHORTEST) {
        if let Some(gap) = window.iter().rposition(|&byte| !IN_RUN[usize::from(byte)]) {
            start += gap + 1;
            continue;
        }
        let end = start + length_while(&text[start..], |byte| IN_RUN[usize::from(byte)]);
        start = scan_run(text, start..end, layers, &mut found);
    }
    found
}

/// The characters of tokens and of their encodings.
static IN_RUN: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'+' | b'/' | b'.' | b'%');
        byte += 1;
    }
    table
};

/// Looks at the start of each word of a run. Returns where to go on, as encoded text can span lines.
fn scan_run(text: &[u8], run: Range<usize>, layers: usize, found: &mut Vec<Credential>) -> usize {
    let mut at = run.start;
    // The `n` of an escaped line break is not part of the word.
    if at > 0 && text[at - 1] == b'\\' && matches!(text[at], b'n' | b'r' | b't') {
        at += 1;
    }
    if layers > 0 && text[run.clone()].contains(&b'%') {
        let decoded: Vec<u8> = percent_decode(&text[at..run.end]).collect();
        if let Some(credential) = Credential::encoded(scan(&decoded, layers - 1), at..run.end) {
            found.push(credential);
            return run.end;
        }
    }
    let mut decoded_to = if layers > 0 { 0 } else { usize::MAX };
    while at + SHORTEST <= run.end {
        let mut hit = token(&text[at..run.end], at);
        if hit.is_none() && at >= decoded_to {
            let (decoded, length) = decode_text(&text[at..]);
            decoded_to = at + length;
            hit = Credential::encoded(scan(&decoded, layers - 1), at..at + length);
        }
        if let Some(credential) = hit {
            at = credential.span.end;
            found.push(credential);
        } else {
            at += length_while(&text[at..run.end], |byte| byte.is_ascii_alphanumeric()) + 1;
        }
    }
    run.end.max(if layers > 0 { decoded_to } else { 0 })
}

/// Prefixes, the least length of what follows, and whether that may hold `-` and `_`.
type Format = (&'static [&'static str], usize, bool, &'static str);

fn formats(first: u8) -> &'static [Format] {
    match first {
        b'A' => &[
            (&["AKIA", "ASIA"], 16, false, "AWS access key"),
            (&["AIza"], 35, true, "Google API key"),
            (&["AGE-SECRET-KEY-1"], 50, false, "age secret key"),
            (&["ATATT3"], 60, true, "Atlassian token"),
        ],
        b'G' => &[(&["GOCSPX-"], 24, true, "Google client secret")],
        b'S' => &[(&["SG."], 22, true, "SendGrid key")],
        b'd' => &[
            (&["dop_v1_", "doo_v1_"], 60, false, "DigitalOcean token"),
            (&["dckr_pat_"], 24, true, "Docker token"),
        ],
        b'e' => &[(&["eyJ"], 14, true, JWT)],
        b'g' => &[
            (&["ghp_", "gho_", "ghu_", "ghs_", "ghr_"], 30, false, "GitHub token"),
            (&["github_pat_"], 40, true, "GitHub token"),
            (&["glpat-", "glrt-"], 20, true, "GitLab token"),
            (&["gsk_"], 48, false, "Groq key"),
        ],
        b'h' => &[
            (&["hf_"], 30, false, "Hugging Face token"),
            (&["hvs."], 24, true, "Vault token"),
        ],
        b'l' => &[(&["lin_api_"], 36, false, "Linear key")],
        b'n' => &[
            (&["npm_"], 36, false, "npm token"),
            (&["ntn_"], 40, false, "Notion token"),
        ],
        b'p' => &[
            (&["pypi-AgE"], 50, true, "PyPI token"),
            (&["pplx-"], 40, false, "Perplexity key"),
        ],
        b'r' => &[(&["rk_live_"], 20, false, "Stripe key")],
        b's' => &[
            (&["sk-ant-"], 24, true, "Anthropic key"),
            (
                &["sk-proj-", "sk-svcacct-", "sk-admin-", "sk-or-v1-"],
                24,
                true,
                "model provider key",
            ),
            (&["sk-"], 32, false, "model provider key"),
            (&["sk_live_", "sk_test_"], 20, false, "Stripe key"),
            (&["shpat_", "shpss_"], 32, false, "Shopify token"),
            (&["sbp_"], 40, false, "Supabase token"),
        ],
        b'w' => &[(&["whsec_"], 30, false, "webhook secret")],
        b'x' => &[
            (
                &["xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xapp-"],
                20,
                true,
                "Slack token",
            ),
            (&["xai-"], 60, false, "xAI key"),
        ],
        b'y' => &[(&["ya29."], 30, true, "Google access token")],
        _ => &[],
    }
}

const JWT: &str = "JSON web token";
/// How much of a token decides whether it is one. The bound keeps the scan linear.
const TELLING_BYTES: usize = 96;
const LONGEST_JWT_HEADER: usize = 1024;

/// The token that `word` starts with. `start` is where the word is in its text.
fn token(word: &[u8], start: usize) -> Option<Credential> {
    formats(*word.first()?)
        .iter()
        .find_map(|&(prefixes, least, dashes, kind)| {
            let prefix = prefixes.iter().find(|prefix| word.starts_with(prefix.as_bytes()))?;
            let rest = &word[prefix.len()..];
            let dotted = kind == JWT || prefix.ends_with('.');
            let fits = |byte: u8| {
                byte.is_ascii_alphanumeric() || (dashes && matches!(byte, b'-' | b'_')) || (dotted && byte == b'.')
            };
            let first = |length: usize| &rest[..rest.len().min(length)];
            let head = first(length_while(first(TELLING_BYTES), fits));
            let plausible = match kind {
                JWT => {
                    memchr::memchr(b'.', first(LONGEST_JWT_HEADER)).is_some_and(|dot| rest[dot..].starts_with(b".eyJ"))
                }
                "AWS access key" => head.len() == least && !head.iter().any(u8::is_ascii_lowercase),
                _ => {
                    !dashes
                        || head
                            .iter()
                            .any(|byte| byte.is_ascii_digit() || byte.is_ascii_uppercase())
                }
            };
            let is_placeholder = head.iter().all(|byte| byte.eq_ignore_ascii_case(&b'x'));
            (head.len() >= least && plausible && !is_placeholder).then(|| {
                let length = prefix.len() + length_while(rest, fits);
                Credential {
                    kind,
                    span: start..start + length,
                    is_example: is_example(&word[..length], prefix.len()),
                }
            })
        })
}

/// A PEM header counts only with key material after it, so that searching for the header passes.
fn private_keys(text: &[u8], found: &mut Vec<Credential>) {
    const LEAST_MATERIAL: usize = 16;
    let mut from = 0;
    while let Some(offset) = memmem::find(&text[from..], b"-----BEGIN") {
        let start = from + offset;
        from = start + "-----BEGIN".len();
        let header = &text[from..text.len().min(from + 40)];
        let Some(header_end) = memmem::find(header, b"-----") else {
            continue;
        };
        if memmem::find(&header[..header_end], b"PRIVATE").is_none() {
            continue;
        }
        let body = from + header_end + "-----".len();
        let mut end = body;
        loop {
            match text[end..] {
                [b'-', b'-', ..] => break,
                [b'\\', b'n' | b'r' | b'/' | b'\\', ..] => end += 2,
                [byte, ..] if byte.is_ascii_alphanumeric() || b"+/=:,.- \t\r\n".contains(&byte) => end += 1,
                _ => break,
            }
        }
        from = end;
        if text[body..end]
            .split(|&byte| base64_value(byte).is_none())
            .any(|word| word.len() >= LEAST_MATERIAL)
        {
            if let Some(footer) = text[end..].strip_prefix(b"-----END") {
                let name = length_while(footer, |byte| byte.is_ascii_uppercase() || matches!(byte, b' ' | b'+'));
                end += "-----END".len() + name + length_while(&footer[name..], |byte| byte == b'-');
            }
            found.push(Credential {
                kind: "private key",
                span: start..end,
                is_example: false,
            });
        }
    }
}

/// Decodes hex or base64 for as long as it gives text, which for anything else is a few bytes.
/// Returns the text and the length that it took; nothing if that is too short to hold a credential.
fn decode_text(encoded: &[u8]) -> (Vec<u8>, usize) {
    let hex_value = |byte| char::from(byte).to_digit(16);
    decode_digits(encoded, 4, hex_value)
        .or_else(|| decode_digits(encoded, 6, base64_value))
        .unwrap_or_default()
}

fn decode_digits(encoded: &[u8], width: u32, value: impl Fn(u8) -> Option<u32>) -> Option<(Vec<u8>, usize)> {
    let mut decoded = Vec::new();
    let mut pending = 0u32;
    let mut bits = 0;
    let mut length = 0;
    for (at, &digit) in encoded.iter().enumerate() {
        if matches!(digit, b'\r' | b'\n') && at <= length + 1 {
            continue;
        }
        let Some(value) = value(digit) else { break };
        pending = pending << width | value;
        bits += width;
        if bits >= 8 {
            bits -= 8;
            let byte = (pending >> bits) as u8;
            if !byte.is_ascii_graphic() && !byte.is_ascii_whitespace() {
                break;
            }
            decoded.push(byte);
        }
        length = at + 1;
    }
    (decoded.len() >= SHORTEST).then(|| (decoded, length + length_while(&encoded[length..], |byte| byte == b'=')))
}

fn base64_value(digit: u8) -> Option<u32> {
    Some(u32::from(match digit {
        b'A'..=b'Z' => digit - b'A',
        b'a'..=b'z' => digit - b'a' + 26,
        b'0'..=b'9' => digit - b'0' + 52,
        b'+' | b'-' => 62,
        b'/' | b'_' => 63,
        _ => return None,
    }))
}

pub(super) fn length_while(bytes: &[u8], fits: impl Fn(u8) -> bool) -> usize {
    bytes.iter().position(|&byte| !fits(byte)).unwrap_or(bytes.len())
}
