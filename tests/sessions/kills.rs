//! `kill -9` at seeded points of a run. `TENON_KILL_POINTS=500` is the full test.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;
use std::{fs, thread};

use proptest::prelude::*;
use serde_json::json;

use super::{assert_extends, seeded, session};
use crate::support::{Model, Reply, Rig, Script, wait_until};

const STEPS: usize = 3;

/// Each command adds its call's id to a ledger.
fn script() -> Script {
    let note = |id: String| json!({ "command": format!("echo {id} >> ledger") });
    let step = |step| {
        Reply::new()
            .call("bash", note(format!("call_{step}_0")))
            .call("glob", json!({ "pattern": "*" }))
            .call("bash", note(format!("call_{step}_2")))
    };
    (1..=STEPS).map(step).fold(Script::new(), Script::then).says("done")
}

fn log_size(rig: &Rig) -> u64 {
    rig.log_files().iter().map(|path| fs::metadata(path).unwrap().len()).sum()
}

/// Kills a run once its log has `size` bytes and `delay` has passed. Returns the last stored event's type.
fn kill_and_resume(size: u64, delay: Duration) -> String {
    let rig = Rig::new();
    let running = rig.script(script()).spawn(&["run", "go"]);
    wait_until("the log has grown", || rig.home.join("sessions").exists() && log_size(&rig) >= size);
    // This only spreads the points: what follows holds wherever the kill lands.
    thread::sleep(delay);
    drop(running);

    // The old server may still be reading half a request.
    let model = Model::start();
    let mut rig = rig.env("DEEPSEEK_BASE_URL", model.url());
    let sent = std::mem::replace(&mut rig.model, model).requests();
    if rig.log_files().is_empty() {
        assert!(sent.is_empty() && !rig.path("ledger").exists());
        return "no log".into();
    }
    session(&rig, &["verify", "last"]).assert_code(0);
    let run = rig.script(Script::new().says("ok").says("ok")).run(&["run", "--continue", "more"]);
    assert_eq!(run.answer(), "ok");
    session(&rig, &["verify", "last"]).assert_code(0);
    if let Some(last) = sent.iter().rfind(|request| request.body.is_object()) {
        assert_extends(last, run.last_request());
    }

    let (log, ledger) = (rig.log(), fs::read_to_string(rig.path("ledger")).unwrap_or_default());
    let mut ran: BTreeSet<_> = ledger.lines().collect();
    assert_eq!(ran.len(), ledger.lines().count(), "a command ran twice:\n{ledger}");
    for result in log.data_of("tool/result") {
        let id = result["message"]["toolCallId"].as_str().unwrap();
        let has_run = ran.remove(id);
        match result["error"]["code"].as_str() {
            None => assert!(has_run || id.ends_with("_1"), "{id} has a result but never ran"),
            Some("TOOL_NOT_STARTED") => assert!(!has_run, "{id} ran, yet counts as not started"),
            Some(code) => assert_eq!(code, "TOOL_OUTCOME_UNKNOWN"),
        }
    }
    assert!(ran.is_empty(), "{ran:?} ran without being logged");

    let resumed_at = log.types().iter().position(|&kind| kind == "session/end-seed").unwrap();
    let repair_time = &log.events[resumed_at]["time"];
    let last_stored = log.events[..resumed_at].iter().rfind(|event| event["time"] != *repair_time);
    last_stored.map_or("header", |event| event["type"].as_str().unwrap()).into()
}

#[test]
fn after_a_kill_at_any_point_the_log_verifies_and_resumes_and_no_tool_runs_twice() {
    let whole = Rig::new();
    whole.ask(script(), "go").assert_code(0);
    // Ids and times are random, so another run's log may be a little shorter.
    let sizes = prop_oneof![1 => Just(0), 1 => Just(1), 18 => 0..log_size(&whole) - 150];

    let mut landings = BTreeMap::<_, u32>::new();
    for (size, delay) in seeded((sizes, 0..12_000u64), "TENON_KILL_POINTS", 12) {
        println!("killing at {size} bytes and {delay} µs");
        *landings.entry(kill_and_resume(size, Duration::from_micros(delay))).or_default() += 1;
    }
    println!("the last stored event was: {landings:?}");
}
