//! Input that waits for a turn or a step. Each change comes back as the event that records it.

use serde_json::Value;
use tenon_log::LoggedMessage;
pub use tenon_log::inbox::SPLICED;
use tenon_log::inbox::{Queue, Queues, Splice};
use tenon_log::line::MAX_APPEND_BYTES;
use tenon_sdk::types::{Delivery, Item, Message};
use tenon_sdk::{Error, Result};

const MAX_WAITING: usize = 100;

#[derive(Clone)]
struct Waiting {
    message: Message,
    queue: Queue,
    wakes: bool,
    /// As logged.
    bytes: usize,
}

/// The oldest messages of each queue, set aside for one step. They stay in the inbox until removed.
#[derive(Clone, Copy)]
pub struct Claim {
    follow_ups: usize,
    step_inputs: usize,
}

#[derive(Clone, Default)]
pub struct Inbox {
    waiting: Vec<Waiting>,
}

impl Inbox {
    pub fn restore(last_splice: &str) -> Result<Self> {
        let splice: Splice<LoggedMessage> = serde_json::from_str(last_splice).map_err(unreadable)?;
        if splice.relative {
            let text =
                "this provider of `session-reader` does not add up the inbox; build it against today's SDK";
            return Err(Error::failed("UNSUPPORTED", text));
        }
        let mut waiting = Vec::new();
        for (queue, messages) in splice.apply(Queues::new()) {
            for message in messages {
                let bytes = serde_json::to_string(&message).map_err(unreadable)?.len();
                waiting.push(Waiting {
                    message: message.into(),
                    queue,
                    wakes: queue == Queue::NextTurn,
                    bytes,
                });
            }
        }
        Ok(Self { waiting })
    }

    pub fn queued(&self) -> Vec<(Message, Delivery)> {
        let delivery = |waiting: &Waiting| match (waiting.queue, waiting.wakes) {
            (Queue::NextTurn, _) => Delivery::FollowUp,
            (Queue::NextStep, true) => Delivery::Steer,
            (Queue::NextStep, false) => Delivery::Inject,
        };
        self.waiting.iter().map(|waiting| (waiting.message.clone(), delivery(waiting))).collect()
    }

    pub fn wants_turn(&self) -> bool {
        self.waiting.iter().any(|waiting| waiting.wakes)
    }

    pub fn wants_step(&self) -> bool {
        self.queue(Queue::NextStep).any(|waiting| waiting.wakes)
    }

    pub fn push(&mut self, message: Message, delivery: Delivery) -> Result<Item> {
        if self.waiting.len() >= MAX_WAITING {
            let text = format!("{MAX_WAITING} messages are waiting already; let the agent catch up");
            return Err(Error::failed("INBOX_FULL", text));
        }
        let queue = if delivery == Delivery::FollowUp { Queue::NextTurn } else { Queue::NextStep };
        let splice = self.splice(queue, self.queue(queue).count(), 0, vec![LoggedMessage::new(&message)?])?;
        // One step may have to log all of them at once.
        let (bytes, earlier) =
            (splice.len(), self.waiting.iter().map(|waiting| waiting.bytes).sum::<usize>());
        if earlier > 0 && bytes <= MAX_APPEND_BYTES && earlier + bytes > MAX_APPEND_BYTES {
            let text =
                format!("only {} MiB of messages may wait; let the agent catch up", MAX_APPEND_BYTES >> 20);
            return Err(Error::failed("INBOX_FULL", text));
        }
        self.waiting.push(Waiting { message, queue, wakes: delivery != Delivery::Inject, bytes });
        Ok(Item::event(SPLICED, splice))
    }

    /// Everything meant for the next step and, for the first step of a turn, one follow-up.
    pub fn claim(&self, opens_turn: bool) -> Claim {
        Claim {
            follow_ups: usize::from(opens_turn && self.queue(Queue::NextTurn).next().is_some()),
            step_inputs: self.queue(Queue::NextStep).count(),
        }
    }

    pub fn messages(&self, claim: Claim) -> Vec<Message> {
        let step_inputs = self.queue(Queue::NextStep).take(claim.step_inputs);
        let follow_ups = self.queue(Queue::NextTurn).take(claim.follow_ups);
        step_inputs.chain(follow_ups).map(|waiting| waiting.message.clone()).collect()
    }

    pub fn remove(&mut self, claim: Claim) -> Result<Vec<Item>> {
        let mut splices = Vec::new();
        for (queue, count) in [(Queue::NextStep, claim.step_inputs), (Queue::NextTurn, claim.follow_ups)] {
            let mut removed = 0;
            self.waiting.retain(|waiting| {
                let claimed = waiting.queue == queue && removed < count;
                removed += usize::from(claimed);
                !claimed
            });
            if removed > 0 {
                splices.push(Item::event(SPLICED, self.splice(queue, 0, removed, Vec::new())?));
            }
        }
        Ok(splices)
    }

    /// For input that no step took. What another agent sent cannot be typed again, so it waits for the
    /// next step, and wakes nothing.
    pub fn abandon(&mut self, claim: Claim) -> Result<Vec<Item>> {
        let claimed = self.messages(claim);
        let mut splices = self.remove(claim)?;
        for message in claimed.into_iter().filter(is_from_an_agent) {
            splices.push(self.push(message, Delivery::Inject)?);
        }
        Ok(splices)
    }

    fn queue(&self, queue: Queue) -> impl Iterator<Item = &Waiting> {
        self.waiting.iter().filter(move |waiting| waiting.queue == queue)
    }

    fn splice(
        &self,
        target: Queue,
        start: usize,
        removed_count: usize,
        inserted: Vec<LoggedMessage>,
    ) -> Result<String> {
        let relative = !self.waiting.is_empty();
        let splice = Splice { target, start, removed_count, inserted, relative, kept: Queues::new() };
        serde_json::to_string(&splice).map_err(unreadable)
    }
}

fn is_from_an_agent(message: &Message) -> bool {
    serde_json::from_str::<Value>(&message.source).is_ok_and(|source| source["senderSessionId"].is_string())
}

fn unreadable(cause: serde_json::Error) -> Error {
    Error::failed(
        "CORRUPT",
        format!("the session's record of its inbox is damaged ({cause}); start a new session"),
    )
}
