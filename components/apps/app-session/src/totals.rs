//! What a session has used: tools, tokens and money.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;
use tenon_app::view::{Prices, Tokens};
use tenon_log::line::Envelope;
use tenon_log::summary::model_named;
use tenon_log::surface::{BYTES_PER_TOKEN, estimated_tokens};
use tenon_sdk::State;

use crate::screen::{cells, table};

pub static PRICES: State<Prices> = State::new(BTreeMap::new());

#[derive(Default, Serialize)]
pub struct Totals {
    tools: BTreeMap<String, ToolUse>,
    models: BTreeMap<String, ModelUse>,
    /// What the next request would send, by source.
    context: BTreeMap<String, Share>,
    /// The tool and the starting time of each open call.
    #[serde(skip)]
    running: BTreeMap<String, (String, u64)>,
}

#[derive(Default, Serialize)]
struct ToolUse {
    calls: u64,
    errors: u64,
    ms: u64,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct ModelUse {
    replies: u64,
    #[serde(flatten)]
    tokens: Tokens,
    dollars: Option<f64>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Share {
    messages: u64,
    estimated_tokens: u64,
}

impl Totals {
    pub fn note(&mut self, event: &Envelope) {
        if !matches!(event.replaces(), Ok(None)) {
            return;
        }
        let data = || serde_json::from_str::<Value>(event.data()).unwrap_or_default();
        match &*event.kind {
            // A call that a program made, in code mode.
            "tool/ptc-dispatch-start" => self.start_call(&data(), "subCallId", event.time),
            "tool/ptc-dispatch" => {
                let data = data();
                self.end_call(data["subCallId"].as_str(), data["isError"] == true, Some(event.time));
            }
            "tool/call" => self.start_call(&data(), "callId", event.time),
            "tool/result" => {
                let data = data();
                // The result of an interrupted call is logged whenever the session is next opened.
                let ended = (data["error"]["code"] != "TOOL_OUTCOME_UNKNOWN").then_some(event.time);
                self.end_call(
                    data["message"]["toolCallId"].as_str(),
                    data["message"]["isError"] == true,
                    ended,
                );
            }
            "assistant/message" | "assistant/aside" => {
                let data = data();
                self.add_usage(model_named(&data["message"]["source"]), &data["usage"]);
            }
            // dsh logs a summary's usage here, having no asides.
            "compaction/summary" if data()["llmStreamCall"] == true => {
                self.add_usage(model_named(&data()), &data()["usage"]);
            }
            _ => {}
        }
    }

    fn start_call(&mut self, data: &Value, id_field: &str, time: u64) {
        let [id, name] = [id_field, "name"].map(|field| data[field].as_str().unwrap_or_default().to_owned());
        self.tools.entry(name.clone()).or_default().calls += 1;
        self.running.insert(id, (name, time));
    }

    fn end_call(&mut self, id: Option<&str>, is_error: bool, time: Option<u64>) {
        if let Some((name, started)) = id.and_then(|id| self.running.remove(id)) {
            let tool = self.tools.entry(name).or_default();
            tool.errors += u64::from(is_error);
            tool.ms += time.unwrap_or_default().saturating_sub(started);
        }
    }

    fn add_usage(&mut self, model: Option<String>, usage: &Value) {
        let name = model.unwrap_or_else(|| "unknown".into());
        let price = PRICES.with(|prices| prices.get(&name).copied());
        let used = self.models.entry(name).or_default();
        used.replies += 1;
        used.tokens.add(Tokens::of(usage));
        used.dollars = price.map(|price| price.of(used.tokens));
    }

    pub fn note_context(&mut self, state: &tenon_log::State) {
        for (_, message) in state.surface.entries() {
            let share = self.context.entry(message.source_kind()).or_default();
            share.messages += 1;
            share.estimated_tokens += estimated_tokens(message);
        }
        if let Some(header) = state.request_header() {
            self.context.entry("tool-definitions".into()).or_default().estimated_tokens +=
                header.get().len() as u64 / BYTES_PER_TOKEN;
        }
    }

    pub fn tables(&self) -> String {
        let mut tools = vec![cells([&"TOOL", &"CALLS", &"ERRORS", &"MS"])];
        tools
            .extend(self.tools.iter().map(|(name, tool)| cells([name, &tool.calls, &tool.errors, &tool.ms])));

        let mut models =
            vec![cells([&"MODEL", &"REPLIES", &"INPUT", &"CACHE READ", &"CACHE WRITE", &"OUTPUT", &"COST"])];
        for (name, used) in &self.models {
            let cost = used.dollars.map_or("no price set".into(), |dollars| format!("${dollars:.4}"));
            let Tokens { input_tokens, cache_read_tokens, cache_write_tokens, output_tokens } = &used.tokens;
            models.push(cells([
                name,
                &used.replies,
                input_tokens,
                cache_read_tokens,
                cache_write_tokens,
                output_tokens,
                &cost,
            ]));
        }

        let mut context = vec![cells([&"CONTEXT NOW, BY SOURCE", &"MESSAGES", &"TOKENS (ESTIMATED)"])];
        context.extend(
            self.context.iter().map(|(kind, share)| cells([kind, &share.messages, &share.estimated_tokens])),
        );

        [tools, models, context]
            .iter()
            .filter(|rows| rows.len() > 1)
            .flat_map(|rows| ["\n".into(), table(rows)])
            .collect()
    }
}
