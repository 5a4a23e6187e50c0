//! A request as the scripted model received it.

use std::collections::BTreeMap;

use serde_json::Value;

#[derive(Clone, Debug)]
pub struct Request {
    pub path: String,
    /// Names are in lower case.
    pub headers: BTreeMap<String, String>,
    /// The body, byte for byte.
    pub text: String,
    pub body: Value,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ToolResult {
    pub call_id: String,
    pub text: String,
    pub is_error: bool,
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(String::as_str)
    }

    pub fn system(&self) -> String {
        text_of(&self.body["system"])
    }

    pub fn messages(&self) -> &[Value] {
        items(&self.body["messages"])
    }

    /// The text of all user messages, without tool results.
    pub fn user_text(&self) -> String {
        let from_user = self.messages().iter().filter(|message| message["role"] == "user");
        from_user.map(|message| text_of(&message["content"])).collect::<Vec<_>>().join("\n")
    }

    pub fn tool_names(&self) -> Vec<&str> {
        items(&self.body["tools"]).iter().filter_map(|tool| tool["name"].as_str()).collect()
    }

    pub fn tool_results(&self) -> Vec<ToolResult> {
        let results = self.messages().iter().flat_map(|message| blocks(message, "tool_result"));
        results
            .map(|result| ToolResult {
                call_id: result["tool_use_id"].as_str().unwrap_or_default().to_owned(),
                text: text_of(&result["content"]),
                is_error: result["is_error"] == true,
            })
            .collect()
    }

    /// Providers insist that what follows some calls answers exactly those.
    pub(super) fn check_pairing(&self) -> Result<(), String> {
        self.check_blocks_pair().and_then(|()| self.check_items_pair())
    }

    /// In Chat Completions and Responses, each result is an item of its own.
    fn check_items_pair(&self) -> Result<(), String> {
        let mut open = std::collections::VecDeque::new();
        let end = serde_json::json!({ "role": "user" });
        for item in self.messages().iter().chain(items(&self.body["input"])).chain([&end]) {
            let is_result = item["role"] == "tool" || item["type"] == "function_call_output";
            if is_result && open.pop_front() != item.get("tool_call_id").or(item.get("call_id")) {
                return Err(format!("this result is not the one that is due: {item}"));
            }
            if item["role"] == "user" && !open.is_empty() {
                return Err(format!("the calls {open:?} have no result"));
            }
            open.extend(items(&item["tool_calls"]).iter().map(|call| &call["id"]));
            open.extend(item.get("call_id").filter(|_| !is_result));
        }
        Ok(())
    }

    fn check_blocks_pair(&self) -> Result<(), String> {
        let mut open = Vec::new();
        for message in self.messages().iter().chain([&Value::Null]) {
            let answered: Vec<_> =
                blocks(message, "tool_result").map(|block| &block["tool_use_id"]).collect();
            if answered != open {
                return Err(format!("the calls {open:?} were followed by results for {answered:?}"));
            }
            open = blocks(message, "tool_use").map(|block| &block["id"]).collect();
        }
        Ok(())
    }
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn blocks<'a>(message: &'a Value, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    items(&message["content"]).iter().filter(move |block| block["type"] == kind)
}

/// Content is either a string or a list of blocks.
fn text_of(content: &Value) -> String {
    let parts = items(content).iter().filter_map(|block| block["text"].as_str());
    content.as_str().into_iter().chain(parts).collect::<Vec<_>>().join("\n")
}
