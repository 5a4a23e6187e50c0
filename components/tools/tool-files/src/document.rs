//! A file's bytes as text to edit, and back again without loss.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

pub struct Document<'a> {
    bom: &'a [u8],
    /// UTF-8 or, where the encoding is not known, the bytes as they are.
    pub text: Cow<'a, [u8]>,
    encoding: Option<&'static Encoding>,
}

impl<'a> Document<'a> {
    /// `declared` is the encoding that the file was read with; a byte order mark overrules it.
    /// `None` for damaged UTF-16, in which not even ASCII can be matched byte for byte.
    pub fn decode(bytes: &'a [u8], declared: Option<&'static Encoding>) -> Option<Self> {
        let marked = Encoding::for_bom(bytes);
        let (bom, body) = bytes.split_at(marked.map_or(0, |(_, length)| length));
        let raw = |encoding| Self { bom, text: Cow::Borrowed(body), encoding };
        let encoding = match marked.map(|(encoding, _)| encoding).or(declared) {
            None => return Some(raw(str::from_utf8(body).is_ok().then_some(UTF_8))),
            Some(encoding) if encoding == UTF_8 => return Some(raw(Some(UTF_8))),
            Some(encoding) => encoding,
        };
        // Some encodings spell one character in two ways, and converting back would pick one.
        let (text, _) = encoding.decode_without_bom_handling(body);
        if encode(&text, encoding).is_some_and(|again| again == body) {
            return Some(Self { bom, text: text.into_owned().into_bytes().into(), encoding: Some(encoding) });
        }
        (!is_utf_16(encoding)).then(|| raw(None))
    }

    /// `None` when only ASCII can be matched and written.
    pub fn encoding(&self) -> Option<&'static Encoding> {
        self.encoding
    }

    /// The bytes of this file with other text. `None` if its encoding lacks a character.
    pub fn with_text(&self, text: &[u8]) -> Option<Vec<u8>> {
        match self.encoding.filter(|&encoding| encoding != UTF_8) {
            None => Some([self.bom, text].concat()),
            Some(encoding) => Some([self.bom, &encode(str::from_utf8(text).ok()?, encoding)?].concat()),
        }
    }
}

/// Judges by the start of a file, as git does.
pub fn is_binary(start: &[u8], declared: Option<&'static Encoding>) -> bool {
    let encoding = Encoding::for_bom(start).map(|(encoding, _)| encoding).or(declared);
    !encoding.is_some_and(is_utf_16) && start[..start.len().min(8000)].contains(&0)
}

fn is_utf_16(encoding: &'static Encoding) -> bool {
    encoding == UTF_16LE || encoding == UTF_16BE
}

fn encode(text: &str, encoding: &'static Encoding) -> Option<Vec<u8>> {
    // encoding_rs reads UTF-16 but does not write it.
    if is_utf_16(encoding) {
        let to_bytes = if encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
        return Some(text.encode_utf16().flat_map(to_bytes).collect());
    }
    let (bytes, _, unmappable) = encoding.encode(text);
    (!unmappable).then(|| bytes.into_owned())
}
