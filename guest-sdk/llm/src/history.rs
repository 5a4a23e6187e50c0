//! A session's surface in a provider's format, encoded once and kept in the host.

use tenon_sdk::types::{Block, Message, Role, SurfaceRange};
use tenon_sdk::{Blob, Error, Result, Scope, session_reader};

use crate::body::Items;
use crate::round::{Audience, Round, is_sayable};

/// Tokens are mostly longer, so an estimate errs on the high side.
pub(crate) const BYTES_PER_TOKEN: u64 = 3;
const TOKENS_PER_IMAGE: u64 = 1_600;

/// Is given the system prompt too, for protocols that list it with the messages.
pub(crate) type Encode<'a> = &'a dyn Fn(Option<&str>, &Round, &mut Items);

/// Each request only adds to it, so a step costs the same however long the session is, and the
/// provider's cache sees the same prefix.
pub(crate) struct History {
    audience: Audience,
    revision: u64,
    length: u32,
    pub system: Option<String>,
    /// Every round but the last.
    pub settled: Blob,
    /// The messages of the last round, which may still grow.
    open: Vec<(u32, Message)>,
    pub estimated_tokens: u64,
    pub has_images: bool,
    /// The estimate at the last request that the provider counted, and its count.
    pub counted: Option<(u64, u64)>,
}

impl History {
    /// Brings `kept` up to `surface`, or starts again if it cannot grow into that.
    pub async fn update(
        kept: Option<Self>,
        scope: &Scope,
        surface: SurfaceRange,
        audience: Audience,
        encode: Encode<'_>,
    ) -> Result<Self> {
        let can_grow = |kept: &Self| {
            kept.audience == audience && kept.revision == surface.revision && kept.length <= surface.length
        };
        let mut history = kept.filter(can_grow).unwrap_or_else(|| Self {
            audience,
            revision: surface.revision,
            length: 0,
            system: None,
            settled: Blob::new(),
            open: Vec::new(),
            estimated_tokens: 0,
            has_images: false,
            counted: None,
        });
        let start = history.length;
        let extend =
            |page: Vec<(u64, Message)>| history.extend(page.into_iter().map(|(_, entry)| entry), encode);
        read_surface(scope, surface, start, extend).await?;
        Ok(history)
    }

    pub fn extend(&mut self, messages: impl Iterator<Item = Message>, encode: Encode) -> Result<()> {
        let mut items = self.items();
        for message in messages {
            let position = self.length;
            self.length += 1;
            self.measure(&message, position >= self.audience.images_from);
            match message.role {
                Role::System if position == 0 => self.system = Some(message.text()),
                Role::Assistant if !message.content.iter().any(is_sayable) => {}
                Role::Assistant => {
                    encode(
                        self.system.as_deref(),
                        &Round::new(&self.open, &self.audience, false),
                        &mut items,
                    );
                    self.open = vec![(position, message)];
                }
                _ => self.open.push((position, message)),
            }
        }
        match items.into_text() {
            text if text.is_empty() => Ok(()),
            text => self.settled.append(text.as_bytes()),
        }
    }

    /// The items that follow `settled`.
    pub fn last_round(&self, encode: Encode) -> String {
        let mut items = self.items();
        encode(self.system.as_deref(), &Round::new(&self.open, &self.audience, true), &mut items);
        items.into_text()
    }

    fn items(&self) -> Items {
        Items::new(self.settled.size() == 0)
    }

    fn measure(&mut self, message: &Message, with_images: bool) {
        for block in &message.content {
            self.has_images |= with_images && matches!(block, Block::Image(_));
            self.estimated_tokens += match block {
                Block::Text(text) | Block::Reasoning(text) => text.len() as u64 / BYTES_PER_TOKEN,
                Block::ToolCall(call) => call.arguments.len() as u64 / BYTES_PER_TOKEN,
                Block::Image(_) => u64::from(with_images) * TOKENS_PER_IMAGE,
            };
        }
    }
}

/// Visits the entries of `surface` from position `start`, a page at a time.
pub async fn read_surface(
    scope: &Scope,
    surface: SurfaceRange,
    mut start: u32,
    mut visit: impl FnMut(Vec<(u64, Message)>) -> Result<()>,
) -> Result<()> {
    while start < surface.length {
        let page = session_reader::surface(scope, surface, start).await?;
        if page.is_empty() {
            let message =
                format!("the session has {start} entries, but the request names {}", surface.length);
            return Err(Error::failed("STALE_SURFACE", message));
        }
        start += page.len() as u32;
        visit(page)?;
    }
    Ok(())
}
