//! A log as the turns that can be played again.

use std::collections::VecDeque;
use std::ops::ControlFlow;

use serde_json::Value;
use tenon_log::line::Envelope;
use tenon_log::{Reader, State};
use tenon_sdk::Result;
use tenon_sdk::types::{Message, Role};

#[derive(Default)]
pub struct Turn {
    pub number: u32,
    pub steps: VecDeque<Step>,
    pub completed: bool,
}

pub struct Step {
    /// What came from outside. The plugins of the replay add their own messages afresh.
    pub inputs: Vec<Message>,
    pub reply: Message,
    pub was_cut: bool,
    pub results: Vec<Message>,
}

/// Reads only as far ahead as it must.
pub struct Recording {
    reader: Reader,
    state: State,
    has_more: bool,
    turns: VecDeque<Turn>,
    inputs: Vec<Message>,
}

impl Recording {
    pub fn new(reader: Reader) -> Self {
        Self { reader, state: State::default(), has_more: true, turns: VecDeque::new(), inputs: Vec::new() }
    }

    /// Passes over turns that got no reply, whose input then joins the next.
    pub async fn next_turn(&mut self) -> Result<Option<Turn>> {
        let Self { reader, state, has_more, turns, inputs } = self;
        loop {
            while *has_more && turns.len() < 2 {
                let visit = |state: &mut State, event: &Envelope| {
                    if event.kind == "turn/start" {
                        turns.push_back(Turn { number: state.progress.turn, ..Turn::default() });
                    } else if let Some(turn) = turns.back_mut() {
                        turn.note(event, inputs);
                    }
                    Ok(ControlFlow::Continue(()))
                };
                *has_more = reader.advance(state, visit).await?;
            }
            match turns.pop_front() {
                Some(turn) if turn.steps.is_empty() => {}
                turn => return Ok(turn),
            }
        }
    }
}

impl Turn {
    fn note(&mut self, event: &Envelope, inputs: &mut Vec<Message>) {
        let data = || serde_json::from_str::<Value>(event.data()).unwrap_or_default();
        if event.kind == "turn/end" {
            self.completed = data()["reason"]["kind"] == "completed";
        }
        let Some(message) = event.surface_message().filter(|_| matches!(event.replaces(), Ok(None))) else {
            return;
        };
        match message.role {
            Role::User => inputs.push(Message { id: String::new(), ..message }),
            Role::Assistant => {
                let mut inputs = std::mem::take(inputs);
                // A turn that no person began, as on a subagent's report, began with its last message.
                let opening = inputs.last().filter(|_| self.steps.is_empty()).cloned();
                inputs.retain(|input| input.source_kind() == "user");
                if inputs.is_empty() {
                    inputs.extend(opening);
                }
                let was_cut = data()["stop"] == "max-tokens";
                self.steps.push_back(Step { inputs, reply: message, was_cut, results: Vec::new() });
            }
            Role::Tool => {
                self.steps.back_mut().into_iter().for_each(|step| step.results.push(message.clone()))
            }
            Role::System => {}
        }
    }
}
