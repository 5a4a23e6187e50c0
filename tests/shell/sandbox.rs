//! What a command can and cannot reach.

use std::fs;
use std::net::TcpListener;

use serde_json::json;

use super::{SCATTER, all_scattered_are_dead, init_repository, outputs, script_of, with_namespaces_blocked};
use crate::support::{Reply, Rig, Run, assert_contains};

fn with_sandbox(config: &str) -> Rig {
    Rig::new().patch(&format!("- id: sandbox\n  config: {config}\n"))
}

/// A listener on the host's loopback, and a command that connects to it.
fn host_server() -> (TcpListener, String) {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let connect = format!(": </dev/tcp/127.0.0.1/{} && echo connected", server.local_addr().unwrap().port());
    (server, connect)
}

fn run_with_namespaces_blocked(rig: &Rig, commands: &[&str]) -> Run {
    with_namespaces_blocked(rig.script(script_of(commands).says("Done.")), &["run", "go"])
}

#[test]
fn writes_stay_in_the_workspace_and_temp() {
    let rig = Rig::new();
    let [inside, beside, home, linked] = outputs(
        &rig,
        [
            "echo a >a && echo b >$TMPDIR/b",
            "touch ../beside",
            "touch ~/file",
            "ln -s ~ link; touch link/file",
        ],
    );
    assert_eq!((inside.as_str(), rig.read("a").as_str()), ("(no output)", "a\n"));
    for refused in [beside, home, linked] {
        assert_contains(&refused, "Read-only file system");
        assert_contains(&refused, "the sandbox may be the cause");
    }
    assert!(!rig.root.join("beside").exists() && !rig.user_home.join("file").exists());
}

#[test]
fn file_tools_and_commands_share_the_temp_folder() {
    let script = script_of(&["echo shared >$TMPDIR/note; printf $TMPDIR/note"]).then_with(|request| {
        Reply::new().call("read", json!({ "file_path": request.tool_results()[0].text }))
    });
    assert_contains(&Rig::new().ask(script.says("Done."), "go").tool_results()[1].text, "shared");
}

#[test]
fn read_only_commands_read_but_do_not_write() {
    let rig = Rig::new();
    rig.write("a", "old\n");
    rig.script(script_of(&["echo new >a", "cat a"]).says("Done."));
    let results = rig.run(&["run", "--permission", "read-only", "go"]).tool_results();
    assert_contains(&results[0].text, "Read-only file system");
    assert_eq!(results[1].text, "old\n");
}

#[test]
fn one_setting_adds_a_writable_cache() {
    let rig = with_sandbox("{ writable: [~/.cache] }");
    fs::create_dir(rig.user_home.join(".cache")).unwrap();
    let [_, beside] = outputs(&rig, ["echo kept >~/.cache/entry", "touch ~/file"]);
    assert_eq!(rig.read(rig.user_home.join(".cache/entry")), "kept\n");
    assert_contains(&beside, "Read-only file system");
}

#[test]
fn process_pools_and_pseudo_terminals_work() {
    // A fork server, Python's default since 3.14, listens on a Unix socket.
    let pool = r#"multiprocessing.get_context("forkserver").Pool(2)"#;
    let program = format!("import multiprocessing, os; os.openpty(); print({pool}.map(abs, [-1, -2]))");
    assert_eq!(outputs(&Rig::new(), [&format!("python3 -c '{program}'")]), ["[1, 2]\n"]);
}

#[test]
fn tenons_home_and_project_settings_hold_inside_the_workspace() {
    let rig = Rig::new().env("TENON_HOME", "inner");
    rig.write("inner/patch.yml", "[]");
    rig.write("inner/plugins/web/token", "classified");
    rig.write(".tenon/notes", "");
    let [beside, token, refused @ ..] = outputs(
        &rig,
        [
            "touch inner-notes",
            "cat inner/plugins/web/token",
            "echo >inner/patch.yml",
            "mv inner a",
            "rm -r .tenon",
        ],
    );
    assert_eq!(beside, "(no output)");
    assert_contains(&token, "Permission denied");
    refused.iter().for_each(|refusal| assert_contains(refusal, "the sandbox may be the cause"));
    assert!(rig.read("inner/patch.yml") == "[]" && rig.path(".tenon/notes").exists());
}

#[test]
fn hard_links_reach_no_guarded_file_and_none_can_be_made_to_the_outside() {
    let rig = Rig::new();
    init_repository(&rig);
    fs::hard_link(rig.write(rig.user_home.join(".ssh/key"), "classified"), rig.path("key")).unwrap();
    fs::hard_link(rig.path(".git/config"), rig.path("settings")).unwrap();
    rig.write("../outside", "");
    let [ordinary, key, settings, made @ ..] = outputs(
        &rig,
        [
            "touch a; ln a b; echo both >b; cat a",
            "cat key",
            "echo >>settings",
            "ln ../outside c",
            "ln .git/config d",
        ],
    );
    assert_eq!(ordinary, "both\n");
    assert_contains(&key, "Permission denied");
    assert_contains(&settings, "Read-only file system");
    made.iter().for_each(|refusal| assert_contains(refusal, "cross-device"));
}

