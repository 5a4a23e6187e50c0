//! Layers, patches and their errors, as a user meets them.

use serde_json::json;

use crate::support::{Rig, Script, assert_contains};

fn dump(rig: &Rig, arguments: &[&str]) -> String {
    rig.run(&[&["run", "--dump-config"], arguments].concat()).answer().to_owned()
}

/// One row of a dump, with the comment that names its layers.
fn row(dump: &str, id: &str) -> String {
    let found = dump.split("\n\n").find(|row| row.lines().any(|line| line == format!("- id: {id}")));
    found.unwrap_or_else(|| panic!("no row {id} in:\n{dump}")).to_owned()
}

fn model_patch(model: &str) -> String {
    format!(
        "- id: llm-deepseek
  config:
    provider: deepseek
    protocol: messages
    aliases: []
    base-url: ${{env:DEEPSEEK_BASE_URL}}
    default-model: {model}
    dialect: deepseek
    rank: 1
"
    )
}

fn model_asked(rig: &Rig) -> serde_json::Value {
    rig.ask(Script::new().says("ok"), "hello").last_request().body["model"].clone()
}

#[test]
fn each_layer_overrides_those_before_it() {
    let rig = Rig::new();
    assert_eq!(model_asked(&rig), "deepseek-flash");
    rig.write(rig.home.join("profiles/headless.patch.yml"), model_patch("from-profile"));
    assert_eq!(model_asked(&rig), "from-profile");
    rig.write(rig.home.join("patch.yml"), model_patch("from-home"));
    assert_eq!(model_asked(&rig), "from-home");
    let rig = rig.patch(&model_patch("first")).patch(&model_patch("second"));
    assert_eq!(model_asked(&rig), "second");
}

#[test]
fn a_dump_names_the_layers_and_replaces_fields_whole() {
    let rig = Rig::new().patch("- id: llm-deepseek\n  config: { rank: 3 }\n");
    let changed = row(&dump(&rig, &[]), "llm-deepseek");
    assert_contains(&changed, "# from presets/bundles/base.yml:");
    assert_contains(&changed, &format!("changed by {}", rig.root.join("patch-1.yml").display()));
    assert_contains(&changed, "  config:\n    rank: 3\n  grants:");

    let default = rig.run(&["--profile", "headless", "--dump-default-config"]);
    assert_contains(&row(default.answer(), "llm-deepseek"), "default-model: deepseek-flash");
}

#[test]
fn a_dump_leaves_variables_unexpanded_and_starts_nothing() {
    let rig =
        Rig::new().env("TOKEN", "hunter2").patch("- id: persona\n  config: ${env:TOKEN} ${env:UNSET}\n");
    let dump = dump(&rig, &[]);
    assert_contains(&dump, "config: ${env:TOKEN} ${env:UNSET}");
    assert!(!dump.contains("hunter2") && !dump.contains(Rig::API_KEY));
    assert_eq!(std::fs::read_dir(&rig.home).unwrap().count(), 0);
}

#[test]
fn a_dump_read_back_as_a_patch_changes_nothing() {
    let config = r#"{ "a: b": ["1", 1, null, "x\ny", [[]], { k: {} }], c: "" }"#;
    let rig = Rig::new().patch(&format!("- id: persona\n  config: {config}\n"));
    let before = dump(&rig, &[]);
    let after = dump(&rig.patch(&before), &[]);
    let rows = |dump: &str| dump.lines().filter(|line| !line.starts_with('#')).collect::<Vec<_>>().join("\n");
    assert_eq!(rows(&before), rows(&after));
}

#[test]
fn variables_take_their_value_or_their_default() {
    let patch = model_patch("${env:FAMILY:-small}-$${env:KEPT}");
    assert_eq!(model_asked(&Rig::new().patch(&patch)), "small-${env:KEPT}");
    assert_eq!(model_asked(&Rig::new().patch(&patch).env("FAMILY", "")), "small-${env:KEPT}");
    assert_eq!(model_asked(&Rig::new().patch(&patch).env("FAMILY", "a: [b")), "a: [b-${env:KEPT}");
}

