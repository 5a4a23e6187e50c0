//! The Responses protocol of OpenAI. The server stores nothing: each request
//! holds the whole conversation.

mod encode;
mod stream;

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::RawValue;
use tenon_llm_kit::{Ask, Decoder, Endpoint, Fields, Items, Protocol, Round, tools};
use tenon_sdk::types::{Dispatch, Failure};

/// Of a call's id, and of the cache key.
const LONGEST_ID: usize = 64;

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Dialect {
    OpenAi,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct Tool<'a> {
    name: &'a str,
    description: &'a str,
    parameters: Cow<'a, RawValue>,
    /// Left to the server, every optional argument would become a required one.
    strict: bool,
}

struct Responses;

pub fn endpoint(_: Option<Dialect>) -> Endpoint {
    Endpoint {
        path: "/responses",
        list: "input",
        headers: &[],
        protocol_for: Box::new(|_| Box::new(Responses)),
    }
}

impl Protocol for Responses {
    fn settings(&self, ask: &Ask, fields: &mut Fields) -> Result<(), Failure> {
        let Dispatch { model, session, .. } = ask.dispatch;
        fields.put("store", false);
        fields.put("prompt_cache_key", tools::fit_id(session, LONGEST_ID));
        fields.put_some("max_output_tokens", ask.cap(None));
        // Those before gpt-5 do not reason, and refuse to be asked.
        if !model.starts_with("gpt-4") && !model.starts_with("gpt-3") {
            let mut reasoning = json!({ "summary": "auto" });
            if let Some(effort) = ask.effort {
                reasoning["effort"] = effort.name().into();
            }
            fields.put("reasoning", reasoning);
            fields.put("include", ["reasoning.encrypted_content"]);
        }
        fields.put_tools(ask.dispatch, |tool| Tool {
            name: &tool.name,
            description: &tool.description,
            parameters: tools::parameters(tool),
            strict: false,
        });
        fields.put_some("instructions", ask.system);
        Ok(())
    }

    fn encode(&self, _system: Option<&str>, round: &Round, items: &mut Items) {
        encode::round(round, items);
    }

    fn decoder(&self) -> Box<dyn Decoder + '_> {
        Box::new(stream::Stream::default())
    }
}
