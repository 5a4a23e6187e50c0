//! All of a request but its messages.

use serde_json::{Value, json};
use tenon_sdk::types::{Dispatch, Head, ToolSchema};
use tenon_sdk::{Error, Result};

use crate::models::Model;

#[derive(Clone, PartialEq)]
pub struct Header {
    pub model: Model,
    pub tools: Vec<ToolSchema>,
}

impl Header {
    pub fn dispatch(&self, head: &Head) -> Dispatch {
        let Self { model, tools } = self.clone();
        Dispatch {
            provider: model.provider,
            model: model.name,
            max_tokens: model.max_tokens,
            reasoning_effort: model.reasoning_effort,
            tools,
            surface: head.surface,
            extra: Vec::new(),
            session: head.session.clone(),
            context_window: model.context_window,
            takes_images: model.takes_images,
        }
    }

    pub fn config(&self) -> Value {
        let mut config = json!({ "provider": self.model.provider, "model": self.model.name });
        if let Some(max_tokens) = self.model.max_tokens {
            config["maxTokens"] = max_tokens.into();
        }
        if let Some(effort) = self.model.reasoning_effort.as_deref() {
            config["reasoningEffort"] = effort.into();
        }
        config
    }

    pub fn to_json(&self) -> Result<Value> {
        let tool = |ToolSchema { name, description, parameters }: &ToolSchema| {
            let parameters = parse(parameters, &format!("the schema of the tool `{name}`"))?;
            Ok(json!({ "name": name, "description": description, "parameters": parameters }))
        };
        let tools = self.tools.iter().map(tool).collect::<Result<Value>>()?;
        Ok(json!({ "config": self.config(), "tools": tools }))
    }

    /// The tools of a header as [`Header::to_json`] wrote it.
    pub fn tools_in(logged: &Value) -> Vec<ToolSchema> {
        let tool = |tool: &Value| {
            Some(ToolSchema {
                name: tool["name"].as_str()?.into(),
                description: tool["description"].as_str()?.into(),
                parameters: tool.get("parameters")?.to_string(),
            })
        };
        logged["tools"].as_array().into_iter().flatten().filter_map(tool).collect()
    }
}

pub fn parse(text: &str, what: &str) -> Result<Value> {
    serde_json::from_str(text)
        .map_err(|error| Error::failed("INVALID_JSON", format!("{what} is not JSON: {error}")))
}
