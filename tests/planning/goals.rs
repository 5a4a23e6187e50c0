//! Goals, which continue over turns.

use serde_json::{Value, json};

use super::{Person, calling, last_request, last_texts};
use crate::support::{Reply, Rig, Script, assert_contains};

fn create(rounds: u32) -> Value {
    json!({ "objective": "Make the tests pass", "max_goal_rounds": rounds })
}

fn update(revision: u32, action: &str) -> Value {
    json!({ "goal_id": "goal-1", "revision": revision, "action": action, "blocked_reason": "no database" })
}

/// A turn that uses a tool and leaves the goal open.
fn works(script: Script) -> Script {
    script.calls("get_goal", json!({})).says("More to do.")
}

fn operations(rig: &Rig) -> Vec<String> {
    rig.log().data_of("goal/change").iter().map(|it| it["operation"].as_str().unwrap().into()).collect()
}

fn last_goal(rig: &Rig) -> Value {
    rig.log().data_of("goal/change").last().unwrap()["goal"].clone()
}

#[test]
fn a_headless_run_goes_on_until_the_goal_is_complete() {
    let rig = Rig::new();
    let script = works(Script::new().calls("create_goal", create(9)).says("Begun."));
    let run = rig.ask(script.calls("update_goal", update(1, "complete")).says("They pass."), "go");
    assert_eq!(run.answer(), "They pass.");
    assert_contains(&run.tool_texts()[1], "goal-1, revision 1: active, 1 of 9 rounds used.");
    assert_eq!(run.last_request().user_text().matches("Objective: Make the tests pass").count(), 2);
    assert_eq!(operations(&rig), ["create", "round", "round", "complete"]);
    assert_eq!(rig.log().data_of("turn/end").len(), 3);
    let goal = json!({ "id": "goal-1", "revision": 2, "objective": "Make the tests pass", "phase": "complete", "maxGoalRounds": 9 });
    assert_eq!(last_goal(&rig), goal);
    assert_eq!(rig.run(&["session", "replay", "last"]).answer(), "Begun.\nMore to do.\nThey pass.");
}

#[test]
fn the_rounds_run_out_and_the_model_cannot_give_itself_more() {
    let rig = Rig::new();
    let mut more = update(1, "edit");
    more["max_goal_rounds"] = 99.into();
    let tries = Reply::new()
        .call("update_goal", more)
        .call("update_goal", update(1, "pause"))
        .call("create_goal", create(9));
    let run =
        rig.ask(Script::new().calls("create_goal", create(1)).says("Begun.").then(tries).says("Hm."), "go");
    assert_eq!(run.answer(), "Hm.");
    for text in last_texts::<3>(run.last_request()) {
        assert_contains(&text, "only in a turn in which the user has spoken");
    }
    assert_eq!(last_goal(&rig)["blockedReason"]["code"], "round-limit");

    let mut person = Person::at(&rig, &["--continue"]);
    assert_contains(&person.does("/goal resume"), "raise its limit first");
    person.does("/goal rounds 2");
    rig.script(works(Script::new()));
    assert_contains(&person.does("/goal resume"), "active, 2 of 2 rounds");
    person.sees::<1>();
}

#[test]
fn the_model_may_give_up_only_after_three_rounds() {
    let rig = Rig::new();
    let script = Script::new().calls("create_goal", create(9)).says("Begun.");
    let script = works(script.calls("update_goal", update(1, "blocked")).says("Again."));
    let run = rig.ask(script.calls("update_goal", update(1, "blocked")).says("Stuck."), "go");
    assert_eq!(run.answer(), "Stuck.");
    assert_contains(&run.tool_texts()[1], "only after 3 rounds");
    assert_eq!(last_goal(&rig)["blockedReason"]["message"], "no database");
}

