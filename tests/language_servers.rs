//! Navigation and diagnostics, with two real language servers and one that misbehaves on request.

use serde_json::{Value, json};

use crate::support::{Rig, Run, Script, assert_contains};

const PATIENT: &str = "- { id: lsp, config: { diagnostics-ms: 100000, timeout-ms: 100000 } }";

fn with_servers(servers: Value) -> Rig {
    let rig = Rig::new().patch(PATIENT);
    rig.write(rig.home.join("lsp.json"), servers.to_string());
    rig
}

fn pyright() -> Rig {
    with_servers(json!({ "pyright": {
        "command": "pyright-langserver", "args": ["--stdio"], "extensionToLanguage": { ".py": "python" },
    } }))
}

fn fake(mood: &str) -> Value {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/language_servers/server.py");
    json!({ "fake": { "command": "python3", "args": [script, mood], "extensionToLanguage": { "x": "x" } } })
}

type Call = (&'static str, Value);

fn calling(calls: &[Call]) -> Script {
    calls
        .iter()
        .fold(Script::new(), |script, (tool, arguments)| script.calls(tool, arguments.clone()))
        .says("Done.")
}

#[track_caller]
fn call(rig: &Rig, calls: &[Call]) -> Run {
    let run = rig.ask(calling(calls), "go");
    assert_eq!(run.answer(), "Done.");
    run
}

fn ask(operation: &str, file: &str, line: u32, symbol: &str) -> Call {
    ("lsp", json!({ "operation": operation, "file_path": file, "line": line, "symbol": symbol }))
}

fn write(file: &str, content: &str) -> Call {
    ("write", json!({ "file_path": file, "content": content }))
}

fn edit(file: &str, old: &str, new: &str) -> Call {
    ("edit", json!({ "file_path": file, "old_string": old, "new_string": new }))
}

/// What was added to each result from the first word of a language server on.
fn remarks(run: &Run) -> Vec<String> {
    let remark = |text: &String| {
        let start = ["The language server", "Errors found"].iter().find_map(|it| text.find(it));
        start.map_or(String::new(), |start| text[start..].replace("The language server finds errors:\n", ""))
    };
    run.tool_texts().iter().map(remark).collect()
}

#[test]
fn a_real_server_navigates_whatever_the_folder_is_called_and_however_a_file_is_saved() {
    let rig = pyright();
    rig.write("shapes.py", "class Square:\n    def area(self) -> int:\n        \"\"\"In metres.\"\"\"\n        local = 4\n        return local\n");
    let main = "my app é/main.py";
    rig.write(main, "\u{feff}from shapes import Square\r\n\r\nprint(\"😀😀 areas\", Square().area())\r\n");
    let run = call(
        &rig,
        &[
            ask("goToDefinition", main, 3, "area"),
            ("lsp", json!({ "operation": "hover", "file_path": main, "line": 3, "character": 28 })),
            ask("findReferences", "shapes.py", 2, "area"),
            ask("documentSymbol", "shapes.py", 0, ""),
            ask("workspaceSymbol", main, 0, "Squa"),
            ("bash", json!({ "command": "sed -i '1i # moved' shapes.py" })),
            ask("goToDefinition", main, 3, "Square().area"),
            ask("diagnostics", main, 0, ""),
        ],
    );
    let texts = run.tool_texts();
    let expected = [
        "shapes.py:2:9: def area(self) -> int:",
        "In metres.",
        "my app é/main.py:3:28: print(\"😀😀 areas\", Square().area())\nshapes.py:2:9:",
        "1: class Square\n  2: method area",
        "shapes.py:1: class Square",
        "",
        "shapes.py:3:9:",
        "No errors or warnings in my app é/main.py.",
    ];
    texts.iter().zip(expected).for_each(|(text, part)| assert_contains(text, part));
    assert!(!texts[3].contains("local"), "{}", texts[3]);
}

#[test]
fn a_real_server_that_pushes_reports_an_error_with_the_edit_that_made_it() {
    let run = call(
        &pyright(),
        &[
            write("a.py", "count: int = 1\n"),
            edit("a.py", "1", "\"one\""),
            edit("a.py", "count", "# moved\ncount"),
            edit("a.py", "\"one\"", "2"),
        ],
    );
    let remarks = remarks(&run);
    assert!(remarks[1].starts_with("a.py:1:14: Type \"Literal['one']\" is not assignable"), "{remarks:?}");
    assert_eq!(
        [&remarks[0], &remarks[2], &remarks[3]],
        ["", "Errors found in this file earlier that remain: 1.", ""]
    );
}

#[test]
fn a_real_server_that_is_asked_reports_what_an_edit_breaks_in_another_file() {
    let rig = with_servers(json!({ "lspServers": { "typescript": {
        "command": "tsc", "args": ["--lsp", "--stdio"], "extensionToLanguage": { ".ts": "typescript" },
    } } }));
    rig.write("tsconfig.json", "{}");
    let run = call(
        &rig,
        &[
            write("lib.ts", "export const size = 1;\n"),
            write("main.ts", "import { size } from \"./lib\";\nexport const twice: number = size;\n"),
            edit("lib.ts", "1", "\"one\""),
            ask("goToDefinition", "main.ts", 2, "size"),
        ],
    );
    assert_eq!(
        remarks(&run)[..3],
        ["", "", "main.ts:2:14: Type 'string' is not assignable to type 'number'."]
    );
    assert_contains(&run.tool_texts()[3], "lib.ts:1:14: export const size");
}

#[test]
fn nothing_is_offered_until_a_server_is_configured_and_none_starts_until_its_files_are_used() {
    assert!(!call(&Rig::new(), &[]).last_request().tool_names().contains(&"lsp"));
    let rig = with_servers(fake("sound"));
    assert!(call(&rig, &[write("a.txt", "BAD")]).last_request().tool_names().contains(&"lsp"));
    assert!(!rig.path("starts").exists());
}

#[test]
fn a_projects_server_runs_only_once_it_is_trusted() {
    let rig = Rig::new().patch(PATIENT);
    rig.write(".lsp.json", format!("\u{feff}{:#}", fake("sound")).replace('\n', "\r\n"));
    assert_contains(&call(&rig, &[write("a.x", "BAD")]).stderr, ".lsp.json is ignored");
    assert!(!rig.path("starts").exists());
    assert_contains(rig.run(&["trust", "--yes"]).answer(), "asks to start these language servers");
    assert_eq!(remarks(&call(&rig, &[write("B.X", "fine\nBAD é")])), ["B.X:2:1: BAD é"]);
}

#[test]
fn a_flood_of_errors_is_cut_and_a_server_that_crashes_starts_again() {
    let rig = with_servers(fake("sound"));
    let flood: String = (0..25).map(|number| format!("BAD {number}\n")).collect();
    let run = call(&rig, &[write("a.x", &flood), write("b.x", "CRASH"), write("c.x", "BAD")]);
    let remarks = remarks(&run);
    assert!(remarks[0].ends_with("a.x:10:1: BAD 9\n[and 15 more]"), "{}", remarks[0]);
    assert_eq!(remarks[1..], ["", "c.x:1:1: BAD"]);
    assert!(run.tool_results().iter().all(|result| !result.is_error));
}

#[test]
fn a_server_that_stays_silent_only_delays_an_edit() {
    let rig = with_servers(fake("mute")).patch("- { id: lsp, config: { diagnostics-ms: 200 } }");
    let texts = call(&rig, &[write("a.x", "BAD")]).tool_texts();
    assert!(texts[0].starts_with("Created") && !texts[0].contains("BAD"), "{texts:?}");
}

#[test]
fn a_server_that_cannot_start_is_named_once_and_then_left_alone() {
    let rig = with_servers(fake("dying"));
    let mut calls = Vec::from_iter((0..5).map(|number| write(&format!("{number}.x"), "BAD")));
    calls.push(ask("hover", "0.x", 1, "BAD"));
    let run = call(&rig, &calls);
    assert_eq!(
        run.stderr.matches("the language server \"fake\" exited with code 1").count(),
        1,
        "{}",
        run.stderr
    );
    assert_contains(&run.tool_texts()[5], "no licence");
    assert_eq!(rig.read("starts"), "xxx");
}

#[test]
fn a_server_has_the_sessions_permission() {
    let rig = with_servers(fake("free"));
    rig.write("a.x", "word");
    for (permission, mood) in [("read-only", "confined"), ("workspace-write", "free")] {
        rig.script(calling(&[ask("hover", "a.x", 1, "word")]));
        assert_eq!(rig.run(&["run", "--permission", permission, "go"]).tool_texts(), [mood]);
    }
}

#[test]
fn a_question_that_cannot_be_put_says_what_to_try() {
    let mut servers = fake("sound");
    servers["broken"] = json!({ "command": "x" });
    let rig = with_servers(servers);
    rig.write("a.x", "one two\n");
    rig.write("a.txt", "");
    let cases = [
        (ask("hover", "a.x", 9, "one"), "the file has 1 lines"),
        (ask("hover", "a.x", 0, "one"), "counting from 1"),
        (ask("hover", "a.x", 1, "three"), "not on line 1, which is: one two"),
        (ask("hover", "a.txt", 1, "one"), "no language server takes"),
        (ask("hover", "absent.x", 1, "one"), "absent.x"),
        (ask("findReferences", "a.x", 1, "one"), "no server for this file has that operation"),
    ];
    let run = call(&rig, &cases.clone().map(|(call, _)| call));
    for (result, (_, part)) in run.tool_results().iter().zip(cases) {
        assert!(result.is_error && result.text.contains(part), "{result:?}");
    }
    assert_contains(&run.stderr, "missing field `extensionToLanguage`");
}
