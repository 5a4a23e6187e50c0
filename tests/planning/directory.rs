//! `working_directory`.

use serde_json::{Value, json};

use super::{bash, calling, last_texts, texts, write};
use crate::support::{Reply, Rig, Script, assert_contains, fixture};

fn cd(path: &str) -> (&'static str, Value) {
    ("working_directory", json!({ "cd": path }))
}

fn project() -> Rig {
    let rig = Rig::new();
    rig.write("notes.txt", "at the top\n");
    rig.write("sub/notes.txt", "further down\n");
    rig
}

#[test]
fn every_tool_follows_the_directory_and_the_model_is_told() {
    let plain =
        format!("- insert: [{{ id: plain, name: {:?}, grants: {{ files: read }} }}]", fixture("plain"));
    let rig = project().patch(&plain);
    let sub = rig.path("sub").display().to_string();
    let [moved, shown, read, _, _, found, matched, shell, above, component] = texts(
        &rig,
        [
            cd("sub"),
            ("working_directory", json!({})),
            ("read", json!({ "file_path": "notes.txt" })),
            ("edit", json!({ "file_path": "notes.txt", "old_string": "further", "new_string": "deep" })),
            write("new.md"),
            ("glob", json!({ "pattern": "*.txt" })),
            ("grep", json!({ "pattern": "down|top" })),
            bash("pwd"),
            ("bash", json!({ "command": "cat notes.txt", "workdir": ".." })),
            ("act", json!({ "action": "read", "target": "notes.txt" })),
        ],
    );
    assert_eq!([&moved, &shown, shell.trim()], [&sub; 3]);
    assert_contains(&read, "further down");
    assert_eq!(
        [found.as_str(), &matched, above.trim()],
        ["notes.txt", "notes.txt:1: deep down", "at the top"]
    );
    assert_contains(&component, "deep down");
    assert!(rig.path("sub/new.md").exists());
    let told = format!("Working folder: {sub}\nWorkspace: {}\n", rig.workspace.display());
    assert_contains(&super::last_request(&rig).user_text(), &told);
}

#[test]
fn the_writable_root_stays_where_it_is() {
    let rig = project();
    let [_, _, _, denied, _] =
        texts(&rig, [cd("sub"), write("../top.md"), cd("../.."), write("out.md"), bash("touch out.sh")]);
    assert!(rig.path("top.md").exists());
    assert_contains(&denied, "the sandbox denied writing");
    assert!(!rig.root.join("out.md").exists() && !rig.root.join("out.sh").exists());
}

#[test]
fn a_file_a_missing_folder_or_a_hidden_one_moves_nothing() {
    let rig = project();
    rig.write(rig.user_home.join(".ssh/id"), "secret");
    let hidden = rig.user_home.join(".ssh").display().to_string();
    let [file, missing, hidden, here] = texts(&rig, [cd("notes.txt"), cd("nowhere"), cd(&hidden), cd("")]);
    assert_contains(&file, "is not a folder");
    assert_contains(&missing, "nowhere");
    assert_contains(&hidden, "the sandbox hides");
    assert_eq!(here, rig.workspace.display().to_string());
    assert!(rig.log().data_of("working-directory/change").is_empty());
}

#[test]
fn it_survives_a_resume_for_as_long_as_the_folder_does() {
    let rig = project();
    texts(&rig, [cd("sub")]);
    let resumed = || {
        let run = rig.script(calling([bash("cat notes.txt")])).run(&["run", "--continue", "go"]);
        last_texts::<1>(run.assert_code(0).last_request())[0].trim().to_owned()
    };
    assert_eq!(resumed(), "further down");
    std::fs::remove_dir_all(rig.path("sub")).unwrap();
    assert_eq!(resumed(), "at the top");
}

#[test]
fn the_projects_skills_stay_and_a_subagent_starts_where_its_parent_is() {
    let rig = project();
    rig.write(
        ".agents/skills/glue/SKILL.md",
        "---\nname: glue\ndescription: Glues.\n---\nClamp overnight.\n",
    );
    texts(&rig, [cd("sub")]);
    let errand = json!({ "description": "errand", "prompt": "Look.", "run_in_background": false });
    let script = Script::new()
        .then(Reply::new().call("skill", json!({ "name": "glue" })).call("subagent", errand))
        .then(Reply::new().call("bash", bash("cat notes.txt").1).call("working_directory", cd("..").1))
        .says("My report.")
        .calls("bash", bash("cat notes.txt").1);
    let run = rig.script(script.says("Done.")).run(&["run", "--continue", "go"]);
    assert_contains(&last_texts::<2>(&run.requests[2])[0], "further down");
    let [skill, _, here] = last_texts(run.last_request());
    assert_contains(&skill, "Clamp overnight.");
    assert_contains(&here, "further down");
}

#[test]
fn a_program_moves_its_agent() {
    let rig = project();
    let programs =
        ["await tools.working_directory({ cd: 'sub' })", "return tools.bash({ command: 'cat notes.txt' })"];
    let script = calling(programs.map(|code| ("run_code", json!({ "code": code }))));
    assert_contains(
        &rig.script(script).run(&["run", "--preset", "code", "go"]).tool_texts()[1],
        "further down",
    );
}

#[test]
fn rules_judge_a_relative_path_from_the_directory() {
    let rig = project().patch("- id: permissions\n  config: { deny: [{ path: sub/notes.txt }] }\n");
    let read = || ("read", json!({ "file_path": "notes.txt" }));
    let [top, _, by_read, by_shell] = texts(&rig, [read(), cd("sub"), read(), bash("cat notes.txt")]);
    assert_contains(&top, "at the top");
    assert_contains(&by_read, "rules deny it");
    assert_contains(&by_shell, "rules deny it");
}

#[test]
fn an_approval_names_the_directory_that_the_command_runs_in() {
    let rig = project();
    let raised =
        json!({ "command": "./build", "sandbox_permissions": "danger-full-access", "justification": "x" });
    texts(&rig, [("bash", raised.clone()), cd("sub"), ("bash", raised)]);
    let subjects: Vec<_> =
        rig.log().data_of("approval/asked").iter().map(|it| it["subject"].clone()).collect();
    assert_eq!(subjects, [json!("./build"), json!(format!("cd '{}'\n./build", rig.path("sub").display()))]);
}
