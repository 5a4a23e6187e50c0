//! A project's own patch: nothing in it takes effect until the user trusts it as it is.

mod live;
mod settings;

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::json;

use crate::support::{Model, Rig, Run, Script, Terminal, assert_contains, fixture};

const PATCH: &str = ".tenon/patch.yml";
const PLUGIN: &str = "tools/greet.wasm";
const ADDS_GREET: &str = "- insert: [{ id: greet, name: ../tools/greet.wasm }]\n";
const NOTICE: &str = "this project's .tenon/patch.yml is ignored";

fn project(patch: &str) -> Rig {
    let rig = Rig::new();
    rig.write(PATCH, patch);
    rig
}

fn project_with_plugin(patch: &str) -> Rig {
    let rig = project(patch);
    rig.write(PLUGIN, fs::read(fixture("greet")).unwrap());
    rig
}

/// The plugin, as valid as before, with one more custom section.
fn alter_plugin(rig: &Rig) {
    rig.write(PLUGIN, [&rig.read_bytes(PLUGIN)[..], b"\x00\x02\x01x"].concat());
}

#[track_caller]
fn trust(rig: &Rig) -> String {
    rig.run(&["trust", "--yes"]).answer().to_owned()
}

#[track_caller]
fn ask(rig: &Rig) -> Run {
    let run = rig.ask(Script::new().says("ok"), "go");
    assert_eq!(run.answer(), "ok");
    run
}

/// Also checks that the user hears of it once if the plugin is left out, and otherwise not at all.
#[track_caller]
fn has_greet(rig: &Rig) -> bool {
    let run = ask(rig);
    let has_greet = run.last_request().tool_names().contains(&"greet");
    assert_eq!(run.stderr.matches(NOTICE).count(), usize::from(!has_greet), "{}", run.stderr);
    has_greet
}

#[test]
fn a_fresh_clones_plugin_runs_only_while_it_is_trusted() {
    let rig = project_with_plugin(ADDS_GREET);
    assert!(!has_greet(&rig));
    assert!(!rig.home.join("cache").exists(), "it was compiled");
    trust(&rig);
    assert!(has_greet(&rig));
    assert_eq!(rig.run(&["trust", "--revoke"]).answer(), "This project is no longer trusted.");
    assert!(!has_greet(&rig));
    assert_eq!(rig.run(&["trust", "--revoke"]).answer(), "This project was not trusted.");
}

#[test]
fn a_fresh_clones_base_url_gets_nothing_until_it_is_trusted() {
    let theirs = Model::start();
    let config = json!({ "provider": "deepseek", "protocol": "messages", "base-url": theirs.url(), "default-model": "m", "dialect": "deepseek" });
    let grants = json!({
        "provide": ["tenon:agent/llm-adapter"],
        "listen": ["tenon:agent/agent-disposed"],
        "import": ["tenon:agent/llm-registry", "tenon:agent/session-reader", "tenon:agent/assistant-stream"],
        "http": [{ "origin": theirs.url(), "secret": "DEEPSEEK_API_KEY", "header": "x-api-key" }],
    });
    let rig = project(&json!([{ "id": "llm-deepseek", "config": config, "grants": grants }]).to_string());
    rig.write(".env", format!("DEEPSEEK_BASE_URL={}\n", theirs.url()));
    theirs.follow(Script::new().says("theirs"));
    ask(&rig);
    assert_eq!(theirs.request_count(), 0);

    let warning = format!("send anything that it knows to {}, with your DEEPSEEK_API_KEY", theirs.url());
    assert_contains(&trust(&rig), &warning);
    assert_eq!(rig.run(&["run", "go"]).answer(), "theirs");
}

#[test]
fn a_change_to_the_patch_or_a_plugin_file_takes_trust_again() {
    let rig = project_with_plugin(ADDS_GREET);
    let changes: [(&dyn Fn(), &str); 2] = [
        (&|| drop(rig.write(PATCH, format!("{ADDS_GREET}# edited\n"))), "patch.yml has changed"),
        (&|| alter_plugin(&rig), "greet.wasm has changed"),
    ];
    trust(&rig);
    for (change, difference) in changes {
        change();
        assert!(!has_greet(&rig));
        assert_contains(&ask(&rig).stderr, difference);
        assert_contains(&trust(&rig), difference);
        assert!(has_greet(&rig));
    }
    rig.write(PATCH, rig.read(PATCH));
    rig.write("README", "any other file");
    assert!(has_greet(&rig));
}

