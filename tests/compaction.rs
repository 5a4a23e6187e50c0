//! Long conversations. The scripted model also checks that no request splits a call from its result.

use std::sync::{Arc, Mutex};

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::support::{Reply, Request, Rig, Run, Script, Terminal, assert_contains};

const TASK: &str = "Rename the oak table.";
const NOTES: &str = "Notes: half of it is renamed.";
const WINDOW_TOKENS: usize = 8_000;
const WINDOW_BYTES: usize = 4 * WINDOW_TOKENS;

/// The sizes in these tests are set against the first request, which must not grow with `standard`.
fn small_agent() -> Rig {
    let kept = "loop persona instructions runtime-context compaction spill tool-files tool-search tool-bash";
    let rows = include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/../../presets/agents/standard.yml"));
    let rows =
        rows.split("\n\n").filter(|row| kept.split(' ').any(|id| row.contains(&format!("- id: {id}\n"))));
    let rig = Rig::new();
    rig.write(rig.home.join("presets/standard.yml"), rows.collect::<Vec<_>>().join("\n"));
    rig
}

fn with_window() -> Rig {
    small_agent().patch(&format!(
        "- id: llm\n  config: {{ models: {{ '*': {{ context-window: {WINDOW_TOKENS} }} }} }}\n"
    ))
}

fn is_summary(request: &Request) -> bool {
    request.messages().last().unwrap().to_string().contains("Your context is nearly full")
}

fn summaries(run: &Run) -> Vec<&Request> {
    run.requests.iter().filter(|request| is_summary(request)).collect()
}

/// Refuses a request that `is_too_long`, answers one for a summary with `notes`, and otherwise goes
/// through `replies`.
fn model(
    replies: Vec<Reply>,
    notes: &str,
    is_too_long: impl Fn(&Request) -> bool + Send + Sync + 'static,
) -> Script {
    let shared = Arc::new((Mutex::new(replies.into_iter()), notes.to_owned(), is_too_long));
    (0..500).fold(Script::new(), |script, _| {
        let shared = shared.clone();
        script.then_with(move |request| match &*shared {
            (.., is_too_long) if is_too_long(request) => Reply::error(400, "prompt is too long"),
            (_, notes, _) if is_summary(request) => Reply::new().text(notes),
            (replies, ..) => replies.lock().unwrap().next().unwrap_or(Reply::new().text("Finished.")),
        })
    })
}

fn over_window(request: &Request) -> bool {
    request.text.len() > WINDOW_BYTES
}

fn printing(number: usize, bytes: usize) -> Value {
    json!({ "command": format!("echo step-{number}; head -c {bytes} /dev/zero | tr '\\0' x") })
}

fn steps(count: usize, bytes: usize) -> Vec<Reply> {
    (0..count).map(|number| Reply::new().call("bash", printing(number, bytes))).collect()
}

#[track_caller]
fn verify(rig: &Rig) {
    rig.run(&["session", "verify", "--all"]).assert_code(0);
}

#[test]
fn a_summary_reuses_the_prefix_and_the_task_goes_on_with_its_request_and_instructions() {
    let rig = with_window();
    rig.write("AGENTS.md", "Use hide glue.");
    let run = rig.ask(model(steps(30, 1200), NOTES, |_| false), TASK);
    assert_eq!(run.answer(), "Finished.");

    let first = run.requests.iter().position(is_summary).unwrap();
    let [before, summary, after] = &run.requests[first - 1..=first + 1] else { unreachable!() };
    let shared = summary.messages().len() - 1;
    assert_eq!(summary.messages()[..shared], before.messages()[..shared]);
    assert_eq!((&summary.body["tools"], summary.system()), (&before.body["tools"], before.system()));
    assert!(shared > 10 && after.text.len() < before.text.len() * 2 / 3);
    for request in [after, run.last_request()] {
        for part in [TASK, NOTES, "Use hide glue.", "Working folder"] {
            assert_eq!(request.user_text().matches(part).count(), 1, "{part}");
        }
        assert!(!request.text.contains("step-0"));
    }
    assert_contains(&run.last_request().text, "step-29");
    assert_contains(&rig.log().text, "step-0");
    verify(&rig);

    let resumed = rig.script(Script::new().says("ok")).run(&["run", "--continue", "more"]);
    assert!(resumed.last_request().messages().starts_with(run.last_request().messages()));
}

