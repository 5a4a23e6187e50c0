//! Plan mode: the agent can write nothing until the user approves its plan.

mod guard;
mod mode;
mod reminder;

use serde::Deserialize;
use tenon_sdk::exports::plan_review::Verdict;
use tenon_sdk::types::{Choice, Delivery, Message, Position, Question, ToolCall};
use tenon_sdk::{Error, Plugin, Result, Scope, State, exports, inbox, plugins, pre_step, questions};

use crate::mode::Mode;

const APPROVE: &str = "Approve";

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Config {
    /// Tools that act beyond the sandbox, and that the user knows to change nothing.
    #[serde(default)]
    allow_tools: Vec<String>,
}

static ALLOWED_TOOLS: State<Vec<String>> = State::new(Vec::new());

struct PlanMode;

// Before every other listener, so that on a resume none of them acts while the place is writable.
tenon_sdk::plugin!(
    PlanMode,
    exports: [agent_started, agent_disposed, pre_step, tool_guard, command, plan_review],
    optional: [inbox, questions, "tenon:agent/command-registry#register-anytime"],
    priority: -1000,
);

impl Plugin for PlanMode {
    type Config = Config;

    async fn activate(config: Config) -> Result<()> {
        ALLOWED_TOOLS.set(config.allow_tools);
        let summary = "Plan first: nothing is written until you approve. /plan [on|off|TASK]";
        tenon_sdk::offer_command_anytime("plan", summary).await
    }
}

impl exports::agent_started::Guest for PlanMode {
    async fn started(scope: &Scope) -> Result<()> {
        Mode::of_agent(scope).await.map(drop)
    }
}

impl exports::agent_disposed::Guest for PlanMode {
    async fn disposed(scope: &Scope) -> Result<()> {
        Mode::forget(scope);
        Ok(())
    }
}

impl exports::pre_step::Guest for PlanMode {
    async fn admit(scope: &Scope, position: Position, messages: Vec<Message>) -> Result<Vec<Message>> {
        let mode = Mode::of_agent(scope).await?;
        let mut messages = pre_step::admit(scope, position, messages).await?;
        if let Some(news) = reminder::news(scope, &mode).await? {
            messages.insert(0, news);
        }
        Ok(messages)
    }
}

impl exports::tool_guard::Guest for PlanMode {
    async fn check(scope: &Scope, call: ToolCall) -> Result<()> {
        ALLOWED_TOOLS.with(|allowed| guard::check(scope, &call, allowed))
    }
}

impl exports::command::Guest for PlanMode {
    async fn run(_: &plugins::Plugin, scope: &Scope, _: String, arguments: String) -> Result<String> {
        let word = arguments.to_lowercase();
        let active = word != "off";
        let changed = Mode::of_agent(scope).await?.set(scope, active).await?;
        if !["", "on", "off"].contains(&word.as_str()) {
            inbox::deliver(scope, Message::user("user", arguments), Delivery::Steer).await?;
        }
        Ok(match (active, changed) {
            (true, true) => {
                "Plan mode is on: nothing is written until you approve a plan or type /plan off. \
                 Any running commands have ended."
            }
            (true, false) => "Plan mode is on already. /plan off leaves it.",
            (false, true) => "Plan mode is off. Any running commands have ended.",
            (false, false) => "Plan mode is off already.",
        }
        .into())
    }
}

impl exports::plan_review::Guest for PlanMode {
    async fn submit(scope: &Scope, plan: String) -> Result<Verdict> {
        let mode = Mode::around(scope).filter(|mode| mode.is_active()).ok_or_else(|| {
            Error::failed("NOT_PLANNING", "you are not in plan mode, or not the agent that can leave it")
        })?;
        if plan.trim().is_empty() {
            return Err(Error::failed("INVALID_ARGS", "the plan is empty; give all of it, in Markdown"));
        }
        let answer = questions::ask(scope, vec![review_of(plan)]).await?.pop();
        let approved = answer.as_ref().is_some_and(|answer| answer.selected == [APPROVE]);
        if approved {
            mode.set(scope, false).await?;
        }
        Ok(Verdict { approved, remarks: answer.and_then(|answer| answer.custom) })
    }
}

fn review_of(plan: String) -> Question {
    let choices = [(APPROVE, "Leave plan mode and carry it out"), ("Keep planning", "Stay in plan mode")];
    Question {
        id: "plan-review".into(),
        header: Some("Plan".into()),
        text: "Go ahead with this plan?".into(),
        detail: Some(plan),
        options: choices
            .map(|(label, it)| Choice { label: label.into(), description: Some(it.into()) })
            .into(),
        multi_select: false,
    }
}