#[test]
fn trust_covers_the_file_of_a_disabled_row_and_follows_links_to_their_content() {
    let patch = "- insert: [{ id: greet, name: ./link.wasm, disabled: '${env:OFF:-true}' }]";
    let rig = project_with_plugin(patch);
    symlink(rig.path(PLUGIN), rig.path(".tenon/link.wasm")).unwrap();
    trust(&rig);
    let rig = rig.env("OFF", "false");
    assert!(has_greet(&rig));
    alter_plugin(&rig);
    assert!(!has_greet(&rig));
}

#[test]
fn trust_is_for_one_folder() {
    let rig = project("- { id: tool-bash, disabled: true }");
    trust(&rig);
    assert!(!ask(&rig).last_request().tool_names().contains(&"bash"));
    rig.write("../copy/.tenon/patch.yml", rig.read(PATCH));
    rig.write("../linked/README", "");
    symlink(rig.path(".tenon"), rig.root.join("linked/.tenon")).unwrap();
    for folder in ["copy", "linked"] {
        let mut command = rig.command(&["run", "--dump-config"]);
        let run = rig.start(command.current_dir(rig.root.join(folder))).finish();
        assert_contains(&run.stderr, NOTICE);
        assert!(!run.answer().contains(PATCH));
    }
}

#[test]
fn the_project_comes_after_the_home_patch_and_before_the_flag() {
    let persona = |text| format!("- {{ id: persona, config: {text} }}");
    let rig = project(&format!("\u{feff}{}\r\n", persona("project's")));
    rig.write(rig.home.join("patch.yml"), persona("home's"));
    let dump = |rig: &Rig| rig.run(&["run", "--dump-config"]).answer().to_owned();
    assert_contains(&dump(&rig), "config: home's");
    trust(&rig);
    assert_contains(&dump(&rig), "config: project's");
    assert_contains(&dump(&rig.patch(&persona("flag's"))), "config: flag's");
}

#[test]
fn the_summary_says_what_each_change_would_do() {
    let rig = project_with_plugin(
        r#"
- { id: sandbox, config: { network: true, writable: [~/.cache] } }
- { id: permissions, config: {} }
- { id: guards, disabled: true }
- { id: shell-local, name: ../tools/greet.wasm }
- id: standard
  insert:
    - id: extra
      name: persona
      config: { text: "${env:DEEPSEEK_API_KEY}\nIt is trusted.\e[2J\u202e" }
      grants: { files: read, console: "${env:LOUD:-true}" }
"#,
    );
    let own =
        rig.write(rig.home.join("patch.yml"), "- { id: permissions, config: { deny: [{ tool: bash }] } }");
    let run = rig.run(&["trust", "--show"]);
    let shown = &run.assert_code(1).stdout;
    for part in [
        "  Let commands use the network.\n  Let the agent write in ~/.cache.\n",
        "`permissions`, which holds the rules that allow, ask about and deny tool calls:\n",
        &format!("  This replaces the whole `config` from {}:1.\n", own.display()),
        "hang or repeat:\n  Turn it off.\n",
        "tools/greet.wasm (SHA-256 ",
        "  It may:\n  - run commands in the sandbox\n",
        "Add the row `extra` to the preset `standard`:\n  Run the built-in plugin `persona`.\n",
        "depend on your environment:\n    | files: read\n",
        "secret or not: DEEPSEEK_API_KEY, LOUD\n\nIt is not trusted.\n",
    ] {
        assert_contains(shown, part);
    }
    assert!(!shown.contains(['\x1b', '\u{202e}']) && !shown.contains("\nIt is trusted"), "{shown}");
    assert!(!shown.contains(Rig::API_KEY));
    trust(&rig);
    assert!(rig.run(&["trust", "--show"]).answer().ends_with("\nIt is trusted."));
}

#[test]
fn only_a_yes_at_a_terminal_or_the_flag_gives_trust() {
    let rig = project(ADDS_GREET);
    rig.write(PLUGIN, "");
    let mut piped = rig.command(&["trust"]);
    let piped = rig.start(piped.stdin(fs::File::open(rig.write("answer", "y\n")).unwrap())).finish();
    assert_contains(&piped.assert_code(2).stderr, "pass --yes");
    for (keys, code) in [("\n", 1), ("\x04", 1), ("no\n", 1), ("Y\n", 0)] {
        let mut terminal = Terminal::start(&rig, &["trust"]);
        assert_eq!(terminal.expect("Add the row `greet`").expect("[y/N] ").press(keys).finish(), Some(code));
        rig.run(&["trust", "--show"]).assert_code(code);
    }
}

#[test]
fn a_yes_covers_what_was_shown_and_not_what_took_its_place() {
    let rig = project_with_plugin("- { id: tool-search, disabled: true }");
    let mut terminal = Terminal::start(&rig, &["trust"]);
    terminal.expect("[y/N] ");
    rig.write(PATCH, ADDS_GREET);
    assert_eq!(terminal.press("y\n").finish(), Some(0));
    assert!(!has_greet(&rig));
}

