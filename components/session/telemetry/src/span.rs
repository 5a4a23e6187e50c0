//! Making spans.

use tenon_sdk::abridge;
use tenon_sdk::serde_json::Value;
use uuid::Uuid;

use crate::otlp::{KIND_INTERNAL, KeyValue, STATUS_ERROR, Scalar, Span, Status};
use crate::{export, settings};

const MAX_NAME_CHARS: usize = 128;
const MAX_CONTENT_BYTES: usize = 8 << 10;

/// What a span's children need of it.
#[derive(Clone)]
pub struct Parent {
    trace_id: Vec<u8>,
    span_id: Vec<u8>,
}

impl Parent {
    pub fn of_new_trace() -> Self {
        Self { trace_id: Uuid::new_v4().into_bytes().into(), span_id: Vec::new() }
    }

    /// Reads a W3C `traceparent`.
    pub fn parse(header: &str) -> Option<Self> {
        let [_version, trace, span, _flags] = header.trim().split('-').collect::<Vec<_>>()[..] else {
            return None;
        };
        let id = |hex: &str, bytes: usize| {
            let id = u128::from_str_radix(hex, 16).ok().filter(|&id| id != 0 && hex.len() == 2 * bytes)?;
            Some(id.to_be_bytes()[16 - bytes..].to_vec())
        };
        Some(Self { trace_id: id(trace, 16)?, span_id: id(span, 8)? })
    }

    pub fn begin(&self, name: &str, session: &str, time_ms: u64) -> Span {
        let mut span = Span {
            trace_id: self.trace_id.clone(),
            span_id: Uuid::new_v4().as_bytes()[8..].into(),
            parent_span_id: self.span_id.clone(),
            name: name.into(),
            kind: KIND_INTERNAL,
            start_time_unix_nano: time_ms * 1_000_000,
            ..Span::default()
        };
        span.set("gen_ai.conversation.id", &session.into());
        span
    }

    pub fn begin_operation(&self, operation: &str, session: &str, time_ms: u64) -> Span {
        let mut span = self.begin(operation, session, time_ms);
        span.set("gen_ai.operation.name", &operation.into());
        span
    }
}

impl Span {
    pub fn as_parent(&self) -> Parent {
        Parent { trace_id: self.trace_id.clone(), span_id: self.span_id.clone() }
    }

    /// For a name, a code or a number. Anything else is left out.
    pub fn set(&mut self, key: &str, value: &Value) {
        let text = value.as_str().map(|text| Scalar::Text(text.chars().take(MAX_NAME_CHARS).collect()));
        self.attributes.extend(text.or(value.as_i64().map(Scalar::Integer)).map(|it| KeyValue::new(key, it)));
    }

    /// As `set`, and the value also ends the span's name.
    pub fn set_subject(&mut self, key: &str, value: &Value) {
        self.name
            .extend(value.as_str().iter().flat_map(|it| " ".chars().chain(it.chars().take(MAX_NAME_CHARS))));
        self.set(key, value);
    }

    /// All that a person, a model or a tool wrote goes through here, and only if the user asked for it.
    pub fn set_content(&mut self, key: &str, content: impl FnOnce() -> String) {
        if settings().content {
            self.attributes.push(KeyValue::new(key, Scalar::Text(content())));
        }
    }

    pub fn fail(&mut self, code: &Value) {
        self.set("error.type", code);
        self.status = Some(Status { code: STATUS_ERROR });
    }

    pub fn end(mut self, time_ms: u64) {
        self.end_time_unix_nano = self.start_time_unix_nano.max(time_ms * 1_000_000);
        export::add(self);
    }
}

pub fn shortened(text: &str) -> String {
    abridge(text, MAX_CONTENT_BYTES, "The session's log has all of it")
}
