//! `workflow` and `ralph`.

use super::*;

fn workflow(script: &str) -> Value {
    json!({ "script": script, "meta": { "name": "trial", "description": "Tries." }, "args": { "parts": ["a", "b"] } })
}

#[test]
fn a_script_fans_out_gathers_structured_results_and_survives_a_failure() {
    let rig = Rig::new();
    let script = "
        phase('count');
        const schema = { type: 'object', properties: { n: { type: 'integer' } }, required: ['n'] };
        const counts = await pipeline(args.parts, (part) => agent(`[${part}] Count.`, { schema }), (it) => it.n);
        phase('check');
        const [sum, broken] = await parallel([() => agent(`[c] Add ${counts}.`), () => agent('[d] Fail.', { label: 'd' })]);
        log('counted', counts);
        return { sum, broken };";
    let cast = Cast::new()
        .calls(MAIN, "workflow", workflow(script))
        .calls("a", "structured_output", json!({ "n": "one" }))
        .calls("a", "structured_output", json!({ "n": 1 }))
        .says("a", "Given.")
        .says("b", "Two.")
        .calls("b", "structured_output", json!({ "n": 2 }))
        .says("b", "Given.")
        .says("c", "3")
        .then("d", Reply::error(400, "out of order"));
    let run = play(&rig, cast, &[]);

    let result = &results_of(&run, MAIN)[0];
    assert!(result.ends_with("counted [1,2]\n{\"sum\":\"3\",\"broken\":null}"), "{result}");
    assert_contains(result, "out of order");
    assert_contains(&results_of(&run, "a")[0], "invalid arguments");
    assert_contains(&last_of(&run, "c").user_text(), "Add 1,2.");
    assert!(!last_of(&run, "c").tool_names().contains(&"structured_output"));

    let log = log_of(&rig, MAIN);
    let phases: Vec<_> = log.data_of("tool-workflow/agent-start").iter().map(|it| &it["phase"]).collect();
    assert_eq!(phases, ["count", "count", "check", "check"]);
    assert_eq!(log.data_of("tool-workflow/agent-end").len(), 4);
    assert_eq!(log.data_of("tool-workflow/run-end")[0]["stopReason"], "completed");
}

#[test]
fn no_more_agents_run_at_once_than_the_limit() {
    let rig = configured(json!({ "max-active": 2 }));
    let script = "return (await parallel([1, 2, 3, 4, 5].map(() => agent('[a] Go.')))).join('')";
    let cast =
        (0..5).fold(Cast::new(), |cast, _| cast.says("a", "x")).calls(MAIN, "workflow", workflow(script));
    assert_eq!(results_of(&play(&rig, cast, &[]), MAIN), ["xxxxx"]);

    let (mut running, mut most) = (0, 0);
    for kind in log_of(&rig, MAIN).types() {
        running +=
            i32::from(kind == "tool-workflow/agent-start") - i32::from(kind == "tool-workflow/agent-end");
        most = most.max(running);
    }
    assert_eq!(most, 2);
}

#[test]
fn a_script_can_do_nothing_but_run_agents_and_its_mistakes_are_named() {
    let rig = Rig::new();
    let cases = [
        ("const a = 1;\nconst = 2;", "line 2, column 7"),
        ("log('so far');\nthrow new Error('no good')", "so far"),
        (&format!("await fetch('{}')", rig.model.url()), "a workflow has no `fetch`"),
        ("await tools.bash({ command: 'true' })", "tools is not defined"),
        ("await agent('Go.', { colour: 1 })", "unknown field `colour`"),
        ("await agent('Go.', { schema: { type: 'object', $ref: '#' } })", "no references"),
    ];
    let cast =
        cases.iter().fold(Cast::new(), |cast, (script, _)| cast.calls(MAIN, "workflow", workflow(script)));
    let results = last_of(&play(&rig, cast, &[]), MAIN).tool_results();
    assert_eq!(results.len(), cases.len());
    for (result, (_, expected)) in results.iter().zip(cases) {
        assert!(result.is_error, "{result:?}");
        assert_contains(&result.text, expected);
    }
    assert_eq!(rig.logs().len(), 1);
}

