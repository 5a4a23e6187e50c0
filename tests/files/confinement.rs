//! Where the file tools may go, and the ordinary work next to each refusal.

use std::fs;
use std::os::unix::fs::symlink;

use super::{assert_refused, edit, glob, grep, read, reply, run, succeeded, with, write};
use crate::support::{Rig, Script, assert_contains};

#[test]
fn a_file_outside_the_workspace_can_be_read_but_not_changed() {
    let rig = Rig::new();
    rig.write("../outside/file", "old");
    let absolute = rig.root.join("outside/new").display().to_string();
    let [shown, inside, refused @ ..] = run(
        &rig,
        [
            read("../outside/file"),
            write("../workspace/inside", "new"),
            edit("../outside/file", "old", "new"),
            write(&absolute, "new"),
            write("absent/../../outside/new", "new"),
            write("../workspace-2/new", "new"),
        ],
    );
    assert_contains(succeeded(&shown), "1: old");
    succeeded(&inside);
    for result in &refused {
        assert_refused(result, "the sandbox denied writing");
        assert_contains(&result.text, rig.workspace.to_str().unwrap());
    }
    assert_eq!([rig.read("../outside/file"), rig.read("inside")], ["old", "new"]);
    assert!(["../outside/new", "../workspace-2", "absent"].iter().all(|path| !rig.path(path).exists()));
}

#[test]
fn links_are_judged_by_where_they_lead() {
    let rig = Rig::new();
    rig.write("../outside/file", "old");
    fs::create_dir(rig.path("real")).unwrap();
    let links = [("../outside", "folder"), ("../outside/file", "file"), ("../outside/new", "dangling")];
    for (target, link) in links.into_iter().chain([("real", "inner"), ("real/later", "inner-dangling")]) {
        symlink(target, rig.path(link)).unwrap();
    }
    let [_, _, _, refused @ ..] = run(
        &rig,
        [
            write("inner/new", "new"),
            write("inner-dangling", "new"),
            read("file"),
            edit("file", "old", "new"),
            write("folder/new", "new"),
            write("dangling", "new"),
        ],
    );
    refused.iter().for_each(|result| assert_refused(result, "the sandbox denied writing"));
    assert_eq!(
        ["real/new", "real/later", "../outside/file"].map(|path| rig.read(path)),
        ["new", "new", "old"]
    );
    assert!(!rig.path("../outside/new").exists());
}

#[test]
fn the_scratch_folder_is_writable_and_shared_with_commands() {
    let rig = Rig::new();
    let bash = |command: &str| ("bash", serde_json::json!({ "command": command }));
    let script = Script::new().then(reply([bash("echo $TMPDIR")])).then_with(move |request| {
        let path = format!("{}/notes/a.txt", request.tool_results()[0].text.trim());
        reply([write(&path, "scratch"), bash("cat $TMPDIR/notes/a.txt")])
    });
    let results = rig.ask(script.says("Done."), "go").tool_results();
    succeeded(&results[1]);
    assert_eq!(results[2].text.trim(), "scratch");
}

#[test]
fn git_hooks_and_config_are_protected_inside_the_workspace() {
    let rig = Rig::new();
    rig.write(".git/config", "old");
    let [_, config, hook, ignore] = run(
        &rig,
        [
            read(".git/config"),
            edit(".git/config", "old", "new"),
            write(".git/hooks/pre-commit", "new"),
            write(".gitignore", "new"),
        ],
    );
    assert_refused(&config, "protected");
    assert_refused(&hook, "protected");
    succeeded(&ignore);
    assert_eq!(rig.read(".git/config"), "old");
}

#[test]
fn a_read_only_run_reads_and_searches_but_writes_nothing() {
    let rig = Rig::new();
    rig.write("file", "old");
    let calls = [read("file"), grep("old"), glob("*"), edit("file", "old", "new"), write("other", "new")];
    rig.script(Script::new().then(reply(calls)).says("Done."));
    let results = rig.run(&["run", "--permission", "read-only", "go"]).tool_results();
    assert_eq!(
        results.iter().map(|result| result.is_error).collect::<Vec<_>>(),
        [false, false, false, true, true]
    );
    assert_refused(&results[3], "sandbox");
    assert_eq!(rig.read("file"), "old");
    assert!(!rig.path("other").exists());
}

#[test]
fn the_api_key_cannot_be_read_from_the_hosts_environment() {
    let rig = Rig::new();
    let environment = "/proc/self/environ";
    for result in run(&rig, [read(environment), with(grep("KEY"), "path", environment)]) {
        assert_refused(&result, "sandbox");
        assert!(!result.text.contains(Rig::API_KEY));
    }
}

#[test]
fn a_hidden_file_shows_through_no_tool_and_no_other_name() {
    let rig = Rig::new().patch("- id: sandbox\n  config: { hidden: [.env, secrets] }");
    rig.write("secrets/key", "needle classified");
    rig.write(".env.example", "needle ordinary");
    rig.write("notes", "needle ordinary");
    fs::hard_link(rig.write(".env", "needle classified"), rig.path("hard")).unwrap();
    symlink(".env", rig.path("soft")).unwrap();
    let bash = |command: &str| ("bash", serde_json::json!({ "command": command }));
    let [example, searched, grepped, shown, refused @ ..] = run(
        &rig,
        [
            read(".env.example"),
            grep("needle"),
            bash("grep -R needle ."),
            bash("cat notes .env"),
            read(".env"),
            read("hard"),
            read("soft"),
            with(grep("needle"), "path", ".env"),
        ],
    );
    for result in [example, searched, grepped, shown] {
        assert_contains(&result.text, "needle ordinary");
    }
    refused.iter().for_each(|result| assert_refused(result, "the sandbox hides"));
    assert!(!rig.log().text.contains("classified"));
}

#[test]
fn a_write_changes_no_hard_link_outside_the_workspace_or_under_protection() {
    let rig = Rig::new();
    for (original, link) in [("../store/file", "shared"), (".git/config", "settings"), ("deep/twin", "own")] {
        fs::hard_link(rig.write(original, "old"), rig.path(link)).unwrap();
    }
    let links = ["shared", "settings", "own"];
    links.iter().for_each(|link| _ = run(&rig, [read(link), write(link, "new")]));
    assert_eq!(links.map(|link| rig.read(link)), ["new"; 3]);
    assert_eq!(
        ["../store/file", ".git/config", "deep/twin"].map(|path| rig.read(path)),
        ["old", "old", "new"]
    );
}

#[test]
fn settings_cannot_be_created_in_any_repository_or_for_tenon() {
    let rig = Rig::new();
    rig.write(".git/HEAD", "");
    let [exclude, config, hooks, refused @ ..] = run(
        &rig,
        [
            ".git/info/exclude",
            "src/config",
            "src/hooks/use.ts",
            ".tenon/patch.yml",
            ".git/commondir",
            ".git/worktrees/a/config.worktree",
            ".git/modules/a/hooks/pre-commit",
            "nested/.git/config",
            "nested/.git",
        ]
        .map(|path| write(path, "new")),
    );
    [exclude, config, hooks].iter().for_each(|result| _ = succeeded(result));
    refused.iter().for_each(|result| assert_refused(result, "protected"));
}
