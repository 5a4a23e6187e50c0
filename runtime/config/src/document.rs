//! One YAML file, however it was encoded.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::error::{Error, Location, Result};
use crate::yaml::Node;

pub(crate) const MAX_FILE_BYTES: u64 = 1 << 20;

pub(crate) struct Document {
    pub root: Node,
    /// Where its relative plugin paths start. A built-in file has none.
    pub folder: Option<PathBuf>,
}

impl Document {
    pub fn read(path: &Path) -> Result<Self> {
        Self::read_if_present(path)?.ok_or_else(|| {
            Error::new(format_args!("{} does not exist", path.display())).fix("check the path")
        })
    }

    pub fn read_if_present(path: &Path) -> Result<Option<Self>> {
        let name = path.display().to_string();
        let mut bytes = Vec::new();
        match File::open(path).and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(Error::new(format_args!("cannot read {name}: {error}"))),
            Ok(size) if size as u64 > MAX_FILE_BYTES => {
                Err(Location::whole(&name).error("the file is over 1 MiB").fix("split it up"))
            }
            Ok(_) => Self::parse(path, &bytes).map(Some),
        }
    }

    /// `bytes` were read from `path`.
    pub fn parse(path: &Path, bytes: &[u8]) -> Result<Self> {
        let name = path.display().to_string();
        let converted = from_utf16(bytes);
        let bytes = converted.as_ref().map_or(bytes, String::as_bytes);
        let text = str::from_utf8(bytes).map_err(|error| {
            let line = bytes[..error.valid_up_to()].split(|byte| *byte == b'\n').count();
            Location { file: name.as_str().into(), line }.error("invalid text").fix("save the file as UTF-8")
        })?;
        let path = std::path::absolute(path).map_err(|error| Location::whole(&name).error(error))?;
        Ok(Self { root: Node::parse(&name, text)?, folder: path.parent().map(Path::to_owned) })
    }
}

/// `None` unless it is UTF-16, as PowerShell's `>` writes. YAML tells that by a mark or by the first zero.
pub(crate) fn from_utf16(bytes: &[u8]) -> Option<String> {
    let unit = match bytes {
        [0xff, 0xfe, ..] | [1..=255, 0, ..] => u16::from_le_bytes,
        [0xfe, 0xff, ..] | [0, 1..=255, ..] => u16::from_be_bytes,
        _ => return None,
    };
    let (units, []) = bytes.as_chunks() else { return None };
    String::from_utf16(&units.iter().copied().map(unit).collect::<Vec<_>>()).ok()
}

/// Any YAML file, under the limits and with the errors of a patch. Variables stay as written.
pub fn read_yaml(path: &Path) -> Result<serde_json::Value> {
    Document::read(path)?.root.read()
}