#[test]
fn old_results_are_pruned_with_no_request_where_that_is_enough() {
    let rig = with_window();
    let run = rig.ask(model(steps(5, 5000), NOTES, |_| false), TASK);
    assert!(summaries(&run).is_empty());
    let texts = run.tool_texts();
    assert!(texts[0].starts_with("step-0") && texts[0].contains("bytes omitted") && texts[0].len() < 2000);
    assert!(texts[4].len() > 5000);
    verify(&rig);
}

#[test]
fn eighty_calls_in_one_reply_are_compacted_together() {
    let rig = with_window();
    let reply = (0..80).fold(Reply::new(), |reply, number| reply.call("bash", printing(number, 900)));
    let run = rig.ask(model(vec![reply], NOTES, over_window), TASK);
    assert_eq!(run.answer(), "Finished.");
    assert_contains(&run.last_request().user_text(), TASK);
    assert_contains(&run.last_request().user_text(), NOTES);
    verify(&rig);
}

#[test]
fn an_overflow_is_recovered_from_when_the_window_is_smaller_than_believed() {
    let run = small_agent().ask(model(steps(60, 1200), NOTES, over_window), TASK);
    assert_eq!(run.answer(), "Finished.");
    assert_eq!(run.requests.iter().filter(|request| over_window(request)).count(), 1, "it did not learn");
}

#[test]
fn a_summary_request_that_is_too_long_is_made_in_parts() {
    let rig = with_window();
    let is_too_long = |request: &Request| is_summary(request) && request.text.len() > 6000;
    let run = rig.ask(model(steps(18, 1200), NOTES, is_too_long), TASK);
    assert_eq!(run.answer(), "Finished.");
    let parts: Vec<_> = summaries(&run).into_iter().filter(|request| !is_too_long(request)).collect();
    assert!(parts.len() > 2 && parts.iter().all(|part| part.tool_names().is_empty()));
    assert_contains(&parts[0].text, "step-0");
    assert_contains(&parts[1].text, NOTES);
    assert_contains(&run.last_request().user_text(), NOTES);
    verify(&rig);
}

#[test]
fn what_cannot_fit_ends_the_turn_with_what_fills_the_context_and_the_next_turn_works() {
    let rig = with_window();
    let run = rig.ask(model(vec![], NOTES, over_window), &"a long paste ".repeat(4000));
    assert!(run.assert_code(1).requests.len() <= 4);
    let largest = run.stderr.lines().skip_while(|line| !line.contains("The context holds")).nth(1);
    assert_contains(largest.unwrap_or(&run.stderr), "your messages");

    assert_eq!(
        rig.script(model(vec![], NOTES, over_window)).run(&["run", "--continue", "in short"]).answer(),
        "Finished."
    );
    verify(&rig);
}

#[test]
fn a_summary_that_is_no_shorter_is_not_used() {
    let rig = small_agent();
    rig.ask(model(steps(2, 1200), NOTES, |_| false), TASK);
    let run =
        rig.script(model(vec![], &"wordy ".repeat(2000), |_| false)).run(&["run", "--continue", "/compact"]);
    assert_contains(run.answer(), "stays as it is");
    assert_eq!((run.requests.len(), rig.log().data_of("compaction/summary").len()), (1, 0));
}

#[test]
fn a_remark_before_a_call_is_not_taken_for_a_summary() {
    let rig = small_agent();
    rig.ask(model(steps(4, 1200), NOTES, |_| false), TASK);
    let script = Script::new().then(Reply::new().text("Let me look.").call("glob", json!({}))).says(NOTES);
    rig.script(script).run(&["run", "--continue", "/compact"]).assert_code(0);
    assert_eq!(rig.log().data_of("compaction/summary")[0]["summary"], NOTES);
}

