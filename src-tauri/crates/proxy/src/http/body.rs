//! Reading a body within a limit, and undoing its compression.

use std::io::{self, Write};
use std::time::Duration;

use axum::body::Body;
use axum::http::HeaderMap;
use axum::http::header::CONTENT_ENCODING;
use bytes::Bytes;
use flate2::write::{MultiGzDecoder, ZlibDecoder};
use futures_util::{StreamExt, stream};

/// How long a client may pause while it sends a request.
const REQUEST_STALL: Duration = Duration::from_secs(30);
/// How long we listen to a refused upload. A sender that is cut off never sees the refusal.
const LINGER: Duration = Duration::from_secs(2);
/// Compressed bytes decoded at a time. They grow at most about a thousandfold.
const STEP: usize = 1024;

#[derive(Debug, thiserror::Error)]
pub enum BodyError {
    #[error("the body is larger than {0} bytes")]
    TooLarge(usize),
    #[error("the body's content encoding is not gzip or deflate")]
    UnknownCoding,
    #[error("the body's compression is damaged")]
    Damaged,
    #[error("the body was cut short")]
    Broken,
}

/// A body that cannot be judged. It is still whole, as observe mode has to pass it on.
pub struct Unread {
    pub error: BodyError,
    pub body: Body,
}

pub struct Whole {
    /// As it was sent.
    pub raw: Bytes,
    /// With its compression undone.
    pub plain: Bytes,
}

pub async fn read_request(body: Body, headers: &HeaderMap, limit: usize) -> Result<Whole, Unread> {
    read(body, headers, limit, REQUEST_STALL).await
}

/// `limit` holds both before and after decompression.
pub async fn read(body: Body, headers: &HeaderMap, limit: usize, stall: Duration) -> Result<Whole, Unread> {
    let mut chunks = body.into_data_stream();
    let mut raw = Vec::new();
    loop {
        match tokio::time::timeout(stall, chunks.next()).await {
            Ok(None) => break,
            Ok(Some(Ok(chunk))) => raw.extend_from_slice(&chunk),
            Ok(Some(Err(_))) | Err(_) => {
                let failure = stream::iter([Ok(raw), Err(BodyError::Broken)]);
                return Err(Unread {
                    error: BodyError::Broken,
                    body: Body::from_stream(failure),
                });
            }
        }
        if raw.len() > limit {
            let body = Body::from_stream(stream::iter([Ok(Bytes::from(raw))]).chain(chunks));
            return Err(Unread {
                error: BodyError::TooLarge(limit),
                body,
            });
        }
    }
    let raw = Bytes::from(raw);
    match decompress(raw.clone(), headers, limit) {
        Ok(plain) => Ok(Whole { raw, plain }),
        Err(error) => Err(Unread {
            error,
            body: raw.into(),
        }),
    }
}

fn decompress(raw: Bytes, headers: &HeaderMap, limit: usize) -> Result<Bytes, BodyError> {
    if raw.is_empty() {
        return Ok(raw);
    }
    let mut decoder = Decoder::new(headers)?;
    let plain = decoder.decode(raw, limit)?;
    decoder.finish()?;
    Ok(plain)
}

pub fn discard(body: Body) {
    tokio::spawn(tokio::time::timeout(LINGER, async {
        let mut chunks = body.into_data_stream();
        while let Some(Ok(_)) = chunks.next().await {}
    }));
}

/// Undoes a `Content-Encoding`, a piece at a time.
pub enum Decoder {
    Identity,
    Gzip(Box<MultiGzDecoder<Vec<u8>>>),
    Deflate(Box<ZlibDecoder<Vec<u8>>>),
}

impl Decoder {
    pub fn new(headers: &HeaderMap) -> Result<Self, BodyError> {
        let mut values = headers.get_all(CONTENT_ENCODING).iter();
        match (values.next(), values.next()) {
            (None, _) => Some(Self::Identity),
            (Some(coding), None) => coding.to_str().ok().and_then(Self::named),
            (Some(_), Some(_)) => None,
        }
        .ok_or(BodyError::UnknownCoding)
    }

