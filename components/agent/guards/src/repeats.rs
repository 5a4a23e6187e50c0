//! Notices a model that goes round in circles. It reads replies rather than running calls, so calls
//! that are malformed or refused count too.

use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::Value;
use tenon_sdk::text::reminder;
use tenon_sdk::types::Message;
use tenon_sdk::{Error, PerAgent, Result, Scope, session_reader};

use crate::CONFIG;

/// In steps.
const LONGEST_CYCLE: usize = 3;

static TRAILS: PerAgent<Trail> = PerAgent::new();

#[derive(Default)]
struct Trail {
    /// The newest first.
    steps: VecDeque<Step>,
    /// For each length of cycle, how many steps in a row have echoed the one that far back.
    echoes: [Echoes; LONGEST_CYCLE],
}

#[derive(Clone, Copy)]
struct Step {
    calls: u64,
    /// Of the last call. It is fetched only once the calls repeat.
    result: Option<u64>,
}

#[derive(Clone, Copy, Default)]
struct Echoes {
    of_calls: u32,
    of_results: u32,
}

pub fn reset(scope: &Scope) {
    TRAILS.remove(scope);
}

/// Looks at the step that has just ended. Gives a reminder, or the error that ends the turn.
pub async fn review(scope: &Scope) -> Result<Option<Message>> {
    let reply = session_reader::last_message(scope, "model".into()).await?;
    let Some(reply) = reply.filter(|reply| reply.tool_calls().next().is_some()) else {
        reset(scope);
        return Ok(None);
    };
    let calls =
        hash(reply.tool_calls().map(|call| (&call.name, essence(&call.arguments))).collect::<Vec<_>>());
    let mut step = Step { calls, result: None };
    if TRAILS.with(scope, |trail| trail.steps.iter().any(|earlier| earlier.calls == calls)) {
        step.result =
            session_reader::last_message(scope, "tool".into()).await?.map(|result| hash(result.text()));
    }
    let (rounds, fruitless) = TRAILS.with(scope, |trail| trail.extend(step));

    let (remind, stop, stop_polling) = CONFIG.with(|c| (c.remind_after, c.stop_after, c.stop_polling_after));
    if fruitless >= stop || rounds >= stop_polling {
        let name = reply.tool_calls().next().map_or("", |call| &call.name);
        let message = format!(
            "the model made the same call of `{name}` {rounds} times, so the turn was stopped; \
             reword the task, or raise the limits of the `guards` row"
        );
        return Err(Error::failed("REPEATED_CALL", message));
    }
    let is_due = fruitless == remind || rounds + (stop - remind) == stop_polling;
    Ok(is_due.then(|| {
        let text = reminder(&format!(
            "You have made the same calls {rounds} times. Try something else, or tell the user \
             what is in the way. If you keep repeating them, the turn will be stopped."
        ));
        Message::user("repeat-reminder", text)
    }))
}

impl Trail {
    /// How many times the current cycle has gone round, and how many of those changed no result.
    fn extend(&mut self, step: Step) -> (u32, u32) {
        let (mut rounds, mut fruitless) = (1, 1);
        for ((echoes, earlier), length) in self.echoes.iter_mut().zip(&self.steps).zip(1..) {
            let same_calls = earlier.calls == step.calls;
            let same_result = same_calls && (earlier.result.is_none() || earlier.result == step.result);
            echoes.of_calls = if same_calls { echoes.of_calls + 1 } else { 0 };
            echoes.of_results = if same_result { echoes.of_results + 1 } else { 0 };
            rounds = rounds.max(1 + echoes.of_calls / length);
            fruitless = fruitless.max(1 + echoes.of_results / length);
        }
        self.steps.push_front(step);
        self.steps.truncate(LONGEST_CYCLE);
        (rounds, fruitless)
    }
}

/// The arguments, whatever their order and spacing, less the prose that models reword each time.
fn essence(arguments: &str) -> String {
    let Ok(Value::Object(mut arguments)) = serde_json::from_str(arguments) else {
        return arguments.to_owned();
    };
    if arguments.contains_key("command") {
        arguments.remove("description");
    }
    arguments.remove("justification");
    arguments.sort_keys();
    Value::Object(arguments).to_string()
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
