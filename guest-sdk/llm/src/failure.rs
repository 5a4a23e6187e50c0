//! Sorts failures into codes, and decides which are worth another try.

use std::time::SystemTime;

use serde_json::{Value, json};
use tenon_sdk::Error;
use tenon_sdk::types::{FailedAttempt, Failure, Outcome};

const LONGEST_QUOTE_CHARS: usize = 600;

const OUT_OF_CREDIT: [&str; 5] =
    ["insufficient_quota", "credit_balance", "credit balance", "spend_limit", "usage_limit_exceeded"];

const RATE_LIMITED: [&str; 4] = ["rate limit", "rate_limit", "too many requests", "throttl"];

const OVERFLOW: [&str; 9] = [
    "maximum context length",
    "context_length_exceeded",
    "exceeds the context window",
    "exceed_context_size",
    "exceeds the available context size",
    "prompt is too long",
    "prompt too long",
    "input token count",
    // Ollama, once it has cut the user's message off the start.
    "no user query found",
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

/// The conversation does not fit the model.
pub fn overflow(cause: &str) -> Failure {
    permanent(
        "CONTEXT_OVERFLOW",
        format!("{cause} (the conversation is too long for the model; start a new session)"),
    )
}

/// An event that does not follow the protocol.
pub fn malformed(cause: impl std::fmt::Display) -> Failure {
    transient("MALFORMED_RESPONSE", format!("the stream holds an event that cannot be read: {cause}"))
}

/// A stop reason by which the server says that it did not finish.
pub fn abandoned(reason: &str) -> Failure {
    transient("SERVER", format!("the server gave up on the reply: {}", quote(reason)))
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
        retry_after_ms: retry_after_ms(headers).or(failure.retry_after_ms),
        ..failure
    }
}

/// An error inside a response that began as a success. Its fields may be in `error` or beside it.
pub fn of_event(data: &str) -> Failure {
    let event = parse(data);
    let error = event.get("error").filter(|error| error.is_object()).unwrap_or(&event);
    let status_of = |name: &Value| match name.as_str() {
        Some("authentication_error" | "invalid_api_key") => Some(401),
        Some("billing_error") => Some(402),
        Some("permission_error") => Some(403),
        Some("not_found_error" | "model_not_found") => Some(404),
        Some("request_too_large") => Some(413),
        Some("rate_limit_error" | "rate_limit_exceeded") => Some(429),
        Some(name) if name.starts_with("invalid_") => Some(400),
        _ => name.as_u64().filter(|status| (400..600).contains(status)).map(|status| status as u16),
    };
    let status = status_of(&error["code"]).or_else(|| status_of(&error["type"]));
    classify(status.unwrap_or(500), "the reply ended in an error", data)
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

/// Null if it is not JSON. Gemini puts its error in an array.
pub(crate) fn parse(body: &str) -> Value {
    match serde_json::from_str(body).unwrap_or_default() {
        Value::Array(items) => items.into_iter().next().unwrap_or_default(),
        other => other,
    }
}

fn classify(status: u16, summary: &str, body: &str) -> Failure {
    let (lowered, parsed) = (body.to_ascii_lowercase(), parse(body));
    let mentions = |phrases: &[&str]| phrases.iter().any(|phrase| lowered.contains(phrase));
    let words = servers_words(&parsed).unwrap_or_else(|| quote(body));
    let told = if words.is_empty() { summary.to_owned() } else { format!("{summary}: {words}") };
    let (code, retryable, fix) = match status {
        300..=399 => ("REDIRECT", false, " (correct the base URL)"),
        401 | 403 => ("AUTH", false, " (check the API key)"),
        _ if status == 402 || mentions(&OUT_OF_CREDIT) => ("QUOTA", false, " (check the account's balance)"),
        // Before overflow, because rate limits speak of tokens too.
        429 => ("RATE_LIMIT", true, ""),
        _ if status == 413 || (mentions(&OVERFLOW) && !mentions(&RATE_LIMITED)) => return overflow(&told),
        404 => ("INVALID_REQUEST", false, " (check the base URL and the model's name)"),
        408 => ("TIMEOUT", true, ""),
        409 | 500.. => ("SERVER", true, ""),
        _ => ("INVALID_REQUEST", false, ""),
    };
    Failure { retryable, retry_after_ms: retry_delay_ms(&parsed), ..permanent(code, told + fix) }
}

fn servers_words(body: &Value) -> Option<String> {
    let error = &body["error"];
    let message = [&error["message"], error, &body["message"]].into_iter().find_map(Value::as_str)?;
    // OpenRouter's own message says little; the upstream provider's is in `raw`.
    Some(quote(&format!("{message} {}", error["metadata"]["raw"].as_str().unwrap_or_default())))
}

/// Gemini's hint, such as `"retryDelay": "1.5s"`.
fn retry_delay_ms(body: &Value) -> Option<u64> {
    let delay =
        body["error"]["details"].as_array()?.iter().find_map(|detail| detail["retryDelay"].as_str())?;
    Some((delay.strip_suffix('s')?.parse::<f64>().ok()? * 1e3).ceil() as u64)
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