    pub fn knows(coding: &str) -> bool {
        ["identity", "gzip", "x-gzip", "deflate"]
            .iter()
            .any(|known| known.eq_ignore_ascii_case(coding.trim()))
    }

    fn named(coding: &str) -> Option<Self> {
        match coding.trim().to_ascii_lowercase().as_str() {
            "" | "identity" => Some(Self::Identity),
            "gzip" | "x-gzip" => Some(Self::Gzip(Box::new(MultiGzDecoder::new(Vec::new())))),
            "deflate" => Some(Self::Deflate(Box::new(ZlibDecoder::new(Vec::new())))),
            _ => None,
        }
    }

    /// Everything that `input` adds to the output, unless that is more than `limit` bytes.
    pub fn decode(&mut self, input: Bytes, limit: usize) -> Result<Bytes, BodyError> {
        if matches!(self, Self::Identity) {
            return Ok(input);
        }
        let mut output = Vec::new();
        for piece in input.chunks(STEP) {
            self.step(piece, &mut output).map_err(|_| BodyError::Damaged)?;
            if output.len() > limit {
                return Err(BodyError::TooLarge(limit));
            }
        }
        Ok(output.into())
    }

    fn step(&mut self, piece: &[u8], output: &mut Vec<u8>) -> io::Result<()> {
        let feed = |decoder: &mut dyn Write| decoder.write_all(piece).and_then(|()| decoder.flush());
        match self {
            Self::Identity => output.write_all(piece),
            Self::Gzip(decoder) => feed(decoder).map(|()| output.append(decoder.get_mut())),
            Self::Deflate(decoder) => feed(decoder).map(|()| output.append(decoder.get_mut())),
        }
    }

    fn finish(self) -> Result<(), BodyError> {
        match self {
            Self::Identity => Ok(()),
            Self::Gzip(mut decoder) => decoder.try_finish(),
            Self::Deflate(mut decoder) => decoder.try_finish(),
        }
        .map_err(|_| BodyError::Damaged)
    }
}

#[cfg(test)]
mod tests {
    use flate2::Compression;
    use flate2::write::{GzEncoder, ZlibEncoder};

    use super::*;

    fn gzip(data: &[u8]) -> Vec<u8> {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
        encoder.write_all(data).unwrap();
        encoder.finish().unwrap()
    }

    fn decoded(coding: &str, raw: Vec<u8>) -> Result<Bytes, BodyError> {
        decompress(
            raw.into(),
            &HeaderMap::from_iter([(CONTENT_ENCODING, coding.parse().unwrap())]),
            1000,
        )
    }

    #[test]
    fn every_member_of_a_gzip_body_is_read() {
        assert_eq!(
            decoded("GZIP", [gzip(b"one "), gzip(b"two")].concat()).unwrap(),
            "one two"
        );
    }

    #[test]
    fn bytes_after_the_compressed_data_are_refused() {
        let mut encoder = ZlibEncoder::new(Vec::new(), Compression::fast());
        encoder.write_all(b"one").unwrap();
        let zlib = encoder.finish().unwrap();
        assert_eq!(decoded("deflate", zlib.clone()).unwrap(), "one");
        assert!(matches!(
            decoded("deflate", [&zlib[..], b"more"].concat()),
            Err(BodyError::Damaged)
        ));
        assert!(matches!(
            decoded("gzip", [&gzip(b"one")[..], b"more"].concat()),
            Err(BodyError::Damaged)
        ));
    }

    #[test]
    fn the_limit_holds_for_the_decoded_size() {
        assert!(matches!(
            decoded("gzip", gzip(&[0; 1001])),
            Err(BodyError::TooLarge(1000))
        ));
    }

    #[test]
    fn stacked_and_unknown_codings_are_refused() {
        for coding in ["br", "gzip, gzip"] {
            assert!(matches!(decoded(coding, gzip(b"x")), Err(BodyError::UnknownCoding)));
        }
    }
}
