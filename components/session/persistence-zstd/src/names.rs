//! File names for working folders and session ids.

use std::fmt::Write;

use sha2::{Digest, Sha256};

/// File systems allow 255 bytes in a name.
pub const MAX_NAME_BYTES: usize = 255;
const MAX_SLUG_BYTES: usize = 120;

/// A readable slug of the path, then a hash of it, since `/a/b` and `/a-b` have the same slug.
pub fn cwd_folder(cwd: &str) -> String {
    let words: Vec<_> = cwd.split(|c: char| !c.is_ascii_alphanumeric()).filter(|w| !w.is_empty()).collect();
    let slug = words.join("-");
    let hash = format!("{:x}", Sha256::digest(cwd));
    format!("{}_{}", &slug[slug.len().saturating_sub(MAX_SLUG_BYTES)..], &hash[..16])
}

/// Any byte that could mean something in a path becomes `~XX`. `None` if no folder can have the name.
pub fn id_folder(id: &str) -> Option<String> {
    let mut name = String::new();
    for byte in id.bytes() {
        if is_plain(byte) {
            name.push(byte.into());
        } else {
            write!(name, "~{byte:02X}").ok()?;
        }
    }
    (1..=MAX_NAME_BYTES).contains(&name.len()).then_some(name)
}

/// The id whose folder has this name, if there is one.
pub fn id_of(folder: String) -> Option<String> {
    if folder.bytes().all(is_plain) {
        return Some(folder);
    }
    let mut parts = folder.split('~');
    let mut bytes = Vec::from(parts.next()?);
    for part in parts {
        let (hex, rest) = part.split_at_checked(2)?;
        bytes.push(u8::from_str_radix(hex, 16).ok()?);
        bytes.extend(rest.bytes());
    }
    String::from_utf8(bytes).ok().filter(|id| id_folder(id).as_deref() == Some(&folder))
}

fn is_plain(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_')
}

pub fn log_file(version: u32) -> String {
    format!("session.v{version}.jsonl.zstd")
}

pub fn version_of(file: &str) -> Option<u32> {
    file.strip_prefix("session.v")?.strip_suffix(".jsonl.zstd")?.parse().ok()
}
