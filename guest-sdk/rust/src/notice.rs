//! Tells the person something that the model does not see, such as a file that was skipped.
//!
//! A notice is the event `notice/show {level, text}` in the session's log, which every front end shows.
//! The row needs `import: [tenon:agent/session-writer]` and `allow: { append: [notice/show] }`. A notice
//! that cannot be logged goes to `TENON_LOG` instead, so that telling never fails the work.

use serde_json::json;

use crate::types::Item;
use crate::{Scope, session_writer};

pub const EVENT: &str = "notice/show";
const MAX_BYTES: usize = 4096;

pub async fn info(scope: &Scope, text: impl AsRef<str>) {
    show(scope, "info", text.as_ref()).await;
}

pub async fn warn(scope: &Scope, text: impl AsRef<str>) {
    show(scope, "warning", text.as_ref()).await;
}

pub async fn error(scope: &Scope, text: impl AsRef<str>) {
    show(scope, "error", text.as_ref()).await;
}

async fn show(scope: &Scope, level: &str, text: &str) {
    let text = &text[..text.floor_char_boundary(MAX_BYTES)];
    let event = Item::event(EVENT, json!({ "level": level, "text": text }));
    if session_writer::append(scope, vec![event], false).await.is_err() {
        crate::warn!("{text}");
    }
}
