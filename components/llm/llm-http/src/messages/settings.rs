//! The fields of a request that come before its messages.

use std::borrow::Cow;

use serde::Serialize;
use serde_json::json;
use serde_json::value::RawValue;
use tenon_llm_kit::{Ask, Effort, Fields, tools};

use super::Dialect;
use super::encode::breakpoint;

const DEEPSEEK_CAP: u32 = 256_000;
const ANTHROPIC_CAP: u32 = 32_000;
const LEAST_BUDGET: u32 = 1_024;

#[derive(Serialize)]
struct Tool<'a> {
    name: &'a str,
    description: &'a str,
    input_schema: Cow<'a, RawValue>,
}

pub fn write(dialect: Dialect, ask: &Ask, fields: &mut Fields) {
    let cap = ask.cap(Some(if dialect == Dialect::DeepSeek { DEEPSEEK_CAP } else { ANTHROPIC_CAP }));
    fields.put_some("max_tokens", cap);
    let (thinking, effort) = match (dialect, ask.effort) {
        (Dialect::DeepSeek, Some(Effort::Off)) => (Some(json!({ "type": "disabled" })), None),
        (Dialect::DeepSeek, effort) => (Some(json!({ "type": "enabled" })), effort.map(Effort::for_deepseek)),
        (Dialect::Anthropic, effort) if predates_adaptive_thinking(&ask.dispatch.model) => {
            let budget = effort.zip(cap).and_then(|(effort, cap)| budget(effort, cap));
            (budget.map(|budget| json!({ "type": "enabled", "budget_tokens": budget })), None)
        }
        // Several models always think, and refuse `disabled`.
        (Dialect::Anthropic, Some(Effort::Off)) => (None, Some(Effort::Low)),
        (Dialect::Anthropic, effort) => (
            Some(json!({ "type": "adaptive", "display": "summarized" })),
            effort.map(|effort| effort.max(Effort::Low)),
        ),
    };
    fields.put_some("thinking", thinking);
    fields.put_some("output_config", effort.map(|effort| json!({ "effort": effort.name() })));

    fields.put_tools(ask.dispatch, |tool| Tool {
        name: &tool.name,
        description: &tool.description,
        input_schema: tools::parameters(tool),
    });
    if dialect == Dialect::DeepSeek {
        return fields.put_some("system", ask.system);
    }
    // At the top level a breakpoint follows the last message, so no earlier byte has to move.
    fields.put("cache_control", breakpoint());
    // This one covers the tools too, and serves other sessions, and this one after a compaction.
    let system =
        ask.system.map(|text| json!([{ "type": "text", "text": text, "cache_control": breakpoint() }]));
    fields.put_some("system", system);
}

/// The budget counts towards the cap, so it leaves a quarter of that for the answer.
fn budget(effort: Effort, cap: u32) -> Option<u32> {
    let wanted = match effort {
        Effort::Off => return None,
        Effort::Minimal => LEAST_BUDGET,
        Effort::Low => 4_096,
        Effort::Medium => 8_192,
        Effort::High => 16_384,
        Effort::XHigh | Effort::Max => u32::MAX,
    };
    Some(wanted.min(cap / 4 * 3)).filter(|budget| *budget >= LEAST_BUDGET)
}

/// Reads the version in a name such as `claude-haiku-4-5-20251001`.
fn predates_adaptive_thinking(model: &str) -> bool {
    let mut numbers = model.split(['-', '.']).filter_map(|part| part.parse::<u8>().ok());
    numbers.next().is_some_and(|major| (major, numbers.next().unwrap_or(0)) < (4, 6))
}
