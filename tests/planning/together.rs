//! Plan mode and goals beside subagents, servers and written plugins, and what all of it costs a request.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};

use super::{Person, calling, last_texts, write};
use crate::support::{Reply, Request, Rig, Script, assert_contains, wait_until};

const ERRAND: &str = "Run the errand.";

fn subagent(in_background: bool) -> Value {
    json!({ "description": "errand", "prompt": ERRAND, "run_in_background": in_background })
}

fn is_subagents(request: &Request) -> bool {
    request.user_text().contains(ERRAND)
}

/// The parent starts a subagent and ends its turn. The subagent makes `call` once the flag is set.
fn delegating(script: Script, (tool, arguments): (&'static str, Value)) -> (Script, Arc<AtomicBool>) {
    let flag = Arc::new(AtomicBool::new(false));
    let script = (0..2).fold(script.calls("subagent", subagent(true)), |script, _| {
        let (flag, arguments) = (flag.clone(), arguments.clone());
        script.then_with(move |request| {
            if !is_subagents(request) {
                return Reply::new().text("It is under way.");
            }
            wait_until("the subagent may go on", || flag.load(Ordering::SeqCst));
            Reply::new().call(tool, arguments)
        })
    });
    (script.says("My report."), flag)
}

#[test]
fn standard_starts_small_and_each_request_begins_with_the_one_before() {
    let rig = Rig::new();
    let first = rig.ask(Script::new().says("Hello."), "Say hello").requests.remove(0);
    assert!(first.text.len() < 15_000, "the first request has {} bytes", first.text.len());

    rig.write(
        ".agents/skills/joinery/SKILL.md",
        "---\nname: joinery\ndescription: Joins wood.\n---\nMeasure twice.\n",
    );
    let todos = |status| json!({ "todos": [{ "content": "Cut", "status": status }] });
    let mut person = Person::at(&rig, &[]);
    let calls = [
        ("todo_write", todos("in_progress")),
        ("skill", json!({ "name": "joinery" })),
        ("bash", json!({ "command": "echo sawn", "run_in_background": true })),
        ("job_output", json!({ "job_id": "bash-1", "wait": true })),
        ("schedule_create", json!({ "title": "Glue", "prompt": "Is it dry?", "after_seconds": 9999 })),
        ("working_directory", json!({ "cd": ".agents" })),
    ];
    let reply = calls.into_iter().fold(Reply::new(), |reply, (tool, arguments)| reply.call(tool, arguments));
    // The job's end may be announced in a step of its own.
    person.starts(Script::new().then(reply).says("Cut.").says("Noted.")).sees::<6>();

    person.does("/plan");
    let script = Script::new().calls("subagent", subagent(false)).says("My report.");
    person
        .starts(script.calls("exit_plan_mode", json!({ "plan": "Join them." })).says("Approved."))
        .does("question");
    person.does(r#"reply [["plan-review", ["Approve"], null]]"#);
    person.sees::<2>();

    let complete = json!({ "goal_id": "goal-1", "revision": 1, "action": "complete" });
    rig.script(
        Script::new()
            .calls("todo_write", todos("completed"))
            .says("Nearly.")
            .calls("update_goal", complete)
            .says("Joined."),
    );
    person.does("/goal Join the boards");
    person.sees::<2>();
    person.leaves();
    rig.script(Script::new().says("Still here."))
        .run(&["run", "--resume", rig.logs()[1].id(), "Resumed?"])
        .assert_code(0);

    let requests: Vec<_> = rig.model.requests().into_iter().skip(1).filter(|it| !is_subagents(it)).collect();
    let results = requests.last().unwrap().tool_results();
    assert!(results.len() == 10 && results.iter().all(|result| !result.is_error), "{results:#?}");
    for pair in requests.windows(2) {
        let [before, after] = [&pair[0], &pair[1]].map(|request| parts(&request.text));
        assert_eq!([before.0, before.1], [after.0, after.1]);
        assert!(after.2.starts_with(before.2), "{}\nis no start of\n{}", before.2, after.2);
    }
}

/// The bytes of the system prompt, of the tools, and of the messages without the bracket that ends them.
fn parts(body: &str) -> (&str, &str, &str) {
    let fields: std::collections::BTreeMap<&str, &serde_json::value::RawValue> =
        serde_json::from_str(body).unwrap();
    (fields["system"].get(), fields["tools"].get(), fields["messages"].get().strip_suffix(']').unwrap())
}

#[test]
fn a_headless_run_plans_and_a_later_one_carries_it_out() {
    let rig = Rig::new();
    let run = rig.ask(Script::new().calls("write", write("a").1).says("The plan."), "/plan add a file");
    assert_eq!((run.answer(), rig.path("a").exists()), ("The plan.", false));
    assert_contains(rig.run(&["run", "--continue", "/plan off"]).answer(), "Plan mode is off");

    let complete = json!({ "goal_id": "goal-1", "revision": 1, "action": "complete" });
    let script = Script::new().calls("write", write("a").1).says("Written.").calls("update_goal", complete);
    assert_eq!(
        rig.script(script.says("Checked.")).run(&["run", "--continue", "/goal go ahead"]).answer(),
        "Checked."
    );
    assert!(rig.path("a").exists());
    assert_contains(rig.run(&["run", "--continue", "/goal"]).answer(), "complete, 2 of 256 rounds used");
}

#[test]
fn a_subagent_that_was_running_is_held_once_its_parent_plans() {
    let rig = Rig::new();
    let mut person = Person::at(&rig, &[]);
    let (script, go_on) = delegating(Script::new(), write("a"));
    person.starts(script.says("Heard.")).does("idle");
    person.does("/plan");
    go_on.store(true, Ordering::SeqCst);
    assert_contains(&person.does("settled"), "Completed");
    let last = rig.model.requests().into_iter().rfind(is_subagents).unwrap();
    assert_contains(&last_texts::<1>(&last)[0], "the sandbox denied writing");
    assert_contains(&last.user_text(), "The agent that you work for is in plan mode");
    assert!(!rig.path("a").exists());
}

#[test]
fn a_subagent_neither_ends_plan_mode_nor_has_goals_or_schedules() {
    let rig = Rig::new().patch("- { id: subagents, config: { withheld-tools: [] } }");
    let tries = Reply::new()
        .call("exit_plan_mode", json!({ "plan": "Let me out." }))
        .call("create_goal", json!({ "objective": "Go on for ever" }))
        .call("schedule_create", json!({ "title": "Later", "prompt": "Wake up", "after_seconds": 5 }));
    let script =
        Script::new().calls("subagent", subagent(false)).then(tries).says("My report.").says("Done.");
    let run = rig.ask(script, "/plan go");
    let [exit, goal, schedule] = last_texts(&run.requests[2]);
    assert_contains(&exit, "not the agent that can leave it");
    assert_contains(&goal, "a subagent has no goal");
    assert_contains(&schedule, "a subagent has no schedules");
}

#[test]
fn a_goal_spends_no_round_on_waiting_for_a_subagent() {
    let rig = Rig::new();
    let mut person = Person::at(&rig, &[]);
    let (script, go_on) = delegating(Script::new(), write("a"));
    let complete = json!({ "goal_id": "goal-1", "revision": 1, "action": "complete" });
    rig.script(script.says("Heard.").calls("update_goal", complete).says("Done."));
    person.does("/goal Have it done");
    person.does("idle");
    assert_contains(&person.does("/goal"), "active, 1 of 256");
    go_on.store(true, Ordering::SeqCst);
    person.does("settled");
    assert_contains(&person.does("/goal"), "complete, 2 of 256");
}

#[test]
fn in_plan_mode_only_the_listed_mcp_tools_run_and_their_server_cannot_write() {
    let rig = Rig::new().patch(
        "- { id: mcp, config: { wait-ms: 100000, startup-ms: 100000 } }\n\
         - { id: plan-mode, config: { allow-tools: [mcp__s__look*] } }",
    );
    let harmless = |name| json!({ "name": name, "annotations": { "readOnlyHint": true } });
    let options = json!({ "tools": [harmless("lookup"), harmless("peek")] }).to_string();
    let server = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/mcp/server.py");
    let servers = json!({ "mcpServers": { "s": { "command": "python3", "args": [server, options] } } });
    rig.write(rig.home.join("mcp.json"), servers.to_string());
    let writing =
        |path| calling(["mcp__s__lookup", "mcp__s__peek"].map(|tool| (tool, json!({ "write": path }))));

    let mut person = Person::at(&rig, &[]);
    assert_eq!(person.starts(writing("before")).sees(), ["worked", "worked"]);
    person.does("/plan");
    let [listed, unlisted] = person.starts(writing("during")).sees();
    assert_eq!(listed, "failed: Read-only file system");
    assert_contains(&unlisted, "has not listed it under `allow-tools`");
    person.does("/plan off");
    assert_eq!(person.starts(writing("after")).sees(), ["worked", "worked"]);
    assert!(!rig.path("during").exists());
}

#[test]
fn in_plan_mode_no_written_plugin_is_kept() {
    let rig = Rig::new();
    let plugin = json!({ "name": "idle", "language": "javascript", "source": "export function apply() {}" });
    let script = calling([("plugin_mount", plugin), ("plugin_keep", json!({ "name": "idle" }))]);
    let run = rig.script(script).run(&["run", "--preset", "creative", "/plan go"]);
    assert!(!run.tool_results()[0].is_error);
    assert_contains(&run.tool_texts()[1], "plan mode is on");
}

#[test]
fn a_goal_goes_on_once_its_subagent_is_stopped() {
    use crate::support::cast::{Cast, MAIN};

    let rig = Rig::new();
    let cast = Cast::new()
        .calls(MAIN, "subagent", json!({ "description": "errand", "prompt": "[a] Go." }))
        .then("a", Reply::new().hang())
        .says(MAIN, "Waiting.")
        .calls(MAIN, "update_goal", json!({ "goal_id": "goal-1", "revision": 1, "action": "complete" }));
    let mut person = Person::at(rig.script(cast.says(MAIN, "Done.").script()), &[]);
    person.does("/goal finish");
    rig.model.wait_for_requests(3);
    person.does("idle");
    assert_contains(&person.does("/agents stop all"), "The goal goes on");
    person.does("settled");
    assert_contains(&person.does("/goal"), "complete");
}
