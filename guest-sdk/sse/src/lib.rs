//! Splits a stream of server-sent events into their data.

use std::mem;
use std::ops::ControlFlow;

/// Takes bytes cut at any point. Event names are skipped, as every protocol repeats them in the data.
#[derive(Default)]
pub struct Events {
    unfinished_line: Vec<u8>,
    data: Vec<u8>,
    after_carriage_return: bool,
    id: Option<String>,
    /// That of the last whole event that had one, from which the stream can be resumed.
    pub last_id: Option<String>,
    /// How long the server asks to be left alone before that.
    pub retry_ms: Option<u64>,
}

impl Events {
    pub fn feed<B>(
        &mut self,
        mut bytes: &[u8],
        mut on_data: impl FnMut(&[u8]) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        while let Some(end) = memchr::memchr2(b'\n', b'\r', bytes) {
            let (line, ending) = (&bytes[..end], bytes[end]);
            bytes = &bytes[end + 1..];
            let after_carriage_return = mem::replace(&mut self.after_carriage_return, ending == b'\r');
            if !self.unfinished_line.is_empty() {
                let mut whole = mem::take(&mut self.unfinished_line);
                whole.extend_from_slice(line);
                self.field(&whole);
            } else if !line.is_empty() {
                self.field(line);
            } else if !(after_carriage_return && ending == b'\n') {
                self.dispatch(&mut on_data)?;
            }
        }
        self.unfinished_line.extend_from_slice(bytes);
        ControlFlow::Continue(())
    }

    /// Some servers leave out the blank line after their last event.
    pub fn end<B>(&mut self, on_data: impl FnOnce(&[u8]) -> ControlFlow<B>) -> ControlFlow<B> {
        if self.unfinished_line.is_empty() { self.dispatch(on_data) } else { ControlFlow::Continue(()) }
    }

    /// The size of the event that has not ended yet.
    pub fn pending_bytes(&self) -> usize {
        self.unfinished_line.len() + self.data.len()
    }

    fn field(&mut self, line: &[u8]) {
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
        if let Some(value) = line.strip_prefix(b"data:") {
            self.data.extend_from_slice(value);
            self.data.push(b'\n');
        } else if let Some(value) = line.strip_prefix(b"id:") {
            self.id = Some(String::from_utf8_lossy(value.trim_ascii()).into_owned());
        } else if let Some(value) = line.strip_prefix(b"retry:") {
            self.retry_ms = String::from_utf8_lossy(value.trim_ascii()).parse().ok().or(self.retry_ms);
        } else if let Some(value) = line.strip_prefix(b"error:") {
            // Older builds of llama.cpp report in a field of their own.
            self.data = [br#"{"error":"#, value, b"}"].concat();
        }
    }

    fn dispatch<B>(&mut self, on_data: impl FnOnce(&[u8]) -> ControlFlow<B>) -> ControlFlow<B> {
        self.last_id = self.id.take().or(self.last_id.take());
        let data = self.data.trim_ascii();
        let flow = if data.is_empty() { ControlFlow::Continue(()) } else { on_data(data) };
        self.data.clear();
        flow
    }
}