#[test]
fn a_search_that_finds_nothing_is_an_ordinary_exit_under_either_backend() {
    let (rig, search) = (with_sandbox("{ landlock-only: true }"), "grep -r absent .");
    rig.write("file", "present");
    assert_eq!(outputs(&rig, [search]), ["[exit code: 1]"]);
    let result = run_with_namespaces_blocked(&rig, &[search]).tool_results().remove(0);
    assert_eq!((result.text.as_str(), result.is_error), ("[exit code: 1]", false));
}

#[test]
fn credentials_logs_and_hidden_files_cannot_be_read() {
    let rig = with_sandbox("{ hidden: [.env] }");
    rig.write(".env", "classified");
    rig.write(rig.user_home.join(".ssh/id_ed25519"), "classified");
    rig.write(rig.user_home.join("notes"), "ordinary");
    let [notes, refused @ ..] =
        outputs(&rig, ["cat ~/notes", "cat .env", "cat ~/.ssh/id_ed25519", "ls ../state/sessions"]);
    assert_eq!(notes, "ordinary");
    refused.iter().for_each(|refusal| assert_contains(refusal, "Permission denied"));
}

#[test]
fn no_key_is_visible_in_the_environment_or_through_proc() {
    let rig = Rig::new()
        .env("GITHUB_TOKEN", "classified")
        .env("DB_URL", "postgres://app:classified@db/app")
        .env("ORDINARY", "inherited");
    for seen in outputs(&rig, ["env", r"cat /proc/[0-9]*/{environ,cmdline} | tr '\0' '\n'"]) {
        assert_contains(&seen, "ORDINARY=inherited");
        assert!(!seen.contains(Rig::API_KEY) && !seen.contains("classified"), "{seen}");
    }
    assert!(!rig.log().text.contains(Rig::API_KEY));
}

#[test]
fn commands_share_a_loopback_that_is_not_the_hosts() {
    let rig = Rig::new();
    rig.write(
        "server.py",
        "import socket\nserver = socket.create_server(('127.0.0.1', 0))\n\
         print(server.getsockname()[1], flush=True)\nserver.accept()[0].sendall(b'hello')\n",
    );
    let (_server, connect) = host_server();
    let [host, interfaces, _, own] = outputs(
        &rig,
        [
            &connect,
            "grep -o '[a-z0-9]*:' /proc/net/dev; tail -n +2 /proc/net/route",
            "head -n 1 >port < <(python3 server.py)",
            "cat </dev/tcp/127.0.0.1/$(cat port)",
        ],
    );
    assert_contains(&host, "Connection refused");
    assert!(
        interfaces.starts_with("lo:\n") && interfaces.lines().all(|line| line.ends_with(':')),
        "{interfaces}"
    );
    assert_eq!(own, "hello");
}

#[test]
fn one_setting_opens_the_network() {
    let (_server, connect) = host_server();
    assert_eq!(outputs(&with_sandbox("{ network: true }"), [&connect]), ["connected\n"]);
}

#[test]
fn blocked_namespaces_refuse_the_command_and_name_the_setting() {
    let rig = Rig::new();
    let refusal = run_with_namespaces_blocked(&rig, &["touch ran"]).tool_results().remove(0);
    assert!(refusal.is_error && !rig.path("ran").exists());
    assert_contains(&refusal.text, "- id: sandbox\n    config: { landlock-only: true }");
    assert_contains(&refusal.text, "It gives up");
}

#[test]
fn landlock_alone_still_confines_once_it_is_accepted() {
    let rig = with_sandbox("{ landlock-only: true }");
    rig.write(rig.user_home.join(".ssh/id_ed25519"), "classified");
    let (_server, connect) = host_server();
    let commands = ["echo a >a; cat a", "touch ../beside", "cat ~/.ssh/id_ed25519", &connect, SCATTER];
    let results = run_with_namespaces_blocked(&rig, &commands).tool_results();
    assert_eq!(results[0].text, "a\n");
    assert_contains(&results[1].text, "Permission denied");
    assert_contains(&results[1].text, "the sandbox may be the cause");
    assert_contains(&results[2].text, "Permission denied");
    assert_contains(&results[3].text, "Operation not permitted");
    assert!(all_scattered_are_dead(&rig));
}

#[test]
fn npms_settings_are_hidden_only_if_they_hold_a_login() {
    for (settings, is_shown) in [
        ("@acme:registry=https://npm.example/classified", true),
        ("//npm.example/:_authToken=classified", false),
        ("registry=https://ada:classified@npm.example/", false),
    ] {
        let rig = Rig::new();
        rig.write(rig.user_home.join(".npmrc"), settings);
        let [output] = outputs(&rig, ["cat ~/.npmrc"]);
        assert_eq!(output.contains("classified"), is_shown, "{output}");
    }
}
