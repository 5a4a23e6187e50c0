//! The text of a log file, whether plain or a series of zstd frames.

use std::io::Read;

use ruzstd::decoding::StreamingDecoder;

const MAX_FRAME_BYTES: usize = 32 << 20;
const PLAIN_BATCH_BYTES: usize = 1 << 20;
const MAGIC: [u8; 4] = [0x28, 0xB5, 0x2F, 0xFD];

pub struct Unpacker<'a> {
    file: &'a [u8],
    position: usize,
    /// The file ends in a frame or line that a crash has cut short.
    pub is_torn: bool,
}

impl<'a> Unpacker<'a> {
    pub fn new(file: &'a [u8]) -> Self {
        Self { file, position: 0, is_torn: false }
    }

    /// The next whole lines. An error is the cause alone.
    pub fn next_lines(&mut self) -> Result<Option<String>, String> {
        let mut bytes = Vec::new();
        while self.position < self.file.len() && !bytes.ends_with(b"\n") {
            self.unpack(&mut bytes)?;
        }
        let whole = bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |last| last + 1);
        let last = &bytes[whole..];
        if whole > 0
            && serde_json::from_slice::<serde::de::IgnoredAny>(last).is_err_and(|error| error.is_eof())
        {
            self.is_torn |= !last.trim_ascii().is_empty();
            bytes.truncate(whole);
        }
        let text = String::from_utf8(bytes).map_err(|_| "it is neither zstd nor UTF-8 text")?;
        Ok(Some(text).filter(|text| !text.is_empty()))
    }

    fn unpack(&mut self, bytes: &mut Vec<u8>) -> Result<(), String> {
        let (start, before) = (self.position, bytes.len());
        let mut rest = &self.file[start..];
        self.position = self.file.len();
        if !self.file.starts_with(&MAGIC) {
            let line_end = rest.iter().skip(PLAIN_BATCH_BYTES).position(|&byte| byte == b'\n');
            let length = line_end.map_or(rest.len(), |end| PLAIN_BATCH_BYTES + end + 1);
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
                "the frame at byte {start} holds over {} MiB; unpack the file first",
                MAX_FRAME_BYTES >> 20
            ));
        }
        let is_last = || !self.file[start + 1..].windows(MAGIC.len()).any(|window| window == MAGIC);
        match checksums_agree {
            Some(true) => self.position -= rest.len(),
            None if start > 0 && is_last() => {
                self.is_torn = true;
                bytes.truncate(before);
            }
            _ => return Err(format!("the frame at byte {start} is damaged")),
        }
        Ok(())
    }
}
