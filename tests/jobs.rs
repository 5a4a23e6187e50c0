//! Background jobs, live output, terminals and the `minimal` preset.

mod minimal;
mod progress;
mod terminals;

use std::fs::{self, File};
use std::process::Stdio;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{Reply, Rig, Script, Terminal, assert_contains, fixture, wait_until};

/// Starts processes that ignore SIGTERM, in and out of the shell's session. All hold the file `lock`.
const SCATTER: &str = "exec 9>lock; flock 9; trap '' TERM HUP; \
    sleep 300 & setsid sleep 300 & (setsid bash -c 'sleep 300 &' &); touch up";

fn all_scattered_are_dead(rig: &Rig) -> bool {
    File::open(rig.path("lock")).unwrap().try_lock().is_ok()
}

fn until_exists(file: &str) -> String {
    format!("until [ -e {file} ]; do sleep 0.01; done")
}

trait Commands {
    fn runs(self, command: &str) -> Self;
    fn starts(self, command: &str) -> Self;
    fn awaits(self, job: &str) -> Self;
}

impl Commands for Script {
    fn runs(self, command: &str) -> Self {
        self.calls("bash", json!({ "command": command }))
    }

    fn starts(self, command: &str) -> Self {
        self.calls("bash", json!({ "command": command, "run_in_background": true }))
    }

    fn awaits(self, job: &str) -> Self {
        self.calls("job_output", json!({ "job_id": job, "wait": true, "timeout_ms": 120_000 }))
    }
}

fn outcomes(rig: &Rig) -> Vec<Value> {
    let brief = |job: &&Value| json!([job["jobId"], job["status"], job["cause"]]);
    rig.log().data_of("job/settled").iter().map(brief).collect()
}

#[test]
fn a_job_outlives_its_call_and_gives_each_piece_of_output_once() {
    let rig = Rig::new();
    let job =
        format!("printf 'first \\303'; touch up; {}; printf '\\251 second' >&2; exit 3", until_exists("go"));
    let script = Script::new()
        .starts(&job)
        .runs(&until_exists("up"))
        .calls("job_output", json!({ "job_id": "bash-1" }))
        .calls("job_list", json!({}))
        .then(
            Reply::new()
                .call("bash", json!({ "command": "touch go" }))
                .call("job_output", json!({ "job_id": "bash-1", "wait": true })),
        )
        .awaits("bash-1")
        .awaits("bash-2");
    let run = rig.ask(script.says("Done."), "go");
    let texts = run.assert_code(0).tool_texts();
    assert_eq!(texts[0], "Started background job bash-1.");
    assert_contains(&texts[2], "first \n[running for ");
    assert_contains(&texts[3], "bash-1 [running for ");
    assert_eq!(texts[5], "é second\n[ended, exit code 3]");
    assert_eq!(texts[6], "(no new output)\n[ended, exit code 3]");
    assert_contains(&texts[7], "there is no job \"bash-2\"; the jobs are bash-1");
    let log = rig.log();
    let registered = log.data_of("job/registered")[0];
    assert_eq!([&registered["owner"], &registered["toolCall"]], [log.id(), "call_1_0"]);
    assert_eq!(outcomes(&rig), [json!(["bash-1", "completed", "producer"])]);
}

#[test]
fn the_end_of_a_job_wakes_an_idle_agent() {
    let rig = Rig::new();
    let job = format!("{}; echo PRIVATE''OUTPUT; exit 4", until_exists("go"));
    rig.script(Script::new().starts(&job).says("Waiting.").says("It failed."));
    let mut terminal = Terminal::start(&rig, &[]);
    terminal.enter("build").expect("Waiting.");
    rig.write("go", "");
    wait_until("the model is told", || rig.model.request_count() == 3);
    let told = rig.model.requests()[2].user_text();
    assert_contains(&told, "Background job bash-1 (until");
    assert_contains(&told, "has ended: exit code 4. `job_output` has what it printed.");
    assert!(!told.contains("PRIVATEOUTPUT"));
}

