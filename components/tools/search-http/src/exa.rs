//! Exa's `/search`.

use tenon_sdk::serde_json::{Value, json};
use tenon_sdk::types::SearchResult;
use tenon_sdk::{Result, Scope};

use crate::exchange::{failure, items, post, string};

pub async fn search(scope: &Scope, base_url: &str, query: &str, limit: u32) -> Result<Vec<SearchResult>> {
    let body = json!({ "query": query, "numResults": limit, "contents": { "highlights": true } });
    let answer = post(scope, format!("{base_url}/search"), &[], body).await?;
    let result = |found: &Value| SearchResult {
        url: string(&found["url"]),
        title: string(&found["title"]),
        snippet: items(&found["highlights"]).iter().map(string).collect::<Vec<_>>().join(" … "),
        published: string(&found["publishedDate"]).split('T').next().unwrap_or_default().to_owned(),
    };
    Ok(answer["results"].as_array().ok_or_else(|| failure("sent no `results`"))?.iter().map(result).collect())
}
