//! `claude --print` with JSON streams both ways, on which it also asks for permission.

use serde_json::{Value, json};
use tenon_sdk::Result;

use crate::exchange::{Exchange, plain};

const STREAMS: &str =
    "--print --verbose --input-format stream-json --output-format stream-json --permission-prompt-tool stdio";

pub async fn respond(exchange: &Exchange<'_>, prompt: &str) -> Result<String> {
    let mut arguments: Vec<_> = STREAMS.split(' ').collect();
    if exchange.can_edit() {
        arguments.extend(["--permission-mode", "acceptEdits"]);
    }
    arguments.extend(exchange.conversation.iter().flat_map(|id| ["--resume", id]));
    let mut claude = exchange.start(&arguments).await?;
    claude.send(json!({ "type": "user", "message": { "role": "user", "content": prompt } })).await?;

    let result = loop {
        let event = claude.receive().await?;
        match event["type"].as_str().unwrap_or_default() {
            "system" if event["subtype"] == "init" => exchange.remember(&event["session_id"]).await?,
            "assistant" => {
                let blocks = event["message"]["content"].as_array().into_iter().flatten();
                for call in blocks.filter(|block| block["type"] == "tool_use") {
                    exchange.note(&call["name"], &call["input"]).await?;
                }
            }
            "control_request" => {
                let mut response = decide(exchange, &event["request"]).await?;
                response["request_id"] = event["request_id"].clone();
                claude.send(json!({ "type": "control_response", "response": response })).await?;
            }
            "result" => break event,
            _ => {}
        }
    };
    claude.finish().await;
    match result["result"].as_str() {
        Some(answer) if result["is_error"] != true => Ok(answer.into()),
        Some(why) => Err(exchange.failure(why)),
        None => Err(exchange.failure(plain(result.get("errors").unwrap_or(&result["subtype"])))),
    }
}

async fn decide(exchange: &Exchange<'_>, request: &Value) -> Result<Value> {
    if request["subtype"] != "can_use_tool" {
        return Ok(json!({ "subtype": "error", "error": "Tenon does not serve this request" }));
    }
    let decision = match exchange.is_allowed(&request["tool_name"], &request["input"]).await? {
        true => json!({ "behavior": "allow", "updatedInput": request["input"] }),
        false => json!({ "behavior": "deny", "message": "The user has not allowed this. Go on without it." }),
    };
    Ok(json!({ "subtype": "success", "response": decision }))
}
