//! Plugins in TypeScript and JavaScript, built by `tenon plugin build` and run by the built-in engine.

mod authority;
mod compiling;
mod events;
mod language;

use std::fs;

use serde_json::{Value, json};

use crate::support::{Reply, Rig, Run, Script, assert_contains, fixture};

/// Builds `source` as `<name>/plugin.ts`, outside the workspace.
fn build(rig: &Rig, name: &str, source: impl AsRef<[u8]>) -> Run {
    let file = rig.write(rig.root.join(name).join("plugin.ts"), source);
    rig.plugin(&["build", file.parent().unwrap().to_str().unwrap()])
}

/// Adds a row for the script, with any further `fields` in YAML's flow style.
#[track_caller]
pub fn with_script(rig: Rig, name: &str, source: &str, fields: &str) -> Rig {
    build(&rig, name, source).assert_code(0);
    rig.patch(&format!("- insert:\n    - {{ id: {name}, name: ./{name}/plugin.wasm, {fields} }}\n"))
}

/// A plugin with the tool `try`, whose `execute(args)` has this body, from line 3 on.
fn tool(body: &str) -> String {
    format!(
        "export function apply(ctx: any, config: any) {{\n\
         ctx.tools.register({{ name: 'try', description: 'Tries.', concurrent: true, async execute(args: any) {{\n\
         {body}\n}} }});\n}}\n"
    )
}

#[track_caller]
fn with_tool(body: &str, fields: &str) -> Rig {
    with_script(Rig::new(), "trial", &tool(body), fields)
}

/// Makes each call in a step of its own, and expects the turn to complete.
#[track_caller]
fn results<const N: usize>(rig: &Rig, calls: [(&str, Value); N]) -> [String; N] {
    let script =
        calls.into_iter().fold(Script::new(), |script, (tool, arguments)| script.calls(tool, arguments));
    let run = rig.ask(script.says("Done."), "go");
    assert_eq!(run.answer(), "Done.");
    run.tool_texts().try_into().unwrap()
}

#[track_caller]
fn tried(rig: &Rig) -> String {
    let [result] = results(rig, [("try", json!({}))]);
    result
}

#[test]
fn the_templates_and_examples_pass_their_own_tests() {
    let examples = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../guest-sdk/examples/ts")).unwrap();
    let examples =
        examples.map(|entry| format!("--lang ts --example {}", entry.unwrap().file_name().display()));
    for flags in examples.chain(["--lang ts".into(), "--lang js".into()]) {
        let rig = Rig::new().env("PATH", "/usr/bin:/bin");
        rig.plugin(&["new", "hello"].into_iter().chain(flags.split(' ')).collect::<Vec<_>>()).assert_code(0);
        assert_contains(&rig.read("hello/.sdk/tenon.d.ts"), "\"pre-step\": (position: Position");
        let run = rig.plugin(&["test", "hello"]);
        assert_eq!(run.code, Some(0), "{flags}:\n{}{}", run.stdout, run.stderr);
    }
}

