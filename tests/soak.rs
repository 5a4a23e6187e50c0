//! What a long-lived process must give back. `benches/soak.py` is the long form.

use std::fs::{self, File};

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use crate::support::{Reply, Rig, Rpc, Script, assert_contains, fixture, wait_until};

const SESSION: &str = "soak";
const APPLIED: &str = "is in effect";

struct Soak<'a> {
    rig: &'a Rig,
    rpc: Rpc<'a>,
}

fn rig() -> Rig {
    let traced = "warn,tenon::reload=info,tenon_kernel::census=debug,tenon_kernel::fiber=debug";
    let probes = json!({ "insert": [{ "id": "probes", "name": fixture("probe-tools") }] });
    let patch = json!([probes, { "id": "llm-retry", "config": { "initial-delay-ms": 1 } }]);
    Rig::new().env("TENON_LOG", traced).patch(&patch.to_string())
}

impl<'a> Soak<'a> {
    fn start(rig: &'a Rig) -> Self {
        let mut rpc = Rpc::start(rig, rig.command(&["sdk"]));
        rpc.call("initialize", json!({}));
        rpc.call("client/enable", json!({ "deltas": true, "questions": true }));
        Self { rig, rpc }
    }

    fn begin(&mut self, script: Script) {
        self.rig.script(script);
        let blocks = json!([{ "type": "text", "text": "go" }]);
        self.rpc.call("session/prompt", json!({ "sessionId": SESSION, "contentBlocks": blocks }));
    }

    /// Returns why the turn ended.
    fn end(&mut self) -> Value {
        let end = self.rpc.wait_for("the turn's end", |it| it["params"]["event"]["type"] == "turn/end");
        end["params"]["event"]["data"]["reason"]["kind"].clone()
    }

    fn completes(&mut self, first: Reply) {
        self.begin(Script::new().then(first).says("Done."));
        assert_eq!(self.end(), "completed");
    }

    fn cancels(&mut self, reply: Reply, at: &str) {
        self.begin(Script::new().then(reply));
        let seen = self.rpc.seen.len();
        while !self.rpc.seen[seen..].iter().any(|message| message.to_string().contains(at)) {
            self.rpc.wait_for(at, |message| message["params"]["event"]["type"] != "turn/end");
        }
        self.rpc.call("session/cancel", json!({ "sessionId": SESSION }));
        assert_eq!(self.end(), "aborted");
    }

    /// Replaces these rows, and any that the last call replaced. Returns the kernel's instances and handles.
    fn swap(&self, rows: &[&str]) -> String {
        let stderr = || self.rpc.running.stderr_so_far();
        let before = stderr().matches(APPLIED).count();
        let patch: Value = rows.iter().map(|id| json!({ "id": id, "priority": 1 })).collect();
        fs::rename(
            self.rig.write(self.rig.home.join("new"), patch.to_string()),
            self.rig.home.join("patch.yml"),
        )
        .unwrap();
        wait_until("the patch is applied", || stderr().matches(APPLIED).count() > before);
        stderr().rsplit_once("instances=").unwrap().1.split_once(" memory=").unwrap().0.to_owned()
    }

    fn descriptors(&self) -> usize {
        fs::read_dir(format!("/proc/{}/fd", self.rpc.running.id())).unwrap().count()
    }

    #[track_caller]
    fn finish(self) {
        let run = self.rpc.finish();
        assert!(!run.assert_code(0).stderr.contains("still in use"), "{}", run.stderr);
    }
}

fn question() -> Reply {
    Reply::new().call("ask_user_question", json!({ "questions": [{ "id": "sure", "question": "Sure?" }] }))
}

const FAULTS: [fn(&mut Soak); 6] = [
    |soak| {
        soak.completes(Reply::new().call("probe", json!({ "action": "panic" })));
        let request = soak.rig.model.requests().pop().unwrap();
        assert_contains(&request.tool_results().pop().unwrap().text, "lost its nerve");
    },
    |soak| soak.completes(Reply::new().text("Half of").cut()),
    |soak| soak.cancels(Reply::new().text("stalls stalls").hang(), "stalls"),
    |soak| {
        let command = "sleep 300 & echo $((6 * 7))nd; sleep 300";
        soak.cancels(Reply::new().call("bash", json!({ "command": command })), "42nd");
    },
    |soak| soak.cancels(question(), "question/request"),
    |soak| _ = soak.swap(&["compaction", "llm-deepseek", "loop", "permissions", "questions", "tool-bash"]),
];

#[test]
#[cfg(target_os = "linux")]
fn descriptors_and_handles_return_to_where_they_were_after_every_kind_of_fault() {
    let (rig, mut runner) = (rig(), TestRunner::deterministic());
    let mut soak = Soak::start(&rig);
    let mut round = |soak: &mut Soak| {
        let order = Just(Vec::from_iter(0..FAULTS.len())).prop_shuffle();
        order.new_tree(&mut runner).unwrap().current().into_iter().for_each(|fault| FAULTS[fault](soak));
        soak.swap(&[]);
        soak.completes(Reply::new().call("bash", json!({ "command": "true" })));
    };
    round(&mut soak);
    let (census, descriptors) = (soak.swap(&[]), soak.descriptors());
    (0..4).for_each(|_| round(&mut soak));

    assert_eq!(soak.swap(&[]), census);
    wait_until("the descriptors are closed", || soak.descriptors() <= descriptors);
    soak.finish();
    rig.run(&["session", "verify", SESSION]).assert_code(0);
}

#[test]
fn a_job_ends_with_the_plugin_that_was_waiting_for_it() {
    let rig = rig();
    let mut soak = Soak::start(&rig);
    let job = json!({ "command": "exec 9>lock; flock 9; touch up; sleep 300", "run_in_background": true });
    soak.completes(Reply::new().call("bash", job));
    wait_until("the job is up", || rig.path("up").exists());

    soak.swap(&["tool-jobs"]);
    assert!(File::open(rig.path("lock")).unwrap().try_lock().is_ok(), "the job runs on");
    soak.finish();
}

#[test]
fn a_subagent_ends_with_the_plugin_that_was_waiting_for_it() {
    let rig = rig();
    let mut soak = Soak::start(&rig);
    let delegation = json!({ "description": "Stall", "prompt": "Stall." });
    let stalls = || Reply::new().text("Half of").hang();
    soak.begin(Script::new().calls("subagent", delegation).then(stalls()).then(stalls()));
    soak.rpc
        .wait_for("its reply", |it| it["method"] == "session.delta" && it["params"]["sessionId"] != SESSION);

    soak.swap(&["subagents"]);
    soak.rpc.wait_for("its end", |it| {
        it["params"]["event"]["type"] == "turn/end" && it["params"]["sessionId"] != SESSION
    });
    soak.finish();
}
