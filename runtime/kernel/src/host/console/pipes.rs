//! The console of a kernel that runs inside another program.

use std::io::{self, PipeReader, PipeWriter, Write};
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::mpsc::UnboundedReceiver;

/// Stands in for standard input and output, and for signals. Standard error stays the process's.
pub struct Pipes {
    pub(super) input: Arc<PipeReader>,
    output: Mutex<Option<Arc<PipeWriter>>>,
    pub(super) interrupts: tokio::sync::Mutex<UnboundedReceiver<()>>,
}

impl Pipes {
    /// Each message of `interrupts` acts as `SIGINT` would, and their end as `SIGTERM`.
    pub fn new(input: PipeReader, output: PipeWriter, interrupts: UnboundedReceiver<()>) -> Self {
        Self { input: input.into(), output: Mutex::new(Some(output.into())), interrupts: interrupts.into() }
    }

    pub(super) fn write(&self, text: &str) -> io::Result<()> {
        let output = self.output.lock().clone().ok_or(io::ErrorKind::BrokenPipe)?;
        (&*output).write_all(text.as_bytes())
    }

    /// The reader sees the end, even while a read of the input keeps this alive.
    pub(super) fn close(&self) {
        self.output.lock().take();
    }
}
