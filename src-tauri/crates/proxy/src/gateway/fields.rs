//! The values that a REST server will find in a request, decoded as it would decode them.

use std::convert::Infallible;

use af_engine::json::{Document, JsonError, quote};
use axum::http::HeaderMap;
use axum::http::header::CONTENT_TYPE;
use bytes::Bytes;
use futures_util::stream;

/// How often JSON may be packed into a string of other JSON and still be unpacked.
const MAX_PACKING: usize = 3;

const MAX_KEY: usize = 64;
const BODY: &str = "body";

#[derive(Debug, thiserror::Error)]
pub enum Undecodable {
    #[error("the body is not valid JSON: {0}")]
    Json(#[from] JsonError),
    #[error("the multipart body is malformed")]
    Multipart,
    #[error("the body's charset is not UTF-8")]
    Charset,
    #[error("a part of the body has a transfer encoding")]
    TransferEncoding,
    #[error("the body has several content types")]
    SeveralTypes,
}

impl From<multer::Error> for Undecodable {
    fn from(_: multer::Error) -> Self {
        Self::Multipart
    }
}

#[derive(Debug, Default)]
pub struct Fields {
    /// Keys, which may repeat, and their values as JSON.
    members: Vec<(String, String)>,
    /// Uploads that are not text. Only their readable stretches mean anything.
    pub binaries: Vec<String>,
    /// A form before decoding, as arguments. It is judged but never stored: its escapes hide secrets from the mask.
    pub raw_form: Option<String>,
}

impl Fields {
    /// The fields as the arguments of a call. A lone JSON body stands for itself.
    pub fn arguments(&self) -> String {
        if let [(key, json)] = &self.members[..]
            && key == BODY
            && json.starts_with('{')
        {
            return json.clone();
        }
        let members: Vec<_> = self
            .members
            .iter()
            .map(|(key, json)| format!("{}:{json}", quote(key)))
            .collect();
        format!("{{{}}}", members.join(","))
    }

    /// Adds a query string or a form.
    pub fn add_form(&mut self, form: &[u8]) {
        for (key, value) in url::form_urlencoded::parse(form) {
            self.add_text(&key, &value);
        }
    }

