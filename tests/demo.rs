//! `tenon demo`, and the replay adapter under it.

use crate::support::{Rig, assert_contains};

fn with_replies(replies: &str) -> Rig {
    Rig::new().patch(&format!("- id: llm-replay\n  config: {{ replies: {replies} }}\n"))
}

#[test]
fn the_demo_fixes_a_real_bug_with_no_key_and_says_that_it_is_scripted() {
    let rig = Rig::new().without_env("DEEPSEEK_API_KEY");
    let run = rig.run(&["demo"]);
    assert_contains(run.answer(), "replies are scripted");
    assert_contains(run.answer(), "The tests pass");
    assert!(run.requests.is_empty());
    assert_eq!(std::fs::read_dir(&rig.workspace).unwrap().count(), 0, "it wrote in the user's folder");

    let calls = run.stderr.lines().filter_map(|line| line.strip_prefix("> ")?.split(' ').next());
    assert_eq!(calls.collect::<Vec<_>>(), ["bash", "grep", "read", "edit", "bash"]);
    assert!(!run.stderr.contains("Error"), "{}", run.stderr);
    let (before, after) = run.stdout.split_once("After").unwrap();
    assert_contains(before, "FAIL  median 9 100 10");
    assert_contains(after, "ok    median 9 100 10");
}

#[test]
fn the_demo_fails_if_the_script_only_claims_success() {
    let run = with_replies("[{ text: Fixed. }]").run(&["demo"]);
    assert_contains(&run.assert_code(1).stderr, "the tests still fail");
    assert!(!run.stdout.contains("The tests pass"));
}

#[test]
fn a_script_that_runs_out_says_so() {
    let run = with_replies("[{ calls: [{ name: glob, arguments: { pattern: '*' } }] }]").run(&["demo"]);
    assert_contains(&run.assert_code(1).stderr, "the script has no reply 2");
}

#[test]
fn the_demo_refuses_an_unknown_flag() {
    assert_contains(&Rig::new().run(&["demo", "--fast"]).assert_code(2).stderr, "--fast");
}

#[test]
fn the_creative_demo_shows_a_plugin_at_work_and_one_denial() {
    let run = Rig::new().without_env("DEEPSEEK_API_KEY").run(&["demo", "creative"]);
    assert_contains(run.answer(), "replies are scripted");
    assert_contains(run.answer(), "Mounted `words`. New or changed tools: count_words, read_notes.\n  6\n");
    assert_contains(&run.stderr, "plugin `creative/words` may not");
}

#[test]
fn the_creative_demo_fails_if_the_script_only_claims_success() {
    let patch =
        "- id: llm-replay-creative\n  config: { provider: replay-creative, replies: [{ text: Done. }] }\n";
    let run = Rig::new().patch(patch).run(&["demo", "creative"]);
    assert_contains(&run.assert_code(1).stderr, "did not do what the script says");
}
