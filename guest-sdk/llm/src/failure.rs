//! Sorts failures into codes, and decides which are worth another try.

use std::time::SystemTime;

use serde_json::{Value, json};
use tenon_sdk::Error;
use tenon_sdk::types::{FailedAttempt, Failure, Outcome};

const LONGEST_QUOTE_CHARS: usize = 600;

const OUT_OF_CREDIT: [&str; 5] =
    ["insufficient_quota", "credit_balance", "credit balance", "spend_limit", "usage_limit_exceeded"];

const OVERFLOW: [&str; 7] = [
    "maximum context length",
    "context_length_exceeded",
    "exceeds the context window",
    "exceed_context_size",
    "prompt is too long",
    "prompt too long",
    "input token count",
];

/// A failure that sending the same request again would not cure.
pub fn permanent(code: &str, message: impl Into<String>) -> Failure {
    Failure {
        code: code.into(),
        message: message.into(),
        status: None,
        retryable: false,
        retry_after_ms: None,
    }
}

pub fn transient(code: &str, message: impl Into<String>) -> Failure {
    Failure { retryable: true, ..permanent(code, message) }
}

/// An error of the host or of another plugin.
pub fn of_error(error: Error) -> Failure {
    let retryable = matches!(error.code(), "TRANSPORT" | "TIMEOUT" | "UNREACHABLE");
    Failure { retryable, ..permanent(error.code(), error.to_string()) }
}

/// A response whose status is not a success.
pub fn of_response(status: u16, headers: &[(String, String)], body: &str) -> Failure {
    let mut failure = classify(status, &format!("HTTP {status}"), body);
    if let Some(location) = header(headers, "location").filter(|_| failure.code == "REDIRECT") {
        failure.message = format!(
            "HTTP {status} points to {}, and redirects are not followed; correct the base URL",
            quote(location)
        );
    }
    let advice = header(headers, "x-should-retry").and_then(|value| value.parse().ok());
    Failure {
        status: Some(status),
        retryable: advice.unwrap_or(failure.retryable),
        retry_after_ms: retry_after_ms(headers),
        ..failure
    }
}

/// An event that holds an `error`, inside a response that began as a success.
pub fn of_event(data: &str) -> Failure {
    let error = &serde_json::from_str::<Value>(data).unwrap_or_default()["error"];
    let status = match error["type"].as_str().or(error["code"].as_str()) {
        Some("invalid_request_error") => 400,
        Some("authentication_error") => 401,
        Some("billing_error") => 402,
        Some("permission_error") => 403,
        Some("not_found_error") => 404,
        Some("request_too_large") => 413,
        Some("rate_limit_error" | "rate_limit_exceeded") => 429,
        _ => error["code"].as_u64().and_then(|code| code.try_into().ok()).unwrap_or(500),
    };
    classify(status, "the reply ended in an error", data)
}

/// The outcome of an attempt that failed before any of a reply arrived.
pub fn outcome(failure: Failure) -> Outcome {
    Outcome::Failed(FailedAttempt { failure, partial: Vec::new() })
}

/// A failure as the session log holds it.
pub fn to_json(failure: &Failure) -> Value {
    let mut logged = json!({ "code": failure.code, "message": failure.message });
    if let Some(status) = failure.status {
        logged["status"] = status.into();
    }
    logged
}

pub(crate) fn header<'a>(headers: &'a [(String, String)], name: &str) -> Option<&'a str> {
    headers.iter().find(|(key, _)| key == name).map(|(_, value)| value.trim())
}

fn classify(status: u16, summary: &str, body: &str) -> Failure {
    let lowered = body.to_ascii_lowercase();
    let mentions = |phrases: &[&str]| phrases.iter().any(|phrase| lowered.contains(phrase));
    let (code, retryable, fix) = match status {
        300..=399 => ("REDIRECT", false, " (correct the base URL)"),
        401 | 403 => ("AUTH", false, " (check the API key)"),
        _ if status == 402 || mentions(&OUT_OF_CREDIT) => ("QUOTA", false, " (check the account's balance)"),
        // Before overflow, because rate limits speak of tokens too.
        429 => ("RATE_LIMIT", true, ""),
        _ if status == 413 || mentions(&OVERFLOW) => {
            ("CONTEXT_OVERFLOW", false, " (the conversation is too long for the model; start a new session)")
        }
        404 => ("INVALID_REQUEST", false, " (check the base URL and the model's name)"),
        408 => ("TIMEOUT", true, ""),
        409 | 500.. => ("SERVER", true, ""),
        _ => ("INVALID_REQUEST", false, ""),
    };
    let words = servers_words(body);
    let colon = if words.is_empty() { "" } else { ": " };
    Failure { retryable, ..permanent(code, format!("{summary}{colon}{words}{fix}")) }
}

fn servers_words(body: &str) -> String {
    let parsed = serde_json::from_str::<Value>(body).unwrap_or_default();
    let places = [&parsed["error"]["message"], &parsed["error"], &parsed["message"]];
    quote(places.into_iter().find_map(Value::as_str).unwrap_or(body))
}

/// A server's text as one short line that is safe to print.
pub(crate) fn quote(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    let mut line = words.collect::<Vec<_>>().join(" ");
    if let Some((cut, _)) = line.char_indices().nth(LONGEST_QUOTE_CHARS) {
        line.replace_range(cut.., "…");
    }
    line
}

fn retry_after_ms(headers: &[(String, String)]) -> Option<u64> {
    let number = |name| header(headers, name)?.parse::<f64>().ok().filter(|value| *value >= 0.0);
    let milliseconds = number("retry-after-ms").or_else(|| Some(number("retry-after")? * 1e3));
    milliseconds.map(|value| value.ceil() as u64).or_else(|| {
        let date = httpdate::parse_http_date(header(headers, "retry-after")?).ok()?;
        date.duration_since(SystemTime::now()).ok()?.as_millis().try_into().ok()
    })
}
