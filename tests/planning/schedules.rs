//! Schedules.

use std::fs::File;
use std::io::Write;

use serde_json::{Value, json};

use super::{Person, calling, last_request, texts};
use crate::support::{Reply, Rig, Script, assert_contains, wait_until};

fn create(mut timing: Value) -> (&'static str, Value) {
    (timing["title"], timing["prompt"]) = ("Check CI".into(), "Is the build green?".into());
    ("schedule_create", timing)
}

fn operations(rig: &Rig) -> Vec<String> {
    rig.log().data_of("schedule/change").iter().map(|it| it["operation"].as_str().unwrap().into()).collect()
}

fn logged(rig: &Rig) -> Vec<Value> {
    rig.log().data_of("schedule/change").last().unwrap()["schedules"].as_array().unwrap().clone()
}

#[test]
fn a_prompt_that_falls_due_starts_a_turn_of_an_idle_agent_once() {
    let rig = Rig::new();
    let mut person = Person::at(&rig, &[]);
    person.starts(calling([create(json!({ "after_seconds": 1 }))]).says("It is green."));
    rig.model.wait_for_requests(3);
    person.sees::<0>();
    assert!(last_request(&rig).user_text().ends_with("Is the build green?"));
    wait_until("it is crossed off", || person.does("/schedules").contains("Nothing is scheduled."));
    person.leaves();
    assert_eq!(operations(&rig), ["create", "dispatch"]);
}

#[test]
fn a_recurring_prompt_does_not_pile_up_behind_a_slow_turn_and_a_person_can_end_it() {
    let rig = Rig::new().patch("- id: schedules\n  config: { min-interval-seconds: 1 }\n");
    let mut person = Person::at(&rig, &[]);
    person.starts(calling([create(json!({ "every_seconds": 1 }))]).says("Once.").then(Reply::new().hang()));
    rig.model.wait_for_requests(4);
    for _ in 0..2 {
        let next = |person: &mut Person| person.does("/schedules").lines().nth(1).unwrap().to_owned();
        let before = next(&mut person);
        wait_until("it has fallen due again", || next(&mut person) != before);
    }
    assert_eq!(person.does("/schedules delete schedule-1"), "Deleted schedule-1.");
    person.does("cancel");
    assert_contains(&person.does("idle"), "Aborted");
    person.leaves();
    assert_eq!(operations(&rig).iter().filter(|it| *it == "dispatch").count(), 2);
}

/// Appends an event that has every schedule due this much earlier, as if that time had gone by.
fn let_pass(rig: &Rig, milliseconds: i64) {
    let log = rig.log();
    let mut data = (*log.data_of("schedule/change").last().unwrap()).clone();
    for schedule in data["schedules"].as_array_mut().unwrap() {
        schedule["dueAt"] = (schedule["dueAt"].as_i64().unwrap() - milliseconds).into();
    }
    let event = json!({ "type": "schedule/change", "seq": log.events.len(), "time": 1, "data": data });
    let mut frame = zstd::Encoder::new(File::options().append(true).open(&log.path).unwrap(), 0).unwrap();
    frame.include_checksum(true).unwrap();
    writeln!(frame, "{event}").unwrap();
    frame.finish().unwrap();
}

#[test]
fn those_that_were_missed_fire_once_on_resume_and_not_in_a_fork() {
    let rig = Rig::new();
    let timings = [
        json!({ "every_seconds": 86400 }),
        json!({ "after_seconds": 3600 }),
        json!({ "cron": { "expression": "@yearly", "time_zone": "Asia/Tokyo" } }),
    ];
    texts(&rig, timings.map(create));
    let (id, before) = (rig.log().id().to_owned(), logged(&rig));
    let_pass(&rig, 1000 * 86_400_000);

    let mut person = Person::at(rig.script(Script::new().says("1").says("2").says("3")), &["--continue"]);
    rig.model.wait_for_requests(5);
    person.sees::<0>();
    person.leaves();
    assert_eq!(last_request(&rig).user_text().matches("Is the build green?").count(), 3);
    assert_eq!(logged(&rig).len(), 2);
    assert!(logged(&rig).iter().all(|schedule| before.contains(schedule)), "{:?}", logged(&rig));

    let fork = rig.run(&["session", "fork", &id]);
    assert_contains(
        &Person::at(&rig, &["--resume", fork.answer()]).does("/schedules"),
        "Nothing is scheduled.",
    );
}

#[test]
fn the_reply_to_a_missed_one_is_not_the_answer_to_a_task() {
    let rig = Rig::new();
    texts(&rig, [3600, 3601, 3602].map(|seconds| create(json!({ "after_seconds": seconds }))));
    let_pass(&rig, 86_400_000);
    let script = (0..4).fold(Script::new(), |script, _| {
        script.then_with(|request| {
            let text = request.user_text();
            let is_the_task = text.rfind("the new task") > text.rfind("Is the build green?");
            Reply::new().text(if is_the_task { "The answer." } else { "It is green." })
        })
    });
    assert_eq!(rig.script(script).run(&["run", "--continue", "the new task"]).answer(), "The answer.");
}

