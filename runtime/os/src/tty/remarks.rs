//! The host's own messages, which must not land in the middle of what a plugin draws.

use std::io::{self, IsTerminal, Write};

use parking_lot::Mutex;
use tokio::sync::Notify;

/// Beyond this, remarks that nobody has fetched are dropped.
const MAX_WAITING_BYTES: usize = 256 << 10;

/// Present while remarks are diverted.
static WAITING: Mutex<Option<Vec<u8>>> = Mutex::new(None);
static ARRIVED: Notify = Notify::const_new();

/// Standard error, or the plugin that has the terminal if that is where standard error leads.
pub struct Remarks;

impl Write for Remarks {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match &mut *WAITING.lock() {
            None => return io::stderr().write(bytes),
            Some(waiting) if waiting.len() < MAX_WAITING_BYTES => waiting.extend(bytes),
            Some(_) => {}
        }
        ARRIVED.notify_one();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Dropping it prints what was not fetched.
pub struct Diversion;

impl Diversion {
    pub fn start() -> Self {
        *WAITING.lock() = io::stderr().is_terminal().then(Vec::new);
        Self
    }

    pub async fn next(&self) -> String {
        loop {
            let waiting = WAITING.lock().as_mut().map(std::mem::take).unwrap_or_default();
            if !waiting.is_empty() {
                return String::from_utf8_lossy(&waiting).into_owned();
            }
            ARRIVED.notified().await;
        }
    }
}

impl Drop for Diversion {
    fn drop(&mut self) {
        let waiting = WAITING.lock().take().unwrap_or_default();
        io::stderr().write_all(&waiting).ok();
    }
}
