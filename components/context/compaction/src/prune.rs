//! Shortens tool results where they stand.

use tenon_log::surface::estimated_tokens;
use tenon_sdk::serde_json::json;
use tenon_sdk::types::{Block, Item, Message, Role};
use tenon_sdk::{Result, Scope, abridge, session_writer};

use crate::surface::{Entry, replacement};

const KEPT_BYTES: usize = 1536;
/// Above what pruning leaves, so that nothing is pruned twice.
const PRUNED_ABOVE_TOKENS: u64 = 512;
const RESULTS_AT_ONCE: usize = 256;

pub struct Pruning {
    pub saved_tokens: u64,
    items: Vec<(u64, Item)>,
}

pub fn pruned(message: &Message) -> Option<Message> {
    (message.role == Role::Tool && estimated_tokens(message) > PRUNED_ABOVE_TOKENS).then(|| {
        let mut text = abridge(&message.text(), KEPT_BYTES, "Make the call again if you need them");
        if message.content.iter().any(|block| matches!(block, Block::Image(_))) {
            text += "\n[An image was removed here.]";
        }
        Message { content: vec![Block::Text(text)], ..message.clone() }
    })
}

impl Pruning {
    pub fn of(entries: &[Entry]) -> Self {
        let mut pruning = Self { saved_tokens: 0, items: Vec::new() };
        for entry @ (seq, message) in entries {
            let Some(short) = pruned(message) else { continue };
            pruning.saved_tokens += estimated_tokens(message) - estimated_tokens(&short);
            pruning.items.push((*seq, replacement(std::slice::from_ref(entry), short)));
        }
        pruning
    }

    pub async fn apply(self, scope: &Scope) -> Result<()> {
        for batch in self.items.chunks(RESULTS_AT_ONCE) {
            let (seqs, items): (Vec<_>, Vec<_>) = batch.iter().cloned().unzip();
            let record = Item::event("compaction/prune", json!({ "shadowedSeqs": seqs }));
            session_writer::append(scope, [vec![record], items].concat(), false).await?;
        }
        Ok(())
    }
}
