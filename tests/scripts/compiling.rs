//! What the compiler reads off a script, and what it refuses.

use serde_json::{Value, json};

use super::{build, tried, with_script};
use crate::support::{Rig, assert_contains};

/// The grants that the script asks for, with `tenon:agent/` left out.
#[track_caller]
fn asked(source: &str) -> Value {
    let rig = Rig::new();
    build(&rig, "trial", source).assert_code(0);
    let inspected = rig.plugin(&["inspect", "--json", "../trial/plugin.wasm"]);
    let description: Value = serde_json::from_str(&inspected.answer().replace("tenon:agent/", "")).unwrap();
    let lists = ["import", "provide", "listen", "http"]
        .map(|key| (key.to_owned(), description["grants"][key].clone()));
    lists.into_iter().filter(|(_, list)| list.as_array().is_some_and(|list| !list.is_empty())).collect()
}

#[test]
fn what_a_script_needs_is_read_off_its_text_and_none_of_it_runs() {
    let source = "
        for (;;) {}
        // ctx.shell.run()
        const helper = (ctx, fetch) => [ctx.sessionReader.current(), fetch('https://shadowed.example'), 'ctx.llm.complete'];
        export function apply(c) {
          const { fs: files, on } = c;
          on('agent/pre-step', () => files.readText('a'));
          c.tools.register({ execute: (q) => fetch(`https://api.example.com/search?q=${q}`).call() });
          c.provide('shell', {});
        }";
    let expected = json!({
        "import": ["fs", "session-reader", "tool-registry"],
        "provide": ["shell", "tool"],
        "listen": ["pre-step"],
        "http": ["https://api.example.com"],
    });
    assert_eq!(asked(source), expected);
    assert_eq!(asked("export const apply = () => {};"), json!({}));
}

#[test]
fn a_manifest_adds_what_cannot_be_read_off() {
    let source = "
        export const manifest = { import: ['llm'], http: ['https://a.example'], priority: -5 } satisfies object;
        export function apply(ctx, config) { fetch(config.url); }";
    assert_eq!(asked(source), json!({ "import": ["llm"], "http": ["https://a.example"] }));
}

#[test]
fn a_mistake_is_reported_with_its_file_line_and_column() {
    let rig = Rig::new();
    for (source, report) in [
        ("export function apply() {\r\n  const é = 1 +;\r\n}", "plugin.ts:2:16: Unexpected token"),
        (
            "let a;\nlet a;\nexport function apply() {}",
            "plugin.ts:2:5: Identifier `a` has already been declared",
        ),
        (
            "\u{feff}import fs from 'node:fs';\nexport function apply() { fs(); }",
            "plugin.ts:1:1: a script is one file",
        ),
        (
            "export function apply(ctx) {\n ctx.on('pre-exec', f); }",
            "plugin.ts:2:9: `ctx.on` does not know `pre-exec`; use one of:",
        ),
        ("export function apply(ctx) { ctx.on(name, f); }", "plugin.ts:1:37: write out the name"),
        (
            "export const manifest = { htp: [] };",
            "plugin.ts:1:25: `manifest` is invalid: unknown field `htp`",
        ),
        ("export default function () {}", "plugin.ts: a plugin needs `export function apply"),
        ("", "plugin.ts: a plugin needs"),
    ] {
        assert_contains(&build(&rig, "trial", source).assert_code(1).stderr, report);
    }
    assert_contains(&build(&rig, "trial", b"\xff\xfe").assert_code(1).stderr, "UTF-8");
}

#[test]
fn source_that_is_huge_or_deeply_nested_is_refused() {
    let rig = Rig::new();
    for piece in ["(", "[", "{", "!", "a=>", "`${", "if(a)", "a+", "a.", "let a:Array<"] {
        let source = format!("export function apply() {{}}\n{}a", piece.repeat(100_000));
        assert_contains(&build(&rig, "trial", source).assert_code(1).stderr, "plugin.ts:");
    }
    let nested = format!("export const apply = () => {}1{};", "[".repeat(100_000), "]".repeat(100_000));
    assert_contains(&build(&rig, "trial", nested).assert_code(1).stderr, "nested too deeply");
    assert_contains(
        &build(&rig, "trial", " ".repeat(3 << 20)).assert_code(1).stderr,
        "larger than the limit",
    );
}

#[test]
fn typescript_that_is_more_than_types_works_too() {
    let source = "\u{feff}import { type Ctx, Tool } from 'tenon';\r
        enum Size { Small = 1, Large }\r
        namespace Names { export const tool = 'try'; }\r
        class Box<T> { constructor(private readonly item: T) {} open() { return this.item; } }\r
        export function apply(ctx: Ctx) {\r
          ctx.tools.register({ name: Names.tool, execute: () => Size[new Box(Size.Large).open()] } as Tool<void>);\r
        }";
    assert_eq!(tried(&with_script(Rig::new(), "trial", source, "")), "Large");
}
