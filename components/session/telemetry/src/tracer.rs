//! Turns the events of one session into spans, named by OpenTelemetry's conventions for generative AI.

use std::collections::BTreeMap;

use tenon_sdk::serde_json::{self, Value, json};
use tenon_sdk::types::Event;

use crate::otlp::{KIND_CLIENT, Span};
use crate::settings;
use crate::span::{Parent, shortened};

pub struct Tracer {
    session: String,
    /// The place of its agent, once a turn has shown it.
    pub place: Option<u64>,
    /// Stays after the turn, for feedback and for a subagent that works on.
    pub last_turn: Option<Parent>,
    turn: Option<Span>,
    said: String,
    /// By purpose, which is empty for the conversation's own request.
    requests: BTreeMap<String, Span>,
    /// By the id of the call.
    calls: BTreeMap<String, Span>,
}

impl Tracer {
    pub fn new(session: &str) -> Self {
        let (place, last_turn, turn, said, requests, calls) = Default::default();
        Self { session: session.into(), place, last_turn, turn, said, requests, calls }
    }

    /// `outer` is the last turn of the agent that this one works for.
    pub fn observe(&mut self, event: &Event, outer: Option<&Parent>) {
        let (time, data) = (event.time_ms, || serde_json::from_str(&event.data).unwrap_or(Value::Null));
        match event.type_.as_str() {
            "turn/start" => self.begin_turn(&data(), time, outer),
            "turn/end" => self.end_turn(&data(), time),
            "user/message" if settings().content => self.note_input(&data()),
            "request/sent" | "request/aside" => self.begin_request(&data(), time),
            "assistant/message" | "assistant/aside" | "assistant/attempt" => self.end_request(&data(), time),
            "tool/call" | "tool/ptc-dispatch-start" => self.begin_call(&data(), time),
            "tool/result" | "tool/ptc-dispatch" => self.end_call(&data(), time),
            "feedback/record" => self.note_feedback(&data(), time),
            _ => {}
        }
    }

    fn parent(&self) -> Parent {
        self.last_turn.clone().unwrap_or_else(root)
    }

    fn begin_turn(&mut self, data: &Value, time: u64, outer: Option<&Parent>) {
        let mut span =
            outer.cloned().unwrap_or_else(root).begin_operation("invoke_agent", &self.session, time);
        span.set_subject("gen_ai.agent.name", &if outer.is_some() { "subagent" } else { "tenon" }.into());
        span.set("tenon.turn", &data["turn"]);
        self.last_turn = Some(span.as_parent());
        self.turn = Some(span);
    }

    fn note_input(&mut self, message: &Value) {
        if message["source"]["kind"] == "user" {
            self.said = shortened(format!("{}\n{}", self.said, text_of(message)).trim_start());
        }
    }

    fn end_turn(&mut self, data: &Value, time: u64) {
        let open = [std::mem::take(&mut self.requests), std::mem::take(&mut self.calls)];
        for mut span in open.into_iter().flat_map(BTreeMap::into_values) {
            span.fail(&"INTERRUPTED".into());
            span.end(time);
        }
        let (Some(mut span), said) = (self.turn.take(), std::mem::take(&mut self.said)) else { return };
        span.set("tenon.turn.end", &data["reason"]["kind"]);
        if data["reason"]["kind"] == "error" {
            span.fail(&data["reason"]["error"]["code"]);
        }
        if !said.is_empty() {
            span.set_content("gen_ai.input.messages", || json!([chat_message("user", &said)]).to_string());
        }
        span.end(time);
    }

    fn begin_request(&mut self, data: &Value, time: u64) {
        let mut span = self.parent().begin_operation("chat", &self.session, time);
        span.kind = KIND_CLIENT;
        for (key, field) in
            [("tenon.step", "step"), ("tenon.attempt", "attempt"), ("tenon.purpose", "purpose")]
        {
            span.set(key, &data[field]);
        }
        // Only a request that failed is followed by another of its purpose before its reply.
        if let Some(mut failed) = self.requests.insert(id(&data["purpose"]), span) {
            failed.fail(&"_OTHER".into());
            failed.end(time);
        }
    }

    fn end_request(&mut self, data: &Value, time: u64) {
        let Some(mut span) = self.requests.remove(&id(&data["purpose"])) else { return };
        let (message, usage) = (&data["message"], &data["usage"]);
        if data["failure"].is_object() {
            span.fail(&data["failure"]["code"]);
            span.set("http.response.status_code", &data["failure"]["status"]);
            return span.end(time);
        }
        span.set("gen_ai.provider.name", &message["source"]["provider"]);
        span.set_subject("gen_ai.request.model", &message["source"]["model"]);
        span.set("tenon.stop", &data["stop"]);
        // The conventions count cached tokens as input too, and the log does not.
        let input = ["inputTokens", "cacheReadTokens", "cacheWriteTokens"].map(|field| usage[field].as_i64());
        span.set(
            "gen_ai.usage.input_tokens",
            &input.into_iter().flatten().reduce(i64::saturating_add).into(),
        );
        span.set("gen_ai.usage.output_tokens", &usage["outputTokens"]);
        span.set("gen_ai.usage.cache_read.input_tokens", &usage["cacheReadTokens"]);
        span.set("gen_ai.usage.cache_creation.input_tokens", &usage["cacheWriteTokens"]);
        span.set_content("gen_ai.output.messages", || {
            let mut reply = chat_message("assistant", &shortened(&text_of(message)));
            reply["finish_reason"] = data["stop"].clone();
            json!([reply]).to_string()
        });
        span.end(time);
    }

    fn begin_call(&mut self, data: &Value, time: u64) {
        let call = data.get("subCallId").unwrap_or(&data["callId"]);
        let program = self.calls.get(&id(&data["parentCallId"])).map(Span::as_parent);
        let mut span =
            program.unwrap_or_else(|| self.parent()).begin_operation("execute_tool", &self.session, time);
        span.set_subject("gen_ai.tool.name", &data["name"]);
        span.set("gen_ai.tool.call.id", call);
        span.set_content("gen_ai.tool.call.arguments", || match &data["arguments"] {
            Value::String(text) => shortened(text),
            object => shortened(&object.to_string()),
        });
        self.calls.insert(id(call), span);
    }

    fn end_call(&mut self, data: &Value, time: u64) {
        let result = data.get("message").unwrap_or(data);
        let Some(mut span) = self.calls.remove(&id(data.get("subCallId").unwrap_or(&result["toolCallId"])))
        else {
            return;
        };
        if result["isError"] == true {
            span.fail(data.pointer("/error/code").unwrap_or(&"_OTHER".into()));
        }
        span.set_content("gen_ai.tool.call.result", || shortened(&text_of(result)));
        span.end(time);
    }

    fn note_feedback(&self, data: &Value, time: u64) {
        let mut span = self.parent().begin("feedback", &self.session, time);
        span.set("tenon.feedback.category", &data["category"]);
        span.set_content("tenon.feedback.text", || shortened(data["text"].as_str().unwrap_or_default()));
        span.end(time);
    }
}

fn root() -> Parent {
    settings().parent.clone().unwrap_or_else(Parent::of_new_trace)
}

fn id(value: &Value) -> String {
    value.as_str().unwrap_or_default().into()
}

/// Without images and reasoning.
fn text_of(message: &Value) -> String {
    let blocks = message["content"].as_array().into_iter().flatten();
    blocks.filter(|block| block["type"] == "text").filter_map(|block| block["text"].as_str()).collect()
}

fn chat_message(role: &str, text: &str) -> Value {
    json!({ "role": role, "parts": [{ "type": "text", "content": text }] })
}
