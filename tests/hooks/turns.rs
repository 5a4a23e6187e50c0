//! Hooks around a session, a prompt and a turn.

use serde_json::json;

use super::{RECORD, prints, running, seen, with_hooks};
use crate::support::{Script, Terminal, assert_contains};

#[test]
fn session_hooks_add_context_once_and_know_a_resume_from_a_start() {
    let rig = with_hooks(&[
        ("SessionStart", "startup", "echo \"Project at $CLAUDE_PROJECT_DIR\""),
        ("SessionStart", "resume", "echo Welcome back"),
        ("UserPromptSubmit", "", "cat >>seen; echo It is Monday"),
        ("SessionEnd", "", RECORD),
    ]);
    let run = rig.ask(running(&["true"]), "first");
    let told = run.last_request().user_text();
    for context in [format!("Project at {}", rig.workspace.display()).as_str(), "It is Monday"] {
        assert_eq!(told.matches(context).count(), 1, "{told}");
    }
    assert!(!told.contains("Welcome back"));
    let run = rig.script(Script::new().says("Done.")).run(&["run", "--continue", "second"]);
    assert_contains(&run.last_request().user_text(), "Welcome back");
    let events: Vec<_> =
        seen(&rig).iter().map(|input| json!([input["hook_event_name"], input["prompt"]])).collect();
    let expected = json!([
        ["UserPromptSubmit", "first"],
        ["SessionEnd", null],
        ["UserPromptSubmit", "second"],
        ["SessionEnd", null]
    ]);
    assert_eq!(json!(events), expected);
}

#[test]
fn a_blocked_prompt_never_reaches_the_model() {
    let rig = with_hooks(&[(
        "UserPromptSubmit",
        "",
        "grep -q sk-live && { echo 'that is a key' >&2; exit 2; }; true",
    )]);
    let run = rig.ask(Script::new(), "use sk-live-123");
    assert_contains(&run.assert_code(1).stderr, "blocked the prompt: that is a key");
    let run = rig.script(Script::new().says("Fine.")).run(&["run", "--continue", "never mind"]);
    assert_eq!(run.answer(), "Fine.");
    assert!(!run.last_request().text.contains("sk-live"));
}

#[test]
fn a_stop_hook_keeps_the_turn_going_until_it_is_content() {
    let rig = with_hooks(&[("Stop", "", "cat >>seen; [ -e fixed ] || { echo 'tests fail' >&2; exit 2; }")]);
    let script = Script::new().says("Done?").calls("bash", json!({ "command": "touch fixed" })).says("Done!");
    let run = rig.ask(script, "go");
    assert_eq!(run.answer(), "Done!");
    assert_contains(&run.requests[1].user_text(), "tests fail");
    let inputs: Vec<_> =
        seen(&rig).iter().map(|it| json!([it["stop_hook_active"], it["last_assistant_message"]])).collect();
    assert_eq!(json!(inputs), json!([[false, "Done?"], [true, "Done!"]]));
}

#[test]
fn a_stop_hook_that_is_never_content_is_overruled() {
    let rig = with_hooks(&[("Stop", "", &prints(json!({ "decision": "block", "reason": "more" })))]);
    let run = rig.ask((0..9).fold(Script::new(), |script, _| script.says("Done.")), "go");
    assert_eq!((run.answer(), run.requests.len()), ("Done.", 9));
    assert_contains(&run.stderr, "kept this turn going 8 times");
}

#[test]
fn continue_false_ends_the_turn() {
    let rig = with_hooks(&[(
        "PostToolUse",
        "",
        &prints(json!({ "continue": false, "stopReason": "over budget" })),
    )]);
    let run = rig.ask(Script::new().calls("bash", json!({ "command": "true" })), "go");
    assert_contains(&run.assert_code(1).stderr, "a hook stopped the turn: over budget");
    assert_eq!(run.requests.len(), 1);
}

