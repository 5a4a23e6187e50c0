//! One JSON request and its answer.

use tenon_sdk::http::{self, BodyPart, Request};
use tenon_sdk::serde_json::{self, Value};
use tenon_sdk::{Error, Result, Scope, text};

const MAX_ANSWER_BYTES: usize = 8 << 20;
const IDLE_TIMEOUT_MS: u64 = 300_000;

pub async fn post(scope: &Scope, url: String, headers: &[(&str, &str)], body: Value) -> Result<Value> {
    let headers =
        [("content-type", "application/json"), ("accept", "application/json")].iter().chain(headers);
    let headers = headers.map(|(name, value)| (name.to_string(), value.to_string())).collect();
    let request = Request { method: "POST".into(), url, headers, idle_timeout_ms: IDLE_TIMEOUT_MS };
    let response = http::send(scope, request, vec![BodyPart::Text(body.to_string())]).await?;
    let mut bytes = Vec::new();
    loop {
        match response.read().await? {
            more if more.is_empty() => break,
            _ if bytes.len() > MAX_ANSWER_BYTES => {
                return Err(failure(format!("sent over {} MiB", MAX_ANSWER_BYTES >> 20)));
            }
            more => bytes.extend(more),
        }
    }
    match (response.status(), serde_json::from_slice::<Value>(&bytes)) {
        (200..300, answer) => {
            answer.map_err(|error| failure(format!("sent something other than JSON ({error})")))
        }
        (status, answer) => {
            let (answer, whole) = (answer.unwrap_or_default(), String::from_utf8_lossy(&bytes));
            let said = answer["error"]["message"].as_str().or(answer["error"].as_str()).unwrap_or(&whole);
            Err(failure(format!("answered with status {status}: {}", text::one_line(said, 300))))
        }
    }
}

pub fn failure(what: impl std::fmt::Display) -> Error {
    Error::failed("WEB_PROVIDER", format!("the search provider {what}"))
}

/// Empty unless it is a list.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Empty unless it is a string.
pub fn string(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}
