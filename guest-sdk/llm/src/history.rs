//! A session's surface in a provider's format, encoded once and kept in the host.

use tenon_sdk::types::{Message, SurfaceRange};
use tenon_sdk::{Blob, Error, Result, Scope, session_reader};

/// Writes messages so that what it has written never has to change.
pub trait Encoder {
    fn push(&mut self, message: &Message, out: &mut Vec<u8>);
}

/// Each request only adds to it, so a step costs the same however long the session is, and the
/// provider's cache sees the same prefix.
pub struct History<E> {
    encoder: E,
    bytes: Blob,
    encoded: SurfaceRange,
}

impl<E: Encoder> History<E> {
    /// Brings `kept` up to `surface`. Starts again with `fresh` if it cannot grow into that.
    pub async fn update(kept: Option<Self>, scope: &Scope, surface: SurfaceRange, fresh: E) -> Result<Self> {
        let (mut encoder, bytes, start) = match kept {
            Some(Self { encoder, bytes, encoded })
                if encoded.revision == surface.revision && encoded.length <= surface.length =>
            {
                (encoder, bytes, encoded.length)
            }
            _ => (fresh, Blob::new(), 0),
        };
        let mut out = Vec::new();
        let encode = |page: &[(u64, Message)]| {
            out.clear();
            page.iter().for_each(|(_, message)| encoder.push(message, &mut out));
            bytes.append(&out)
        };
        read_surface(scope, surface, start, encode).await?;
        Ok(Self { encoder, bytes, encoded: surface })
    }

    pub fn encoder(&self) -> &E {
        &self.encoder
    }

    pub fn bytes(&self) -> &Blob {
        &self.bytes
    }
}

/// Visits the entries of `surface` from position `start`, a page at a time.
pub async fn read_surface(
    scope: &Scope,
    surface: SurfaceRange,
    mut start: u32,
    mut visit: impl FnMut(&[(u64, Message)]) -> Result<()>,
) -> Result<()> {
    while start < surface.length {
        let page = session_reader::surface(scope, surface, start).await?;
        if page.is_empty() {
            let message =
                format!("the session has {start} entries, but the request names {}", surface.length);
            return Err(Error::failed("STALE_SURFACE", message));
        }
        start += page.len() as u32;
        visit(&page)?;
    }
    Ok(())
}
