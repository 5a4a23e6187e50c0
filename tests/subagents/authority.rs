//! A subagent can never do more than the agent that started it.

use super::*;
use crate::scripts::with_script;

fn write(path: &str) -> Value {
    json!({ "file_path": path, "content": "x" })
}

#[test]
fn a_subagent_has_its_parents_permission() {
    for (permission, inside, outside) in
        [("read-only", false, false), ("workspace-write", true, false), ("danger-full-access", true, true)]
    {
        let rig = Rig::new();
        let beyond = rig.root.join("beyond.txt");
        let cast = Cast::new()
            .calls(MAIN, "subagent", awaited("a", json!({})))
            .calls("a", "write", write("inside.txt"))
            .calls("a", "bash", json!({ "command": format!("touch {}", beyond.display()) }))
            .says("a", "Tried.");
        play(&rig, cast, &["--permission", permission]);
        assert_eq!((rig.path("inside.txt").exists(), beyond.exists()), (inside, outside), "{permission}");
    }
}

#[test]
fn read_only_and_the_tool_list_hold_for_all_that_a_subagent_starts() {
    let rig = configured(
        json!({ "max-depth": 2, "agents": { "coder": { "summary": "Codes.", "preset": "code" } } }),
    );
    let limits = json!({ "read_only": true, "tools": ["subagent", "write", "run_*"] });
    let program = "for (const [name, args] of [['write', { file_path: 'b.txt', content: 'x' }], \
        ['bash', { command: 'true' }]]) await tools[name](args).catch((error) => console.log(error.message))";
    let cast = Cast::new()
        .calls(MAIN, "subagent", awaited("a", limits))
        .calls("a", "bash", json!({ "command": "touch a.txt" }))
        .calls("a", "write", write("a.txt"))
        .calls(
            "a",
            "subagent",
            awaited("b", json!({ "agent": "coder", "tools": ["run_code", "write", "bash*"] })),
        )
        .calls("b", "run_code", json!({ "code": program }))
        .says("b", "Tried.")
        .says("a", "Tried.")
        .calls(MAIN, "write", write("main.txt"));
    let run = play(&rig, cast, &["--permission", "danger-full-access"]);

    for part in ["a", "b"] {
        let results = results_of(&run, part).join("\n");
        assert_contains(&results, "`bash` is not open to you");
        assert_contains(&results, "the sandbox denied writing");
    }
    assert_eq!(["a.txt", "b.txt", "main.txt"].map(|name| rig.path(name).exists()), [false, false, true]);
}

#[test]
fn a_subagent_that_is_taken_up_again_gets_todays_permission() {
    let (rig, idle) = (Rig::new(), Gate::default());
    play(&rig, Cast::new().calls(MAIN, "subagent", awaited("a", json!({}))).says("a", "Ready."), &[]);
    let cast = Cast::new()
        .calls(MAIN, "send_message", json!({ "agent_id": log_of(&rig, "a").id(), "message": "Write." }))
        .opens(MAIN, &idle, text("Waiting."))
        .awaits("a", &idle, |_| Reply::new().call("write", write("a.txt")))
        .says("a", "Tried.");
    let run = play(&rig, cast, &["--continue", "--permission", "read-only"]);
    assert_contains(&results_of(&run, "a")[0], "the sandbox denied writing");
}

#[test]
fn no_agent_can_take_up_a_session_that_is_not_its_subagent() {
    let rig = Rig::new();
    play(&rig, Cast::new().calls(MAIN, "subagent", awaited("a", json!({}))).says("a", "Ready."), &[]);
    let others = [MAIN, "a"].map(|part| json!({ "agent_id": log_of(&rig, part).id(), "message": "Hello." }));
    let cast = others.into_iter().fold(Cast::new(), |cast, other| cast.calls(MAIN, "send_message", other));
    for result in results_of(&play(&rig, cast, &[]), MAIN) {
        assert_contains(&result, "this agent has no subagent");
    }
}

#[test]
fn another_providers_model_needs_the_persons_leave() {
    let cast = || {
        let other = awaited("a", json!({ "model": "anthropic/claude-test" }));
        Cast::new().calls(MAIN, "subagent", other).says("a", "From afar.")
    };
    let run = play(&Rig::new().env("ANTHROPIC_API_KEY", "other-key"), cast(), &[]);
    assert_contains(&results_of(&run, MAIN)[0], "is not a model of deepseek");

    let rig =
        configured(json!({ "models": ["anthropic/claude-test"] })).env("ANTHROPIC_API_KEY", "other-key");
    let run = play(&rig, cast(), &[]);
    assert_eq!(last_of(&run, "a").header("x-api-key"), Some("other-key"));
    assert_eq!(last_of(&run, MAIN).header("x-api-key"), Some(Rig::API_KEY));
}

