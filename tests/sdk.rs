//! `tenon sdk`: driven by DeepSeek Harness's own Python client, and by hand for what that cannot send.

mod further;

use serde_json::{Value, json};

use crate::support::cast::{Cast, MAIN};
use crate::support::{Log, Reply, Rig, Script, assert_contains};

const PRELUDE: &str = "
import json, os, sys
from pydantic import BaseModel, ConfigDict
from deepseek_harness import DeepSeekHarness
from deepseek_harness.errors import JsonRpcError
class Any(BaseModel):
    model_config = ConfigDict(extra='allow')
def harness(**options):
    # The client's own second is too little on a busy machine.
    return DeepSeekHarness(dsh_bin=sys.argv[1], dsh_home=sys.argv[2], shutdown_timeout_seconds=60, **options)
def show(value):
    print(json.dumps(value))
";

/// What a program shows, with `dsh` in the rig's root as its `dsh_home`.
#[track_caller]
fn python(rig: &Rig, program: &str) -> Vec<Value> {
    let mut command = rig.program("python3");
    command
        .args(["-c", &format!("{PRELUDE}{program}"), env!("CARGO_BIN_EXE_tenon")])
        .arg(rig.root.join("dsh"));
    let run = rig.start(&mut command).finish();
    run.assert_code(0).stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn the_python_client_runs_turns_and_resumes_them_in_a_later_process() {
    let rig = Rig::new();
    let first = Reply::new().text("Writing.").call("bash", json!({ "command": "echo hi > out.txt" }));
    rig.script(Script::new().then(first).says("Done, 好.").says("Second.").says("Third."));
    let shown = python(
        &rig,
        "
with harness(reasoning_effort='high', max_tokens=777) as h:
    first = h.run('write it', session_id='mine')
    show([first.final_response, first.finish_reason, h.run('again', session_id='mine').final_response])
    show(first.events)
    show([n.payload['status'] for n in first.notifications if n.method == 'session.status'])
    process = h.client._proc
show(process.returncode)
with harness() as h:
    try:
        h.run('not resumed', session_id='mine')
    except JsonRpcError as error:
        show(error.message)
    show(h.resume_session('mine').run('once more').final_response)
",
    );

    assert_eq!(shown[0], json!(["Done, 好.", "completed", "Second."]));
    assert_eq!(
        shown[2..],
        [
            json!(["running", "idle"]),
            json!(0),
            json!("session `mine` exists already; resume it first"),
            json!("Third.")
        ]
    );
    assert_eq!(rig.read("out.txt"), "hi\n");
    let log = rig.log();
    let types: Vec<_> =
        shown[1].as_array().unwrap().iter().map(|event| event["type"].as_str().unwrap()).collect();
    let first_seq = shown[1][0]["seq"].as_u64().unwrap() as usize;
    assert_eq!((&types[..], types.last()), (&log.types()[first_seq..][..types.len()], Some(&"turn/end")));
    let requests = rig.model.requests();
    assert_eq!(
        (&requests[0].body["model"], &requests[0].body["max_tokens"]),
        (&json!("deepseek-v4-flash"), &json!(777))
    );
    assert_contains(&requests[3].user_text(), "write it");
}

#[test]
fn dsh_home_stands_in_for_an_unset_home_and_what_dsh_keeps_there_is_left_alone() {
    let rig = Rig::new().without_env("TENON_HOME");
    let dsh = rig.root.join("dsh");
    let theirs = [
        (".credentials.yaml", "DEEPSEEK_API_KEY: theirs"),
        ("cordis.patch.yml", "- { id: agent-loop, config: !!js '1' }"),
        ("profiles/sdk/cordis.yml", "[]"),
        ("sessions/--src--/session-1/session.v4.jsonl.zstd", "their log"),
    ];
    theirs.iter().for_each(|(path, text)| drop(rig.write(dsh.join(path), text)));
    let look = json!({ "command": "cat ../dsh/.credentials.yaml; touch ../dsh/patch.yml" });
    rig.script(Script::new().calls("bash", look).says("ok").says("ok"));
    let shown = python(
        &rig,
        "
with harness() as h:
    h.run('go', session_id='here')
    show([it['id'] for it in h.client.request('session/list', {}, response_model=Any).sessions])
",
    );

    assert_eq!(shown, [json!(["here"])]);
    assert!(!rig.model.requests()[1].tool_results()[0].text.contains("theirs"));
    assert!(theirs.iter().all(|(path, text)| rig.read(dsh.join(path)) == *text));
    assert!(!rig.user_home.join(".tenon").exists() && !dsh.join("patch.yml").exists());
    let folders = std::fs::read_dir(dsh.join("sessions")).unwrap().map(|entry| entry.unwrap().path());
    let log = folders.map(|folder| folder.join("here/session.v1.jsonl.zstd")).find(|path| path.exists());
    assert_eq!(Log::read(&log.unwrap()).id(), "here");

    // No other profile looks at the variable.
    let rig = rig.env("DSH_HOME", &dsh);
    rig.run(&["run", "go"]).assert_code(0);
    assert!(rig.user_home.join(".tenon/sessions").exists());
}

#[test]
fn the_clients_options_choose_the_folder_the_endpoint_the_key_and_the_patches() {
    let rig = Rig::new().without_env("DEEPSEEK_API_KEY").without_env("DEEPSEEK_BASE_URL");
    rig.write("../project/file", "");
    rig.write("no-search.yml", "- { id: tool-search, disabled: true }");
    rig.script(Script::new().calls("bash", json!({ "command": "touch made" })).says("ok"));
    let options = format!("base_url='{}', api_key='sk-given', patches=('no-search.yml',)", rig.model.url());
    python(
        &rig,
        &format!("\nwith harness(cwd='../project', runtime_cwd='.', {options}) as h:\n    h.run('go')"),
    );
    let request = &rig.model.requests()[0];
    assert_eq!(
        (request.header("x-api-key"), request.tool_names().contains(&"grep")),
        (Some("sk-given"), false)
    );
    assert_eq!((rig.path("../project/made").exists(), rig.path("made").exists()), (true, false));
}

#[test]
fn failures_reach_the_python_client_and_nothing_hangs() {
    let rig = Rig::new();
    let outside = json!({ "command": "touch ../out", "sandbox_permissions": "danger-full-access", "justification": "x" });
    rig.script(
        Script::new().then(Reply::error(401, "bad key")).calls("bash", outside).says("Nobody said yes."),
    );
    let shown = python(
        &rig,
        "
def failure(work):
    try:
        work()
    except JsonRpcError as error:
        show(error.message)
failure(harness(provider='nobody').start)
with harness() as h:
    failure(lambda: h.resume_session('absent'))
    failure(lambda: h.run(''))
    show(h.run('go').finish_reason)
    show(h.run('go').final_response)
",
    );
    for (said, expected) in shown.iter().zip([
        "no provider \"nobody\"",
        "no session `absent`",
        "is empty",
        "error",
        "Nobody said yes.",
    ]) {
        assert_contains(said.as_str().unwrap(), expected);
    }
    assert_eq!(shown.len(), 5);
    assert_contains(&rig.model.requests()[2].tool_results()[0].text, "nobody to ask");
}

#[test]
fn the_python_client_can_stream_approve_and_cancel() {
    let rig = Rig::new();
    let outside = json!({ "command": "touch ../out", "sandbox_permissions": "danger-full-access", "justification": "x" });
    rig.script(Script::new().calls("bash", outside).then(Reply::new().text("So far").hang()));
    let shown = python(
        &rig,
        "
import threading
with harness() as h:
    h.client.request('client/enable', {'deltas': True, 'approvals': True}, response_model=Any)
    def approve():
        request = h.client.next_request()
        show([request.method, request.payload['call']['tool']])
        h.client.respond(request.id, {'answer': 'once'})
    threading.Thread(target=approve).start()
    text = []
    def follow(notification):
        if notification.method == 'session.delta' and notification.payload['type'] == 'text':
            text.append(notification.payload['text'])
            if ''.join(text) == 'So far':
                h.client.notify('session/cancel', {'sessionId': 's'})
    show(h.run('go', session_id='s', on_notification=follow).finish_reason)
",
    );
    assert_eq!(shown, [json!(["approval/request", "bash"]), json!("aborted")]);
    assert!(rig.root.join("out").exists());
}

#[test]
fn the_python_client_moves_the_working_directory() {
    let rig = Rig::new();
    rig.write("src/file", "");
    rig.script(Script::new().calls("bash", json!({ "command": "touch made" })).says("ok"));
    let shown = python(
        &rig,
        "
with harness() as h:
    session = h.start_session('s')
    show([session.get_working_directory(), session.set_working_directory('src')])
    try:
        session.set_working_directory('absent')
    except JsonRpcError as error:
        show(error.data['code'])
    session.run('go')
with harness() as h:
    show(h.resume_session('s').get_working_directory())
",
    );
    assert_eq!(
        shown,
        [json!([rig.workspace, rig.path("src")]), json!("FS_NOT_FOUND"), json!(rig.path("src"))]
    );
    assert!(rig.path("src/made").exists());
}

#[test]
fn the_python_client_follows_a_subagent_and_gets_the_parents_answer() {
    let rig = Rig::new();
    let task = json!({ "description": "Survey", "prompt": "[child] Do it.", "run_in_background": false });
    rig.script(
        Cast::new().calls(MAIN, "subagent", task).says("child", "My report.").says(MAIN, "All in.").script(),
    );
    let shown = python(
        &rig,
        "
with harness() as h:
    result = h.run('go', session_id='parent')
    show(result.final_response)
    show([n.payload for n in result.notifications if n.method.startswith('subagent.')])
    show([n.payload['sessionId'] for n in result.notifications if n.payload.get('event', {}).get('type') == 'turn/end'])
",
    );
    let child = &shown[1][0]["childSessionId"];
    let finished = json!({
        "parentSessionId": "parent", "childSessionId": child, "agentId": child, "provider": "spawn", "status": "ok",
        "stopReason": "completed", "lastAssistantMessage": [{ "type": "text", "text": "My report." }],
    });
    let started = json!({ "parentSessionId": "parent", "childSessionId": child });
    assert_eq!(shown, [json!("All in."), json!([started, finished]), json!([child, "parent"])]);
}
