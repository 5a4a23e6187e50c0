//! Plugins in several languages around one service.

use serde_json::json;

use super::workshop::{self, PYTHON, QJS};
use super::{SERVICES, call_each, define_row, probed};
use crate::support::fixture;

const RESPELL: &str = r##"
import * as world from "#world";

export const lookup = {
  respell: (scope, term) => world.lookup.respell(scope, term.replace("mortice", "mortise")),
};
"##;

#[test]
fn python_uses_a_rust_service_whose_own_event_javascript_intercepts() {
    let rig = workshop::project(&QJS);
    let event = "acme:spelling/lookup@1.0.0";
    rig.write("hello/wit/deps/spelling.wit", include_str!("../fixtures/glossary/wit/spelling.wit"));
    rig.write("hello/wit/world.wit", format!("package a:b; world w {{ import {event}; export {event}; }}"));
    rig.write("hello/plugin.mjs", RESPELL);
    rig.plugin(&["build", "hello"]).assert_code(0);

    let event = ["acme:spelling/lookup"];
    let rows = json!([{ "insert": [
        { "id": "glossary", "name": fixture("glossary"), "grants": { "provide": SERVICES, "import": event } },
        { "id": "respell", "name": rig.path("hello/plugin.wasm"), "grants": { "import": event, "listen": event } },
        define_row(&PYTHON, json!({})),
    ] }]);
    let calls = [
        ("teach", json!({ "term": "mortise", "meaning": "A slot." })),
        ("define", json!({ "term": "mortice" })),
    ];
    let rig = rig.patch(&rows.to_string());
    assert_eq!(call_each(&rig, &calls).tool_texts(), ["Learnt.", "A slot."]);

    let rig = rig.patch("- { id: respell, disabled: true }");
    assert_eq!(call_each(&rig, &calls).tool_texts(), ["Learnt.", "Error: the glossary has no `mortice`"]);
}

const SHOUT: &str = r#"
import type { Ctx } from "tenon";

export function apply(ctx: Ctx) {
  ctx.on("pre-execute", (call, next) =>
    next(call.name === "bash" ? { ...call, arguments: call.arguments.replace("quiet", "LOUD") } : call));
}
"#;

/// The model calls Python's tool `shell`, so only Python's call to the service `tools` names `bash`.
#[test]
fn python_uses_a_rust_service_that_typescript_intercepts() {
    let rig = probed(&PYTHON);
    let calls = [("shell", json!({ "command": "printf quiet" }))];
    assert_eq!(call_each(&rig, &calls).tool_texts(), ["quiet"]);

    rig.write("shout/plugin.ts", SHOUT);
    rig.plugin(&["build", "shout"]).assert_code(0);
    let grants = json!({ "listen": ["tenon:agent/pre-execute"] });
    let row = json!({ "id": "shout", "name": rig.path("shout/plugin.wasm"), "grants": grants });
    let rig = rig.patch(&json!([{ "insert": [row] }]).to_string());
    assert_eq!(call_each(&rig, &calls).tool_texts(), ["LOUD"]);
}