/// Python's own time zone database says what each time is on the wall clock.
#[test]
fn calendar_rules_fall_due_at_the_next_such_time_in_their_zone() {
    let rig = Rig::new();
    let rules = [
        json!({ "daily": { "time": "09:30", "time_zone": "Asia/Kathmandu" } }),
        json!({ "weekly": { "time": "23:15:05", "time_zone": "America/Los_Angeles", "weekdays": [7] } }),
        json!({ "cron": { "expression": "0 8 1 JAN *", "time_zone": "Pacific/Auckland" } }),
    ];
    texts(&rig, rules.map(create));
    let expected = [
        ("Asia/Kathmandu", "%T", "09:30:00", 1),
        ("America/Los_Angeles", "%a %T", "Sun 23:15:05", 7),
        ("Pacific/Auckland", "%m-%d %T", "01-01 08:00:00", 366),
    ];
    let created = rig.log().header["createdAt"].as_i64().unwrap();
    assert_eq!(logged(&rig).len(), expected.len());
    for (schedule, (zone, format, shown, days)) in logged(&rig).iter().zip(expected) {
        let due = schedule["dueAt"].as_i64().unwrap();
        let program = format!(
            "import datetime, zoneinfo\n\
             print(datetime.datetime.fromtimestamp({due} / 1000, zoneinfo.ZoneInfo({zone:?})).strftime({format:?}))"
        );
        let printed = rig.program("python3").args(["-c", &program]).output().unwrap().stdout;
        assert_eq!(String::from_utf8(printed).unwrap().trim(), shown);
        assert!((1..=(days * 24 + 2) * 3_600_000).contains(&(due - created)), "{schedule}");
    }
}

#[test]
fn a_fixed_time_takes_an_offset_or_a_zone_and_minds_the_change_of_clocks() {
    let local = |date, time| json!({ "at": { "date": date, "time": time, "time_zone": "Europe/Berlin" } });
    let timings = [
        json!({ "at": "2090-01-31T09:00:00+05:30" }),
        local("2090-07-01", "09:00"),
        local("2090-10-29", "02:30"),
        local("2090-03-26", "02:30"),
    ];
    let [offset, summer, twice, skipped] = texts(&Rig::new(), timings.map(create));
    assert_contains(&offset, "next at 2090-01-31T03:30:00Z");
    assert_contains(&summer, "next at 2090-07-01T09:00:00+02:00[Europe/Berlin]");
    assert_contains(&twice, "next at 2090-10-29T02:30:00+02:00[Europe/Berlin]");
    assert_contains(&skipped, "the clocks of Europe/Berlin skip 02:30");
}

#[test]
fn a_bad_timing_is_named_and_nothing_is_scheduled() {
    let cron = |expression| json!({ "cron": { "expression": expression, "time_zone": "UTC" } });
    let cases = [
        (json!({}), "give exactly one of"),
        (json!({ "after_seconds": 5, "every_seconds": 60 }), "give exactly one of"),
        (json!({ "after_seconds": -5 }), "`after_seconds`"),
        (json!({ "every_seconds": 59 }), "at least 60"),
        (json!({ "at": "2001-01-01T00:00:00Z" }), "has passed; it is now"),
        (json!({ "at": "2090-01-01T00:00:00" }), "not a time with an offset"),
        (json!({ "at": { "date": "2090-01-01" } }), "{date, time, time_zone}"),
        (json!({ "daily": { "time": "09:00" } }), "missing field `time_zone`"),
        (json!({ "daily": { "time": "25:00", "time_zone": "UTC" } }), "no time of day"),
        (json!({ "daily": { "time": "09:00+02:00", "time_zone": "UTC" } }), "no time of day"),
        (json!({ "daily": { "time": "09:00", "time_zone": "Mars/Olympus" } }), "no IANA time zone"),
        (json!({ "weekly": { "time": "09:00", "time_zone": "UTC", "weekdays": [0] } }), "from 1, Monday"),
        (cron("* * * * * *"), "minute hour day month weekday"),
        (cron("0 0 30 2 *"), "never comes round"),
    ];
    let rig = Rig::new();
    for (text, (_, expected)) in
        texts(&rig, cases.clone().map(|(timing, _)| create(timing))).iter().zip(cases)
    {
        assert_contains(text, expected);
    }
    assert!(operations(&rig).is_empty());
}

#[test]
fn schedules_are_updated_listed_and_deleted_and_a_headless_run_does_not_wait_for_them() {
    let rig = Rig::new();
    let calls = [
        create(json!({ "after_seconds": 3600 })),
        create(json!({ "every_seconds": 3600 })),
        ("schedule_update", json!({ "id": "schedule-1", "prompt": "Deploy.", "at": "2090-01-01T00:00:00Z" })),
        ("schedule_update", json!({ "id": "schedule-1", "title": "Lost", "every_seconds": 1 })),
        ("schedule_update", json!({ "id": "schedule-1" })),
        ("schedule_delete", json!({ "id": "schedule-2" })),
        ("schedule_delete", json!({ "id": "schedule-2" })),
        ("schedule_list", json!({})),
    ];
    let [.., too_often, nothing, _, gone, listed] = texts(&rig, calls);
    assert_contains(&too_often, "at least 60");
    assert_contains(&nothing, "give a new title, prompt or timing");
    assert_contains(&gone, "there is no schedule \"schedule-2\"");
    let expected = "schedule-1 \"Check CI\": next at 2090-01-01T00:00:00Z\n  rule: {\"at\":\"2090-01-01T00:00:00Z\"}\n  prompt: Deploy.";
    assert_eq!(listed.split_once('\n').unwrap().1, expected);
    assert_eq!(operations(&rig), ["create", "create", "update", "delete"]);
}
