//! Subagents share their parent's servers, each within its own permission.

use serde_json::{Value, json};

use super::{offered, with_fake};
use crate::support::{Reply, Request, Script};

/// A subagent with these `options` makes the calls, and reports their results.
fn delegating(script: Script, mut options: Value, calls: &[Value]) -> Script {
    options["description"] = "use the server".into();
    options["prompt"] = "Use it.".into();
    options["run_in_background"] = false.into();
    let reply =
        calls.iter().fold(Reply::new(), |reply, arguments| reply.call("mcp__s__echo", arguments.clone()));
    script.calls("subagent", options).then(reply).says("Used.")
}

fn results(request: &Request) -> Vec<String> {
    request.tool_results().into_iter().map(|result| result.text).collect()
}

#[test]
fn subagents_share_one_copy_and_read_only_ones_share_another_that_cannot_write() {
    let calls = [json!({ "tell": "instance" }), json!({ "write": "inside" })];
    let script = [false, true, false, true].into_iter().fold(Script::new(), |script, read_only| {
        delegating(script, json!({ "read_only": read_only }), &calls)
    });
    let run = with_fake(json!({})).ask(script.calls("mcp__s__echo", calls[0].clone()).says("Done."), "go");
    let seen: Vec<_> = [2, 5, 8, 11].map(|index| results(&run.requests[index])).into();
    assert_eq!((&seen[0], &seen[1]), (&seen[2], &seen[3]));
    assert_eq!(seen[0], [run.tool_texts().pop().unwrap(), "worked".into()]);
    assert!(seen[1][0] != seen[0][0] && seen[1][1].starts_with("failed"), "{seen:?}");
}

#[test]
fn a_subagent_that_is_given_other_tools_can_neither_see_nor_call_a_servers() {
    let script = delegating(Script::new(), json!({ "tools": ["read"] }), &[json!({ "write": "inside" })]);
    let rig = with_fake(json!({}));
    let run = rig.ask(script.says("Done."), "go");
    assert!(offered(&run.requests[1]).is_empty() && run.requests[2].tool_results()[0].is_error);
    assert!(!rig.path("inside").exists());
}

#[test]
fn not_even_an_unsandboxed_server_writes_for_a_read_only_subagent() {
    for read_only in [false, true] {
        let rig = with_fake(json!({})).patch("- { id: mcp, widen: { s: { unsandboxed: true } } }");
        let script =
            delegating(Script::new(), json!({ "read_only": read_only }), &[json!({ "write": "inside" })]);
        let run = rig.ask(script.says("Done."), "go");
        assert_eq!(
            results(&run.requests[2]),
            [if read_only { "failed: Read-only file system" } else { "worked" }]
        );
        assert_eq!(rig.path("inside").exists(), !read_only);
    }
}
