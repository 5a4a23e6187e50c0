//! Starts a turn after each turn for as long as the goal is active, and knows when to stop.

use tenon_sdk::inbox::{self, Outstanding};
use tenon_sdk::serde_json::{self, Value, json};
use tenon_sdk::text::reminder;
use tenon_sdk::types::{Block, Delivery, Message, Position, TurnEnd};
use tenon_sdk::{Result, Scope};

use crate::goal::{Change, Record};

const SOURCE_KIND: &str = "goal";
const FROM_A_PERSON: [&str; 2] = ["user", "skill-invocation"];
/// Rounds in a row with no tool call, after which the model is only talking to itself.
const MAX_IDLE_ROUNDS: u32 = 3;

/// What is known of one agent beside its log.
#[derive(Default)]
pub struct Rounds {
    hold: Option<Outstanding>,
    /// In the running turn.
    pub person_spoke: bool,
    idle_rounds: u32,
}

impl Rounds {
    pub async fn step_begins(
        &mut self,
        scope: &Scope,
        position: Position,
        input: &mut [Message],
    ) -> Result<()> {
        if position.step > 1 {
            self.idle_rounds = 0;
        }
        for message in input {
            let kind = message.source_kind();
            self.person_spoke |= FROM_A_PERSON.contains(&kind.as_str());
            // Input cannot be taken back, so a round that waited may have outlived its goal.
            if kind == SOURCE_KIND && !admit(scope, message).await? {
                message.content = vec![Block::text("The goal is no longer active. Do not work on it.")];
            }
        }
        Ok(())
    }

    pub async fn turn_ended(
        &mut self,
        scope: &Scope,
        end: TurnEnd,
        another_due: bool,
        holds: u32,
    ) -> Result<()> {
        // Let go on every path, also a failing one: the agent is busy until this returns.
        let hold = self.hold.take();
        if std::mem::take(&mut self.person_spoke) {
            self.idle_rounds = 0;
        }
        let Some(mut record) = Record::load(scope).await?.filter(Record::is_active) else { return Ok(()) };
        let block = |code, message| Change::Block { code, message };
        let stop = if end != TurnEnd::Completed {
            Change::Pause
        } else if another_due || holds > u32::from(hold.is_some()) {
            // The turn that this input or a subagent's report starts will bring us here again.
            return Ok(());
        } else if !record.has_rounds_left() {
            block("round-limit", format!("all {} rounds are used", record.goal.max_goal_rounds))
        } else if self.idle_rounds >= MAX_IDLE_ROUNDS {
            block("no-progress", format!("{MAX_IDLE_ROUNDS} rounds in a row used no tool"))
        } else {
            self.hold = hold;
            return self.start(scope, &mut record).await;
        };
        record.change(scope, stop).await
    }

    /// At a person's word.
    pub async fn start_afresh(&mut self, scope: &Scope, record: &mut Record) -> Result<()> {
        self.idle_rounds = 0;
        self.start(scope, record).await
    }

    async fn start(&mut self, scope: &Scope, record: &mut Record) -> Result<()> {
        let hold = match self.hold.take() {
            Some(hold) => hold,
            None => inbox::hold(scope, format!("goal {:?}", record.goal.objective)).await?,
        };
        record.count_round(scope).await?;
        inbox::deliver(scope, prompt(record), Delivery::FollowUp).await?;
        self.hold = Some(hold);
        self.idle_rounds += 1;
        Ok(())
    }
}

/// Whether the round is one of the active goal. Hooks have seen it by now.
async fn admit(scope: &Scope, round: &Message) -> Result<bool> {
    let source: Value = serde_json::from_str(&round.source).unwrap_or_default();
    let is_current = |record: &Record| record.is_active() && source["goalId"] == record.goal.id;
    let Some(mut record) = Record::load(scope).await?.filter(is_current) else { return Ok(false) };
    if record.unscreened && source["prompt"] == record.goal.objective {
        record.admit(scope).await?;
    }
    Ok(true)
}

fn prompt(record: &Record) -> Message {
    let text = reminder(&format!(
        "Keep working on the goal. {record:#}\nLook at how things stand, and take the next \
         real step. When you have checked that all of the objective is met, call update_goal with \
         `complete`. If the same obstacle has stopped you for several rounds, call it with `blocked`. \
         Otherwise another round follows this one."
    ));
    let Record { goal, rounds_started, .. } = record;
    let mut source =
        json!({ "kind": SOURCE_KIND, "goalId": goal.id, "revision": goal.revision, "round": rounds_started });
    if record.unscreened {
        source["prompt"] = goal.objective.clone().into();
    }
    Message { source: source.to_string(), ..Message::user(SOURCE_KIND, text) }
}
