//! Bytes kept in the host, so that they pass between plugins without being copied.

use std::sync::Arc;

use bytes::Bytes;
use parking_lot::Mutex;
use wasmtime::Result;
use wasmtime::component::Resource;

use super::bindings::tenon::kernel::blobs as wit;
use super::{Answer, answer};
use crate::fiber::{Charge, Fiber, Guest};

/// Short appends are joined up to this size, so a long history is a few large writes to a socket.
const JOIN_BELOW: usize = 64 << 10;
/// What each append costs the host beyond its bytes.
const APPEND_OVERHEAD: usize = 64;

#[derive(Clone, Default)]
pub struct Blob(Arc<Mutex<Content>>);

#[derive(Default)]
struct Content {
    chunks: Vec<Bytes>,
    size: usize,
    charges: Vec<Charge>,
}

impl Blob {
    /// Part of the binary, so nobody pays for it.
    pub fn from_static(bytes: &'static [u8]) -> Self {
        let content =
            Content { chunks: vec![Bytes::from_static(bytes)], size: bytes.len(), charges: Vec::new() };
        Self(Arc::new(Mutex::new(content)))
    }

    pub fn append(&self, payer: &Fiber, bytes: Vec<u8>) -> tenon_os::Result<()> {
        let charge = payer.blobs.charge(bytes.len() + APPEND_OVERHEAD, payer.memory_limit());
        let charge = charge.ok_or_else(|| payer.over_budget("holds too many bytes in blobs", "memory-mb"))?;
        let mut content = self.0.lock();
        content.charges.push(charge);
        content.size += bytes.len();
        match content.chunks.last_mut() {
            Some(last) if last.len() + bytes.len() <= JOIN_BELOW => {
                *last = [&last[..], &bytes].concat().into()
            }
            _ => content.chunks.push(bytes.into()),
        }
        Ok(())
    }

    pub fn chunks(&self) -> Vec<Bytes> {
        self.0.lock().chunks.clone()
    }

    fn read(&self, mut offset: usize, length: usize) -> Vec<u8> {
        let content = self.0.lock();
        let length = length.min(content.size.saturating_sub(offset));
        let mut bytes = Vec::with_capacity(length);
        for chunk in &content.chunks {
            let rest = chunk.get(offset..).unwrap_or_default();
            bytes.extend_from_slice(&rest[..rest.len().min(length - bytes.len())]);
            offset = offset.saturating_sub(chunk.len());
        }
        bytes
    }
}

impl wit::Host for Guest {}

impl wit::HostBlob for Guest {
    fn new(&mut self) -> Result<Resource<Blob>> {
        self.ledger.add(Blob::default())
    }

    fn append(&mut self, blob: Resource<Blob>, bytes: Vec<u8>) -> Answer<()> {
        let held = self.ledger.get(&blob)?;
        answer(held.append(&self.fiber, bytes))
    }

    fn size(&mut self, blob: Resource<Blob>) -> Result<u64> {
        Ok(self.ledger.get(&blob)?.0.lock().size as u64)
    }

    fn read(&mut self, blob: Resource<Blob>, offset: u64, length: u64) -> Result<Vec<u8>> {
        Ok(self.ledger.get(&blob)?.read(offset as usize, length as usize))
    }

    fn drop(&mut self, blob: Resource<Blob>) -> Result<()> {
        self.ledger.remove(blob)
    }
}