#[test]
fn a_script_runs_on_the_embedded_engine_and_nothing_is_compiled() {
    let rig =
        with_tool("return { doubled: args.n * 2, greeting: config.greeting };", "config: { greeting: hi }");
    assert_eq!(results(&rig, [("try", json!({ "n": 21 }))]), [r#"{"doubled":42,"greeting":"hi"}"#]);
    assert_eq!(compiled_count(&rig), 0);
}

#[test]
fn components_that_differ_only_in_custom_sections_are_compiled_once() {
    let (rig, wasm) = (Rig::new(), fs::read(fixture("greet")).unwrap());
    for note in [b"\x00\x02\x01a", b"\x00\x02\x01b"] {
        rig.write("greet.wasm", [&wasm[..], note].concat());
        let script = Script::new().calls("greet", json!({ "name": "Ada" })).says("Done.");
        assert_eq!(
            rig.script(script).run(&["run", "--plugin", "greet.wasm", "go"]).tool_texts(),
            ["Hello, Ada!"]
        );
        assert_eq!(compiled_count(&rig), 1);
    }
}

fn compiled_count(rig: &Rig) -> usize {
    let cached = fs::read_dir(rig.home.join("cache")).unwrap().map(|entry| entry.unwrap().path());
    cached.filter(|path| path.extension().is_some_and(|it| it == "cwasm")).count()
}

#[test]
fn an_exception_shows_its_text_and_its_place_in_the_typescript() {
    let body = "interface Shape { sides: number }\n\
                type Unused = Shape[];\n\
                function check(shape: Shape): void {\n  if (args.own) throw new RangeError('too few');\n  shape.sides.x.y;\n}\n\
                await null; check({ sides: 2 });";
    let [thrown, mistake] =
        results(&with_tool(body, ""), [("try", json!({ "own": true })), ("try", json!({}))]);
    assert_contains(&thrown, "Error: RangeError: too few\n    at check (plugin.ts:6:");
    assert_contains(&thrown, "at execute (plugin.ts:9:");
    assert_contains(&mistake, "Error: TypeError: ");
    assert_contains(&mistake, "at check (plugin.ts:7:");
}

#[test]
fn a_failure_in_apply_or_in_a_registration_keeps_the_plugin_from_starting() {
    for (body, why) in [
        ("throw new Error('no licence')", "no licence\n    at apply (plugin.ts:2:"),
        (
            "ctx.tools.register({ name: 'bad name', description: '', execute() {} })",
            "cannot register the tool",
        ),
        (
            "ctx.tools.register({ name: 7, execute() {} })",
            "`definition.schema.name` must be a string, not number",
        ),
    ] {
        let rig = with_script(Rig::new(), "trial", &format!("export function apply(ctx) {{\n{body}\n}}"), "");
        assert_contains(&rig.ask(Script::new().says("Done."), "go").stderr, why);
    }
}

#[test]
fn what_is_registered_lasts_until_it_is_disposed_of() {
    let source = "
        export function apply(ctx) {
          const extra = ctx.tools.register({ name: 'extra', description: '', execute: () => 1 });
          const section = ctx.prompt.section({ name: 'motto', text: 'Measure twice.' });
          ctx.tools.register({ name: 'try', description: '', execute() {
            using brief = ctx.tools.register({ name: 'brief', description: '', execute: () => 1 });
            ctx.tools.register({ name: 'late', description: '', execute: () => 1 });
            extra();
            section.dispose();
          } });
        }";
    let rig = with_script(Rig::new(), "trial", source, "");
    let run = rig.ask(Script::new().calls("try", json!({})).says("Done."), "go");
    let offered = |index: usize| {
        ["extra", "brief", "late"].map(|name| run.requests[index].tool_names().contains(&name))
    };
    assert_eq!([offered(0), offered(1)], [[true, false, false], [false, false, true]]);
    assert_contains(&run.requests[0].system(), "Measure twice.");
    let prompts = rig.log().data_of("system/message").last().unwrap().to_string();
    assert!(!prompts.contains("Measure twice."), "{prompts}");
}

#[test]
fn calls_that_interleave_each_keep_their_own_scope() {
    let body = "
        const state = (globalThis.state ??= Promise.withResolvers());
        if (args.first) {
          const mine = ctx.scope;
          const [inner, canceller] = mine.cancellable();
          canceller.cancel();
          return inner.run(async () => { await state.promise; return ctx.scope.isCancelled(); });
        }
        state.resolve();
        await new Promise((resolve) => setTimeout(resolve, 1));
        return [ctx.scope.isCancelled(), ctx.scope.ceiling().workspace.endsWith('workspace')];";
    let reply = Reply::new().call("try", json!({ "first": true })).call("try", json!({}));
    let run = with_tool(body, "").ask(Script::new().then(reply).says("Done."), "go");
    assert_eq!(run.tool_texts(), ["true", "[false,true]"]);
}

#[test]
fn a_script_provides_a_service_with_resources() {
    let source = "
        export function apply(ctx) {
          const sections = new Map();
          ctx.provide('prompt-registry', { register(name, order, text) {
            sections.set(name, `${ctx.caller.id()} says ${text.length > 0}`);
            return () => sections.delete(name);
          } });
          ctx.provide('prompt', { assemble: () => [...sections.values()].sort().join(', ') });
        }";
    let rig = Rig::new();
    build(&rig, "own", source).assert_code(0);
    let rig = rig.patch("- { id: prompt, name: ./own/plugin.wasm }");
    let user = "export function apply(ctx) {
        const section = ctx.prompt.section({ name: 'motto', text: 'x' });
        ctx.tools.register({ name: 'try', description: '', execute: () => section() });
    }";
    let rig = with_script(rig, "user", user, "");
    let run = rig.ask(Script::new().calls("try", json!({})).says("Done."), "go");
    assert_eq!(run.requests[0].system(), "persona says true, user says true");
    assert_contains(
        &rig.log().data_of("system/message").last().unwrap().to_string(),
        "\"persona says true\"",
    );
}

#[test]
fn recursion_endless_loops_and_memory_bombs_cost_that_plugin_alone() {
    let body = "
        if (args.do === 'recurse') { const down = (n) => down(n + 1) + 1; if (args.late) await null; down(0); }
        if (args.do === 'nest') { const down = (n) => [n].map(down); down(0); }
        if (args.do === 'spin') for (;;) {}
        if (args.do === 'hoard') for (const kept = []; ; ) kept.push(new Uint8Array(8 << 20));
        const depth = (n) => (n === 0 ? 0 : depth(n - 1) + 1);
        return depth(5000);";
    let rig = with_tool(body, "budget: { cpu-ms: 1000, memory-mb: 64 }");
    let [recursed, nested, spun, hoarded, after] =
        results(&rig, ["recurse", "nest", "spin", "hoard", "behave"].map(|it| ("try", json!({ "do": it }))));
    assert_contains(&recursed, "recursive calls");
    assert_contains(&recursed, "plugin.ts:4:");
    assert_contains(&nested, "call stack exhausted");
    assert_contains(&spun, "`cpu-ms`");
    assert_contains(&hoarded, "`memory-mb`");
    assert_eq!(after, "5000");

    let rig = with_tool(body, "budget: { cpu-ms: 60000, memory-mb: 64 }");
    let [after_an_await] = results(&rig, [("try", json!({ "do": "recurse", "late": true }))]);
    assert_contains(&after_an_await, "`memory-mb`");
}
