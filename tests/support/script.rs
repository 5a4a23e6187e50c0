//! What the scripted model will answer, and how that looks on the Messages wire.

use serde_json::{Value, json};

use super::Request;

pub(super) type Step = Box<dyn FnOnce(&Request) -> Reply + Send>;

/// One reply for each request, in order.
#[derive(Default)]
pub struct Script(pub(super) Vec<Step>);

impl Script {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn says(self, text: &str) -> Self {
        self.then(Reply::new().text(text))
    }

    pub fn calls(self, tool: &str, arguments: Value) -> Self {
        self.then(Reply::new().call(tool, arguments))
    }

    pub fn then(self, reply: Reply) -> Self {
        self.then_with(|_| reply)
    }

    /// `reply` runs while the agent waits for it, so it may also change or inspect the world.
    pub fn then_with(mut self, reply: impl FnOnce(&Request) -> Reply + Send + 'static) -> Self {
        self.0.push(Box::new(reply));
        self
    }
}

enum Block {
    Text(String),
    Thinking { text: String, signature: String },
    Call { name: String, arguments: String },
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ending {
    Whole,
    Cut,
    Hang,
}

pub struct Reply {
    pub(super) status: u16,
    pub(super) headers: Vec<(String, String)>,
    pub(super) ending: Ending,
    blocks: Vec<Block>,
    stop_reason: Option<String>,
    body: Option<String>,
    usage: Option<Value>,
}

impl Reply {
    pub fn new() -> Self {
        let (headers, blocks) = Default::default();
        Self {
            status: 200,
            headers,
            ending: Ending::Whole,
            blocks,
            stop_reason: None,
            body: None,
            usage: None,
        }
    }

    /// An HTTP error in the Messages format.
    pub fn error(status: u16, message: &str) -> Self {
        let body = json!({ "type": "error", "error": { "type": "api_error", "message": message } });
        Self::raw(status, &body.to_string())
    }

    /// Exactly this body.
    pub fn raw(status: u16, body: &str) -> Self {
        Self { status, body: Some(body.to_owned()), ..Self::new() }
    }

    pub fn text(self, text: &str) -> Self {
        self.block(Block::Text(text.to_owned()))
    }

    pub fn thinking(self, text: &str, signature: &str) -> Self {
        self.block(Block::Thinking { text: text.to_owned(), signature: signature.to_owned() })
    }

    /// Its id is `call_<request>_<block>`: requests count from 1 for each server, blocks from 0.
    pub fn call(self, tool: &str, arguments: Value) -> Self {
        self.raw_call(tool, &arguments.to_string())
    }

    pub fn raw_call(self, tool: &str, arguments: &str) -> Self {
        self.block(Block::Call { name: tool.to_owned(), arguments: arguments.to_owned() })
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }

    pub fn stop_reason(self, reason: &str) -> Self {
        Self { stop_reason: Some(reason.to_owned()), ..self }
    }

    /// The counts of its prompt.
    pub fn with_usage(self, usage: Value) -> Self {
        Self { usage: Some(usage), ..self }
    }

    /// The connection drops with the last block still open.
    pub fn cut(self) -> Self {
        Self { ending: Ending::Cut, ..self }
    }

    /// The stream falls silent with the last block still open, until the client hangs up.
    pub fn hang(self) -> Self {
        Self { ending: Ending::Hang, ..self }
    }

    fn block(mut self, block: Block) -> Self {
        self.blocks.push(block);
        self
    }

    pub(super) fn body(&self, request: usize) -> String {
        let frame = |event: &Value| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap());
        self.body.clone().unwrap_or_else(|| self.events(request).iter().map(frame).collect())
    }

    fn events(&self, request: usize) -> Vec<Value> {
        let usage = self.usage.clone().unwrap_or_else(|| json!({ "input_tokens": 10, "output_tokens": 0 }));
        let mut events = vec![json!({ "type": "message_start", "message": {
            "id": format!("msg_{request}"), "type": "message", "role": "assistant", "model": "scripted",
            "content": [], "usage": usage,
        } })];
        for (index, block) in self.blocks.iter().enumerate() {
            let (start, deltas) = block.on_the_wire(format!("call_{request}_{index}"));
            events.push(json!({ "type": "content_block_start", "index": index, "content_block": start }));
            for delta in deltas {
                events.push(json!({ "type": "content_block_delta", "index": index, "delta": delta }));
            }
            events.push(json!({ "type": "content_block_stop", "index": index }));
        }
        if self.ending != Ending::Whole {
            events.pop_if(|event| event["type"] == "content_block_stop");
            return events;
        }
        let calls = self.blocks.iter().any(|block| matches!(block, Block::Call { .. }));
        let reason = self.stop_reason.as_deref().unwrap_or(if calls { "tool_use" } else { "end_turn" });
        events.push(json!({
            "type": "message_delta", "delta": { "stop_reason": reason }, "usage": { "output_tokens": 5 },
        }));
        events.push(json!({ "type": "message_stop" }));
        events
    }
}

impl Block {
    /// Its start and its deltas. Content goes in two halves, so every test joins fragments.
    fn on_the_wire(&self, id: String) -> (Value, Vec<Value>) {
        let halves = |kind: &str, field: &str, text: &str| {
            let (first, second) = text.split_at(text.floor_char_boundary(text.len() / 2));
            vec![json!({ "type": kind, field: first }), json!({ "type": kind, field: second })]
        };
        match self {
            Self::Text(text) => (json!({ "type": "text", "text": "" }), halves("text_delta", "text", text)),
            Self::Thinking { text, signature } => {
                let mut deltas = halves("thinking_delta", "thinking", text);
                deltas.push(json!({ "type": "signature_delta", "signature": signature }));
                (json!({ "type": "thinking", "thinking": "" }), deltas)
            }
            Self::Call { name, arguments } => (
                json!({ "type": "tool_use", "id": id, "name": name, "input": {} }),
                halves("input_json_delta", "partial_json", arguments),
            ),
        }
    }
}
