//! A server's answers as text.

use serde_json::Value;
use tenon_sdk::text::one_line;
use tenon_sdk::{Scope, abridge};

use crate::documents;
use crate::places::{Start, path_of, shortened};

pub const MAX_LINES: usize = 100;
const MAX_SYMBOLS: usize = 300;
const MAX_HOVER_BYTES: usize = 8 << 10;
/// By their number in the protocol, from 1.
const KINDS: &str = "file module namespace package class method property field constructor enum interface function \
    variable constant string number boolean array object key null variant struct event operator type-parameter";
/// Methods, constructors and functions, whose insides are no part of an outline.
const CALLABLE: [u64; 3] = [6, 9, 12];

pub fn capped(mut lines: Vec<String>, max: usize) -> String {
    if let more @ 1.. = lines.len().saturating_sub(max) {
        lines.truncate(max);
        lines.push(format!("[and {more} more]"));
    }
    lines.join("\n")
}

/// Each as `path:line:column: source`, those in the workspace first.
pub async fn locations(scope: &Scope, result: Value) -> String {
    let found = match result {
        Value::Array(found) => found,
        Value::Null => Vec::new(),
        one => vec![one],
    };
    let place = |it: &Value| match it.get("targetUri") {
        Some(uri) => (path_of(uri), Start::of(&it["targetSelectionRange"])),
        None => (path_of(&it["uri"]), Start::of(&it["range"])),
    };
    let (workspace, mut places) = (scope.ceiling().workspace, found.iter().map(place).collect::<Vec<_>>());
    places.sort_by_cached_key(|(path, start)| (shortened(path, &workspace) == path, path.clone(), *start));
    places.dedup();
    let mut lines = Vec::new();
    for in_one_file in places.chunk_by(|a, b| a.0 == b.0) {
        let path = &in_one_file[0].0;
        let text = if lines.len() < MAX_LINES { documents::read(scope, path).await.ok() } else { None };
        let source: Vec<_> = text.iter().flat_map(|text| text.lines()).collect();
        lines.extend(in_one_file.iter().map(|(_, start)| {
            let line = source.get(start.line).copied();
            format!(
                "{}:{}: {}",
                shortened(path, &workspace),
                start.shown(line),
                one_line(line.unwrap_or(""), 200)
            )
        }));
    }
    capped(lines, MAX_LINES)
}

pub fn hover(contents: &Value) -> String {
    let parts = contents.as_array().map_or(std::slice::from_ref(contents), Vec::as_slice);
    let parts: Vec<_> = parts.iter().filter_map(|part| part.as_str().or(part["value"].as_str())).collect();
    abridge(parts.join("\n\n").trim(), MAX_HOVER_BYTES, "Read its definition for the rest")
}

/// With a `workspace`, each is shown with its file.
pub fn symbols(result: &Value, workspace: Option<&str>) -> String {
    let mut lines = Vec::new();
    outline(result, workspace, 0, &mut lines);
    capped(lines, MAX_SYMBOLS)
}

fn outline(symbols: &Value, workspace: Option<&str>, depth: usize, lines: &mut Vec<String>) {
    for symbol in symbols.as_array().into_iter().flatten() {
        let number = symbol["kind"].as_u64().unwrap_or(0);
        let kind = KINDS.split(' ').nth((number as usize).wrapping_sub(1)).unwrap_or("symbol");
        let line = Start::of(symbol.get("selectionRange").unwrap_or(&symbol["location"]["range"])).line + 1;
        let file =
            workspace.map(|root| format!("{}:", shortened(&path_of(&symbol["location"]["uri"]), root)));
        let name = one_line(symbol["name"].as_str().unwrap_or_default(), 200);
        lines.push(format!("{}{}{line}: {kind} {name}", "  ".repeat(depth), file.unwrap_or_default()));
        if !CALLABLE.contains(&number) {
            outline(&symbol["children"], workspace, depth + 1, lines);
        }
    }
}
