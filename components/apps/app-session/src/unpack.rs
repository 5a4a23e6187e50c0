//! The text of a log file, whether plain or a series of zstd frames.

use std::fmt::Display;
use std::io::Read;

use ruzstd::decoding::StreamingDecoder;
use tenon_sdk::{Error, Result, files, scopes};

const MAX_FRAME_BYTES: usize = 32 << 20;
/// Room for the largest frame, even if it is stored uncompressed.
const AHEAD_BYTES: usize = MAX_FRAME_BYTES + (1 << 20);
const READ_BYTES: usize = 8 << 20;
const PLAIN_BATCH_BYTES: usize = 1 << 20;
const MAGIC: [u8; 4] = [0x28, 0xB5, 0x2F, 0xFD];

pub struct Unpacker<'a> {
    path: &'a str,
    /// A part of the file, which starts at `offset` and has been unpacked up to `position`.
    window: Vec<u8>,
    offset: u64,
    position: usize,
    has_end: bool,
    is_plain: bool,
    /// The file ends in a frame or line that a crash has cut short.
    pub is_torn: bool,
}

pub fn refused(path: &str, cause: impl Display) -> Error {
    Error::failed("CORRUPT", format!("{path} was not imported: {cause}"))
}

impl<'a> Unpacker<'a> {
    pub async fn open(path: &'a str) -> Result<Self> {
        let (window, offset, position, has_end, is_plain, is_torn) = Default::default();
        let mut unpacker = Self { path, window, offset, position, has_end, is_plain, is_torn };
        unpacker.has_more().await?;
        unpacker.is_plain = !unpacker.window.starts_with(&MAGIC);
        Ok(unpacker)
    }

    /// Reads on until the next frame must be in the window.
    async fn has_more(&mut self) -> Result<bool> {
        while !self.has_end && self.window.len() - self.position < AHEAD_BYTES {
            self.window.drain(..self.position);
            self.offset += std::mem::take(&mut self.position) as u64;
            let end = self.offset + self.window.len() as u64;
            let part = files::read(&scopes::own(), self.path.into(), end, READ_BYTES as u64).await?.to_vec();
            self.has_end = part.len() < READ_BYTES;
            self.window.extend(part);
        }
        Ok(self.position < self.window.len())
    }

    /// The next whole lines.
    pub async fn next_lines(&mut self) -> Result<Option<String>> {
        let mut bytes = Vec::new();
        while !bytes.ends_with(b"\n") && self.has_more().await? {
            self.unpack(&mut bytes).map_err(|cause| refused(self.path, cause))?;
        }
        let whole = bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |last| last + 1);
        let last = &bytes[whole..];
        if whole > 0
            && serde_json::from_slice::<serde::de::IgnoredAny>(last).is_err_and(|error| error.is_eof())
        {
            self.is_torn |= !last.trim_ascii().is_empty();
            bytes.truncate(whole);
        }
        let text =
            String::from_utf8(bytes).map_err(|_| refused(self.path, "it is neither zstd nor UTF-8 text"))?;
        Ok(Some(text).filter(|text| !text.is_empty()))
    }

    fn unpack(&mut self, bytes: &mut Vec<u8>) -> Result<(), String> {
        let (start, before) = (self.position, bytes.len());
        let byte = self.offset + start as u64;
        let mut rest = &self.window[start..];
        self.position = self.window.len();
        if self.is_plain {
            let line_end = rest.iter().skip(PLAIN_BATCH_BYTES).position(|&byte| byte == b'\n');
            let length = line_end.map_or(rest.len(), |end| PLAIN_BATCH_BYTES + end + 1);
            if length > MAX_FRAME_BYTES {
                return Err(format!("it has a line of over {} MiB, which no log has", MAX_FRAME_BYTES >> 20));
            }
            bytes.extend_from_slice(&rest[..length]);
            self.position = start + length;
            return Ok(());
        }
        let checksums_agree = StreamingDecoder::new(&mut rest).ok().and_then(|mut frame| {
            (&mut frame).take((MAX_FRAME_BYTES + 1 - before) as u64).read_to_end(bytes).ok()?;
            let stated = frame.decoder.get_checksum_from_data();
            Some(stated.is_none() || stated == frame.decoder.get_calculated_checksum())
        });
        if bytes.len() > MAX_FRAME_BYTES {
            return Err(format!(
                "the frame at byte {byte} holds over {} MiB; unpack the file first",
                MAX_FRAME_BYTES >> 20
            ));
        }
        let is_last = || !self.window[start + 1..].windows(MAGIC.len()).any(|window| window == MAGIC);
        match checksums_agree {
            Some(true) => self.position -= rest.len(),
            None if byte > 0 && self.has_end && is_last() => {
                self.is_torn = true;
                bytes.truncate(before);
            }
            _ => return Err(format!("the frame at byte {byte} is damaged")),
        }
        Ok(())
    }
}
