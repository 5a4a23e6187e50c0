//! What a guest prints. It goes to the trace, and its end explains a panic.

use std::collections::VecDeque;
use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use parking_lot::Mutex;
use tokio::io::AsyncWrite;
use wasmtime::Trap;
use wasmtime_wasi::WasiCtxBuilder;
use wasmtime_wasi::cli::{IsTerminal, StdoutStream};

const KEPT_BYTES: usize = 2048;

#[derive(Clone)]
pub struct Printed {
    plugin: Arc<str>,
    tail: Arc<Mutex<VecDeque<u8>>>,
}

impl Printed {
    pub fn new(plugin: &str) -> Self {
        Self { plugin: plugin.into(), tail: Arc::default() }
    }

    /// WASI that prints here, with a clock and randomness: no files, sockets, arguments or environment.
    pub fn wasi(&self) -> WasiCtxBuilder {
        let mut wasi = WasiCtxBuilder::new();
        wasi.stdout(self.clone()).stderr(self.clone()).allow_tcp(false).allow_udp(false);
        wasi
    }

    pub fn explain(&self, trap: &wasmtime::Error) -> String {
        match (trap.downcast_ref(), self.last_words()) {
            (Some(Trap::UnreachableCodeReached), words) if !words.is_empty() => words,
            // Most languages keep a stack in linear memory, and this is how it overflows.
            (Some(Trap::MemoryOutOfBounds), _) => format!("{trap:#}; perhaps recursion overflowed its stack"),
            _ => format!("{trap:#}"),
        }
    }

    /// The guest's last words on one line, from the start of its panic if it had one.
    fn last_words(&self) -> String {
        let mut tail = self.tail.lock();
        let text = String::from_utf8_lossy(tail.make_contiguous());
        let start = text.rfind("panicked at").unwrap_or(0);
        let lines = text[start..].lines().filter(|line| !line.is_empty() && !line.contains("RUST_BACKTRACE"));
        harmless(&lines.collect::<Vec<_>>().join(" "))
    }
}

/// A guest's text with nothing left in it that a terminal would obey.
pub fn harmless(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n' && c != '\t', "\u{FFFD}")
}

impl IsTerminal for Printed {
    fn is_terminal(&self) -> bool {
        false
    }
}

impl StdoutStream for Printed {
    fn async_stream(&self) -> Box<dyn AsyncWrite + Send + Sync> {
        Box::new(self.clone())
    }
}

impl AsyncWrite for Printed {
    fn poll_write(self: Pin<&mut Self>, _: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        tracing::debug!(plugin = &*self.plugin, "printed {:?}", String::from_utf8_lossy(bytes));
        let mut tail = self.tail.lock();
        tail.extend(bytes);
        let excess = tail.len().saturating_sub(KEPT_BYTES);
        tail.drain(..excess);
        Poll::Ready(Ok(bytes.len()))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