#[test]
fn killing_a_job_asks_first_and_then_ends_all_that_it_started() {
    let rig = Rig::new();
    let lock = rig.path("lock");
    let script = Script::new()
        .starts(&format!("{SCATTER}; trap 'echo tidied; exit' TERM; touch trapped; wait"))
        .runs(&until_exists("trapped"))
        .calls("job_kill", json!({ "job_id": "bash-1", "reason": "not needed" }))
        .then_with(move |_| {
            let is_dead = File::open(lock).unwrap().try_lock().is_ok();
            Reply::new().text(&format!("dead: {is_dead}"))
        });
    let run = rig.ask(script, "go");
    assert_eq!(run.answer(), "dead: true");
    assert_contains(&run.tool_texts()[2], "bash-1 [ended, killed: not needed]");
    assert!(!run.last_request().user_text().contains("has ended"));
    assert_eq!(outcomes(&rig), [json!(["bash-1", "killed", "kill"])]);
}

#[test]
fn a_person_lists_and_kills_jobs_and_the_model_hears_of_it_later() {
    let rig = Rig::new();
    rig.script(Script::new().starts("sleep 300 # \x1b[2J").says("Started.").says("I see."));
    let mut terminal = Terminal::start(&rig, &[]);
    terminal.enter("/jobs").expect("There are no background jobs.");
    terminal.enter("serve").expect("Started.");
    terminal.enter("/jobs").expect("bash-1 [running for ").expect("sleep 300 # [2J");
    terminal.enter("/jobs stop").expect("write /jobs, /jobs kill ID");
    terminal.enter("/jobs kill 1").expect("bash-1 [ended, killed by the user]");
    terminal.enter("well?").expect("I see.").quit();
    assert_contains(&rig.model.requests()[2].user_text(), "has ended: killed by the user");
}

#[test]
fn headless_names_the_jobs_that_it_ends_and_a_resumed_agent_is_told() {
    let rig = Rig::new();
    let script = Script::new().starts(&format!("{SCATTER}; wait")).runs(&until_exists("up"));
    let run = rig.ask(script.says("Done."), "go");
    assert_eq!(run.answer(), "Done.");
    assert_contains(&run.stderr, "the run is over, so the job bash-1 (exec 9>lock");
    assert!(all_scattered_are_dead(&rig));
    assert_eq!(outcomes(&rig), [json!(["bash-1", "killed", "teardown"])]);

    let run =
        rig.script(Script::new().starts("sleep 300").says("Done.")).run(&["run", "--continue", "again"]);
    assert_contains(&run.requests[0].user_text(), "has ended: killed as its session closed");
    assert_eq!(run.tool_texts().last().unwrap(), "Started background job bash-2.");
}

#[test]
fn a_server_in_a_job_outlasts_a_cancelled_turn_and_answers_later_commands() {
    let rig = Rig::new();
    rig.write("page", "served");
    let fetch = "until python3 -c \"from urllib.request import *; print(urlopen('http://127.0.0.1:8000/page').read())\" \
        2>/dev/null; do sleep 0.05; done";
    let script = Script::new().starts("python3 -m http.server -b 127.0.0.1 8000").runs("touch up; sleep 300");
    rig.script(script.runs(fetch).says("Fetched."));
    let mut terminal = Terminal::start(&rig, &[]);
    terminal.enter("serve");
    wait_until("the command runs", || rig.path("up").exists());
    terminal.press("\x03").enter("fetch").expect("Fetched.").quit();
    assert_eq!(rig.model.requests().pop().unwrap().tool_results()[2].text, "b'served'\n");
}

#[test]
fn a_program_starts_a_job_and_waits_for_it() {
    let code = r#"await tools.bash({ command: "echo from the job", run_in_background: true });
        return await tools.job_output({ job_id: "bash-1", wait: true });"#;
    let rig = Rig::new();
    rig.script(Script::new().calls("run_code", json!({ "code": code })).says("Done."));
    assert_contains(&rig.run(&["run", "--preset", "code", "go"]).tool_texts()[0], "from the job");
}

#[test]
fn no_job_is_left_whichever_signal_ends_tenon() {
    for signal in [Signal::HUP, Signal::TERM, Signal::INT, Signal::KILL] {
        let rig = Rig::new();
        rig.script(Script::new().starts(&format!("{SCATTER}; wait")).then(Reply::new().text("…").hang()));
        let running = rig.start(rig.command(&["run", "go"]).stdin(Stdio::null()));
        wait_until("the job is up", || rig.path("up").exists());
        running.signal(signal);
        running.finish();
        wait_until("all of it is dead", || all_scattered_are_dead(&rig));
    }
}

