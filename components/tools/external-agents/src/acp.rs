//! A client of the Agent Client Protocol, version 1. It offers no files and no terminal, so the agent
//! uses its own, inside the sandbox.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use tenon_jsonrpc::Fault;
use tenon_sdk::Result;

use crate::exchange::{Exchange, plain};
use crate::process::Process;

const VERSION: u32 = 1;
const MAX_ANSWER_BYTES: usize = 1 << 20;

struct Client<'a> {
    exchange: &'a Exchange<'a>,
    agent: Process<'a>,
    requests: u32,
    /// What the agent has said since its last tool call.
    answer: String,
    /// The calls that are open, since a request for permission may name one by its id alone.
    calls: BTreeMap<String, Value>,
    /// Until then, updates are a replay of earlier turns.
    is_prompted: bool,
}

pub async fn respond(exchange: &Exchange<'_>, prompt: &str) -> Result<String> {
    let (agent, (answer, calls)) = (exchange.start(&[]).await?, Default::default());
    let mut client = Client { exchange, agent, requests: 0, answer, calls, is_prompted: false };
    let session = client.open_session().await?;
    client.is_prompted = true;
    let prompt = json!({ "sessionId": session, "prompt": [{ "type": "text", "text": prompt }] });
    let end = client.request("session/prompt", prompt).await?;
    client.agent.finish().await;
    match &end["stopReason"] {
        reason if reason == "end_turn" => Ok(client.answer),
        reason => Err(exchange.failure(format!("it stopped for the reason {reason}.\n{}", client.answer))),
    }
}

impl Client<'_> {
    async fn open_session(&mut self) -> Result<Value> {
        let info = json!({ "name": "tenon", "version": env!("CARGO_PKG_VERSION") });
        let hello = json!({ "protocolVersion": VERSION, "clientCapabilities": {}, "clientInfo": info });
        let agent = self.request("initialize", hello).await?;
        if agent["protocolVersion"] != VERSION {
            let why = format!("it speaks version {} of ACP, and Tenon {VERSION}", agent["protocolVersion"]);
            return Err(self.exchange.failure(why));
        }
        let mut setup = json!({ "cwd": self.exchange.scope.ceiling().workspace, "mcpServers": [] });
        let Some(session) = &self.exchange.conversation else {
            let session = self.request("session/new", setup).await?["sessionId"].take();
            self.exchange.remember(&session).await?;
            return Ok(session);
        };
        let method = match &agent["agentCapabilities"] {
            can if can["sessionCapabilities"]["resume"].is_object() => "session/resume",
            can if can["loadSession"] == true => "session/load",
            _ => {
                return Err(self
                    .exchange
                    .failure("it cannot take up a finished session; start a new subagent"));
            }
        };
        setup["sessionId"] = json!(session);
        self.request(method, setup).await?;
        Ok(json!(session))
    }

    async fn request(&mut self, method: &str, params: Value) -> Result<Value> {
        self.requests += 1;
        self.agent
            .send(json!({ "jsonrpc": "2.0", "id": self.requests, "method": method, "params": params }))
            .await?;
        loop {
            let mut message = self.agent.receive().await?;
            match (message["method"].as_str(), message.get("id")) {
                (Some("session/update"), _) if self.is_prompted => {
                    self.follow(&message["params"]["update"]).await?
                }
                (Some(asked), Some(id)) => {
                    let (member, value) = match asked {
                        "session/request_permission" => ("result", self.decide(&message["params"]).await?),
                        _ => (
                            "error",
                            json!({ "code": Fault::METHOD_NOT_FOUND, "message": "Method not found" }),
                        ),
                    };
                    self.agent.send(json!({ "jsonrpc": "2.0", "id": id, member: value })).await?;
                }
                (None, Some(id)) if *id == self.requests => {
                    return match message.get("error") {
                        Some(error) => {
                            Err(self.exchange.failure(format!("{method}: {}", plain(&error["message"]))))
                        }
                        None => Ok(message["result"].take()),
                    };
                }
                _ => {}
            }
        }
    }

    async fn follow(&mut self, update: &Value) -> Result<()> {
        let call = plain(&update["toolCallId"]);
        match update["sessionUpdate"].as_str().unwrap_or_default() {
            "agent_message_chunk" if self.answer.len() < MAX_ANSWER_BYTES => {
                self.answer += update["content"]["text"].as_str().unwrap_or_default();
            }
            "tool_call" => {
                self.answer.clear();
                self.calls.insert(
                    call.clone(),
                    json!({ "title": update["title"], "rawInput": update["rawInput"] }),
                );
                self.exchange.note(&update["kind"], &update["title"]).await?;
            }
            _ => {}
        }
        if update["status"] == "completed" || update["status"] == "failed" {
            self.calls.remove(&call);
        }
        Ok(())
    }

    async fn decide(&self, request: &Value) -> Result<Value> {
        let call = &request["toolCall"];
        let announced = self.calls.get(&plain(&call["toolCallId"])).unwrap_or(&Value::Null);
        let field = |name| Some(&call[name]).filter(|it| !it.is_null()).unwrap_or(&announced[name]);
        let allowed = self.exchange.is_allowed(field("title"), field("rawInput")).await?;
        // Never `always`, which the agent would remember beyond what the person was asked.
        let kind = if allowed { "allow_once" } else { "reject_once" };
        let option =
            request["options"].as_array().into_iter().flatten().find(|option| option["kind"] == kind);
        Ok(match option {
            Some(option) => json!({ "outcome": { "outcome": "selected", "optionId": option["optionId"] } }),
            None => json!({ "outcome": { "outcome": "cancelled" } }),
        })
    }
}
