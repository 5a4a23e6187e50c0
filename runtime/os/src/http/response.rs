//! A response whose body is read in batches.

use std::mem;

use bytes::Bytes;
use futures::FutureExt;

use super::grant::Credential;
use super::transport::Peer;
use crate::Result;

const BATCH_BYTES: usize = 256 << 10;
/// An error's body is masked as a whole, and cut here.
const MASKED_BODY_BYTES: usize = 1 << 20;

pub struct Response {
    pub status: u16,
    /// Names are in lower case.
    pub headers: Vec<(String, String)>,
    incoming: reqwest::Response,
    peer: Peer,
    /// Kept here so that a dropped `read` loses nothing.
    arrived: Vec<u8>,
    /// How the body ended. It is reported after the bytes that came before it.
    ending: Option<Result<()>>,
}

impl Response {
    pub(super) async fn new(
        incoming: reqwest::Response,
        peer: Peer,
        credential: Option<&Credential>,
    ) -> Self {
        let shown = |bytes: &[u8]| {
            let text = String::from_utf8_lossy(bytes);
            credential.map_or_else(|| text.to_string(), |credential| credential.mask(&text))
        };
        let status = incoming.status();
        let headers = incoming
            .headers()
            .iter()
            .map(|(name, value)| (name.to_string(), shown(value.as_bytes())))
            .collect();
        let mut response =
            Self { status: status.as_u16(), headers, incoming, peer, arrived: Vec::new(), ending: None };
        if credential.is_some() && !status.is_success() {
            while response.ending.is_none() && response.arrived.len() < MASKED_BODY_BYTES {
                response.wait_for_more().await;
            }
            response.ending.get_or_insert(Ok(()));
            response.arrived = shown(&response.arrived).into_bytes();
        }
        response
    }

    /// All that has arrived, up to about 256 KB, waiting for at least one byte. Empty at the end.
    pub async fn read(&mut self) -> Result<Vec<u8>> {
        while self.arrived.is_empty() && self.ending.is_none() {
            self.wait_for_more().await;
        }
        while self.arrived.len() < BATCH_BYTES && self.ending.is_none() {
            // The connection's task hands over one chunk at a time, so it needs a turn in between.
            tokio::task::yield_now().await;
            let Some(next) = self.incoming.chunk().now_or_never() else { break };
            self.accept(next.map_err(|error| self.peer.explain(error)));
        }
        match &self.ending {
            Some(Err(error)) if self.arrived.is_empty() => Err(error.clone()),
            _ => Ok(mem::take(&mut self.arrived)),
        }
    }

    async fn wait_for_more(&mut self) {
        let next = self.peer.wait_for(self.incoming.chunk()).await;
        self.accept(next);
    }

    fn accept(&mut self, next: Result<Option<Bytes>>) {
        match next {
            Ok(Some(chunk)) => self.arrived.extend_from_slice(&chunk),
            ending => self.ending = Some(ending.map(drop)),
        }
    }
}
