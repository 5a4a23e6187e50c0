//! Other programs as subagents: the real Codex, Claude Code and `tenon acp`, each with a scripted
//! model of its own.

use std::net::TcpListener;

use super::*;
use crate::support::Model;

struct Stage {
    rig: Rig,
    /// The external agent's model.
    model: Model,
    /// Its own folder, outside the workspace.
    folder: std::path::PathBuf,
}

impl Stage {
    fn new() -> Self {
        let rig = Rig::new();
        let folder = rig.root.join("peer");
        std::fs::create_dir(&folder).unwrap();
        Self { rig, model: Model::start(), folder }
    }

    fn with(self, name: &str, mut program: Value, key: &str) -> Self {
        // Whatever else these programs would call ends at a proxy that hangs up.
        let dead_end = TcpListener::bind("127.0.0.1:0").unwrap();
        for variable in ["HTTP_PROXY", "HTTPS_PROXY"] {
            program["env"][variable] = format!("http://{}", dead_end.local_addr().unwrap()).into();
        }
        program["env"]["NO_PROXY"] = "127.0.0.1".into();
        std::thread::spawn(move || dead_end.incoming().for_each(drop));
        let widen = json!({ name: { "network": true, "writable": [self.folder], "env": [key] } });
        let row = json!({ "id": "external-agents", "disabled": false, "config": { name: program }, "widen": widen });
        Self { rig: self.rig.env(key, "peer-key").patch(&json!([row]).to_string()), ..self }
    }

    /// Gives `agent` a task, and then a second one. Returns both reports.
    #[track_caller]
    fn converse(&self, agent: &str, script: Script, flags: &[&str]) -> (String, String) {
        let idle = Gate::default();
        let waiting = idle.clone();
        let second = match agent {
            "codex" => codex_says("Second answer."),
            _ => text("Second answer."),
        };
        self.model.follow(script.then_with(move |_| {
            waiting.wait();
            second
        }));
        let first = self.delegate(agent, flags);
        let cast = Cast::new()
            .calls(
                MAIN,
                "send_message",
                json!({ "agent_id": log_of(&self.rig, "x").id(), "message": "And then?" }),
            )
            .opens(MAIN, &idle, text("Waiting."));
        let run = play(&self.rig, cast, &[flags, &["--continue"]].concat());
        (first, last_of(&run, MAIN).user_text())
    }

    #[track_caller]
    fn delegate(&self, agent: &str, flags: &[&str]) -> String {
        let run = play(
            &self.rig,
            Cast::new().calls(MAIN, "subagent", awaited("x", json!({ "agent": agent }))),
            flags,
        );
        assert_contains(&last_of(&run, MAIN).system(), &format!("- {agent}: "));
        results_of(&run, MAIN).remove(0)
    }

    #[track_caller]
    fn assert_it_remembered(&self, (first, second): (String, String)) {
        assert_eq!(first, "First answer.");
        assert_contains(&second, "Second answer.");
        let last = self.model.requests().pop().unwrap();
        ["[x] Do it.", "First answer.", "And then?"]
            .iter()
            .for_each(|part| assert_contains(&last.text, part));
        assert!(last.headers.values().any(|value| value.ends_with("peer-key")), "{:?}", last.headers);
        assert_eq!(log_of(&self.rig, "x").data_of("assistant/message").len(), 2);
    }
}

fn codex_gives(item: Value) -> Reply {
    let usage = json!({ "input_tokens": 10, "output_tokens": 5, "total_tokens": 15 });
    let events = [
        json!({ "type": "response.created", "response": { "id": "resp" } }),
        json!({ "type": "response.output_item.done", "output_index": 0, "item": item }),
        json!({ "type": "response.completed", "response": { "id": "resp", "usage": usage } }),
    ];
    Reply::raw(200, &events.map(|event| format!("data: {event}\n\n")).concat())
}

fn codex_says(text: &str) -> Reply {
    codex_gives(
        json!({ "type": "message", "role": "assistant", "content": [{ "type": "output_text", "text": text }] }),
    )
}

