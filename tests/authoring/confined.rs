//! One file of Rust, compiled in the sandbox by the host capability `compiler`.

use std::fs;

use serde_json::json;

use crate::support::{Rig, Run, Script, assert_contains, fixture};

const GREET: &str = include_str!("../../guest-sdk/templates/rust/src/lib.rs");

fn workshop(rig: Rig, may_mount: bool) -> Rig {
    let row = json!({ "id": "workshop", "name": fixture("rust-workshop"), "grants": { "mount": may_mount } });
    rig.patch(&json!([{ "insert": [row] }]).to_string())
}

fn rig() -> Rig {
    workshop(Rig::new().with_warm_rust(), true)
}

/// Compiles each source as `my_tool`, and then calls `greet`.
fn compile(rig: &Rig, sources: &[&str]) -> Run {
    let call =
        |script: Script, source| script.calls("compile", json!({ "name": "my_tool", "source": source }));
    let script = sources.iter().fold(Script::new(), call);
    rig.ask(script.calls("greet", json!({ "name": "Ada" })).says("Done."), "go")
}

#[test]
fn an_error_has_its_file_line_and_advice_and_the_mended_source_runs() {
    let in_a_macro = "struct NoTool;\ntenon_sdk::plugin!(tools: [NoTool]);";
    let mended = format!("\u{feff}{}", GREET.replace('\n', "\r\n"));
    let results =
        compile(&rig(), &[&GREET.replace("args.name", "args.nme"), in_a_macro, &mended]).tool_texts();
    assert_contains(&results[0], "my_tool.rs:18: no field `nme`");
    assert_contains(&results[0], "`name`");
    assert_contains(&results[1], "my_tool.rs:2: the trait bound `NoTool: ");
    assert_eq!(results[1].lines().count(), 1);
    assert_eq!(results[2..], ["mounted", "Hello, Ada!"]);
}

#[test]
fn a_panic_shows_its_text_and_place() {
    let source = GREET.replace("args.name", "args.name.parse::<u8>().expect(\"no number\")");
    let results = compile(&rig(), &[&source]).tool_texts();
    assert_contains(&results[1], "panicked at my_tool.rs:18:");
    assert_contains(&results[1], "no number");
}

#[test]
fn the_source_can_read_itself_but_no_other_file_and_no_variable() {
    let rig = rig().env("CANARY", "tweet");
    let files = [&rig.workspace, &rig.home, &rig.user_home, &rig.temp]
        .map(|it| rig.write(it.join("canary"), "tweet"));
    let reads = files.each_ref().map(|file| format!("include_str!({file:?})"));
    let mut attempts = Vec::from(reads.map(|read| (read, "couldn't read")));
    attempts.push((r#"include_str!("../canary")"#.into(), "couldn't read"));
    attempts.push((format!("{{ #[path = {:?}] mod canary; 0 }}", files[0]), "couldn't read"));
    attempts.extend(
        ["CANARY", "DEEPSEEK_API_KEY", "HOME"].map(|name| (format!("env!({name:?})"), "not defined")),
    );

    let mut sources: Vec<_> =
        attempts.iter().map(|(attempt, _)| GREET.replace("args.name", attempt)).collect();
    sources.push(GREET.replace("args.name", r#"&include_str!("my_tool.rs")[..3]"#));
    let results = compile(&rig, &sources.iter().map(String::as_str).collect::<Vec<_>>()).tool_texts();
    for ((_, refusal), result) in attempts.iter().zip(&results) {
        assert_contains(result, refusal);
        assert!(!result.contains("tweet"), "{result}");
    }
    assert_eq!(results.last().unwrap(), "Hello, use!");
}

#[test]
fn a_source_that_exhausts_the_compiler_is_refused_and_leaves_nothing_behind() {
    let rig = rig();
    let sources = [
        "#[unsafe(no_mangle)] static HUGE: [u8; 1 << 30] = [1; 1 << 30];",
        "#[unsafe(no_mangle)] static LARGE: [u8; 40 << 20] = [1; 40 << 20];",
        "macro_rules! again { () => { again!(); } }\nagain!();",
        &(0..100).map(|number| format!("compile_error!(\"{number}\");")).collect::<String>(),
        &" ".repeat(3 << 20),
        GREET,
    ];
    let results = compile(&rig, &sources).tool_texts();
    assert_contains(&results[0], "more memory than available");
    assert_contains(&results[1], "the compiler gave up");
    assert_contains(&results[2], "recursion limit");
    assert_eq!(results[3].lines().count(), 10);
    assert_contains(&results[4], "larger than the limit");
    assert_eq!(results[6], "Hello, Ada!");
    assert_eq!(fs::read_dir(&rig.temp).unwrap().count(), 0);
}

#[test]
fn compiling_needs_the_grant_and_a_toolchain() {
    let ungranted = workshop(Rig::new(), false);
    assert_contains(&compile(&ungranted, &[GREET]).tool_texts()[0], "mount: true");
    let bare = workshop(Rig::new().env("PATH", "/nowhere"), true);
    assert_contains(&compile(&bare, &[GREET]).tool_texts()[0], "to install it, run: curl");
}

#[test]
fn the_first_build_is_announced_and_says_why_it_failed() {
    let rig = Rig::new().with_rust();
    fs::remove_file(rig.home.join("cache")).unwrap();
    let no_crates = rig.root.join("cargo");
    let rig = workshop(rig.env("CARGO_HOME", no_crates), true);
    let run = compile(&rig, &[GREET]);
    assert_contains(&run.stderr, "building the Rust SDK");
    assert_contains(&run.tool_texts()[0], "cannot build the Rust SDK");
    assert_contains(&run.tool_texts()[0], "offline");
}
