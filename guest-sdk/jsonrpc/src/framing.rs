//! Where one message ends and the next begins in a stream of bytes.

use serde_json::Value;

pub const MAX_MESSAGE_BYTES: usize = 16 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Framing {
    /// One message a line, as in MCP and ACP.
    Lines,
    /// Each after a `Content-Length` header and a blank line, as in LSP.
    Headers,
}

impl Framing {
    pub fn encode(self, message: &Value) -> Vec<u8> {
        let text = message.to_string();
        match self {
            Self::Lines => text + "\n",
            Self::Headers => format!("Content-Length: {}\r\n\r\n{text}", text.len()),
        }
        .into_bytes()
    }
}

/// Takes bytes cut at any point.
pub struct Frames {
    framing: Framing,
    /// The line or body that has not ended yet.
    unfinished: Vec<u8>,
    announced: Option<usize>,
    is_in_body: bool,
}

impl Frames {
    pub fn new(framing: Framing) -> Self {
        Self { framing, unfinished: Vec::new(), announced: None, is_in_body: false }
    }

    /// Fails once a message is over [`MAX_MESSAGE_BYTES`], after which the stream is of no use.
    pub fn feed(&mut self, mut bytes: &[u8], mut on_message: impl FnMut(&[u8])) -> Result<(), String> {
        while !bytes.is_empty() {
            let end = match self.announced.filter(|_| self.is_in_body) {
                Some(length) => Some(length - self.unfinished.len()).filter(|&end| end <= bytes.len()),
                None => memchr::memchr(b'\n', bytes).map(|index| index + 1),
            };
            let (part, rest) = bytes.split_at(end.unwrap_or(bytes.len()));
            bytes = rest;
            self.unfinished.extend_from_slice(part);
            if self.unfinished.len().max(self.announced.unwrap_or(0)) > MAX_MESSAGE_BYTES {
                return Err(format!("sent a message of over {} MiB", MAX_MESSAGE_BYTES >> 20));
            }
            if end.is_none() {
                break;
            }
            let whole = std::mem::take(&mut self.unfinished);
            if self.framing == Framing::Lines || self.is_in_body {
                (self.announced, self.is_in_body) = (None, false);
                on_message(&whole);
            } else {
                self.header(&String::from_utf8_lossy(&whole).to_ascii_lowercase());
            }
        }
        Ok(())
    }

    /// Other lines are skipped, as some servers print a banner.
    fn header(&mut self, line: &str) {
        if let Some((_, length)) = line.split_once("content-length:") {
            self.announced = length.trim().parse().ok();
        }
        self.is_in_body = line.trim().is_empty() && self.announced.is_some();
    }
}