fn codex_runs(command: &str) -> Reply {
    let arguments = json!({ "cmd": command, "login": false }).to_string();
    codex_gives(
        json!({ "type": "function_call", "call_id": "call", "name": "exec_command", "arguments": arguments }),
    )
}

fn codex(auto_approve: bool) -> Stage {
    let stage = Stage::new();
    let settings = format!(
        "model = 'scripted'\nmodel_provider = 'scripted'\ncheck_for_update_on_startup = false\n\
         analytics.enabled = false\nfeatures.plugins = false\n\
         [model_providers.scripted]\nname = 'scripted'\nbase_url = '{}/v1'\nwire_api = 'responses'\n\
         env_key = 'PEER_API_KEY'\n",
        stage.model.url()
    );
    stage.rig.write(stage.folder.join("config.toml"), settings);
    let program = json!({ "env": { "CODEX_HOME": stage.folder }, "auto-approve": auto_approve });
    stage.with("codex", program, "PEER_API_KEY")
}

#[test]
fn codex_works_in_the_workspace_and_takes_up_its_thread() {
    let stage = codex(true);
    let script = Script::new().then(codex_runs("echo hi > made.txt")).then(codex_says("First answer."));
    stage.assert_it_remembered(stage.converse("codex", script, &[]));
    assert_eq!(stage.rig.read("made.txt"), "hi\n");
    assert_contains(&log_of(&stage.rig, "x").data_of("subagent/activity")[0].to_string(), "echo hi");
}

#[test]
fn an_external_agent_that_is_allowed_everything_stays_within_its_parents_permission() {
    let stage = codex(true);
    let command = codex_runs("touch made.txt; echo key=$DEEPSEEK_API_KEY.");
    stage.model.follow(Script::new().then(command).then(codex_says("Tried.")));
    assert_eq!(stage.delegate("codex", &["--permission", "read-only"]), "Tried.");
    let seen = stage.model.requests().pop().unwrap().text;
    assert_contains(&seen, "Read-only file system");
    assert_contains(&seen, "key=.");
    assert!(!stage.rig.path("made.txt").exists());
}

#[test]
fn codex_keeps_its_own_sandbox_unless_told_which_needs_it_to_run_outside_tenons() {
    let script = || Script::new().then(codex_runs("touch made.txt")).then(codex_says("Tried."));
    let mut stage = codex(false);
    stage.model.follow(script());
    assert_contains(&stage.delegate("codex", &[]), "its own sandbox cannot start");

    let widen = json!({ "codex": { "unsandboxed": true, "env": ["PEER_API_KEY"] } });
    stage.rig = stage.rig.patch(&json!([{ "id": "external-agents", "widen": widen }]).to_string());
    stage.model.follow(script());
    assert_eq!(stage.delegate("codex", &["--permission", "read-only"]), "Tried.");
    assert!(!stage.rig.path("made.txt").exists());
    stage.model.follow(script());
    assert_eq!(stage.delegate("codex", &[]), "Tried.");
    assert!(stage.rig.path("made.txt").exists());
}

fn claude() -> Stage {
    let stage = Stage::new();
    let env = json!({
        "CLAUDE_CONFIG_DIR": stage.folder,
        "ANTHROPIC_BASE_URL": stage.model.url(),
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    });
    stage.with("claude", json!({ "env": env }), "ANTHROPIC_API_KEY")
}

#[test]
fn claude_code_edits_is_refused_what_nobody_approves_and_takes_up_its_session() {
    let stage = claude();
    let script = Script::new()
        .calls("Write", json!({ "file_path": stage.rig.path("made.txt"), "content": "hi\n" }))
        .calls("Bash", json!({ "command": "python3 -c 'open(\"ran.txt\", \"w\")'" }))
        .says("First answer.");
    stage.assert_it_remembered(stage.converse("claude", script, &[]));
    assert_eq!(stage.rig.read("made.txt"), "hi\n");
    assert_contains(&stage.model.requests()[2].text, "The user has not allowed this");
    assert!(!stage.rig.path("ran.txt").exists());
}

