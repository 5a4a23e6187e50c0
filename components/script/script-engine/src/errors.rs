//! Exceptions as the kernel's errors, and the other way round.

use boa_engine::{Context, JsError, JsObject, JsResult, JsString, JsValue, js_string};
use tenon_sdk::Error;

use crate::script;

/// An exception may quote a whole file.
const MAX_MESSAGE_BYTES: usize = 16 << 10;
const MAX_FRAMES: usize = 5;

/// Keeps the `code` of what was thrown, so that a denial which is not caught stays a denial.
pub fn for_caller(error: JsError, cx: &mut Context) -> Error {
    let thrown = catch(error, cx);
    let message = describe(&thrown, cx);
    match text_of(&thrown, "code", cx).as_deref() {
        Some("DENIED") => Error::Denied(message),
        Some("UNAVAILABLE") => Error::Unavailable(message),
        Some("CANCELLED") => Error::Cancelled,
        code => Error::failed(code.unwrap_or("SCRIPT_ERROR"), message),
    }
}

/// For an exception that has no caller to go to.
pub fn report(error: JsError, cx: &mut Context) {
    match for_caller(error, cx) {
        Error::Cancelled => {}
        error => tenon_sdk::warn!("uncaught: {error}"),
    }
}

/// Boa lets no script catch the breach of a limit, and leaves the promises on its way unsettled for
/// good. So the plugin ends, which answers all of its callers.
fn catch(error: JsError, cx: &mut Context) -> JsValue {
    error.into_opaque(cx).unwrap_or_else(|breach| {
        let text = breach.to_string();
        eprintln!("{}{}", text.lines().next().unwrap_or_default(), frames(&text));
        std::process::abort()
    })
}

/// Its text, then its place in the original source.
pub fn describe(thrown: &JsValue, cx: &mut Context) -> String {
    let mut text = match (text_of(thrown, "name", cx).as_deref(), text_of(thrown, "message", cx)) {
        (None | Some("Error"), Some(message)) => message,
        (Some(name), Some(message)) => format!("{name}: {message}"),
        _ => thrown.as_string().map_or_else(|| thrown.display().to_string(), |it| it.to_std_string_lossy()),
    };
    text.truncate(text.floor_char_boundary(MAX_MESSAGE_BYTES));
    text + &frames(&text_of(thrown, "stack", cx).unwrap_or_default())
}

fn text_of(value: &JsValue, property: &str, cx: &mut Context) -> Option<String> {
    Some(value.as_object()?.get(JsString::from(property), cx).ok()?.as_string()?.to_std_string_lossy())
}

/// The script's own frames, out of Boa's lines of the form `at name (file:line:column)`.
fn frames(stack: &str) -> String {
    let frame = |line: &str| {
        let (function, place) = line.trim().strip_prefix("at ")?.strip_suffix(')')?.split_once(" (")?;
        let (place, column) = place.rsplit_once(':')?;
        let (file, line) = place.rsplit_once(':')?;
        let (line, column) = script::original(file, line.parse().ok()?, column.parse().ok()?)?;
        Some(match function {
            "<main>" => format!("\n    at {file}:{line}:{column}"),
            _ => format!("\n    at {function} ({file}:{line}:{column})"),
        })
    };
    let mut frames: Vec<_> = stack.lines().filter_map(frame).collect();
    frames.dedup();
    frames[..frames.len().min(MAX_FRAMES)].concat()
}

/// An `Error` that records where the script is now, for a call that may fail later.
pub fn blank(cx: &mut Context) -> JsResult<JsObject> {
    cx.intrinsics().constructors().error().constructor().construct(&[], None, cx)
}

pub fn fill(blank: JsObject, error: &Error, cx: &mut Context) -> JsResult<JsValue> {
    blank.set(js_string!("message"), JsString::from(error.to_string()), true, cx)?;
    blank.set(js_string!("code"), JsString::from(error.code()), true, cx)?;
    Ok(blank.into())
}
