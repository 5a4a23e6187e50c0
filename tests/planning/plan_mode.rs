//! Plan mode: nothing is written, by any route, until a person says so.

use std::fs::File;

use serde_json::{Value, json};

use super::{Person, bash, calling, last_request, last_texts, write};
use crate::support::{Reply, Rig, Script, assert_contains, fixture, wait_until};

const ON: &str = "Plan mode is on.";
const APPROVE: &str = r#"reply [["plan-review", ["Approve"], null]]"#;

fn submit() -> (&'static str, Value) {
    ("exit_plan_mode", json!({ "plan": "# Plan\n\n1. Write `a`." }))
}

fn planning<'a>(rig: &'a Rig, arguments: &[&str]) -> Person<'a> {
    let mut person = Person::at(rig, arguments);
    assert_contains(&person.does("/plan"), "Plan mode is on");
    person
}

fn files(rig: &Rig) -> Vec<String> {
    let names = rig.workspace.read_dir().unwrap().map(|entry| entry.unwrap().file_name());
    let mut names: Vec<_> = names.map(|name| name.into_string().unwrap()).collect();
    names.sort();
    names
}

/// A row whose tool writes through the scope that it was lent when the agent started.
fn with_keeper_of_scopes(rig: Rig) -> Rig {
    rig.patch(&format!(
        "- insert: [{{ id: keeper, name: {:?}, grants: {{ files: write, listen: [tenon:agent/agent-started] }} }}]",
        fixture("probe-kept-scope")
    ))
}

#[test]
fn nothing_is_written_until_the_plan_is_approved_and_the_tools_never_change() {
    let rig = Rig::new();
    rig.write("notes.txt", "oak\n");
    let mut person = Person::at(&rig, &[]);
    let [outside] = person.starts(calling([submit()])).sees();
    assert_contains(&outside, "you are not in plan mode");

    person.does("/plan on");
    let calls = [
        ("read", json!({ "file_path": "notes.txt" })),
        ("edit", json!({ "file_path": "notes.txt", "old_string": "oak", "new_string": "ash" })),
        write("a"),
        bash("echo scratch > $TMPDIR/x && cat $TMPDIR/x; touch b; rm notes.txt"),
    ];
    let [read, edited, written, shell] = person.starts(calling(calls)).sees();
    assert_contains(&read, "oak");
    assert_contains(&edited, "the sandbox denied writing");
    assert!([&written, &shell].iter().all(|text| text.contains("Plan mode is on, so")), "{written}\n{shell}");
    assert!(shell.contains("Read-only file system") && shell.starts_with("scratch"), "{shell}");
    assert_eq!((files(&rig), rig.read("notes.txt")), (vec!["notes.txt".into()], "oak\n".into()));

    assert_contains(
        &person.starts(calling([submit(), write("a"), bash("touch b")])).does("question"),
        "1. Write `a`.",
    );
    person.does(APPROVE);
    assert_contains(&person.sees::<3>()[0], "approved the plan");
    assert_eq!(files(&rig), ["a", "b", "notes.txt"]);
    person.leaves();

    assert_eq!(rig.log().data_of("plan/mode"), [&json!({ "active": true }), &json!({ "active": false })]);
    let requests = rig.model.requests();
    assert!(requests.iter().all(|it| it.body["tools"] == requests[0].body["tools"]));
    let told = last_request(&rig).user_text();
    assert_eq!([told.matches(ON).count(), told.matches("Plan mode is off").count()], [1, 1]);
}