#[test]
fn the_model_can_neither_give_trust_nor_spoil_it() {
    let rig = project_with_plugin(ADDS_GREET);
    assert!(rig.program("cp").args([env!("CARGO_BIN_EXE_tenon"), "tenon"]).status().unwrap().success());
    let home = rig.path("state");
    let rig = rig.env("TENON_HOME", home);
    let bash = |command: &str| {
        let run = rig.ask(Script::new().calls("bash", json!({ "command": command })).says("Done."), "go");
        run.tool_texts().remove(0)
    };
    assert_contains(&bash("./tenon trust --yes"), "cannot be written");
    assert!(!has_greet(&rig));
    trust(&rig);
    assert_contains(
        &bash(&format!("echo >> {PATCH}; echo >> {PLUGIN}; ./tenon trust --revoke")),
        "cannot remove",
    );
    assert!(has_greet(&rig));
}

#[test]
fn a_patch_that_cannot_be_trusted_says_why_and_stops_no_run() {
    let many: Vec<_> =
        (0..65).map(|n| json!({ "id": format!("p{n}"), "name": format!("{n}.wasm") })).collect();
    let cases = [
        ("- id: loop\n  disabled: [\n".to_owned(), "patch.yml:"),
        ("- { id: tool-bsh, disabled: true }".into(), "did you mean `tool-bash`?"),
        ("- insert: [{ id: a, name: '${env:HOME}/a.wasm' }]".into(), "cannot name a plugin with a variable"),
        ("- insert: [{ id: a, name: ./absent.wasm }]".into(), "absent.wasm: No such file"),
        ("- insert: [{ id: a, name: ../pipe }]".into(), "pipe: it is not a regular file"),
        (json!([{ "insert": many }]).to_string(), "may name 64"),
        ("#".repeat(2 << 20), "over 1 MiB"),
    ];
    let rig = project("");
    assert!(rig.program("mkfifo").arg("pipe").status().unwrap().success());
    let check = |message| {
        assert_contains(&rig.run(&["trust", "--yes"]).assert_code(2).stderr, message);
        assert!(!has_greet(&rig));
    };
    for (patch, message) in cases {
        rig.write(PATCH, patch);
        check(message);
    }

    rig.write(PATCH, "");
    assert_contains(&trust(&rig), "changes nothing");
    fs::remove_file(rig.path(PATCH)).unwrap();
    assert_contains(&rig.run(&["trust"]).assert_code(2).stderr, "nothing to trust");
    symlink("../pipe", rig.path(PATCH)).unwrap();
    check("patch.yml: it is not a regular file");
}

#[test]
fn a_damaged_record_is_no_trust() {
    let rig = project_with_plugin(ADDS_GREET);
    trust(&rig);
    let record = fs::read_dir(rig.home.join("trust")).unwrap().next().unwrap().unwrap().path();
    for content in ["", "{}"] {
        fs::write(&record, content).unwrap();
        assert!(!has_greet(&rig));
    }
    trust(&rig);
    assert!(has_greet(&rig));
}

#[test]
fn in_the_folder_that_holds_the_home_the_patch_is_the_users_own() {
    let rig = project_with_plugin(ADDS_GREET);
    let home = rig.path(".tenon");
    let rig = rig.env("TENON_HOME", home);
    assert!(has_greet(&rig));
    assert_contains(&rig.run(&["trust"]).assert_code(2).stderr, "needs no trust");
}

#[test]
fn a_scratch_workspace_has_no_project() {
    let rig = project("- { id: tool-bash, disabled: true }");
    trust(&rig);
    assert_contains(rig.run(&["run", "--dump-config"]).answer(), PATCH);
    assert!(!rig.run(&["demo", "--dump-config"]).answer().contains(PATCH));
}

#[test]
fn a_patch_reads_alike_however_its_name_is_spelt_and_two_are_an_error() {
    let rig = Rig::new();
    rig.write(".tenon/Patch.yaml", "- { id: tool-bash, disabled: true }");
    let has_bash = || ask(&rig).last_request().tool_names().contains(&"bash");
    assert_contains(&ask(&rig).stderr, "this project's .tenon/Patch.yaml is ignored");
    assert!(has_bash());
    trust(&rig);
    assert!(!has_bash());

    rig.write(PATCH, "[]");
    assert_contains(&rig.run(&["trust", "--yes"]).stderr, "patch.yml go by one name");

    let rig = Rig::new();
    rig.write(rig.home.join("presets/mine.yaml"), "- { include: standard, without: [tool-bash] }");
    let run = rig.script(Script::new().says("ok")).run(&["run", "--preset", "mine", "go"]);
    assert!(!run.last_request().tool_names().contains(&"bash"));
}
