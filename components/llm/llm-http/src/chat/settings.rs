//! The fields of a request that come before its messages.

use std::borrow::Cow;

use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};
use tenon_llm_kit::{Ask, Effort, Fields, failure, tools};
use tenon_sdk::types::{Failure, ToolSchema};

use super::dialect::Dialect;
use super::gemini;

const DEEPSEEK_CAP: u32 = 256_000;
/// Of OpenAI and DeepSeek.
const MOST_TOOLS: usize = 128;

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct Tool<'a> {
    function: Function<'a>,
}

#[derive(Serialize)]
struct Function<'a> {
    name: String,
    description: &'a str,
    parameters: Cow<'a, RawValue>,
}

pub fn write(dialect: Dialect, ask: &Ask, fields: &mut Fields) -> Result<(), Failure> {
    check(dialect, ask)?;
    fields.put("stream_options", json!({ "include_usage": true }));
    let cap_name = if dialect == Dialect::OpenAi { "max_completion_tokens" } else { "max_tokens" };
    fields.put_some(cap_name, ask.cap((dialect == Dialect::DeepSeek).then_some(DEEPSEEK_CAP)));
    let effort = match (dialect, ask.effort) {
        (Dialect::OpenAi, _) => openai_effort(ask)?,
        (Dialect::OpenRouter, effort) => {
            fields.put_some("reasoning", effort.map(|effort| json!({ "effort": effort.name() })));
            None
        }
        (Dialect::DeepSeek, effort) => {
            let is_off = effort == Some(Effort::Off);
            fields.put("thinking", json!({ "type": if is_off { "disabled" } else { "enabled" } }));
            effort.filter(|_| !is_off).map(Effort::for_deepseek)
        }
        (Dialect::Gemini, effort) => effort.map(|effort| effort.min(Effort::High)),
        (Dialect::Generic | Dialect::Ollama, effort) => effort,
    };
    fields.put_some("reasoning_effort", effort.map(Effort::name));
    fields.put_tools(ask.dispatch, |schema| tool(dialect, schema));
    Ok(())
}

fn check(dialect: Dialect, Ask { dispatch, prompt_tokens, .. }: &Ask) -> Result<(), Failure> {
    match (dialect, dispatch.tools.len(), dispatch.context_window) {
        (Dialect::OpenAi | Dialect::DeepSeek, count, _) if count > MOST_TOOLS => {
            let message =
                format!("the agent has {count} tools and this server takes {MOST_TOOLS}; disable some");
            Err(failure::permanent("INVALID_REQUEST", message))
        }
        (Dialect::Ollama, _, Some(window)) if *prompt_tokens > window.into() => {
            Err(failure::overflow(&format!(
                "Ollama would silently cut about {prompt_tokens} tokens down to {window}; raise OLLAMA_CONTEXT_LENGTH \
             for the server, and give the same figure as the model's `context-window` in the row `llm`"
            )))
        }
        _ => Ok(()),
    }
}

/// From gpt-5.4 on, this protocol takes tools only without reasoning; from gpt-5.6 on, that has to be said.
fn openai_effort(ask: &Ask) -> Result<Option<Effort>, Failure> {
    let model = &ask.dispatch.model;
    let mut numbers = model.split(['-', '.']).skip(1).map_while(|part| part.parse::<u8>().ok());
    let version = (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0));
    match ask.effort {
        effort if ask.dispatch.tools.is_empty() || version < (5, 4) => Ok(effort),
        None | Some(Effort::Off) => Ok((version >= (5, 6)).then_some(Effort::Off)),
        Some(_) => {
            let message =
                format!("{model} cannot both reason and use tools over Chat Completions; use openai/{model}");
            Err(failure::permanent("INVALID_REQUEST", message))
        }
    }
}

fn tool(dialect: Dialect, schema: &ToolSchema) -> Tool<'_> {
    let mut parameters = tools::parameters(schema);
    if dialect == Dialect::Gemini {
        let mut fitted: Value = serde_json::from_str(parameters.get()).unwrap_or_default();
        gemini::fit_schema(&mut fitted);
        parameters = Cow::Owned(to_raw_value(&fitted).expect("a value always serialises"));
    }
    Tool {
        function: Function {
            name: dialect.tool_name(&schema.name),
            description: &schema.description,
            parameters,
        },
    }
}