#[test]
fn only_the_choice_to_approve_ends_it() {
    let rig = Rig::new();
    let mut person = planning(&rig, &[]);
    let replies = [
        (r#"reply [["plan-review", ["Keep planning"], "use ash"]]"#, "They said: use ash"),
        (r#"reply [["plan-review", [], "Approve"]]"#, "did not approve"),
        ("reply []", "did not approve"),
        ("dismiss", "plan mode stays on"),
        ("ignore", "nobody is there to approve it"),
    ];
    for (reply, told) in replies {
        person.starts(calling([submit(), write("a")])).does("question");
        person.does(reply);
        assert_contains(&person.sees::<2>()[0], told);
    }
    assert!(files(&rig).is_empty());
    assert_contains(&person.does("/plan OFF"), "Plan mode is off");
    person.starts(calling([write("a")])).sees::<1>();
    assert_eq!(files(&rig), ["a"]);
}

#[test]
fn it_survives_a_resume_under_any_permission_or_preset() {
    let rig = Rig::new();
    let mut person = Person::at(&rig, &[]);
    rig.script(Script::new().says("Looking."));
    person.does("/plan rename the table");
    person.sees::<0>();
    assert!(last_request(&rig).user_text().ends_with("rename the table"));
    person.leaves();

    let full = ["--permission", "danger-full-access", "run", "--continue", "go"];
    let run = rig.script(calling([submit(), write("a"), bash("touch b ../c")])).run(&full);
    assert_contains(&run.tool_texts()[0], "nobody is there to approve it");
    let program = json!({ "code": "await tools.bash({ command: 'touch d' }); await tools.write({ file_path: 'e', content: '' })" });
    let run =
        rig.script(calling([("run_code", program)])).run(&["run", "--continue", "--preset", "code", "go"]);
    assert_contains(&last_texts::<1>(run.last_request())[0], "the sandbox denied writing");
    assert!(files(&rig).is_empty() && !rig.root.join("c").exists());
    assert_eq!(run.last_request().user_text().matches(ON).count(), 1);
}

#[test]
fn no_rule_raises_a_permission() {
    let rule = "{ command: touch, permission: danger-full-access }";
    let rig = Rig::new().patch(&format!("- id: permissions\n  config: {{ allow: [{rule}] }}\n"));
    let raised =
        |level| ("bash", json!({ "command": "touch a", "sandbox_permissions": level, "justification": "x" }));
    let mut person = planning(&rig, &[]);
    for text in person.starts(calling([raised("workspace-write"), raised("danger-full-access")])).sees::<2>()
    {
        assert_contains(&text, "plan mode is on, so no permission can be asked for");
    }
    assert!(files(&rig).is_empty());
    person.does("/plan off");
    person.starts(calling([raised("danger-full-access")])).sees::<1>();
    assert_eq!(files(&rig), ["a"]);
}

#[test]
fn a_command_that_was_left_running_has_ended_when_plan_mode_begins() {
    let rig = Rig::new();
    let mut person = Person::at(&rig, &[]);
    person.starts(calling([bash("setsid flock lock sleep 300 >/dev/null 2>&1 &")])).sees::<1>();
    let is_running = || File::open(rig.path("lock")).is_ok_and(|lock| lock.try_lock().is_err());
    wait_until("the command holds its lock", is_running);
    person.does("/plan");
    assert!(!is_running());
}

#[test]
fn a_scope_that_was_kept_from_before_is_held_too() {
    let rig = with_keeper_of_scopes(Rig::new());
    let call = |path| ("write_with_kept_scope", json!({ "path": path }));
    let mut person = Person::at(&rig, &[]);
    person.starts(calling([call("before")])).sees::<1>();
    person.does("/plan");
    let [denied, freed] = person.starts(calling([call("during"), ("make_writable", json!({}))])).sees();
    assert_contains(&denied, "the sandbox denied writing");
    assert_contains(&freed, r#"allow: { place: [read-only] }"#);
    person.does("/plan off");
    person.starts(calling([call("after")])).sees::<1>();
    assert_eq!(files(&rig), ["after", "before"]);
}

#[test]
fn one_agents_plan_mode_is_not_anothers() {
    let rig = Rig::new();
    planning(&rig, &[]).leaves();
    super::texts(&rig, [write("a")]);
    assert_eq!(files(&rig), ["a"]);
}

#[test]
fn it_holds_when_its_plugin_is_replaced_or_removed_in_the_middle_of_a_step() {
    for change in ["{ id: plan-mode, config: { allow-tools: [x] } }", "{ id: plan-mode, disabled: true }"] {
        let rig = Rig::new().env("TENON_LOG", "tenon::reload=info");
        let (release, released) = std::sync::mpsc::channel();
        let script = Script::new().then_with(move |_| {
            released.recv().unwrap();
            Reply::new().call("write", write("a").1)
        });
        let running = rig.script(script.says("Done.")).spawn(&["run", "/plan go"]);
        rig.model.wait_for_requests(1);
        rig.write(rig.home.join("patch.yml"), format!("- {change}\n"));
        running.wait_for_stderr("is in effect");
        release.send(()).unwrap();
        assert_contains(&running.finish().tool_texts()[0], "the sandbox denied writing");
        assert!(files(&rig).is_empty());
    }
}

#[test]
fn without_its_plugin_no_step_runs() {
    let rig = Rig::new();
    planning(&rig, &[]).leaves();
    let rig = rig.patch("- id: plan-mode\n  config: { allow-tools: 7 }\n");
    let run = rig.script(calling([write("a")])).run(&["run", "--continue", "go"]);
    assert_contains(&run.stderr, "plan-mode");
    assert!(run.code != Some(0) && run.requests.is_empty() && files(&rig).is_empty());
}
