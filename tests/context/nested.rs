//! Instruction files below the workspace and in the home, their imports, and the ways they are saved.

use std::fs;

use serde_json::json;

use super::{INSTRUCTIONS, assert_in_order, logged, turn};
use crate::support::{Rig, Script, assert_contains, saved};

fn reading(paths: &[&str]) -> Script {
    paths
        .iter()
        .fold(Script::new(), |script, path| script.calls("read", json!({ "file_path": path })))
        .says("Done.")
}

#[test]
fn a_folders_instructions_arrive_once_when_a_tool_goes_there() {
    let rig = Rig::new();
    rig.write("app/AGENTS.md", "app rule");
    rig.write("app/ui/claude.md", "ui rule");
    rig.write("docs/AGENTS.md", "docs rule");
    rig.write(rig.root.join("elsewhere/AGENTS.md"), "somebody else's rule");
    let paths = ["docs/../app/ui/view.rs", "app/ui/view.rs", "../elsewhere/notes.txt"];
    paths.iter().for_each(|path| _ = rig.write(path, "text"));

    let run = rig.ask(reading(&paths), "the task");
    assert!(!rig.model.requests()[0].text.contains("app rule"));
    assert_in_order(&rig.model.requests()[1].user_text(), &["the task", "app rule", "ui rule"]);
    let text = run.last_request().user_text();
    assert!(!text.contains("docs rule") && !text.contains("somebody else's"), "{text}");

    rig.write("app/ui/claude.md", "changed rule");
    let run = rig.script(reading(&["app/ui/view.rs"])).run(&["run", "--continue", "more"]);
    assert_in_order(&run.last_request().user_text(), &["app rule", "ui rule", "more", "changed rule"]);
}

#[test]
fn a_link_out_of_the_project_is_followed_only_to_markdown() {
    let rig = Rig::new();
    for (link, target) in [("AGENTS.md", ".bash_history"), ("CLAUDE.md", "notes.md")] {
        let target = rig.write(rig.user_home.join(target), format!("inside {target}"));
        std::os::unix::fs::symlink(target, rig.path(link)).unwrap();
    }
    let run = rig.ask(Script::new().says("Done."), "the task");
    assert_contains(&run.last_request().text, "inside notes.md");
    assert!(!run.last_request().text.contains("inside .bash_history"));
    assert_contains(&run.stderr, "AGENTS.md were left out: it links out of the project");
}

#[test]
fn a_folders_instructions_follow_the_working_directory() {
    let rig = Rig::new();
    rig.write("app/AGENTS.md", "app rule");
    rig.write("app/ui/AGENTS.md", "ui rule");
    let script = Script::new().calls("working_directory", json!({ "cd": "app" }));
    let run = rig
        .ask(script.calls("write", json!({ "file_path": "ui/new.rs", "content": "" })).says("Done."), "go");
    assert_contains(&run.requests[1].user_text(), "app rule");
    assert_in_order(&run.last_request().user_text(), &["app rule", "ui rule"]);
}

#[test]
fn a_folders_instructions_come_again_after_a_summary_has_replaced_them() {
    let rig = Rig::new();
    rig.write("app/AGENTS.md", "app rule");
    rig.write("app/long.txt", "a line of some length\n".repeat(200));
    rig.ask(reading(&["app/long.txt"]), "go").answer();
    rig.script(Script::new().says("Notes.")).run(&["run", "--continue", "/compact"]).assert_code(0);
    let run = rig.script(reading(&["app/long.txt"])).run(&["run", "--continue", "again"]);
    assert_in_order(&run.last_request().user_text(), &["Notes.", "app rule"]);
}

#[test]
fn a_300_kb_root_file_is_cut_aloud_and_a_small_nested_one_arrives_whole() {
    let rig = Rig::new();
    let huge = rig.write("AGENTS.md", "a long rule\n".repeat(25_000));
    rig.write("app/AGENTS.md", "the small rule, to its end");
    rig.write("app/main.rs", "text");

    let run = rig.ask(reading(&["app/main.rs"]), "go");
    assert_in_order(&run.last_request().user_text(), &["This file was cut", "the small rule, to its end"]);
    assert_contains(&run.stderr, &format!("warning: {} was cut", huge.display()));
    assert_eq!(rig.log().data_of("notice/show").len(), 1);
}