#[test]
fn a_background_workflow_reports_later_or_is_interrupted_with_its_agents() {
    let (rig, asked, idle) = (Rig::new(), Gate::default(), Gate::default());
    let in_background = |script| {
        let mut arguments = workflow(script);
        arguments["run_in_background"] = true.into();
        arguments
    };
    let cast = Cast::new()
        .calls(
            MAIN,
            "workflow",
            in_background("await agent('[a] Hang.', { label: 'do a' }); await agent('[x] No.')"),
        )
        .opens("a", &asked, text("Thinking").hang())
        .awaits(MAIN, &asked, |request| {
            let started = request.tool_results().remove(0).text;
            let id = started.split([' ', '.']).find(|word| word.starts_with("workflow-")).unwrap();
            Reply::new().call("interrupt_agent", json!({ "agent_id": id }))
        })
        .calls(MAIN, "workflow", in_background("return 'Got ' + await agent('[b] Go.')"))
        .opens(MAIN, &idle, text("Waiting."))
        .awaits("b", &idle, |_| text("this."));
    let run = play(&rig, cast, &[]);

    assert_eq!(results_of(&run, MAIN)[1], "It was stopped: its parent interrupted it.");
    assert_eq!(log_of(&rig, "a").data_of("turn/end")[0]["reason"]["kind"], "aborted");
    assert_contains(&last_of(&run, MAIN).user_text(), "Got this.");
    assert_eq!(rig.logs().len(), 3);
}

#[test]
fn ralph_gives_each_round_a_fresh_agent_and_the_last_note() {
    let rig = configured(json!({ "ralph": true }));
    let round = |cast: Cast, status, note| {
        cast.calls("r", "structured_output", json!({ "status": status, "note": note }))
            .says("r", "Private thoughts.")
    };
    let ralph = |rounds| json!({ "objective": "[r] Make it green.", "maxRounds": rounds });
    let cast = Cast::new().calls(MAIN, "ralph", ralph(5)).calls(MAIN, "ralph", ralph(1)).calls(
        MAIN,
        "ralph",
        ralph(5),
    );
    let cast = round(round(cast, "continue", "Two tests left."), "complete", "All green.");
    let cast = round(round(cast, "continue", "Not yet."), "blocked", "No key.");
    let run = play(&rig, cast, &[]);

    let expected = [
        "Round 2 reports the objective met:\nAll green.",
        "The objective is not met after round 1. The last note:\nNot yet.",
        "Round 1 is blocked:\nNo key.",
    ];
    assert_eq!(results_of(&run, MAIN), expected);
    let second = requests_of(&run, "r")[2];
    assert_contains(&second.user_text(), "Two tests left.");
    assert!(!second.text.contains("Private thoughts."));
    assert!(!play(&Rig::new(), Cast::new(), &[]).last_request().tool_names().contains(&"ralph"));
}

#[test]
fn workflows_whose_calls_have_one_id_have_two() {
    let rig = Rig::new();
    let script =
        || crate::support::Script::new().calls("workflow", workflow("return 1")).says(&"Done. ".repeat(2000));
    rig.ask(script(), "go").assert_code(0);
    rig.script(crate::support::Script::new().says("A summary.")).run(&["run", "--continue", "/compact"]);
    // A new server numbers its calls from the start again, and the first call has left the surface.
    let model = crate::support::Model::start();
    let rig = rig.env("DEEPSEEK_BASE_URL", model.url());
    model.follow(script());
    rig.run(&["run", "--continue", "again"]).assert_code(0);
    let log = rig.log();
    let (calls, runs) = (log.data_of("tool/call"), log.data_of("tool-workflow/run-start"));
    assert_eq!(calls[0]["callId"], calls[1]["callId"]);
    assert_ne!(runs[0]["runId"], runs[1]["runId"]);
}
