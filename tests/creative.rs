//! The model writes plugins for itself.

mod boundary;
mod consent;
mod keeping;

use serde_json::{Value, json};

use crate::support::{Reply, Rig, Run, Script, Terminal, assert_contains};

/// A script plugin with one tool, whose `execute` is the body given.
fn tool(name: &str, body: &str) -> String {
    format!(
        "export function apply(ctx) {{\n  ctx.tools.register({{ name: {name:?}, description: \"A test.\",\n    \
         execute: async (args) => {{ {body} }} }});\n}}\n"
    )
}

fn mount(name: &str, source: &str) -> Value {
    json!({ "name": name, "language": "typescript", "source": source })
}

fn granted(mut mount: Value, grants: Value) -> Value {
    mount["grants"] = grants;
    mount
}

/// The code block of a page of the model's guide that is in `language` and has `part` in it.
fn example(page: &str, language: &str, part: &str) -> String {
    let blocks = page.split("```").filter_map(|block| block.strip_prefix(language));
    blocks.into_iter().find(|block| block.contains(part)).unwrap().to_owned()
}

const GUIDE: &str = include_str!("../components/tools/tool-creative/src/guide.md");
const GRANTS: &str = include_str!("../components/tools/tool-creative/src/grants.md");

fn script_of<'a>(calls: impl IntoIterator<Item = (&'a str, Value)>) -> Script {
    calls.into_iter().fold(Script::new(), |script, (tool, call)| script.calls(tool, call)).says("Finished.")
}

#[track_caller]
fn headless<'a>(rig: &Rig, calls: impl IntoIterator<Item = (&'a str, Value)>) -> Run {
    let run = rig.script(script_of(calls)).run(&["run", "--preset", "creative", "go"]);
    assert_eq!(run.answer(), "Finished.");
    run
}

fn attended<'a>(rig: &Rig, calls: impl IntoIterator<Item = (&'a str, Value)>) -> Terminal {
    let mut terminal = Terminal::start(rig.script(script_of(calls)), &["--preset", "creative"]);
    terminal.enter("go");
    terminal
}

fn results(rig: &Rig) -> Vec<String> {
    rig.model.requests().last().unwrap().tool_results().into_iter().map(|result| result.text).collect()
}

#[test]
fn a_mounted_tool_is_callable_at_the_next_step_and_unmounting_leaves_no_trace() {
    let source = "export function apply(ctx) {
        ctx.prompt.section({ name: 'motto', text: 'Measure twice.' });
        ctx.tools.register({ name: 'double', description: 'Doubles.', execute: ({ n }: { n: number }) => n * 2 });
    }";
    let rig = Rig::new();
    let plugins = || ("plugin_inspect", json!({ "topic": "plugins" }));
    let run = headless(
        &rig,
        [
            plugins(),
            ("plugin_mount", mount("maths", source)),
            ("double", json!({ "n": 21 })),
            plugins(),
            ("plugin_unmount", json!({ "name": "maths" })),
            plugins(),
            ("double", json!({ "n": 1 })),
        ],
    );
    let texts = run.tool_texts();
    assert_eq!(texts[1..3], ["Mounted `maths`. New or changed tools: double.", "42"]);
    assert_contains(&texts[3], "creative/maths: active");
    assert_eq!(texts[5], texts[0]);
    assert_contains(&texts[6], "unknown tool `double`");
    assert_contains(&run.requests[2].text, "Measure twice.");
    assert_eq!(run.last_request().body["tools"], run.requests[0].body["tools"]);
    assert!(!rig.home.join("plugins").exists() && !rig.home.join("cache").exists());

    let log = rig.log();
    let [record] = log.data_of("plugin/mount")[..] else { panic!("{:?}", log.types()) };
    assert_eq!((&record["source"], &record["grants"]), (&json!(source), &json!({})));
    assert_eq!(
        format!("sha256:{}", record["sha256"].as_str().unwrap()),
        tenon_config::digest_of(source.as_bytes())
    );
}

