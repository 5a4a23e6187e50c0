//! Allow, ask and deny rules, with nobody to ask.

use std::os::unix::fs::symlink;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use super::{NOBODY, outcomes, raised, script_of, unconfined};
use crate::support::{Reply, Rig, Script, Terminal, assert_contains};

const DENIED: &str = "the user's rules deny it";

fn patch(config: &str) -> String {
    format!("- id: permissions\n  config: {config}\n")
}

fn with_rules(config: &str) -> Rig {
    Rig::new().patch(&patch(config))
}

fn plain(command: &str) -> Value {
    json!({ "command": command })
}

/// Asserts whether the result of each call holds `part`.
#[track_caller]
fn check(rig: &Rig, tool: &str, calls: &[Value], part: &str, expected: bool) {
    let texts = rig.ask(script_of(tool, calls.to_vec()), "go").tool_texts();
    assert_eq!(texts.len(), calls.len());
    for (call, text) in calls.iter().zip(texts) {
        assert_eq!(text.contains(part), expected, "{call} gave: {text}");
    }
}

#[test]
fn a_denied_command_is_caught_wherever_it_stands() {
    let rig = with_rules(
        "{ deny: [{ command: touch marker }], allow: [{ tool: bash, permission: danger-full-access }] }",
    );
    let caught = [
        "touch marker",
        "true && touch marker",
        "true; touch marker",
        "true | touch marker &",
        "true\ntouch marker",
        "(touch marker)",
        "echo $(touch marker)",
        "echo \"`touch marker`\"",
        "cat <(touch marker)",
        "/usr/bin/touch -a marker",
        "t'ou'ch \"marker\"",
        "tou\\\nch \\marker",
        "A=1 touch marker",
        "env -i touch marker",
        "sh -c 'touch marker'",
        "if true; then touch marker; fi",
        "> log touch marker",
        "cat <<END\nit's\nEND\ntouch marker # '",
    ];
    check(&rig, "bash", &caught.map(plain), DENIED, true);
    check(&rig, "bash", &[unconfined("touch marker")], DENIED, true);
    assert!(!rig.path("marker").exists());
    let neighbours =
        ["touch other", "echo 'touch marker'", "touch other; echo marker", "touch markers > log"];
    check(&rig, "bash", &neighbours.map(plain), DENIED, false);
}

#[test]
fn an_allow_rule_covers_only_a_command_that_is_fully_understood() {
    let rig = with_rules("{ allow: [{ command: touch ../allowed, permission: danger-full-access }] }");
    let doubtful = [
        "touch ../allowed; touch ../other",
        "touch ../allowed && touch ../other",
        "touch ../allowed\ntouch ../other",
        "touch ../allowed $(touch ../other)",
        "touch ../allowed \"`touch ../other`\"",
        "touch ../allowed > ../other",
        "touch ../allowed ../*",
        "touch ../allowed-too",
        "./touch ../allowed",
        "PATH=. touch ../allowed",
        "env touch ../allowed",
        "sh -c 'touch ../allowed'",
    ];
    check(&rig, "bash", &doubtful.map(unconfined), NOBODY, true);
    check(
        &rig,
        "bash",
        &[raised(json!({ "command": "touch ../allowed", "workdir": rig.temp }))],
        NOBODY,
        true,
    );
    let decoy = json!({ "file_path": "../other", "content": "", "command": "touch ../allowed" });
    check(&rig, "write", &[raised(decoy)], NOBODY, true);
    assert!(!rig.root.join("allowed").exists() && !rig.root.join("other").exists());

    check(&rig, "bash", &[unconfined("touch  '../allowed' -m\n")], "(no output)", true);
    assert!(rig.root.join("allowed").exists());
    assert_eq!(outcomes(&rig).last().unwrap(), "allowed-by-rule");
}

#[test]
fn a_compound_command_is_allowed_when_a_rule_covers_each_part() {
    let rule = |command| json!({ "command": command, "permission": "danger-full-access" });
    let allow = json!([rule("touch ../allowed"), rule("echo"), rule("wc"), { "command": "mkdir" }]);
    let rig = with_rules(&json!({ "allow": allow }).to_string());
    let doubtful = [
        "echo a | tee ../other",
        "echo a && mkdir ../other",
        "echo a || touch ../other",
        "echo a & touch ../other",
        "echo a 2>&1 > ../other",
        "echo a 2>&1x",
        "echo a >/dev/null/../../other",
        "echo a &> ../other",
        "echo 'touch ../other' | sh",
        ";",
    ];
    check(&rig, "bash", &doubtful.map(unconfined), NOBODY, true);
    assert!(!rig.root.join("other").exists());

    let command = "touch ../allowed 2>/dev/null && echo 'a; b' 2>&1 | wc -w;\necho > /dev/null";
    assert_eq!(rig.ask(script_of("bash", [unconfined(command)]), "go").tool_texts(), ["2\n"]);
    assert!(rig.root.join("allowed").exists());
}

