//! Tells a component's code from the custom sections that were added to it, which change no code.

use bytes::Bytes;
use sha2::{Digest, Sha256};
use wasmparser::{BinaryReader, Chunk, CustomSectionReader, Parser, Payload};

const HEADER_BYTES: usize = 8;
const CUSTOM: u8 = 0;

/// The id and content of each outermost section. `None` if they are not framed as sections.
fn split(wasm: &[u8]) -> Option<Vec<(u8, &[u8])>> {
    let (mut reader, mut sections) = (BinaryReader::new(wasm.get(HEADER_BYTES..)?, 0), Vec::new());
    while !reader.eof() {
        let (id, length) = (reader.read_u8().ok()?, reader.read_var_u32().ok()?);
        sections.push((id, reader.read_bytes(length as usize).ok()?));
    }
    Some(sections)
}

/// The custom sections at every depth, in order. Code is stepped over, so its pages are never read in.
pub fn custom(wasm: &[u8]) -> Result<Vec<CustomSectionReader<'_>>, String> {
    const CUT: &str = "it ends too early";
    let (mut found, mut unfinished) = (Vec::new(), vec![(Parser::new(0), wasm)]);
    while let Some((parser, rest)) = unfinished.last_mut() {
        let Chunk::Parsed { consumed, payload } =
            parser.parse(rest, true).map_err(|error| error.to_string())?
        else {
            return Err(CUT.into());
        };
        *rest = &rest[consumed..];
        match payload {
            Payload::CustomSection(section) => found.push(section),
            Payload::CodeSectionStart { size, .. } => {
                parser.skip_section();
                rest.split_off(..size as usize).ok_or(CUT)?;
            }
            Payload::ModuleSection { parser, unchecked_range }
            | Payload::ComponentSection { parser, unchecked_range } => {
                let inner = rest.split_off(..unchecked_range.len()).ok_or(CUT)?;
                unfinished.push((parser, inner));
            }
            Payload::End(_) => drop(unfinished.pop()),
            _ => {}
        }
    }
    Ok(found)
}

/// Equal for components that compile to the same machine code.
pub fn code_digest(wasm: &[u8]) -> Option<String> {
    let mut digest = Sha256::new_with_prefix(wasm.get(..HEADER_BYTES)?);
    for (id, content) in split(wasm)?.into_iter().filter(|(id, _)| *id != CUSTOM) {
        digest.update([id]);
        digest.update(content.len().to_le_bytes());
        digest.update(content);
    }
    Some(format!("{:x}", digest.finalize()))
}

/// If `chunks` are `base` followed by custom sections, a component of those sections alone. The
/// first chunk may be `base` itself, which is then not even read.
pub fn added_to(base: &[u8], chunks: &[Bytes]) -> Option<Vec<u8>> {
    let (start, rest) = chunks.first()?.split_at_checked(base.len())?;
    if !std::ptr::eq(start, base) && start != base {
        return None;
    }
    let mut added = [base.get(..HEADER_BYTES)?, rest].concat();
    chunks[1..].iter().for_each(|chunk| added.extend_from_slice(chunk));
    let sections = split(&added)?;
    (!sections.is_empty() && sections.iter().all(|(id, _)| *id == CUSTOM)).then_some(added)
}