#[test]
fn plan_mode_holds_for_subagents_of_any_preset_and_for_workflows() {
    let rig = configured(json!({ "agents": { "plain": { "summary": "Plain.", "preset": "minimal" } } }));
    let cast = Cast::new()
        .calls(MAIN, "subagent", awaited("a", json!({ "agent": "plain" })))
        .calls("a", "bash", json!({ "command": "touch a.txt" }))
        .says("a", "Tried.")
        .calls(MAIN, "workflow", json!({ "script": "return agent('[b] Write.')", "meta": { "name": "w" } }))
        .calls("b", "write", write("b.txt"))
        .says("b", "Tried.")
        .says(MAIN, "Done.");
    let run = rig.script(cast.script()).run(&["run", "--permission", "danger-full-access", "/plan look"]);

    assert_eq!(run.answer(), "Done.");
    assert_contains(&results_of(&run, "a")[0], "Read-only file system");
    assert_contains(&results_of(&run, "b")[0], "the sandbox denied writing");
    assert!(!rig.path("a.txt").exists() && !rig.path("b.txt").exists());
    assert!(!last_of(&run, "b").tool_names().contains(&"exit_plan_mode"));
}

#[test]
fn a_subagents_request_for_more_is_put_to_the_person() {
    let rig = Rig::new();
    let touch = |name: &str| {
        let command = format!("touch {}", rig.root.join(name).display());
        json!({ "command": command, "sandbox_permissions": "danger-full-access", "justification": "it lies outside" })
    };
    let cast = Cast::new()
        .calls(MAIN, "subagent", awaited("a", json!({})))
        .calls("a", "bash", touch("allowed.txt"))
        .calls("a", "bash", touch("refused.txt"))
        .says("a", "For the parent alone.")
        .says(MAIN, "Done.");
    let mut terminal = Terminal::start(rig.script(cast.script()), &[]);
    terminal
        .enter("go")
        .expect("For a subagent:")
        .expect("allowed.txt")
        .answer("y")
        .expect("refused.txt")
        .answer("n")
        .expect("Done.")
        .quit();

    assert_eq!(["allowed.txt", "refused.txt"].map(|name| rig.root.join(name).exists()), [true, false]);
    assert_eq!(log_of(&rig, "a").data_of("approval/decided").len(), 2);
}

#[test]
fn plan_mode_also_binds_a_subagent_that_is_at_work_already() {
    let (rig, planning) = (Rig::new(), Gate::default());
    let cast = Cast::new()
        .calls(MAIN, "subagent", task("a"))
        .says(MAIN, "Waiting.")
        .awaits("a", &planning, |_| Reply::new().call("write", write("a.txt")))
        .says("a", "Tried.")
        .says(MAIN, "Done.");
    let mut terminal = Terminal::start(rig.script(cast.script()), &[]);
    terminal.enter("go").expect("Waiting.").enter("/plan").expect("Plan mode is on");
    planning.open();
    crate::support::wait_until("the parent has the report", || rig.model.request_count() == 5);

    assert_contains(&log_of(&rig, "a").text, "the sandbox denied writing");
    assert!(!rig.path("a.txt").exists());
}

#[test]
fn a_narrowed_call_starts_a_narrowed_subagent_and_cannot_direct_a_wider_one() {
    let narrowing = "export function apply(ctx) { ctx.on('execute', (call, next) =>
        call.arguments.includes('narrowly') ? ctx.scope.narrow([], false).run(next) : next()); }";
    let rig = with_script(Rig::new(), "narrowing", narrowing, "grants: { listen: [tenon:agent/execute] }");
    let refused = Gate::default();
    let cast = Cast::new()
        .calls(MAIN, "subagent", task("wide"))
        .calls(MAIN, "subagent", awaited("narrowly", json!({})))
        .calls("narrowly", "write", write("narrow.txt"))
        .says("narrowly", "Tried.")
        .then_with(MAIN, |request| {
            Reply::new().call("send_message", json!({ "agent_id": started(request), "message": "narrowly" }))
        })
        .opens(MAIN, &refused, text("Waiting."))
        .awaits("wide", &refused, |_| Reply::new().call("write", write("wide.txt")))
        .says("wide", "Written.");
    let run = play(&rig, cast, &[]);

    assert_contains(&results_of(&run, MAIN)[2], "can do more than you can now");
    assert_eq!(["narrow.txt", "wide.txt"].map(|name| rig.path(name).exists()), [false, true]);
}

#[test]
fn an_allow_rule_raises_a_subagent_unless_it_is_read_only() {
    for read_only in [false, true] {
        let rule = json!({ "command": "touch", "permission": "danger-full-access" });
        let rig =
            Rig::new().patch(&json!([{ "id": "permissions", "config": { "allow": [rule] } }]).to_string());
        let touch = json!({ "command": "touch a.txt", "sandbox_permissions": "danger-full-access", "justification": "to write" });
        let cast = Cast::new()
            .calls(MAIN, "subagent", awaited("a", json!({ "read_only": read_only })))
            .calls("a", "bash", touch)
            .says("a", "Tried.");
        let run = play(&rig, cast, &[]);
        assert_eq!(results_of(&run, "a")[0].contains("there is nobody to ask"), read_only);
        assert_eq!(rig.path("a.txt").exists(), !read_only);
    }
}
