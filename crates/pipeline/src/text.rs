//! A file's bytes as text, and back.

use std::borrow::Cow;
use std::ops::Range;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

/// The text with any byte-order mark, and its encoding: UTF-8, unless the mark says UTF-16.
pub(crate) fn decode(bytes: &[u8]) -> Result<(Cow<'_, str>, &'static Encoding), String> {
    let encoding = Encoding::for_bom(bytes).map_or(UTF_8, |(encoding, _)| encoding);
    let (text, is_malformed) = encoding.decode_without_bom_handling(bytes);
    match text.find(|c| c == '\0' || (is_malformed && c == char::REPLACEMENT_CHARACTER)) {
        None => Ok((text, encoding)),
        Some(at) => Err(format!(
            "expected a RON file saved as UTF-8, or as UTF-16 with its byte-order mark; line {} is neither",
            1 + text[..at].matches('\n').count()
        )),
    }
}

/// The reverse of [`decode`]. The library does not write UTF-16.
pub(crate) fn encode(text: String, encoding: &'static Encoding) -> Vec<u8> {
    if encoding == UTF_16LE {
        text.encode_utf16().flat_map(u16::to_le_bytes).collect()
    } else if encoding == UTF_16BE {
        text.encode_utf16().flat_map(u16::to_be_bytes).collect()
    } else {
        text.into_bytes()
    }
}

/// A text with some of it replaced. `span` counts as the parser does: without a byte-order mark, and with one byte for each line's end.
pub(crate) fn spliced(text: &str, span: Range<usize>, new: &str) -> String {
    let (bytes, mark) = (text.as_bytes(), text.len() - text.strip_prefix('\u{feff}').unwrap_or(text).len());
    let counted = || (mark..text.len()).filter(|at| *at == 0 || bytes[at - 1..=*at] != *b"\r\n");
    let [start, end] = [span.start, span.end].map(|at| counted().nth(at).unwrap_or(text.len()));
    [&text[..start], new, &text[end..]].concat()
}
