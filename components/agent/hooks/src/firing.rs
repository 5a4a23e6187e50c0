//! Runs the hooks that match an occasion, side by side, and logs each.

use std::rc::Rc;
use std::time::Instant;

use tenon_sdk::futures::future::join_all;
use tenon_sdk::serde_json::{Value, json};
use tenon_sdk::text::one_line;
use tenon_sdk::types::Item;
use tenon_sdk::{
    Error, Result, Scope, notice, places, sandbox_cause, session_reader, session_writer, spawn_local,
};

use crate::agent::Agent;
use crate::event::Event;
use crate::files::{Dialect, Hook};
use crate::process::{self, Ran};
use crate::verdict::Verdict;

/// An exiting process has only a moment.
const SESSION_END_MS: u64 = 1_500;
const SUMMARY_CHARS: usize = 500;

/// An occasion as one dialect has it.
#[derive(Clone)]
pub struct Occasion {
    /// What a matcher is tried on.
    pub names: Vec<String>,
    /// The event's own part of the hook's input.
    pub fields: Value,
}

pub fn has_hooks(event: Event) -> bool {
    crate::hooks().all.iter().any(|hook| hook.event == event)
}

/// Fails while a guard that the person wrote may not be in effect.
pub fn require_guards(scope: &Scope) -> Result<()> {
    let hooks = crate::hooks();
    let faults =
        if hooks.faults.is_empty() { Vec::new() } else { hooks.faults_in(&scope.ceiling().workspace) };
    if faults.is_empty() {
        return Ok(());
    }
    let text = format!(
        "nothing runs while a hook that may be a guard cannot be read; mend it, and start Tenon again\n{}",
        faults.join("\n")
    );
    Err(Error::failed("HOOK_BROKEN", text))
}