#[test]
fn a_program_that_is_missing_or_fails_is_named_with_its_last_words() {
    let failing = ["sh", "-c", "echo banner; echo no login >&2; exit 3"];
    let config = json!({ "gone": { "command": ["no-such-agent"] }, "broken": { "command": failing } });
    let rig = Rig::new()
        .patch(&json!([{ "id": "external-agents", "disabled": false, "config": config }]).to_string());
    let cast = Cast::new()
        .calls(MAIN, "subagent", awaited("x", json!({ "agent": "gone" })))
        .calls(MAIN, "subagent", awaited("x", json!({ "agent": "broken" })))
        .calls(MAIN, "subagent", awaited("x", json!({ "agent": "broken", "tools": ["read"] })));
    let results = results_of(&play(&rig, cast, &[]), MAIN);
    assert_contains(&results[0], "no-such-agent");
    ["exit code 3", "no login", "`widen`"].iter().for_each(|part| assert_contains(&results[1], part));
    assert_contains(&results[2], "has its own model and tools");
}

fn acp(config: Value) -> Stage {
    let stage = Stage::new();
    let home = stage.folder.join("home");
    stage.rig.write(home.join("patch.yml"), "- { id: permissions, config: { ask: [{ tool: write }] } }\n");
    let mut program = config;
    program["command"] = json!([env!("CARGO_BIN_EXE_tenon"), "acp"]);
    program["env"] = json!({ "TENON_HOME": home, "ANTHROPIC_BASE_URL": stage.model.url() });
    stage.with("other", program, "ANTHROPIC_API_KEY")
}

fn writes_and_answers() -> Script {
    Script::new().calls("write", json!({ "file_path": "made.txt", "content": "hi\n" })).says("First answer.")
}

#[test]
fn an_acp_agent_answers_and_takes_up_its_session() {
    let stage = acp(json!({ "auto-approve": true }));
    stage.assert_it_remembered(stage.converse("other", writes_and_answers(), &[]));
    assert_eq!(stage.rig.read("made.txt"), "hi\n");
}

#[test]
fn what_an_acp_agent_asks_is_put_to_the_person_and_refused_if_there_is_none() {
    let stage = acp(json!({}));
    stage.model.follow(writes_and_answers());
    assert_eq!(stage.delegate("other", &[]), "First answer.");
    assert!(!stage.rig.path("made.txt").exists());

    stage.model.follow(writes_and_answers());
    let cast =
        Cast::new().calls(MAIN, "subagent", awaited("x", json!({ "agent": "other" }))).says(MAIN, "Done.");
    let mut terminal = Terminal::start(stage.rig.script(cast.script()), &[]);
    terminal
        .enter("go")
        .expect("external agent `other`")
        .expect("made.txt")
        .answer("y")
        .expect("Done.")
        .quit();
    assert_eq!(stage.rig.read("made.txt"), "hi\n");
}

#[test]
fn a_plugin_adds_a_provider_only_if_it_is_granted() {
    let provider = "export function apply(ctx) {
        ctx.provide('subagent-provider', { respond: (name, prompt) => `${name} heard ${prompt.split('\\n').pop()}` });
        return ctx.subagentRegistry.register('echo');
    }";
    let ask = |grants| {
        let rig = crate::scripts::with_script(Rig::new(), "echo", provider, grants);
        let cast = Cast::new().calls(MAIN, "subagent", awaited("x", json!({ "agent": "echo" })));
        results_of(&play(&rig, cast, &[]), MAIN).remove(0)
    };
    let granted =
        "grants: { import: [tenon:agent/subagent-registry], provide: [tenon:agent/subagent-provider] }";
    assert_eq!(ask(granted), "echo heard [x] Do it.");
    assert_contains(
        &ask("grants: { provide: [tenon:agent/subagent-provider] }"),
        "there is no external agent",
    );
}