#[test]
fn the_homes_instructions_come_before_the_projects() {
    let rig = Rig::new();
    rig.write(rig.user_home.join(".agents/AGENTS.md"), "rule for all agents, and @~/style.md");
    rig.write(rig.user_home.join("style.md"), "imported style");
    rig.write(rig.home.join("AGENTS.md"), "rule for Tenon");
    rig.write("AGENTS.md", "project rule");
    let text = turn(&rig, &[]).last_request().user_text();
    assert_in_order(&text, &["rule for all agents", "imported style", "rule for Tenon", "project rule"]);
}

#[test]
fn a_project_imports_each_of_its_own_files_once_and_none_from_outside() {
    let rig = Rig::new();
    rig.write("AGENTS.md", "main rule; see @docs/style.md.");
    rig.write("CLAUDE.md", "@AGENTS.md\n@../private.md\nask @someone, and leave `@docs/other.md` alone");
    rig.write("docs/style.md", "style rule, with @../AGENTS.md");
    rig.write("docs/other.md", "other rule");
    rig.write(rig.root.join("private.md"), "private words");

    let run = turn(&rig, &[]);
    let text = run.last_request().user_text();
    assert_in_order(&text, &["main rule", "style rule", "ask @someone"]);
    assert!(!text.contains("private words") && !text.contains("other rule"), "{text}");
    assert_contains(&run.stderr, "CLAUDE.md was not imported: it is outside the project");
}

#[test]
fn instructions_read_alike_however_they_were_saved_and_named() {
    let rig = Rig::new();
    let mut folders = Vec::new();
    let names = ["AGENTS.md", "agents.md", "Agents.MD"].into_iter().cycle();
    for ((way, bytes), name) in saved::every_way("# Rules\n\nuse tabs, 请\n").into_iter().zip(names) {
        rig.write(format!("{way}/{name}"), bytes);
        folders.push(way);
    }
    let script = folders
        .iter()
        .fold(Script::new(), |it, way| it.calls("glob", json!({ "pattern": "*.rs", "path": way })));
    let text = rig.ask(script.says("Done."), "go").last_request().user_text();
    assert_eq!(
        text.matches(":\n\n# Rules\n\nuse tabs, 请\n</system-reminder>").count(),
        folders.len(),
        "{text}"
    );

    let rig = Rig::new();
    fs::write(rig.path("Agents.md"), "the root's rule").unwrap();
    turn(&rig, &[]);
    assert_contains(&logged(&rig, INSTRUCTIONS)[0], "the root's rule");
}

#[test]
fn a_patch_reads_alike_however_it_was_saved_and_named() {
    let names = ["patch.yml", "Patch.YML", "patch.yaml"].into_iter().cycle();
    let clean = "- id: persona\n  config:\n    text: |-\n      Réponds\n      en français.\n- id: spill\n  disabled: True\n";
    let dumps = saved::every_way(clean).into_iter().zip(names).map(|((way, bytes), name)| {
        let rig = Rig::new();
        rig.write(rig.home.join(name), bytes);
        let run = rig.run(&["--profile", "headless", "--dump-config"]);
        run.assert_code(0);
        let rows =
            run.stdout.lines().map(|line| line.split('#').next().unwrap()).collect::<Vec<_>>().join("\n");
        (way, rows.replace(&rig.model.url(), ""))
    });
    let dumps: Vec<_> = dumps.collect();
    assert_contains(&dumps[0].1, "en français.");
    dumps.iter().for_each(|(way, rows)| assert_eq!(rows, &dumps[0].1, "{way}"));
}

#[test]
fn rows_without_the_grants_for_nested_files_still_give_the_projects_instructions() {
    let rig = Rig::new().patch(
        "- id: instructions
  grants: { listen: [tenon:agent/pre-step], import: [tenon:agent/fs, tenon:agent/session-reader] }
- id: fs-local
  grants: { provide: [tenon:agent/fs, tenon:agent/fs-writer], files: read }",
    );
    rig.write("AGENTS.md", "root rule");
    rig.write("app/AGENTS.md", "app rule");
    let run = rig.ask(reading(&["app/main.rs"]), "go");
    let text = run.last_request().user_text();
    assert!(text.contains("root rule") && !text.contains("app rule"), "{text}");
    assert_eq!(run.stderr, "");
}