#[test]
fn a_version_that_fails_is_located_and_the_former_runs_on_with_its_state() {
    let counter = |step| format!("let count = 0;\n{}", tool("count", &format!("return count += {step};")));
    let throws = counter(5).replace("ctx) {", "ctx) {\n  throw new Error('not today');");
    let count = || ("count", json!({}));
    let texts = headless(
        &Rig::new(),
        [
            ("plugin_mount", mount("counter", &counter(1))),
            count(),
            ("plugin_mount", mount("counter", "type A = 1;\n\nlet x = = 2;")),
            ("plugin_mount", mount("counter", &throws)),
            count(),
            ("plugin_mount", mount("counter", &counter(10))),
            count(),
        ],
    )
    .tool_texts();
    assert_contains(&texts[2], "counter.ts:3:9: ");
    for part in ["not today", "counter.ts:3", "The former version runs on."] {
        assert_contains(&texts[3], part);
    }
    assert_eq!([&texts[1], &texts[4], &texts[5], &texts[6]], ["1", "2", "Replaced `counter`.", "10"]);
}

#[test]
fn a_call_in_the_same_reply_finds_the_new_tool() {
    let reply =
        Reply::new().call("plugin_mount", mount("a", &tool("one", "return 1;"))).call("one", json!({}));
    let run = Rig::new()
        .script(Script::new().then(reply).says("ok"))
        .run(&["run", "--preset", "creative", "go"])
        .tool_texts();
    assert_eq!(run[1], "1");
}

#[test]
fn the_guides_examples_work_and_a_rust_error_is_located() {
    let rig = Rig::new().with_warm_rust();
    let rust = |source: &str| json!({ "name": "long", "language": "rust", "source": source });
    let use_it = || ("longest_word", json!({ "text": "a mortise joint" }));
    let texts = headless(
        &rig,
        [
            (
                "plugin_mount",
                json!({ "name": "long", "language": "javascript", "source": example(GUIDE, "ts", "apply") }),
            ),
            use_it(),
            ("plugin_mount", rust("fn main() {\n    let n: u8 = \"one\";\n}")),
            ("plugin_mount", rust(&example(GUIDE, "rust", "Tool"))),
            use_it(),
        ],
    )
    .tool_texts();
    assert_contains(&texts[2], "long.rs:2:17: ");
    assert_contains(&texts[3], "Replaced `long`.");
    assert_eq!([&texts[1], &texts[4]], ["mortise", "mortise"]);
}

#[test]
fn inspection_follows_the_live_rows_and_comes_in_pages() {
    let rig = Rig::new().patch("- id: tool-search\n  disabled: true\n");
    let topics = [
        "services",
        "events",
        "tools",
        "pre-execute",
        "tool-bash",
        "bash",
        "typescript",
        "grants",
        "nothing",
    ];
    let calls = topics.map(|topic| ("plugin_inspect", json!({ "topic": topic })));
    let paging = [2, 99].map(|page| ("plugin_inspect", json!({ "topic": "typescript", "page": page })));
    let texts = headless(&rig, calls.into_iter().chain(paging)).tool_texts();
    let expected = [
        "tenon:agent/shell [shell-local] Service: runs a script in a fresh shell.",
        "] Event, serial: sees a call after every rewrite",
        "\nplugin_mount: Compiles",
        "rewrite: async func(scope: borrow<scope>, call: tool-call)",
        r#""tenon:agent/shell""#,
        r#""command":{"#,
        "[Page 1 of ",
        "# Grants",
        "nothing is called `nothing`",
        "[Page 2 of ",
        "`page` is from 1 to ",
    ];
    for (text, part) in texts.iter().zip(expected) {
        assert_contains(text, part);
        assert!(text.len() < 6500, "{text}");
    }
    assert!(!texts[2].contains("grep:"));
}

#[test]
fn a_preset_includes_another_and_leaves_rows_out() {
    let rig = Rig::new();
    let preset = rig.home.join("presets/quiet.yml");
    rig.write(&preset, "- { include: creative, without: [tool-bash] }\n");
    let run = rig.script(Script::new().says("ok")).run(&["run", "--preset", "quiet", "go"]);
    let names = run.last_request().tool_names();
    assert!(
        names.contains(&"plugin_mount") && names.contains(&"read") && !names.contains(&"bash"),
        "{names:?}"
    );

    for (text, mistake) in [
        ("- include: quiet\n", "includes itself"),
        ("- include: standrd\n", "did you mean `standard`?"),
        ("- { include: standard, without: [lop] }\n", "did you mean `loop`?"),
    ] {
        rig.write(&preset, text);
        let run = rig.run(&["run", "go"]);
        assert_contains(&run.assert_code(2).stderr, mistake);
        assert_contains(&run.stderr, "quiet.yml:1");
    }
}