#[test]
fn a_patch_reaches_a_row_of_a_preset() {
    let rig = Rig::new().patch("- id: tool-bash\n  disabled: ${env:NO_SHELL:-false}\n");
    let offers_bash =
        |rig: &Rig| rig.ask(Script::new().says("ok"), "hello").last_request().tool_names().contains(&"bash");
    assert!(offers_bash(&rig));
    assert!(!offers_bash(&rig.env("NO_SHELL", "true")));
}

#[test]
fn a_file_in_the_home_directory_makes_a_preset_or_a_profile() {
    let rig = Rig::new();
    let standard = dump(&rig, &[]);
    let rows = [row(&standard, "loop"), row(&standard, "tool-search")].join("\n");
    rig.write(rig.home.join("presets/searcher.yml"), rows);
    let run = rig.script(Script::new().says("ok")).run(&["run", "--preset", "searcher", "hello"]);
    assert_eq!(run.last_request().tool_names(), ["glob", "grep"]);

    rig.write(
        rig.home.join("bundles/app.yml"),
        format!("- insert:\n{}", indented(&row(&standard, "app-headless"))),
    );
    rig.write(rig.home.join("profiles/mine.yml"), "bundles: [base, app]\npreset: searcher\n");
    let run = rig.script(Script::new().says("ok")).run(&["--profile", "mine", "run", "the", "tests"]);
    assert_eq!(run.last_request().tool_names(), ["glob", "grep"]);
    assert_contains(&run.last_request().user_text(), "run the tests");
}

fn indented(text: &str) -> String {
    text.lines().map(|line| format!("    {line}\n")).collect()
}

#[test]
fn rows_can_be_inserted_into_one_preset() {
    let rig = Rig::new().patch("- id: standard\n  insert:\n    - { id: extra, name: ./extra.wasm }\n");
    let dump = dump(&rig, &[]);
    assert_contains(dump.split_once("# Preset standard").unwrap().1, "- id: extra");
}

