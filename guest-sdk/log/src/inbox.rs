//! The event that changes an agent's inbox, and what such events add up to.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

pub const SPLICED: &str = "agent/inbox/spliced";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Queue {
    NextTurn,
    NextStep,
}

pub type Queues<Message> = BTreeMap<Queue, Vec<Message>>;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Splice<Message> {
    pub target: Queue,
    pub start: usize,
    #[serde(default)]
    pub removed_count: usize,
    pub inserted: Vec<Message>,
    /// What else waits is in the splices before. Without this, it is all in `kept`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub relative: bool,
    #[serde(default = "Queues::new", skip_serializing_if = "Queues::is_empty")]
    pub kept: Queues<Message>,
}

impl<Message> Splice<Message> {
    /// What waits after it, given what waited before.
    pub fn apply(self, before: Queues<Message>) -> Queues<Message> {
        let mut queues = if self.relative { before } else { self.kept };
        let queue = queues.entry(self.target).or_default();
        let within = |index: usize| if self.relative { index.min(queue.len()) } else { queue.len() };
        let replaced = within(self.start)..within(self.start.saturating_add(self.removed_count));
        queue.splice(replaced, self.inserted);
        queues.retain(|_, queue| !queue.is_empty());
        queues
    }
}

/// A relative splice as one that stands alone, given the one before it in that form.
pub(crate) fn resolved(before: Option<&str>, splice: &str) -> Option<String> {
    let read = serde_json::from_str::<Splice<&RawValue>>;
    let splice = read(splice).ok().filter(|splice| splice.relative)?;
    let before = before.and_then(|before| read(before).ok()).map(|before| before.apply(Queues::new()));
    let (target, kept) = (splice.target, splice.apply(before.unwrap_or_default()));
    let whole = Splice { target, start: 0, removed_count: 0, inserted: Vec::new(), relative: false, kept };
    serde_json::to_string(&whole).ok()
}