#[test]
fn a_job_that_prints_without_end_is_capped_and_the_cut_is_stated() {
    // What it prints would not fit in the shell's memory.
    let rig = Rig::new().patch("- { id: shell-local, budget: { memory-mb: 24 } }");
    let script = Script::new()
        .starts("yes | head -c 30M; touch flooded; yes")
        .runs(&until_exists("flooded"))
        .calls("job_kill", json!({ "job_id": "bash-1" }))
        .calls("job_output", json!({ "job_id": "bash-1" }))
        .runs("cd $TMPDIR; cat job-*.log | wc -c; tail -n 1 job-*.log");
    let texts = rig.ask(script.says("Done."), "go").assert_code(0).tool_texts();
    assert!(texts[3].len() < 65_000);
    assert_contains(&texts[3], "bytes are cut here; the start of the job's output is saved in ");
    let (size, note) = texts[4].split_once('\n').unwrap();
    assert!((4 << 20..(4 << 20) + 100).contains(&size.parse().unwrap()), "{size}");
    assert_eq!(note, "[cut here: the rest was not saved]\n");
}

#[test]
fn the_eleventh_job_is_refused_until_one_ends() {
    let rig = Rig::new();
    let start =
        |reply: Reply, _| reply.call("bash", json!({ "command": "sleep 300", "run_in_background": true }));
    let script = Script::new().then((0..11).fold(Reply::new(), start));
    let script = script.calls("job_kill", json!({ "job_id": "bash-3" })).starts("sleep 300");
    let texts = rig.ask(script.says("Done."), "go").assert_code(0).tool_texts();
    assert_contains(&texts[10], "10 jobs are running already");
    assert_eq!(texts[12], "Started background job bash-11.");
}

#[test]
fn a_job_is_in_the_sandbox_and_cannot_keep_an_approval() {
    let rig = Rig::new()
        .patch("- { id: permissions, config: { allow: [{ tool: bash, permission: danger-full-access }] } }");
    let write = |name: &str, level: &str| {
        json!({
            "command": format!("touch {}", rig.root.join(name).display()),
            "run_in_background": true,
            "sandbox_permissions": level,
            "justification": "to write there",
        })
    };
    let script = Script::new().calls("bash", write("raised", "danger-full-access"));
    let script = script.calls("bash", write("plain", "workspace-write")).awaits("bash-1");
    let texts = rig.ask(script.says("Done."), "go").assert_code(0).tool_texts();
    assert_contains(&texts[0], "a background job cannot have `sandbox_permissions`");
    assert_contains(&texts[2], "Read-only file system");
    assert_contains(&texts[2], "[the sandbox may be the cause: commands may write only in ");
    assert!(!rig.root.join("raised").exists() && !rig.root.join("plain").exists());
    assert!(rig.log().data_of("approval/asked").is_empty());
}

#[test]
fn a_preset_that_was_copied_without_jobs_keeps_its_bash() {
    let rig = Rig::new().patch(
        "- { id: tool-jobs, disabled: true }\n- { id: tool-bash, grants: { import: [tenon:agent/shell] } }",
    );
    let rig = rig.patch("- { id: shell-local, grants: { provide: [tenon:agent/shell], process: true } }");
    let texts = rig
        .ask(Script::new().runs("sleep 0.2; echo ran").starts("touch job").says("Done."), "go")
        .tool_texts();
    assert_eq!(texts[0], "ran\n");
    assert_contains(&texts[1], "tenon:agent/jobs");
    assert!(fs::read_dir(&rig.workspace).unwrap().next().is_none());
}

/// Calls whose arguments hold the word `confine` are lent a scope that can write nowhere.
fn with_narrowing(rig: Rig) -> Rig {
    let events =
        ["pre-execute", "tool-guard", "execute", "post-execute"].map(|name| format!("tenon:agent/{name}"));
    let plugin = fixture("probe-listener");
    rig.patch(&format!("- insert: [{{ id: narrower, name: {plugin:?}, grants: {{ listen: {events:?} }} }}]"))
}

#[test]
fn a_job_keeps_the_narrowed_scope_of_its_call() {
    let rig = with_narrowing(Rig::new());
    let script =
        Script::new().starts("touch narrow # confine").awaits("bash-1").starts("touch wide").awaits("bash-2");
    let texts = rig.ask(script.says("Done."), "go").assert_code(0).tool_texts();
    assert_contains(&texts[1], "Read-only file system");
    assert!(!rig.path("narrow").exists() && rig.path("wide").exists());
}