    pub async fn add_body(&mut self, headers: &HeaderMap, body: Bytes) -> Result<(), Undecodable> {
        if body.is_empty() {
            return Ok(());
        }
        let mut types = headers
            .get_all(CONTENT_TYPE)
            .iter()
            .map(|value| String::from_utf8_lossy(value.as_bytes()));
        let (content_type, None) = (types.next().unwrap_or_default(), types.next()) else {
            return Err(Undecodable::SeveralTypes);
        };
        let essence = essence(&content_type)?;
        if essence.starts_with("multipart/") {
            self.add_multipart(&content_type, body).await
        } else if essence.ends_with("json") || essence.ends_with("jsonl") {
            let text = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&body);
            // JSON lines travel under several types, `application/json` among them.
            self.add_json(BODY, text, 0)
                .or_else(|error| self.add_json_lines(text).map_err(|_| error.into()))
        } else {
            let is_form = essence == "application/x-www-form-urlencoded" && body.contains(&b'=');
            if is_form {
                self.add_form(&body);
            }
            // Many servers read a body without looking at its type, and `curl -d` calls everything a form.
            match String::from_utf8_lossy(&body) {
                text if is_form && !opens_json(&text) => {
                    self.raw_form = Some(format!(r#"{{"{BODY}":{}}}"#, quote(&text)))
                }
                _ => self.add_bytes(BODY, &essence, &body),
            }
            Ok(())
        }
    }

    async fn add_multipart(&mut self, content_type: &str, body: Bytes) -> Result<(), Undecodable> {
        // The parser knows only form data, but every kind of multipart body is delimited alike.
        let parameters = content_type.split_once(';').unwrap_or_default().1;
        let boundary = multer::parse_boundary(format!("multipart/form-data;{parameters}"))?;
        let mut parts = multer::Multipart::new(stream::iter([Ok::<_, Infallible>(body)]), boundary);
        while let Some(part) = parts.next_field().await? {
            let header = |name| {
                part.headers()
                    .get(name)
                    .map(|value| String::from_utf8_lossy(value.as_bytes()))
            };
            let coding = header("content-transfer-encoding")
                .unwrap_or_default()
                .to_ascii_lowercase();
            if !["", "7bit", "8bit", "binary"].contains(&coding.trim()) {
                return Err(Undecodable::TransferEncoding);
            }
            let is_file = part.file_name().is_some();
            let essence = essence(&header("content-type").unwrap_or_default())?;
            let key = part.name().unwrap_or_default().to_owned();
            if let Some(name) = part.file_name() {
                self.add_text("filename", name);
            }
            self.add_bytes(
                &key,
                if is_file { &essence } else { "text/plain" },
                &part.bytes().await?,
            );
        }
        Ok(())
    }

    fn add_bytes(&mut self, key: &str, essence: &str, bytes: &[u8]) {
        let text = String::from_utf8_lossy(bytes);
        let claims_text = essence.starts_with("text/") || essence.ends_with("urlencoded") || essence.ends_with("xml");
        if text.contains(char::REPLACEMENT_CHARACTER) && !claims_text && !opens_json(&text) {
            self.binaries.push(text.into());
        } else {
            self.add_text(key, &text);
        }
    }

    fn add_json_lines(&mut self, lines: &[u8]) -> Result<(), JsonError> {
        let mut lines = lines
            .split(|byte| *byte == b'\n')
            .filter(|line| !line.trim_ascii().is_empty());
        lines.try_for_each(|line| self.add_json(BODY, line, 0))
    }

    fn add_json(&mut self, key: &str, json: &[u8], packing: usize) -> Result<(), JsonError> {
        let document = Document::parse(json)?;
        self.members.push((key.into(), document.root().raw().into()));
        document.root().strings(&mut |key, value| {
            self.unpack(key.unwrap_or(BODY), &value.as_str().unwrap_or_default(), packing + 1);
        });
        Ok(())
    }

    fn add_text(&mut self, key: &str, text: &str) {
        if !self.unpack(key, text, 0) {
            self.members.push((key.into(), quote(text)));
        }
    }

    /// Adds the JSON that `text` holds, and tells whether that was all of it.
    fn unpack(&mut self, key: &str, text: &str, packing: usize) -> bool {
        if packing > MAX_PACKING || !opens_json(text) {
            return false;
        }
        // Every packed value repeats the key, so a long one would multiply the input.
        let key = &key[..key.floor_char_boundary(MAX_KEY)];
        if self.add_json(key, text.as_bytes(), packing).is_ok() {
            return true;
        }
        // A lenient parser would still decode these.
        for literal in quoted_strings(text) {
            self.add_json(key, literal.as_bytes(), packing).ok();
        }
        false
    }
}

/// The type without its parameters, provided that the bytes will be read as we read them.
fn essence(content_type: &str) -> Result<String, Undecodable> {
    let content_type = content_type.to_ascii_lowercase();
    let mut parts = content_type.split(';').map(str::trim);
    let essence = parts.next().unwrap_or_default();
    if essence.contains(',') {
        return Err(Undecodable::SeveralTypes);
    }
    let extends_ascii = |name: &str| {
        ["utf-8", "utf8", "us-ascii", "ascii", "latin1"].contains(&name)
            || name.starts_with("iso-8859-")
            || name.starts_with("windows-125")
    };
    let mut charsets = parts.filter_map(|parameter| parameter.strip_prefix("charset"));
    if charsets.all(|name| extends_ascii(name.trim_matches(['=', '"', ' ']))) {
        Ok(essence.to_owned())
    } else {
        Err(Undecodable::Charset)
    }
}

fn opens_json(text: &str) -> bool {
    text.trim_start_matches(['\u{feff}', ' ', '\t', '\r', '\n'])
        .starts_with(['{', '['])
}

fn quoted_strings(text: &str) -> impl Iterator<Item = &str> {
    let mut start = None;
    let mut is_escaped = false;
    text.bytes().enumerate().filter_map(move |(at, byte)| {
        let is_quote = byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        if is_quote && start.is_none() {
            start = Some(at);
            return None;
        }
        start.take_if(|_| is_quote).map(|start| &text[start..=at])
    })
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    fn values(content_type: &str, body: &str) -> Result<String, Undecodable> {
        let mut fields = Fields::default();
        let headers = HeaderMap::from_iter([(CONTENT_TYPE, content_type.parse().unwrap())]);
        fields
            .add_body(&headers, body.to_owned().into())
            .now_or_never()
            .unwrap()?;
        Ok(fields.arguments())
    }

    #[test]
    fn json_is_found_under_any_type_and_inside_other_json() {
        for content_type in [
            "application/json; charset=UTF-8",
            "application/merge-patch+json",
            "text/plain",
            "",
        ] {
            assert_eq!(
                values(content_type, r#" {"a":1,"a":["b"]}"#).unwrap(),
                r#"{"a":1,"a":["b"]}"#
            );
            assert_eq!(
                values(content_type, r#"["[1]"]"#).unwrap(),
                r#"{"body":["[1]"],"":[1]}"#
            );
        }
        assert_eq!(
            values("application/x-ndjson", "[1]\r\n\r\n[2]\n").unwrap(),
            r#"{"body":[1],"body":[2]}"#
        );
    }

    #[test]
    fn strings_are_found_in_json_that_only_a_lenient_parser_accepts() {
        let found: Vec<_> = quoted_strings(r#"{"n":NaN,"a\\":"\"x",}"#).collect();
        assert_eq!(found, [r#""n""#, r#""a\\""#, r#""\"x""#]);
    }

    #[test]
    fn what_cannot_be_read_as_declared_is_refused() {
        assert!(matches!(values("application/json", "{"), Err(Undecodable::Json(_))));
        assert!(matches!(
            values("application/json; charset=utf-7", "{}"),
            Err(Undecodable::Charset)
        ));
        assert!(matches!(
            values("text/plain,application/json", "{}"),
            Err(Undecodable::SeveralTypes)
        ));
        assert!(matches!(
            values("multipart/form-data; boundary=b", "--b\r\nbroken"),
            Err(Undecodable::Multipart)
        ));
        let part = "--b\r\nContent-Transfer-Encoding: base64\r\n\r\neA==\r\n--b--\r\n";
        assert!(matches!(
            values("multipart/mixed; boundary=b", part),
            Err(Undecodable::TransferEncoding)
        ));
    }
}