#[test]
fn session_start_runs_again_after_a_summary() {
    let rig = with_hooks(&[("SessionStart", "compact", "echo Remember the deadline")]);
    let long = "Words. ".repeat(2_000);
    rig.script(
        Script::new()
            .says(&format!("{long}First."))
            .says(&format!("{long}Second."))
            .says("Summary.")
            .says("Third."),
    );
    let mut terminal = Terminal::start(&rig, &[]);
    terminal.enter("one").expect("First.").enter("two").expect("Second.").enter("/compact");
    terminal.enter("three").expect("Third.").quit();
    let reminded: Vec<_> =
        rig.model.requests().iter().map(|request| request.text.contains("the deadline")).collect();
    assert_eq!(reminded, [false, false, false, true]);
}

#[test]
fn a_subagent_has_events_of_its_own_and_is_held_by_the_same_guards() {
    let events = ["SessionStart", "UserPromptSubmit", "SubagentStart", "SubagentStop", "Stop", "SessionEnd"];
    let mut hooks: Vec<_> = events.iter().map(|event| (*event, "", RECORD)).collect();
    hooks.push(("PreToolUse", "Bash", "cat >>seen; exit 2"));
    let rig = with_hooks(&hooks);
    let script = Script::new()
        .calls("subagent", json!({ "description": "try", "prompt": "Try it.", "run_in_background": false }))
        .calls("bash", json!({ "command": "touch ran" }));
    assert_eq!(rig.ask(script.says("Blocked.").says("Done."), "go").answer(), "Done.");
    assert!(!rig.path("ran").exists());
    let (seen, logs) = (seen(&rig), rig.logs());
    assert!(seen.iter().all(|input| input["session_id"] == logs[0].id()));
    let (events, child) =
        (seen.iter().map(|input| json!([input["hook_event_name"], input["agent_id"]])), logs[1].id());
    assert_eq!(
        json!(events.collect::<Vec<_>>()),
        json!([
            ["SessionStart", null],
            ["UserPromptSubmit", null],
            ["SubagentStart", child],
            ["PreToolUse", child],
            ["SubagentStop", child],
            ["Stop", null],
            ["SessionEnd", null],
        ])
    );
}

const KEY_GUARD: &str = "tee -a seen | grep -q sk-live && { echo 'that is a key' >&2; exit 2; }; true";

#[test]
fn a_goal_that_a_hook_blocks_reaches_the_model_by_no_way() {
    let rig = with_hooks(&[("UserPromptSubmit", "", KEY_GUARD)]);
    let go_on = |script, line| rig.script(script).run(&["run", "--continue", line]);
    assert_contains(&rig.ask(Script::new(), "/goal use sk-live-1").stderr, "that is a key");
    assert_contains(&go_on(Script::new(), "/goal resume").stderr, "that is a key");
    go_on(Script::new(), "/goal edit use sk-live-2").assert_code(0);
    let run = go_on(Script::new().calls("get_goal", json!({})).says("Hm."), "what is the goal?");
    assert!(!run.last_request().text.contains("sk-live"));

    go_on(Script::new(), "/goal edit use no key").assert_code(0);
    let run = go_on(
        Script::new().calls("get_goal", json!({})).says("1").says("2").says("3").says("4"),
        "/goal resume",
    );
    assert_contains(run.tool_texts().last().unwrap(), "Objective: use no key");
    assert_eq!(seen(&rig).iter().filter(|input| input["prompt"] == "use no key").count(), 1);
}

#[test]
fn what_is_piped_in_is_blocked_with_its_prompt() {
    let rig = with_hooks(&[("UserPromptSubmit", "", KEY_GUARD)]);
    let input = std::fs::File::open(rig.write("env", "KEY=sk-live-1")).unwrap();
    let run = rig.start(rig.command(&["run", "explain", "-"]).stdin(input)).finish();
    assert_contains(&run.assert_code(1).stderr, "that is a key");
    assert!(run.requests.is_empty());
}
