//! Requests and responses, and the headers that every response has.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use tenon_sdk::http_server::{Exchange, RequestHead};
use tenon_sdk::{Error, Result};

use crate::usage;

const MAX_JSON_BYTES: u64 = 4 << 20;

/// Only this server's own files run, and no string can become markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; \
    connect-src 'self'; frame-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'none'; \
    require-trusted-types-for 'script'; trusted-types 'none'";

const HEADERS: [(&str, &str); 6] = [
    ("cache-control", "no-store"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    // With `no-referrer`, browsers would send `Origin: null` to the API too.
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("x-dns-prefetch-control", "off"),
];

pub struct Request {
    head: RequestHead,
    pub exchange: Exchange,
}

pub struct Response {
    status: u16,
    media_type: &'static str,
    pub policy: &'static str,
    body: Vec<u8>,
}

impl Request {
    pub fn new(exchange: Exchange) -> Self {
        Self { head: exchange.head(), exchange }
    }

    pub fn path(&self) -> &str {
        self.head.target.split('?').next().unwrap_or_default()
    }

    pub fn query(&self, name: &str) -> Option<String> {
        let mut pairs = form_urlencoded::parse(self.head.target.split_once('?')?.1.as_bytes());
        pairs.find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
    }

    pub fn headers(&self, name: &str) -> Vec<&str> {
        self.head.headers.iter().filter(|(key, _)| key == name).map(|(_, value)| value.as_str()).collect()
    }

    pub fn require_method(&self, method: &str) -> Result<()> {
        match self.head.method == method {
            true => Ok(()),
            false => Err(Error::failed("WRONG_METHOD", format!("use {method} here"))),
        }
    }

    pub async fn json<T: DeserializeOwned>(&self) -> Result<T> {
        let body = self.exchange.body(MAX_JSON_BYTES).await?;
        serde_json::from_slice(&body).map_err(|error| usage(format!("the request cannot be read: {error}")))
    }

    pub fn respond(&self, Response { status, media_type, policy, body }: Response) {
        let own = [("content-type", media_type), ("content-security-policy", policy)];
        let headers: Vec<_> =
            HEADERS.iter().chain(&own).map(|&(name, value)| (name.into(), value.into())).collect();
        if let Err(error) = self.exchange.respond(status, &headers, &body) {
            tenon_sdk::warn!("{error}");
        }
    }
}

impl Response {
    pub fn new(media_type: &'static str, body: impl Into<Vec<u8>>) -> Self {
        Self { status: 200, media_type, policy: POLICY, body: body.into() }
    }

    pub fn json(value: &impl Serialize) -> Result<Self> {
        let body = serde_json::to_vec(value).map_err(|error| Error::failed("INTERNAL", error.to_string()))?;
        Ok(Self::new("application/json", body))
    }

    pub fn failure(error: Error) -> Self {
        let status = match error.code() {
            "UNAUTHORIZED" => 401,
            "FORBIDDEN" | "DENIED" => 403,
            "NOT_FOUND" => 404,
            "WRONG_METHOD" => 405,
            "TOO_LARGE" => 413,
            "INTERNAL" => 500,
            "UNAVAILABLE" => 503,
            _ => 400,
        };
        let body = json!({ "code": error.code(), "message": error.to_string() }).to_string();
        Self { status, ..Self::new("application/json", body) }
    }
}
