//! Stands in for the model and the tools, and notes where the replay leaves the recording.

use std::collections::VecDeque;
use std::rc::Rc;

use tenon_app::glimpse;
use tenon_sdk::agents::Agent;
use tenon_sdk::types::{Delivery, Message, Outcome, Output, Reply, Stop, ToolCall, TurnEnd};
use tenon_sdk::{Error, Result, State};

use crate::recording::{Step, Turn};

const WIDTH: usize = 100;

#[derive(Default)]
struct Playing {
    agent: Option<Rc<Agent>>,
    steps: VecDeque<Step>,
    /// The recorded results that the current step has yet to see, each with its tool.
    expected: Vec<(String, Message)>,
    differences: Vec<String>,
}

static PLAYING: State<Option<Playing>> = State::new(None);

fn playing<T>(access: impl FnOnce(&mut Playing) -> T) -> T {
    PLAYING.with(|playing| access(playing.get_or_insert_default()))
}

/// Returns how the turn differed from its recording.
pub async fn play(agent: &Rc<Agent>, Turn { mut steps, completed, .. }: Turn) -> Result<Vec<String>> {
    let mut inputs = steps.front_mut().map(|step| std::mem::take(&mut step.inputs)).unwrap_or_default();
    let opening = inputs.pop().unwrap_or_else(|| Message::user("replay", "Go on."));
    PLAYING.set(Some(Playing { agent: Some(agent.clone()), steps, ..Playing::default() }));
    for input in inputs {
        agent.send(input, Delivery::Inject).await?;
    }
    agent.send(opening, Delivery::FollowUp).await?;
    let end = agent.idle().await?;

    let Playing { steps, mut differences, .. } = PLAYING.with(Option::take).unwrap_or_default();
    match end {
        _ if !steps.is_empty() => differences.push(format!("it ended with {} replies unplayed", steps.len())),
        Some(TurnEnd::Error(failure)) if completed => differences.push(failure.message),
        _ => {}
    }
    Ok(differences)
}

pub async fn next_reply() -> Result<Outcome> {
    let (step, next_inputs, agent) = playing(|playing| {
        let step = playing.steps.pop_front();
        let next_inputs = playing.steps.front_mut().map(|next| std::mem::take(&mut next.inputs));
        (step, next_inputs.unwrap_or_default(), playing.agent.clone())
    });
    let (Some(Step { reply, was_cut, results, .. }), Some(agent)) = (step, agent) else {
        return Err(Error::failed("RECORDING_ENDED", "the recorded turn has no further reply"));
    };
    for input in next_inputs {
        agent.send(input, Delivery::Steer).await?;
    }
    let tool_of = |result: &Message| {
        let call = reply.tool_calls().find(|call| Some(&call.id) == result.tool_call_id.as_ref());
        call.map(|call| call.name.clone()).unwrap_or_default()
    };
    playing(|playing| {
        playing.expected = results.into_iter().map(|result| (tool_of(&result), result)).collect()
    });
    let stop = match reply.tool_calls().next() {
        _ if was_cut => Stop::MaxTokens,
        Some(_) => Stop::ToolUse,
        None => Stop::EndTurn,
    };
    Ok(Outcome::Replied(Reply { content: reply.content, stop, usage: None, replay_state: None }))
}

pub fn recorded_output(call: &ToolCall) -> Result<Output> {
    let result = playing(|playing| {
        playing.expected.iter().find(|(_, result)| result.tool_call_id.as_ref() == Some(&call.id)).cloned()
    });
    let (_, result) =
        result.ok_or_else(|| Error::failed("NOT_RECORDED", "this call has no recorded result"))?;
    Ok(Output { content: result.content, error_code: result.is_error.then(|| "RECORDED".into()), meta: None })
}

pub fn compare(now: &Message) {
    playing(|playing| {
        let position = playing.expected.iter().position(|(_, then)| then.tool_call_id == now.tool_call_id);
        // Once only, as a result comes again when it is pruned.
        let recorded = position.map(|position| playing.expected.remove(position));
        if let Some((tool, then)) = recorded.filter(|(_, then)| then.content != now.content) {
            let (then, now) = (then.text(), now.text());
            let same_lines = then.lines().zip(now.lines()).take_while(|(then, now)| then == now).count();
            let [then, now] =
                [&then, &now].map(|text| glimpse(text.lines().nth(same_lines).unwrap_or_default(), WIDTH));
            playing
                .differences
                .push(format!("`{tool}` gave another result\n  recorded: {then}\n  now:      {now}"));
        }
    });
}
