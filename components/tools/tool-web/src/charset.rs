//! A response's bytes as text, in the order of precedence that browsers use.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};

/// The standard says 1,024, but browsers also honour a later declaration, and pages rely on it.
const SCANNED_BYTES: usize = 16 << 10;

/// A byte order mark counts first, then the header, then the document's own declaration.
pub fn decode<'a>(body: &'a [u8], content_type: &str, is_html: bool, is_cut: bool) -> Cow<'a, str> {
    let is_utf_8 = || str::from_utf8(body).err().is_none_or(|error| is_cut && error.error_len().is_none());
    let declared = named_after("charset", content_type).or_else(|| declared_in(body, is_html));
    declared.unwrap_or_else(|| if is_utf_8() { UTF_8 } else { WINDOWS_1252 }).decode(body).0
}

fn declared_in(body: &[u8], is_html: bool) -> Option<&'static Encoding> {
    let start = String::from_utf8_lossy(&body[..body.len().min(SCANNED_BYTES)]).to_ascii_lowercase();
    let uncommented: String = start
        .split("<!--")
        .enumerate()
        .map(|(index, part)| match index {
            0 => part,
            _ => part.split_once("-->").map_or("", |(_, after)| after),
        })
        .collect();
    let mut metas = uncommented.split("<meta").skip(1).filter(|_| is_html);
    let by_meta = metas.find_map(|tag| named_after("charset", tag.split('>').next()?));
    let by_xml = || named_after("encoding", start.strip_prefix("<?xml")?.split('>').next()?);
    // What could be read as ASCII is not UTF-16, whatever it says.
    by_meta.or_else(by_xml).map(Encoding::output_encoding)
}

/// The encoding in `key=label`, with or without spaces and quotes.
fn named_after(key: &str, text: &str) -> Option<&'static Encoding> {
    let value = text.split_once(key)?.1.trim_start().strip_prefix('=')?.trim_start_matches([' ', '"', '\'']);
    Encoding::for_label_no_replacement(value.split([' ', '"', '\'', ';', '/', '\n']).next()?.as_bytes())
}
