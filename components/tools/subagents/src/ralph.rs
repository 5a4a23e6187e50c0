//! `ralph`: one objective, given to a fresh subagent round after round. The files are their memory,
//! with one note from each to the next.

use std::rc::Rc;

use schemars::JsonSchema;
use serde::Deserialize;
use tenon_common::schemas::define;
use tenon_sdk::types::{Definition, Output};
use tenon_sdk::{Error, Result, Scope, abridge, schema_of};

use crate::crew::{Assignment, Crew};
use crate::invalid;
use crate::subagent::Request;

pub const NAME: &str = "ralph";
const DEFAULT_ROUNDS: u32 = 10;
const MAX_ROUNDS: u32 = 256;
const MAX_NOTE_BYTES: usize = 16 << 10;
const DESCRIPTION: &str = "Works at one objective in rounds, each by a new agent that sees only the objective, the \
    files and a note from the round before, until one finds it complete or blocked. Use it only when the user \
    asks for such a loop.";

#[derive(Deserialize, JsonSchema)]
pub struct Args {
    /// With how to tell that it is met.
    objective: String,
    /// 10 by default, 256 at most.
    #[serde(rename = "maxRounds")]
    max_rounds: Option<u32>,
    run_in_background: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
struct Handover {
    /// `complete` only once you have checked the whole objective; `blocked` if only a person can help.
    status: Status,
    /// What is done, how it was checked, and what comes next or is in the way.
    note: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Status {
    Continue,
    Complete,
    Blocked,
}

pub fn definition() -> Definition {
    define::<Args>(NAME, DESCRIPTION, false)
}

pub async fn start(call: &Scope, args: Args) -> Result<Output> {
    let Args { objective, max_rounds, run_in_background } = args;
    let rounds = max_rounds.unwrap_or(DEFAULT_ROUNDS);
    if objective.trim().is_empty() || !(1..=MAX_ROUNDS).contains(&rounds) {
        return Err(invalid(format!("give an objective, and from 1 to {MAX_ROUNDS} rounds")));
    }
    let name = format!("ralph: {objective}");
    let task = Crew::launch(call, &name, move |crew| repeat(crew, objective, rounds)).await?;
    task.answer(call, run_in_background == Some(true)).await
}

async fn repeat(crew: Rc<Crew>, objective: String, rounds: u32) -> Result<String> {
    let mut note = "None: this is the first round.".to_owned();
    for round in 1..=rounds {
        let prompt = format!(
            "This is round {round} of at most {rounds} on one objective. Earlier rounds left their work in the \
             files, which count for more than their note. See how things stand, take the work as far as you \
             can, and check it.\n\nObjective:\n{objective}\n\nNote from the round before:\n{note}"
        );
        let request = Request { label: format!("round {round}"), prompt, ..Request::default() };
        let schema = serde_json::from_str(&schema_of::<Handover>()).ok();
        let answer = crew.run(Assignment { request, phase: None, schema }).await?;
        let handover: Handover = answer
            .and_then(|value| serde_json::from_value(value).map_err(|cause| cause.to_string()))
            .map_err(|why| Error::failed("ROUND_FAILED", format!("{why}\nThe last note:\n{note}")))?;
        note = abridge(&handover.note, MAX_NOTE_BYTES, "The files have the rest");
        match handover.status {
            Status::Continue => {}
            Status::Complete => return Ok(format!("Round {round} reports the objective met:\n{note}")),
            Status::Blocked => return Ok(format!("Round {round} is blocked:\n{note}")),
        }
    }
    Ok(format!("The objective is not met after round {rounds}. The last note:\n{note}"))
}
