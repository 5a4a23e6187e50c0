//! The server-side search tool of the Messages API, which Anthropic and DeepSeek both have.
//!
//! Only what the search returned is passed on. The model's own prose could make sources up.

use tenon_sdk::serde_json::{Value, json};
use tenon_sdk::types::SearchResult;
use tenon_sdk::{Result, Scope};

use crate::exchange::{failure, items, post, string};

pub async fn search(scope: &Scope, base_url: &str, model: &str, query: &str) -> Result<Vec<SearchResult>> {
    // A result's text is encrypted, and shows only where the reply cites it.
    let task = format!(
        "Run one web search for the text below. Then cite each useful result in one short sentence.\n\n{query}"
    );
    let body = json!({
        "model": model,
        "max_tokens": 4096,
        "messages": [{ "role": "user", "content": task }],
        "tools": [{ "type": "web_search_20250305", "name": "web_search", "max_uses": 2 }],
    });
    let answer =
        post(scope, format!("{base_url}/v1/messages"), &[("anthropic-version", "2023-06-01")], body).await?;
    let blocks = items(&answer["content"]);
    let searches = blocks
        .iter()
        .filter(|block| block["type"] == "web_search_tool_result")
        .map(|block| &block["content"]);
    if !searches.clone().any(Value::is_array) {
        return Err(match searches.clone().find_map(|search| search["error_code"].as_str()) {
            Some(code) => failure(format!("could not search ({code})")),
            None => failure("made no search; its endpoint may lack the web search tool"),
        });
    }
    let result = |found: &Value| {
        let mut citations = blocks.iter().flat_map(|block| items(&block["citations"]));
        let cited =
            || citations.find(|citation| citation["url"] == found["url"]).map(|it| string(&it["cited_text"]));
        SearchResult {
            url: string(&found["url"]),
            title: string(&found["title"]),
            snippet: Some(string(&found["snippet"]))
                .filter(|it| !it.is_empty())
                .or_else(cited)
                .unwrap_or_default(),
            published: string(&found["page_age"]),
        }
    };
    Ok(searches.flat_map(items).map(result).collect())
}
