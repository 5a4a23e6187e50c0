//! A copy of the surface, held only while it is being shortened.

use tenon_llm_kit::read_surface;
use tenon_log::surface::estimated_tokens;
use tenon_sdk::types::{Item, Message, NewMessage, Role, Span, SurfaceRange};
use tenon_sdk::{Result, Scope, session_reader};

pub type Entry = (u64, Message);

pub struct Surface {
    pub range: SurfaceRange,
    pub entries: Vec<Entry>,
}

impl Surface {
    pub async fn read(scope: &Scope) -> Result<Self> {
        let (range, mut entries) = (session_reader::current(scope).await?.surface, Vec::new());
        let gather = |page| {
            entries.extend(page);
            Ok(())
        };
        read_surface(scope, range, 0, gather).await?;
        Ok(Self { range, entries })
    }

    /// Where the newest entries start that come to `budget` at most. It is never at a result, so a call
    /// and its result are on one side.
    pub fn cut(&self, budget: u64) -> usize {
        let (mut cut, mut kept) = (self.entries.len(), 0);
        for (position, (_, message)) in self.entries.iter().enumerate().rev() {
            kept += estimated_tokens(message);
            if kept > budget {
                break;
            }
            if message.role != Role::Tool {
                cut = position;
            }
        }
        cut
    }
}

pub fn tokens(entries: &[Entry]) -> u64 {
    entries.iter().map(|(_, message)| estimated_tokens(message)).sum()
}

/// Puts `message` in the place of `entries`, which are not empty.
pub fn replacement(entries: &[Entry], message: Message) -> Item {
    let span = Span { first_seq: entries[0].0, last_seq: entries[entries.len() - 1].0 };
    let message = Message { id: String::new(), ..message };
    Item::Message(NewMessage { message, details: None, replaces: Some(span) })
}