#[test]
fn byte_order_marks_crlf_and_empty_files_read_like_clean_ones() {
    let clean = "- id: persona\n  config: |\n    one\n    two\n";
    let rig = Rig::new().patch("").patch("# nothing yet\n").patch("\u{feff}").patch("---\n");
    let rig = rig.patch(&format!("\u{feff}{}", clean.replace('\n', "\r\n")));
    assert_contains(&row(&dump(&rig, &[]), "persona"), r#"config: "one\ntwo\n""#);
}

#[test]
fn a_mistake_names_its_file_line_and_fix_and_nothing_starts() {
    let mistakes = [
        ("- id: loop\n- id: tool-bsh\n", 2, "unknown row `tool-bsh`", "did you mean `tool-bash`?"),
        ("- id: loop\n  disable: true\n", 2, "unknown key `disable`", "did you mean `disabled`?"),
        ("- id: loop\n  disabled: { a: 1 }\n", 2, "in `disabled`: expected a boolean", "`true` or `false`"),
        ("- id: loop\n  grants:\n    proces: true\n", 3, "unknown key `proces`", "did you mean `process`?"),
        ("- id: loop\n  grants:\n    files: wirte\n", 3, "unknown value `wirte`", "did you mean `write`?"),
        ("- id: loop\n  grants:\n    http: [example.com]\n", 3, "expected a URL", "`https://host`"),
        ("- id: loop\n  grants: { store: ../x }\n", 2, "expected a folder name", "letters, digits"),
        ("- id: loop\n  required: [tool-guard]\n", 2, "expected an interface", "namespace:package/"),
        ("- id: loop\n  budget:\n    cpu-ms: -1\n", 3, "in `cpu-ms`", "no sign or unit"),
        ("- id: loop\n  name: lop\n", 2, "unknown built-in plugin `lop`", "did you mean `loop`?"),
        ("- id: loop\n  config: !!js process.env.X\n", 2, "`!!js` is not supported", "${env:NAME}"),
        ("- id: loop\n  config: ${env:UNSET}\n", 2, "UNSET is not set", "${env:UNSET:-value}"),
        ("- id: loop\n  config: ${env:OPEN\n", 2, "malformed variable", "${env:NAME}"),
        ("- id: loop\n  config: 1\n  config: 2\n", 3, "`config` appears twice", "line 2"),
        ("- id: loop\n  config: a: b\n", 2, "invalid YAML", "quote values"),
        ("- id: loop\n---\n- id: llm\n", 3, "a second YAML document", "remove the `---`"),
        ("id: loop\n", 1, "expected a list", "`- id: ROW`"),
        ("- insert:\n    - id: extra\n", 2, "needs an `id` and a `name`", "name: ./weather.wasm"),
        ("- insert:\n    - { id: llm, name: llm }\n", 2, "`llm` already exists", "`- id: llm`"),
        ("- id: standart\n  insert: []\n", 1, "unknown preset", "did you mean `standard`?"),
        ("- id: sandbox\n  config: { netwrok: true }\n", 2, "unknown key", "did you mean `network`?"),
        ("- id: sandbox\n  disabled: true\n", 2, "takes only `config`", "--permission"),
    ];
    for (patch, line, cause, fix) in mistakes {
        let run = Rig::new().patch(patch).run(&["run", "hello"]);
        run.assert_code(2);
        for part in [cause, &format!("patch-1.yml:{line}\n"), fix] {
            assert_contains(&run.stderr, part);
        }
        assert!(run.stdout.is_empty() && run.requests.is_empty());
    }
}

#[test]
fn files_that_cannot_be_configuration_are_refused() {
    let rig = Rig::new();
    let aliases: String = (1..40).map(|n| format!("- &a{n} [*a{0}, *a{0}]\n", n - 1)).collect();
    rig.write("aliases.yml", format!("- &a0 x\n{aliases}"));
    rig.write("latin1.yml", b"# fine\n# caf\xe9\n");
    rig.write("huge.yml", "# padding\n".repeat(200_000));
    rig.write("escape.yml", "- id: \"\\e[2J\"\n");
    for (file, message) in [
        ("aliases.yml", "too many values"),
        ("latin1.yml", "latin1.yml:2\n  save the file as UTF-8"),
        ("huge.yml", "over 1 MiB"),
        ("escape.yml", r"unknown row `\u{1b}[2J`"),
        ("missing.yml", "missing.yml does not exist"),
    ] {
        assert_contains(&rig.run(&["run", "--patch", file, "hello"]).assert_code(2).stderr, message);
    }
}

#[test]
fn the_sandbox_row_opens_and_hides_paths() {
    let rig = Rig::new().patch("- id: sandbox\n  config: { writable: [~/cache], hidden: [.env] }\n");
    rig.write(".env", "PASSWORD=hunter2\n");
    rig.write(rig.user_home.join("cache/old"), "");
    let write = |path: &str| json!({ "file_path": rig.user_home.join(path), "content": "x" });
    let script = Script::new().calls("write", write("cache/new")).calls("write", write("other"));
    let run = rig.ask(script.calls("read", json!({ "file_path": ".env" })).says("ok"), "go");
    assert_eq!(
        run.tool_results().iter().map(|result| result.is_error).collect::<Vec<_>>(),
        [false, true, true]
    );
    assert!(rig.user_home.join("cache/new").exists() && !rig.user_home.join("other").exists());
    assert!(!run.last_request().text.contains("hunter2"));
}

#[test]
fn with_all_rows_disabled_there_is_no_agent_behaviour() {
    let rig = Rig::new();
    let dump = dump(&rig, &[]);
    let rows = dump.lines().filter(|line| line.starts_with("- id: ") && *line != "- id: sandbox");
    let rig = rig.patch(&rows.map(|row| format!("{row}\n  disabled: true\n")).collect::<String>());

    let run = rig.ask(Script::new().says("unreachable"), "hello");
    assert_contains(&run.assert_code(2).stderr, "must be an app");
    assert!(run.stdout.is_empty() && run.requests.is_empty() && rig.log_files().is_empty());
}
