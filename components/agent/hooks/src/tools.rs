//! The hooks around a tool call.

use tenon_sdk::serde_json::json;
use tenon_sdk::types::{Block, Choice, Output, Question, ToolCall};
use tenon_sdk::{Error, Result, Scope, places, questions};

use crate::agent::Agent;
use crate::calls::Presented;
use crate::event::Event;
use crate::files::Dialect;
use crate::firing::{Occasion, fire, require_guards};

const ALLOW: &str = "Allow";

fn occasion(call: &ToolCall, presented: Presented) -> Occasion {
    let fields =
        json!({ "tool_name": presented.names[0], "tool_input": presented.input, "tool_use_id": call.id });
    Occasion { names: presented.names, fields }
}

fn refusal(reason: &str) -> Error {
    Error::failed("HOOK_BLOCKED", format!("a hook of the user's blocked it: {reason}"))
}

pub async fn before(scope: &Scope, call: ToolCall) -> Result<ToolCall> {
    require_guards(scope)?;
    let (agent, directory) = (Agent::of(scope), places::directory(scope));
    let check_halt = || agent.halt.borrow().as_deref().map(refusal).map_or(Ok(()), Err);
    check_halt()?;
    let present = |dialect| Presented::new(&call, dialect, &directory);
    let verdicts = fire(scope, Event::PreToolUse, |dialect| occasion(&call, present(dialect))).await?;
    check_halt()?;
    let blocks: Vec<_> = verdicts.iter().filter_map(|(_, verdict)| verdict.block.as_deref()).collect();
    if !blocks.is_empty() {
        return Err(refusal(&blocks.join("\n")));
    }
    let mut updated = call.clone();
    for (hook, verdict) in &verdicts {
        if let Some(input) = &verdict.updated_input {
            present(hook.dialect).update(&mut updated, input).map_err(|why| refusal(&why))?;
        }
    }
    if let Some(reason) = verdicts.iter().find_map(|(_, verdict)| verdict.ask.as_deref()) {
        confirm(scope, &updated, reason).await?;
    }
    Ok(updated)
}

/// A yes only lets the call go on, with the permissions that it has.
async fn confirm(scope: &Scope, call: &ToolCall, reason: &str) -> Result<()> {
    let question = Question {
        id: call.id.clone(),
        header: Some("Hook".into()),
        text: format!("A hook asks you to confirm this call of `{}`: {reason}", call.name),
        // It is one line of JSON, which can never close the fence.
        detail: Some(format!("```json\n{}\n```", call.arguments)),
        options: ["Refuse", ALLOW].map(|label| Choice { label: label.into(), description: None }).into(),
        multi_select: false,
    };
    let (code, outcome) = match questions::ask(scope, vec![question]).await {
        Ok(answers) if answers.iter().any(|answer| answer.selected == [ALLOW]) => return Ok(()),
        Ok(answers) => {
            let said = answers
                .into_iter()
                .find_map(|answer| answer.custom)
                .map(|words| format!(", saying: {words}"));
            ("APPROVAL_REJECTED", format!("they refused{}", said.unwrap_or_default()))
        }
        Err(Error::Cancelled) => return Err(Error::Cancelled),
        Err(error) => ("APPROVAL_UNAVAILABLE", format!("they could not be asked: {error}")),
    };
    Err(Error::failed(code, format!("a hook wants the user to confirm it ({reason}), and {outcome}")))
}

pub async fn after(scope: &Scope, call: &ToolCall, mut output: Output) -> Result<Output> {
    let event = if output.error_code.is_some() { Event::PostToolUseFailure } else { Event::PostToolUse };
    let describe = |dialect| {
        let presented = Presented::new(call, dialect, &places::directory(scope));
        let (name, value) = match event {
            Event::PostToolUse => ("tool_response", presented.response(&output, dialect)),
            _ => ("error", output.to_text().into()),
        };
        let mut occasion = occasion(call, presented);
        occasion.fields[name] = value;
        occasion
    };
    let (mut feedback, mut is_withheld) = (Vec::new(), false);
    for (hook, verdict) in fire(scope, event, describe).await? {
        if let Some(text) = verdict.updated_output {
            output.content = vec![Block::Text(text)];
        }
        // In Codex the feedback takes the place of the result, and hooks withhold secrets that way.
        is_withheld |= verdict.block.is_some() && hook.dialect == Dialect::Codex;
        feedback.extend(
            verdict
                .block
                .map(|reason| Block::Text(format!("[feedback from a hook of the user's]\n{reason}"))),
        );
    }
    if is_withheld {
        output.content.clear();
    }
    output.content.extend(feedback);
    Ok(output)
}
