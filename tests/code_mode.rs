//! The `code` preset: `run_code`, its API, and the calls that programs make.

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{Rig, Run, Script, assert_contains, fixture, wait_until};

const RUN: [&str; 4] = ["run", "--preset", "code", "go"];

/// Runs each program in a step of its own, and expects the turn to complete.
#[track_caller]
fn run(rig: &Rig, programs: &[&str]) -> Run {
    let script =
        programs.iter().fold(Script::new(), |script, code| script.calls("run_code", json!({ "code": code })));
    let run = rig.script(script.says("Done.")).run(&RUN);
    assert_eq!(run.answer(), "Done.");
    run
}

#[track_caller]
fn results<const N: usize>(rig: &Rig, programs: [&str; N]) -> [String; N] {
    run(rig, &programs).tool_texts().try_into().unwrap()
}

fn with_probes() -> Rig {
    Rig::new().patch(&format!("- insert:\n    - {{ id: probes, name: {:?} }}\n", fixture("probe-tools")))
}

#[test]
fn the_model_is_offered_one_tool_with_a_compact_api_of_the_others() {
    let run = run(&with_probes(), &["return 1"]);
    let [first, second] = &run.requests[..] else { panic!("expected two requests") };
    assert_eq!(first.tool_names(), ["run_code"]);
    assert_eq!(first.body["tools"], second.body["tools"]);
    let api = first.body["tools"][0]["description"].as_str().unwrap();
    assert_contains(
        api,
        "/** Waits for another call. */\nmeet(args: {label: string; /** Stays until this is in the trace. */until?: string}): Promise<string>;",
    );
    assert_contains(api, r#"action: "trace" | "count""#);

    let direct = with_probes().ask(Script::new().says("Done."), "go");
    assert!(direct.last_request().tool_names().iter().all(|name| api.contains(&format!("\n{name}(args: "))));
    assert!(api.len() < direct.last_request().body["tools"].to_string().len() + 400);
}

#[test]
fn the_mode_both_offers_the_tools_directly_too() {
    let rig = Rig::new().patch("- { id: code-mode, config: { mode: both } }");
    let run = run(&rig, &["return (await tools.bash({ command: 'echo hi' })).trim()"]);
    assert_eq!(run.tool_texts(), ["hi"]);
    assert!(["run_code", "bash", "read"].iter().all(|name| run.last_request().tool_names().contains(name)));
}

#[test]
fn a_result_is_what_was_logged_and_then_the_value() {
    let programs = [
        "const n: number = 6; return n * 7",
        "console.log('a', { b: new Set([1]) }); return { c: ['é'] }; // the end",
        "return 'plain'",
        "",
    ];
    assert_eq!(
        results(&Rig::new(), programs),
        ["42", "a {\"b\":[1]}\n{\"c\":[\"é\"]}", "plain", "(no output)"]
    );
}

#[test]
fn nested_calls_are_in_the_log_and_not_before_the_model() {
    let rig = Rig::new();
    rig.write("a.txt", "a secret\n");
    let run = run(&rig, &["return (await tools.read({ file_path: 'a.txt' })).includes('secr' + 'et')"]);
    assert_eq!(run.tool_texts(), ["true"]);
    assert!(!run.last_request().body["messages"].to_string().contains("a secret"));

    let log = rig.log();
    let types: Vec<_> = log.types().into_iter().filter(|kind| kind.starts_with("tool/")).collect();
    assert_eq!(types, ["tool/call", "tool/ptc-dispatch-start", "tool/ptc-dispatch", "tool/result"]);
    let id = log.data_of("tool/call")[0]["callId"].as_str().unwrap();
    let start = json!({
        "rootCallId": id,
        "parentCallId": id,
        "subCallId": format!("{id}:nested:1"),
        "name": "read",
        "arguments": { "file_path": "a.txt" },
    });
    assert_eq!(log.data_of("tool/ptc-dispatch-start"), [&start]);
    let end = log.data_of("tool/ptc-dispatch")[0];
    assert_eq!((&end["subCallId"], &end["isError"]), (&start["subCallId"], &Value::Bool(false)));
    assert_contains(end["content"][0]["text"].as_str().unwrap(), "a secret");
}

#[test]
fn nested_calls_meet_the_schema_the_rules_and_the_sandbox() {
    let rig = Rig::new().patch("- { id: permissions, config: { deny: [{ tool: glob }] } }");
    let program = "
        const calls = [tools.read({}), tools.glob({ pattern: '*' }), tools.nope(), tools.run_code({ code: '' }),
                       tools.write({ file_path: '../outside.txt', content: 'x' })];
        return (await Promise.allSettled(calls)).map((it) => it.reason.code).join(' ');";
    assert_eq!(
        results(&rig, [program]),
        ["INVALID_ARGS RULE_DENIED UNKNOWN_TOOL UNKNOWN_TOOL FS_SANDBOX_DENIED"]
    );
    assert!(!rig.root.join("outside.txt").exists());
}

#[test]
fn promise_all_overlaps_safe_calls_and_keeps_the_others_in_order() {
    let program = "
        const [, , trace] = await Promise.all([
          tools.meet({ label: 'a', until: '-b' }),
          tools.meet({ label: 'b', until: '+a' }),
          tools.probe({ action: 'trace' }),
          tools.meet({ label: 'c' }),
        ]);
        return trace;";
    let [trace] = results(&with_probes(), [program]);
    assert!(["+a +b -b -a", "+b +a -b -a"].contains(&&*trace), "{trace}");
}

#[test]
fn hundreds_of_calls_at_once_run_ten_at_a_time() {
    let program = "
        const labels = Array.from({ length: 200 }, (_, n) => `${n}`);
        const met = await Promise.all(labels.map((label) => tools.meet({ label, until: '+9' })));
        let [now, most] = [0, 0];
        for (const mark of (await tools.probe({ action: 'trace' })).split(' ')) most = Math.max(most, (now += mark[0] === '+' ? 1 : -1));
        return [met.join() === labels.join(), most];";
    assert_eq!(results(&with_probes(), [program]), ["[true,10]"]);
}

#[test]
fn a_failure_can_be_awaited_late_and_tools_is_no_promise() {
    let late = "const missing = tools.read({ file_path: 'missing.txt' });
        await tools.bash({ command: 'true' });
        return missing.catch((error) => error.code);";
    let run = run(&Rig::new(), &[late, "return tools"]);
    assert_eq!(run.tool_texts(), ["FS_NOT_FOUND", "{}"]);
    assert!(!run.stderr.contains("uncaught"), "{}", run.stderr);
}

#[test]
fn each_program_starts_afresh() {
    let program = "const before = typeof kept + typeof [].kept; globalThis.kept = Array.prototype.kept = 1; return before";
    assert_eq!(results(&Rig::new(), [program, program]), ["undefinedundefined"; 2]);
}

#[test]
fn a_program_has_no_authority_of_its_own_even_outside_its_function() {
    let rig = Rig::new();
    let outside = format!(
        "return refusal; }} }};
        const refusal = await globalThis.fetch({:?}).catch((error) => error.code);
        function rest() {{ {{",
        rig.model.url()
    );
    let [plain, fetched, reached] =
        results(&rig, ["return [typeof ctx, typeof process, typeof require]", "await fetch('x')", &outside]);
    assert_eq!(plain, r#"["undefined","undefined","undefined"]"#);
    assert_contains(&fetched, "a program has no `fetch`");
    assert_eq!(reached, "DENIED");
}

#[test]
fn no_program_sees_what_an_earlier_one_left() {
    let code = "const left = typeof marker; globalThis.marker = 1; return left";
    let programs = [0, 1, 2, 3].map(|number| format!("{code} // {number}"));
    assert_eq!(results(&Rig::new(), programs.each_ref().map(String::as_str)), ["undefined"; 4]);
}

#[test]
fn errors_name_the_line_as_the_model_wrote_it() {
    let programs = [
        "let a = 1;\nlet b = ;",
        "if (true) {",
        "console.log('so far');\n\n  throw new Error('boom');",
        "\nawait tools.read({ file_path: 'missing.txt' })",
    ];
    let [syntax, unclosed, thrown, failed] = results(&Rig::new(), programs);
    assert_contains(&syntax, "nothing ran:\nline 2, column 9: Unexpected token");
    assert_contains(&unclosed, "a bracket or quote is not matched");
    assert_eq!(thrown, "Error: boom\n    at line 3, column 9\nBefore that, it logged:\nso far");
    assert_contains(&failed, "missing.txt");
    assert_contains(&failed, "\n    at line 2, column ");
}

#[test]
fn a_program_that_runs_away_costs_only_its_call() {
    let rig = Rig::new().patch("- { id: code-mode, budget: { cpu-ms: 1000, memory-mb: 64, drain-ms: 0 } }");
    let script = Script::new()
        .calls("run_code", json!({ "code": "for (;;) {}" }))
        .calls("run_code", json!({ "code": "const down = () => down() + 1;\ndown()" }))
        .calls("run_code", json!({ "code": "for (const kept = []; ; ) kept.push(new Uint8Array(8 << 20))" }))
        .calls("run_code", json!({ "code": "await new Promise(() => {})", "timeoutMs": 50 }))
        .calls("run_code", json!({ "code": "return 'still here'" }));
    let results = rig.script(script.says("Done.")).run(&RUN).tool_texts();
    let expected = [
        "`cpu-ms`",
        "recursive calls on this execution\n    at line 1",
        "`memory-mb`",
        "stopped after 50 ms",
        "still here",
    ];
    assert_eq!(results.len(), expected.len());
    results.iter().zip(expected).for_each(|(result, expected)| assert_contains(result, expected));
}

#[test]
fn an_interrupt_ends_the_program_and_starts_none_of_its_waiting_calls() {
    let rig = Rig::new();
    let code = "await Promise.all([tools.bash({ command: 'touch started; sleep 600' }), tools.bash({ command: 'touch next' })])";
    let running = rig.script(Script::new().calls("run_code", json!({ "code": code }))).spawn(&RUN);
    wait_until("the command starts", || rig.path("started").exists());
    running.signal(Signal::INT);
    running.finish().assert_code(130);
    assert_eq!(rig.log().data_of("tool/ptc-dispatch-start").len(), 1);
    assert!(!rig.path("next").exists());
}

#[test]
fn compiling_needs_the_mount_grant() {
    let grants = "{ listen: [tenon:agent/agent-request], provide: [tenon:agent/program-host], import: [tenon:agent/tools] }";
    let rig = Rig::new().patch(&format!("- {{ id: code-mode, grants: {grants} }}"));
    let [denial] = results(&rig, ["return 1"]);
    assert_contains(&denial, "may not compile plugins; to allow it, add to its row: grants: { mount: true }");
}