#[test]
fn whatever_an_echo_rule_allows_bash_runs_as_echoes_alone() {
    let pieces = [
        " ",
        " ",
        " ",
        ";",
        "&",
        "|",
        "\n",
        "'",
        "'",
        "\"",
        "\"",
        "\\",
        "#",
        "$(",
        ")",
        "`",
        ">",
        "=",
        " 2>&1",
        " >&2",
        " >/dev/null",
        "; echo ",
        " touch made",
        ";touch made;",
        "';touch made;'",
    ];
    let (pieces, mut runner) = (prop::sample::select(pieces.to_vec()), TestRunner::deterministic());
    let commands = prop::collection::vec(pieces, 1..7).prop_map(|pieces| format!("echo {}", pieces.concat()));
    let reply = (0..300).fold(Reply::new(), |reply, _| {
        let command = commands.new_tree(&mut runner).unwrap().current();
        reply.call(
            "bash",
            json!({ "command": command, "sandbox_permissions": "workspace-write", "justification": "x" }),
        )
    });
    let rig = with_rules("{ allow: [{ command: echo }] }");
    rig.script(Script::new().then(reply).says("Done."))
        .run(&["run", "--permission", "read-only", "go"])
        .answer();
    let allowed = outcomes(&rig).iter().filter(|outcome| *outcome == "allowed-by-rule").count();
    assert!((20..280).contains(&allowed), "{allowed} were allowed");
    assert_eq!(rig.workspace.read_dir().unwrap().count(), 0);
}

#[test]
fn a_denied_path_is_caught_among_a_commands_words_and_redirections() {
    let rig = with_rules("{ deny: [{ path: .env }, { path: 'my notes/**' }, { tool: edit, path: lock }] }");
    rig.write("sub/.env", "secret");
    let caught =
        ["cat sub/.env", "wc <sub/.env", "echo x>>.env", "echo $(cat ./sub/.env)", "ls 'my notes/a'"];
    check(&rig, "bash", &caught.map(plain), DENIED, true);
    check(&rig, "bash", &[json!({ "command": "ls '../my notes/a'", "workdir": "sub" })], DENIED, true);
    check(&rig, "bash", &["touch .env.example", "touch lock", "ls sub"].map(plain), DENIED, false);
}

#[test]
fn an_allow_rule_gives_no_more_than_it_names_and_yields_to_an_ask_rule() {
    let rig = with_rules("{ allow: [{ command: touch }], ask: [{ command: touch asked }] }");
    let wider = |command| json!({ "command": command, "sandbox_permissions": "workspace-write", "justification": "x" });
    let script = script_of("bash", [wider("touch made"), wider("touch asked"), unconfined("touch out")]);
    rig.script(script).run(&["run", "--permission", "read-only", "go"]).answer();
    assert_eq!(outcomes(&rig), ["allowed-by-rule", "unavailable", "unavailable"]);
    assert_eq!(["made", "asked", "out"].map(|name| rig.path(name).exists()), [true, false, false]);
}

#[test]
fn a_denied_path_is_caught_under_any_name() {
    let rig =
        with_rules("{ deny: [{ path: private/** }, { path: '*.pem' }, { tool: read, path: ./alias }] }");
    for name in ["private/a", "deep/key.pem", "real", "privateer"] {
        rig.write(name, "text");
    }
    symlink("private", rig.path("door")).unwrap();
    symlink("private/new", rig.path("dangling")).unwrap();
    symlink("real", rig.path("alias")).unwrap();
    let absolute = rig.path("private/a");
    let names = [
        "private/a",
        "deep/../private/a",
        "door/a",
        absolute.to_str().unwrap(),
        "deep/key.pem",
        "alias",
        "real",
    ];
    check(&rig, "read", &names.map(|name| json!({ "file_path": name })), DENIED, true);
    check(&rig, "write", &[json!({ "file_path": "dangling", "content": "" })], DENIED, true);
    check(&rig, "grep", &[json!({ "pattern": "t", "path": "door" })], DENIED, true);
    check(&rig, "read", &[json!({ "file_path": "privateer" })], "text", true);
}

#[test]
fn an_allowed_path_is_judged_by_where_it_leads() {
    let rig = Rig::new();
    let notes = rig.root.join("notes");
    let rule = json!({ "allow": [{ "path": notes, "permission": "danger-full-access" }] });
    let rig = rig.patch(&patch(&rule.to_string()));
    rig.write(notes.join("old"), "");
    symlink("..", notes.join("up")).unwrap();
    let write = |name| raised(json!({ "file_path": notes.join(name), "content": "x" }));
    check(&rig, "write", &[write("../out"), write("up/out")], NOBODY, true);
    check(&rig, "bash", &[raised(json!({ "command": "touch ../out", "file_path": notes }))], NOBODY, true);
    check(&rig, "write", &[write("sub/new")], "Created", true);
    assert!(!rig.root.join("out").exists());
}