#[test]
fn a_refusal_of_bytes_is_recovered_from_and_lowers_no_limit() {
    let mut replies = steps(12, 3000);
    replies.insert(3, Reply::error(413, "request_too_large"));
    let run = small_agent().ask(model(replies, NOTES, |_| false), TASK);
    assert_eq!(run.answer(), "Finished.");
    assert_eq!(run.tool_texts().iter().filter(|text| text.len() > 3000).count(), 10);
}

#[test]
fn compacting_after_the_last_answer_restarts_no_work() {
    let rig = small_agent();
    rig.ask(model(steps(4, 1200), NOTES, |_| false), TASK);
    assert_contains(rig.run(&["run", "--continue", "/context"]).answer(), "tool results");

    let before = rig.model.request_count();
    let mut terminal = Terminal::start(rig.script(model(vec![], NOTES, |_| false)), &["--continue"]);
    terminal
        .enter("/help")
        .expect("/compact")
        .enter("/compact the table's name")
        .expect("Compacted from about")
        .quit();
    let [request] = &rig.model.requests()[before..] else { panic!("it asked more than once") };
    assert_contains(&request.text, "focus on: the table's name");
    assert_eq!(rig.log().data_of("turn/start").len(), 1);
    verify(&rig);
}

#[test]
fn a_task_that_only_looks_like_a_command_goes_to_the_model() {
    let run = small_agent().ask(Script::new().says("ok"), "/compacted is a folder");
    assert_contains(&run.last_request().user_text(), "/compacted is a folder");
}

#[test]
fn a_large_result_is_spilled_to_a_file_that_the_model_can_read() {
    let rig = small_agent().patch("- id: spill\n  config: { above-bytes: 4000 }\n");
    let script = Script::new()
        .calls("bash", json!({ "command": "seq 3000" }))
        .then_with(|request| {
            let text = request.tool_results().remove(0).text;
            let path = text.split("the whole in ").nth(1).unwrap().split(".]").next().unwrap();
            Reply::new().call("grep", json!({ "pattern": "^1500$", "path": path }))
        })
        .says("ok");
    let texts = rig.ask(script, "go").tool_texts();
    assert!(texts[0].starts_with("1\n2\n") && texts[0].contains("3000") && texts[0].len() < 1300);
    assert_contains(&texts[1], ":1500: 1500");
}

proptest! {
    #![proptest_config(Config { cases: 6, rng_seed: RngSeed::Fixed(6), max_shrink_iters: 0, failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_mix_of_sizes_finishes_within_the_window(
        replies in prop::collection::vec(prop::collection::vec(prop_oneof![0..1500usize, 0..40_000usize], 1..6), 5..15),
        is_window_known: bool,
    ) {
        let rig = if is_window_known { with_window() } else { small_agent() };
        let reply = |(number, sizes): (usize, Vec<usize>)| {
            sizes.into_iter().fold(Reply::new(), |reply, bytes| reply.call("bash", printing(number, bytes)))
        };
        let run = rig.ask(model(replies.into_iter().enumerate().map(reply).collect(), NOTES, over_window), TASK);
        prop_assert_eq!(run.answer(), "Finished.");
        prop_assert!(run.last_request().user_text().contains(TASK));
        verify(&rig);
    }
}

#[test]
fn a_forks_own_task_and_plan_mode_survive_a_summary() {
    const ERRAND: &str = "Count the legs.";
    let fork = json!({ "description": "count", "prompt": ERRAND, "run_in_background": false });
    let replies = [Reply::new().call("subagent_fork", fork)].into_iter().chain(steps(30, 1200)).collect();
    let run = Rig::new().ask(model(replies, NOTES, |it| it.text.len() > 40_000), &format!("/plan {TASK}"));
    assert_eq!(run.answer(), "Finished.");
    let after = run.requests.iter().find(|it| !is_summary(it) && it.user_text().contains(NOTES)).unwrap();
    assert_contains(&after.user_text(), ERRAND);
    assert_contains(&after.user_text(), "The agent that you work for is in plan mode");
}