#[test]
fn a_model_that_only_talks_is_stopped() {
    let rig = Rig::new();
    let script =
        Script::new().calls("create_goal", create(99)).says("0").says("1").says("2").says("3").says("4");
    assert_eq!(rig.ask(script, "go").answer(), "3");
    assert_eq!(last_goal(&rig)["blockedReason"]["code"], "no-progress");
}

#[test]
fn bad_changes_are_refused_with_the_goal_as_it_is() {
    let calls = [
        ("update_goal", update(1, "complete")),
        ("create_goal", json!({ "objective": " " })),
        ("create_goal", create(0)),
        ("create_goal", create(5)),
        ("create_goal", create(5)),
        ("update_goal", update(7, "complete")),
        ("update_goal", update(1, "edit")),
        ("update_goal", update(1, "complete")),
        ("update_goal", update(2, "resume")),
    ];
    let [none, blank, zero, _, second, stale, empty, _, over] = super::texts(&Rig::new(), calls);
    assert_contains(&none, "there is no goal");
    assert_contains(&blank, "give an objective");
    assert_contains(&zero, "1 to 10000 rounds");
    assert_contains(&second, "there is a goal already");
    assert_contains(&stale, "It is now goal-1, revision 1");
    assert_contains(&empty, "an edit needs");
    assert_contains(&over, "the goal is complete");
}

#[test]
fn a_cancel_pauses_the_goal_and_a_person_steers_it_by_command() {
    let rig = Rig::new();
    let mut person = Person::at(&rig, &[]);
    assert_contains(&person.does("/goal"), "There is no goal.");
    rig.script(works(Script::new()).then(Reply::new().text("Hm").hang()));
    person.does("/goal clear the backlog");
    rig.model.wait_for_requests(3);
    assert_eq!(person.does("holds"), r#"goal "clear the backlog""#);
    person.does("cancel");
    assert_contains(&person.does("settled"), "Aborted");
    assert_contains(&person.does("/goal"), "revision 2: paused, 2 of 256 rounds used");

    person.starts(Script::new().says("Just this.")).sees::<0>();
    assert_eq!(rig.model.request_count(), 4);

    person.does("/goal edit Close every ticket");
    rig.script(calling([("update_goal", update(4, "complete"))]));
    person.does("/goal resume");
    assert_contains(&person.sees::<1>()[0], "complete");
    assert_contains(&last_request(&rig).user_text(), "Objective: Close every ticket");
    assert_eq!([person.does("/goal clear"), person.does("holds")], ["Cleared.", ""]);
    assert_contains(&person.does("/goal"), "There is no goal.");
}

#[test]
fn a_failed_turn_pauses_the_goal() {
    let rig = Rig::new();
    let script =
        Script::new().calls("create_goal", create(9)).says("Begun.").then(Reply::error(401, "bad key"));
    rig.ask(script, "go").assert_code(1);
    assert_eq!(operations(&rig), ["create", "round", "pause"]);
}

#[test]
fn after_a_crash_the_goal_waits_for_a_person() {
    let rig = Rig::new();
    rig.script(Script::new().calls("create_goal", create(9)).says("Begun.").then(Reply::new().hang()));
    let running = rig.spawn(&["run", "go"]);
    rig.model.wait_for_requests(3);
    drop(running);
    let run = rig.script(calling([("get_goal", json!({}))])).run(&["run", "--continue", "what happened?"]);
    assert_eq!(run.answer(), "Done.");
    assert_contains(&last_texts::<1>(run.last_request())[0], "paused, 1 of 9 rounds used");
}

#[test]
fn a_round_that_outlives_its_goal_is_withdrawn() {
    let rig = Rig::new();
    let mut person = Person::at(&rig, &[]);
    person.starts(Script::new().then(Reply::new().hang()).says("Fine."));
    rig.model.wait_for_requests(1);
    person.does("/goal edit the old branches");
    assert_eq!(person.does("/goal clear"), "Cleared.");
    person.does("cancel");
    person.sees::<0>();
    let told = last_request(&rig).user_text();
    assert!(told.contains("no longer active") && !told.contains("old branches"), "{told}");
}