pub async fn fire(
    scope: &Scope,
    event: Event,
    describe: impl Fn(Dialect) -> Occasion,
) -> Result<Vec<(&'static Hook, Verdict)>> {
    let workspace = scope.ceiling().workspace;
    let applies = |hook: &&Hook| hook.origin.applies_in(&workspace);
    let (mut occasions, mut chosen) = ([None, None], Vec::<(&'static Hook, Occasion)>::new());
    for hook in crate::hooks().all.iter().filter(|hook| hook.event == event).filter(applies) {
        let occasion: &Occasion =
            occasions[hook.dialect as usize].get_or_insert_with(|| describe(hook.dialect));
        let names: Vec<_> = occasion.names.iter().map(String::as_str).collect();
        let holds =
            hook.condition.as_ref().is_none_or(|rule| rule.holds(&names, &occasion.fields["tool_input"]));
        let run = |hook: &'static Hook| (&hook.command, &hook.arguments, hook.is_async, &hook.refusal);
        let is_repeat = chosen.iter().any(|(other, _)| run(other) == run(hook));
        if hook.matcher.matches(&names) && holds && !is_repeat {
            chosen.push((hook, occasion.clone()));
        }
    }
    let runs = chosen.into_iter().map(async |(hook, occasion)| {
        if hook.refusal.is_some() {
            return Ok((hook, Verdict { block: hook.refusal.clone(), ..Verdict::default() }));
        }
        let agent = Agent::of(scope);
        let lasting = agent.scope.borrow().as_ref().and_then(|lasting| scope.lasting_as(lasting));
        match lasting.filter(|_| hook.is_async && event != Event::SessionEnd) {
            Some(lasting) => {
                spawn_local(async move { _ = run(&lasting, &agent, hook, occasion.fields).await });
                Ok((hook, Verdict::default()))
            }
            None => Ok((hook, run(scope, &agent, hook, occasion.fields).await?)),
        }
    });
    join_all(runs).await.into_iter().collect()
}

async fn run(scope: &Scope, agent: &Rc<Agent>, hook: &Hook, fields: Value) -> Result<Verdict> {
    let head = session_reader::current(scope).await?;
    let (turn, point) = (head.position.turn, hook.event.name());
    let dialect = if hook.dialect == Dialect::Codex { "codex" } else { "claude-code" };
    let invoked = json!({ "turn": turn, "point": point, "dialect": dialect, "matcher": hook.written_matcher, "handlerId": hook.origin.id });
    session_writer::append(scope, vec![Item::event("hook/invoked", invoked)], false).await?;

    let timeout_ms =
        if hook.event == Event::SessionEnd { hook.timeout_ms.min(SESSION_END_MS) } else { hook.timeout_ms };
    let (input, started) = (input(scope, hook, &head.session, turn, fields), Instant::now());
    let (mut verdict, ran) = match process::run(scope, hook, input, timeout_ms).await {
        Ok(ran) => (Verdict::of(hook.event, &ran), ran),
        Err(Error::Cancelled) => return Err(Error::Cancelled),
        Err(error) => not_started(hook, &error),
    };
    if hook.is_async {
        verdict = Verdict {
            context: verdict.context,
            message: verdict.message,
            failure: verdict.failure,
            ..Verdict::default()
        };
    }
    let summary = one_line(&ran.stderr, SUMMARY_CHARS);
    let result = json!({
        "turn": turn,
        "point": point,
        "handlerId": hook.origin.id,
        "decision": verdict.decision(),
        "exitCode": ran.exit.ok(),
        "stderrSummary": summary,
        "durationMs": started.elapsed().as_millis() as u64,
    });
    session_writer::append(scope, vec![Item::event("hook/result", result)], false).await?;

    agent.context.borrow_mut().extend(verdict.context.take());
    if let Some(reason) = &verdict.halt {
        agent.halt.replace(Some(reason.clone()));
    }
    if let Some(message) = &verdict.message {
        notice::info(scope, format!("a {point} hook says: {message}")).await;
    }
    if let Some(failure) =
        verdict.failure.as_ref().filter(|_| agent.failed.borrow_mut().insert(hook.origin.id.clone()))
    {
        notice::warn(scope, explain(scope, hook, failure, &summary)).await;
    }
    Ok(verdict)
}

/// A guard that never got to look has let nothing through.
fn not_started(hook: &Hook, error: &Error) -> (Verdict, Ran) {
    let what = format!("could not be started: {error}");
    let block = hook.event.guards().then(|| format!("it {what}"));
    let ran = Ran { exit: Err(what.clone()), stdout: String::new(), stderr: String::new() };
    (Verdict { block, failure: Some(what), ..Verdict::default() }, ran)
}

fn input(scope: &Scope, hook: &Hook, session: &str, turn: u32, mut fields: Value) -> String {
    let root = Agent::root_of(scope).and_then(|root| root.session.borrow().clone());
    if root.is_some() {
        (fields["agent_id"], fields["agent_type"]) = (session.into(), crate::turns::AGENT_TYPE.into());
    }
    fields["session_id"] = root.as_deref().unwrap_or(session).into();
    fields["hook_event_name"] = hook.event.name().into();
    fields["cwd"] = places::directory(scope).into();
    fields["permission_mode"] = match (places::is_read_only(scope), scope.ceiling().sandboxed) {
        (true, _) => "plan",
        (false, true) => "default",
        (false, false) => "bypassPermissions",
    }
    .into();
    match hook.dialect {
        // The log is hidden from commands, and scripts expect a file that they can open.
        Dialect::ClaudeCode => fields["transcript_path"] = "/dev/null".into(),
        Dialect::Codex => {
            (fields["transcript_path"], fields["turn_id"]) = (Value::Null, turn.to_string().into())
        }
    }
    fields.to_string() + "\n"
}

fn explain(scope: &Scope, hook: &Hook, failure: &str, stderr: &str) -> String {
    let mut text = format!("the hook {} {failure}", hook.origin.id);
    if !stderr.is_empty() {
        text += &format!(": {stderr}");
    }
    if let Some(rule) = sandbox_cause(scope, stderr) {
        text += &format!(
            "\n  the sandbox may be the cause: {rule}\n  to give the hook more, add to a patch: - {{ id: hooks, widen: {{ {}: {{ network: true, writable: [PATH] }} }} }}",
            hook.owner()
        );
    }
    text
}