#[test]
fn an_approval_for_one_file_writes_no_other_however_a_link_moves() {
    let rig = with_rules("{ allow: [{ path: '${env:HOME}/allowed', permission: danger-full-access }] }");
    let [allowed, other] = ["allowed", "other"].map(|name| rig.user_home.join(name));
    let writes =
        (0..200).map(|number| raised(json!({ "file_path": format!("link/{number}"), "content": "x" })));
    let reply = writes.fold(Reply::new(), |reply, write| reply.call("write", write));
    let (link, next) = (rig.path("link"), rig.path("next"));
    symlink(&allowed, &link).unwrap();
    std::thread::scope(|threads| {
        let run =
            threads.spawn(|| rig.ask(Script::new().then(reply).says("Done."), "go").assert_code(0).code);
        for target in [&other, &allowed].into_iter().cycle().take_while(|_| !run.is_finished()) {
            symlink(target, &next).and_then(|()| std::fs::rename(&next, &link)).unwrap();
        }
    });
    assert!(outcomes(&rig).iter().any(|outcome| outcome == "allowed-by-rule"));
    assert!(!other.exists());
}

#[test]
fn reading_is_never_raised() {
    let rig = with_rules("{ allow: [{ tool: read, permission: danger-full-access }] }");
    let key = rig.write(rig.user_home.join(".ssh/id"), "made-up key");
    check(&rig, "read", &[raised(json!({ "file_path": key }))], "made-up key", false);
}

#[test]
fn a_whole_tool_can_be_denied_or_asked_about() {
    let rig = with_rules("{ deny: [{ tool: bash }], ask: [{ tool: glob }] }");
    check(&rig, "bash", &[plain("true")], r#"deny rule 1, {"tool":"bash"}"#, true);
    check(&rig, "glob", &[json!({ "pattern": "*" })], NOBODY, true);
    check(&rig, "grep", &[json!({ "pattern": "x" })], "Error", false);
}

#[test]
fn a_bad_rule_is_named_and_nothing_starts() {
    let cases = [
        ("{ deny: [{ tool: bash }, { comand: rm }] }", "deny rule 2, {\"comand\":\"rm\"}: unknown field"),
        ("{ deny: [{ command: 'rm *' }] }", "no wildcards"),
        ("{ deny: ['Bash(rm)'] }", "expected a rule such as"),
        ("{ deny: [{}] }", "deny rule 1"),
        ("{ ask: [{ path: ~/notes }] }", "for your home"),
        ("{ deny: [{ path: 'a/[b' }] }", "not a glob"),
        ("{ allow: [{ command: sh -c }] }", "would allow any command"),
        ("{ allow: [{ tool: bash, permission: all }] }", "is one of: read-only"),
        ("{ denny: [] }", "denny"),
        ("{ deny: [{ tool: bash ] }", "patch-1.yml:2"),
    ];
    for (config, message) in cases {
        let rig = with_rules(config);
        let run = rig.run(&["run", "go"]);
        assert_contains(&run.assert_code(2).stderr, message);
        assert!(run.requests.is_empty() && rig.logs().is_empty());
        assert_eq!(rig.read("../patch-1.yml"), patch(config));
    }
}

#[test]
fn rules_that_break_while_running_leave_the_last_good_ones() {
    let rig = with_rules("{ deny: [{ command: touch }] }");
    rig.script(script_of("bash", [plain("touch marker")]));
    let mut terminal = Terminal::start(&rig, &[]);
    terminal.expect(super::PROMPT);
    rig.write("../patch-1.yml", patch("{ deny: [{ command: touch ] }"));
    terminal.expect("patch-1.yml:2");
    let mistaken = patch("{ deny: [{ comand: touch }] }");
    rig.write("../patch-1.yml", &mistaken);
    terminal.expect("deny rule 1").press("go\n").expect("Finished.").quit();
    assert!(!rig.path("marker").exists());
    assert_eq!(rig.read("../patch-1.yml"), mistaken);
}

#[test]
fn a_rule_that_was_pasted_with_a_no_break_space_still_denies() {
    let rig = Rig::new().patch("- { id: permissions, config: { deny: [{ command: touch\u{a0}a }] } }");
    let script = crate::support::Script::new().calls("bash", json!({ "command": "touch a" })).says("Done.");
    assert_contains(&rig.ask(script, "go").tool_texts()[0], "the user's rules deny it");
    assert!(!rig.path("a").exists());
}
