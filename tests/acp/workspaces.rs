//! One process, many folders: each has the protections and the trust that a launch in it would.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use serde_json::json;

use super::{Editor, bash};
use crate::support::{Rig, Script, assert_contains, wait_until};

const DENY: &str = "- id: permissions\n  config: { deny: [{ command: touch }] }\n";

fn project(rig: &Rig, name: &str, patch: &str) -> PathBuf {
    rig.write(rig.root.join(name).join(".tenon/patch.yml"), patch);
    rig.root.join(name)
}

fn trust(rig: &Rig, folder: &Path, flag: &str) {
    rig.start(rig.command(&["trust", flag]).current_dir(folder).stdin(Stdio::null())).finish().assert_code(0);
}

/// What the model is told of one command.
fn run(rig: &Rig, editor: &mut Editor, command: &str) -> String {
    rig.script(Script::new().calls("bash", bash(command)).says("ok"));
    editor.prompt("go");
    rig.model.requests().pop().unwrap().tool_results().pop().unwrap().text
}

#[test]
fn a_session_writes_in_its_own_folder_alone_and_not_in_what_is_protected_there() {
    let rig = Rig::new();
    let other = project(&rig, "other", "[]");
    rig.write(other.join(".git/hooks/keep"), "");
    rig.write(rig.user_home.join(".ssh/id"), "private");
    std::os::unix::fs::symlink(&other, rig.root.join("link")).unwrap();
    let mut editor = Editor::start(&rig);
    let first_temp = run(&rig, &mut editor, "echo $TMPDIR");
    editor.open(&rig.root.join("link"));

    let tries =
        ["own", "../workspace/launch", ".git/hooks/pre-commit", ".tenon/more.yml", "../state/patch.yml"];
    let told =
        run(&rig, &mut editor, &format!("pwd; echo $TMPDIR; cat ~/.ssh/id; touch {}", tries.join(" ")));
    assert_eq!(tries.map(|path| other.join(path).exists()), [true, false, false, false, false]);
    assert!(told.starts_with(other.to_str().unwrap()) && !told.contains("private"), "{told}");
    assert_ne!(told.lines().nth(1), first_temp.lines().next());
}

#[test]
fn a_yes_widens_a_read_only_session_to_its_own_folder() {
    let rig = Rig::new();
    let other = project(&rig, "other", "[]");
    let command = "touch own ../workspace/launch";
    let call =
        json!({ "command": command, "sandbox_permissions": "workspace-write", "justification": "to save" });
    rig.script(Script::new().calls("bash", call).says("ok"));
    let mut editor = Editor::connect(&rig, &["--permission", "read-only"], json!({}));
    assert_eq!(editor.open(&other)["modes"]["currentModeId"], "read-only");
    let prompt = editor.begin_prompt("go");
    editor.pick("Allow once");
    assert_eq!(editor.stop_reason(&prompt), "end_turn");
    assert_eq!((other.join("own").exists(), rig.path("launch").exists()), (true, false));
}

#[test]
fn a_projects_patch_needs_trust_and_holds_in_that_project_alone() {
    let rig = Rig::new();
    let patch = format!("{DENY}- {{ id: tool-search, disabled: true }}\n");
    let [trusted, untrusted] = ["workspace", "untrusted"].map(|name| project(&rig, name, &patch));
    trust(&rig, &trusted, "--yes");
    let has_grep = || rig.model.requests().pop().unwrap().tool_names().contains(&"grep");
    let mut editor = Editor::start(&rig);

    assert_contains(&run(&rig, &mut editor, "touch made"), "the user's rules deny it");
    assert_eq!((has_grep(), &*editor.said()), (false, "ok"));
    editor.open(&untrusted);
    run(&rig, &mut editor, "touch made");
    assert!(untrusted.join("made").exists() && has_grep());
    assert_contains(&editor.said(), ".tenon/patch.yml is ignored, as you have not trusted it");
}

#[test]
fn a_running_session_follows_trust_and_its_end() {
    let rig = Rig::new();
    let other = project(&rig, "other", DENY);
    let mut editor = Editor::connect(&rig, &[], json!({}));
    editor.open(&other);
    let mut is_denied = || run(&rig, &mut editor, "touch made").contains("the user's rules deny it");
    assert!(!is_denied());
    trust(&rig, &other, "--yes");
    wait_until("the rule holds", &mut is_denied);
    trust(&rig, &other, "--revoke");
    wait_until("the rule has gone", || !is_denied());
}

#[test]
fn a_folder_is_refused_if_it_is_none_or_its_patch_cannot_be_kept_to() {
    let rig = Rig::new();
    let shared = project(&rig, "shared", "- { id: shell-local, disabled: true }\n");
    let broken = project(&rig, "broken", "- id: permissions\n  config: { deny: nonsense }\n");
    [&shared, &broken].into_iter().for_each(|folder| trust(&rig, folder, "--yes"));
    let mut editor = Editor::connect(&rig, &[], json!({}));
    for (folder, message) in [
        (PathBuf::from("relative"), "absolute path"),
        (rig.root.join("absent"), "No such file"),
        (rig.write("file", ""), "not a folder"),
        (shared, "changes the row `shell-local`, which serves every workspace"),
        (broken, "plugin `permissions` cannot run"),
    ] {
        let (code, said) = editor.refusal("session/new", json!({ "cwd": folder, "mcpServers": [] }));
        assert_eq!(code, -32602);
        assert_contains(&said, message);
    }
    editor.open(&rig.workspace);
}

#[test]
fn only_a_profile_that_says_so_opens_other_folders() {
    let rig = Rig::new();
    let profile =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../presets/profiles/acp.yml"));
    rig.write(rig.home.join("profiles/acp.yml"), profile.unwrap().replace("workspace: any", ""));
    let mut editor = Editor::start(&rig);
    let (_, message) = editor.refusal("session/new", json!({ "cwd": rig.user_home, "mcpServers": [] }));
    assert_contains(&message, "`workspace: any`");
}
