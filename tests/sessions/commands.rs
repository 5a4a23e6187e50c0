//! `tenon session`: list, show, trace, title, fork, verify, export and delete.

use std::fs;

use serde_json::{Value, json};

use super::{assert_extends, continued, json_lines, resumed, rewrite_log, session, with_scribe};
use crate::support::{Reply, Rig, Run, Script, assert_contains, fixture};

/// One session of two turns, the first of which reads a file.
fn two_turns(rig: &Rig) -> (String, [Run; 2]) {
    rig.write("fruit.txt", "quince\n");
    let script = Script::new().calls("read", json!({ "file_path": "fruit.txt" })).says("It is a quince.");
    let runs = [rig.ask(script, "Name the\n fruit"), continued(rig, "and pears?")];
    (rig.log().id().to_owned(), runs)
}

fn seq_of(rig: &Rig, kind: &str) -> u64 {
    rig.log().types().iter().position(|&found| found == kind).unwrap() as u64
}

#[test]
fn sessions_are_listed_latest_first_with_titles_that_cost_no_request() {
    let rig = Rig::new();
    assert_eq!(session(&rig, &["list", "--json"]).answer(), "");
    let (first, _) = two_turns(&rig);
    rig.ask(Script::new().says("ok"), &format!("\u{1b}[2J{}", "long ".repeat(40))).assert_code(0);
    assert_eq!(rig.model.request_count(), 4);

    let listed = json_lines(&rig, &["list"]);
    assert_eq!(listed[0]["id"], rig.logs()[1].id());
    assert!(listed[0]["title"].as_str().unwrap().ends_with("long l…"), "{}", listed[0]);
    let log = &rig.logs()[0];
    let expected = json!({
        "id": first, "title": "Name the fruit", "cwd": rig.workspace, "createdAt": log.header["createdAt"],
        "updatedAt": listed[1]["updatedAt"], "turns": 2, "events": log.events.len(), "model": "deepseek/deepseek-flash",
    });
    assert_eq!(listed[1], expected);
    assert_contains(session(&rig, &["list"]).answer(), r"\u{1b}[2Jlong");

    session(&rig, &["title", &first, "Orchard", "notes"]).assert_code(0);
    let [renamed] = &json_lines(&rig, &["list", "--limit", "1"])[..] else { panic!("expected one line") };
    assert_eq!((&renamed["title"], &renamed["turns"]), (&json!("Orchard notes"), &json!(2)));
    assert_eq!(resumed(&rig, &first).answer(), "ok");
}

#[test]
fn the_model_writes_a_title_once_where_that_is_turned_on() {
    let rig = Rig::new().patch("- { id: session-title, disabled: false }");
    let run = rig.ask(Script::new().says("Done.").says("\"Oak\ndoor\"\n"), "hang the oak door");
    assert_eq!(run.answer(), "Done.");
    assert!(
        run.requests[1].user_text().ends_with("hang the oak door") && run.requests[1].tool_names().is_empty()
    );
    assert_eq!(continued(&rig, "more").requests.len(), 1);
    assert_eq!(json_lines(&rig, &["list"])[0]["title"], "Oak door");

    assert_eq!(
        rig.ask(Script::new().says("Done.").then(Reply::error(400, "no")), "plane it").answer(),
        "Done."
    );
    assert_eq!(json_lines(&rig, &["list"])[0]["title"], "plane it");
}

#[test]
fn show_gives_the_timeline_and_what_was_used() {
    let rig = Rig::new();
    let (id, _) = two_turns(&rig);
    let shown = session(&rig, &["show", "last"]);
    for part in
        ["turn 2", "step 1.2", "user: Name the fruit", "runtime-context: ", "call read: ", "no price set"]
    {
        assert_contains(shown.answer(), part);
    }

    let rig = rig.patch("- id: app-session\n  config: { prices: { deepseek/deepseek-flash: { input: 1000, output: 100000 } } }");
    let totals = json_lines(&rig, &["show", &id]).remove(0)["totals"].take();
    let used = json!({
        "replies": 3, "inputTokens": 30, "cacheReadTokens": 0, "cacheWriteTokens": 0, "outputTokens": 15, "dollars": 1.53,
    });
    assert_eq!(totals["models"], json!({ "deepseek/deepseek-flash": used }));
    assert_eq!(
        (&totals["tools"]["read"]["calls"], &totals["context"]["user"]["messages"]),
        (&json!(1), &json!(2))
    );
}

#[test]
fn show_estimates_an_image_as_compaction_does_whatever_its_size() {
    let rig = Rig::new();
    rig.write("shot.gif", [&b"GIF89a\x02\0\x03\0"[..], &[0; 60_000]].concat());
    rig.script(Script::new().says("A dot.")).run(&["run", "--image", "shot.gif", "look"]).assert_code(0);
    let shown = json_lines(&rig, &["show", "last"]).remove(0);
    let tokens = shown["totals"]["context"]["user"]["estimatedTokens"].as_u64().unwrap();
    assert!((1600..1700).contains(&tokens), "{tokens}");
}

#[test]
fn the_prompt_of_a_step_is_what_the_model_was_sent_even_after_a_replacement() {
    let rig = with_scribe("replace: [user/message]");
    let (id, [first, _]) = two_turns(&rig);
    let summarised = continued(&rig, "summarise");

    for (step, request) in
        [("1.1", &first.requests[0]), ("1.2", &first.requests[1]), ("3.1", summarised.last_request())]
    {
        let prompt = json_lines(&rig, &["show", &id, "--step", step]).remove(0);
        let texts = |role: &str| {
            let messages =
                prompt["messages"].as_array().unwrap().iter().filter(|message| message["role"] == role);
            messages
                .map(|message| message["content"][0]["text"].as_str().unwrap().to_owned())
                .collect::<Vec<_>>()
        };
        assert_eq!(
            (texts("system").concat(), &*texts("user").join("\n")),
            (request.system(), request.user_text().trim_end())
        );
        assert_eq!(
            texts("tool"),
            request.tool_results().into_iter().map(|result| result.text).collect::<Vec<_>>()
        );
        assert_eq!(prompt["tools"][0]["parameters"], request.body["tools"][0]["input_schema"]);
    }
    assert_contains(session(&rig, &["show", &id, "--step", "3.1"]).answer(), ", from summary, ");
    assert_contains(&session(&rig, &["show", &id, "--step", "9.1"]).assert_code(2).stderr, "no such request");
    assert_contains(session(&rig, &["verify", &id]).answer(), "4 request hashes");

    let result = seq_of(&rig, "tool/result");
    let summary = rig.log().events.iter().position(|event| event["surfaceOp"].is_object());
    let trace = json_lines(&rig, &["trace", &id, &result.to_string()]).remove(0);
    let related =
        json!([[seq_of(&rig, "assistant/message"), "assistant/message"], [result - 1, "tool/call"]]);
    assert_eq!(
        ["related", "requests", "onSurface", "replacedBy"].map(|field| trace[field].clone()),
        [related, json!(2), json!(false), json!(summary)]
    );

    let [before, after] =
        ["2", "3"].map(|turn| session(&rig, &["fork", &id, "--turn", turn]).answer().to_owned());
    assert_extends(first.last_request(), resumed(&rig, &before).last_request());
    assert_extends(summarised.last_request(), resumed(&rig, &after).last_request());
    session(&rig, &["verify", "--all"]).assert_code(0);
}

#[test]
fn a_request_beside_the_conversation_is_shown_counted_and_left_out_of_a_replay() {
    let imports = ["llm-aside", "llm-models", "session-reader", "session-writer"]
        .map(|name| format!("tenon:agent/{name}"));
    let grants = json!({
        "listen": ["tenon:agent/request-error"], "allow": { "replace": ["user/message"] },
        "import": imports,
    });
    let row = json!({ "id": "probe", "name": fixture("probe-aside"), "grants": grants });
    let rig = Rig::new().patch(&json!([{ "insert": [row] }]).to_string());
    rig.ask(Script::new().says("first"), "apples").assert_code(0);
    let script = Script::new().then(Reply::error(400, "prompt is too long")).says("The gist.").says("second");
    let run = rig.script(script).run(&["run", "--continue", "pears"]);

    let texts = |flag, value: &str| {
        let prompt = json_lines(&rig, &["show", "last", flag, value]).remove(0);
        let from_user =
            prompt["messages"].as_array().unwrap().iter().filter(|message| message["role"] == "user");
        from_user
            .map(|message| message["content"][0]["text"].as_str().unwrap())
            .collect::<Vec<_>>()
            .join("\n")
    };
    assert_eq!(texts("--request", &seq_of(&rig, "request/aside").to_string()), run.requests[1].user_text());
    assert_eq!(texts("--step", "2.1"), run.requests[2].user_text());
    assert_eq!(
        json_lines(&rig, &["show", "last"])[0]["totals"]["models"]["deepseek/deepseek-flash"]["replies"],
        3
    );
    assert_contains(session(&rig, &["verify", "last"]).answer(), "3 request hashes");
    assert_eq!(session(&rig, &["replay", "last"]).answer(), "first\nsecond");
    assert_extends(
        run.last_request(),
        resumed(&rig, session(&rig, &["fork", "last"]).answer()).last_request(),
    );
}

#[test]
fn a_fork_goes_on_from_its_turn_and_leaves_the_original_alone() {
    let rig = Rig::new();
    let (id, [first, second]) = two_turns(&rig);
    let original = rig.log().text;

    let early = session(&rig, &["fork", &id, "--turn", "1"]).answer().to_owned();
    let request = resumed(&rig, &early).last_request().clone();
    assert_extends(first.last_request(), &request);
    assert!(request.text.contains("It is a quince.") && !request.text.contains("pears"));
    let late = session(&rig, &["fork", &id]).answer().to_owned();
    assert_extends(second.last_request(), resumed(&rig, &late).last_request());
    let grandchild = session(&rig, &["fork", &early]).answer().to_owned();

    let family = json_lines(&rig, &["trace", &late]);
    let family: Vec<_> = family.iter().map(|member| json!([member["id"], member["depth"]])).collect();
    assert_eq!(Value::from(family), json!([[id, 0], [early, 1], [grandchild, 2], [late, 1]]));
    assert_eq!(rig.logs()[0].text, original);
    assert_contains(
        &session(&rig, &["fork", &id, "--turn", "3"]).assert_code(2).stderr,
        "choose from 1 to 2",
    );
    assert_eq!(rig.logs().len(), 4);
}

#[test]
fn a_running_session_can_be_forked_but_not_deleted() {
    let rig = Rig::new();
    let first = rig.ask(Script::new().says("first"), "go");
    let id = rig.log().id().to_owned();
    let _running = rig.script(Script::new().then(Reply::new().text("Let me").hang())).spawn(&[
        "run",
        "--continue",
        "pears",
    ]);
    rig.model.wait_for_requests(2);

    assert_contains(&session(&rig, &["delete", &id]).assert_code(1).stderr, "in use by another run");
    let run = resumed(&rig, session(&rig, &["fork", &id]).answer());
    assert_extends(first.last_request(), run.last_request());
    assert!(run.requests.len() == 1 && !run.last_request().text.contains("pears"));
}

#[test]
fn verify_finds_a_changed_message_tool_or_request() {
    for (old, new, fault) in [
        ("It is a quince.", "It is a medlar.", "does not match its digest"),
        (r#""name":"bash""#, r#""name":"dash""#, "does not match its hash"),
        (r#""entries":"#, r#""entries":1"#, "but the surface had"),
        (r#""toolCallId":"call"#, r#""toolCallId":"other"#, "answers no open call"),
    ] {
        let rig = Rig::new();
        let (id, _) = two_turns(&rig);
        assert_contains(session(&rig, &["verify", &id]).answer(), "3 request hashes");
        rewrite_log(&rig, |text| text.replace(old, new));
        assert_contains(&session(&rig, &["verify", &id]).assert_code(1).stderr, fault);
    }
}

#[test]
fn an_export_is_the_log_and_imports_elsewhere() {
    let rig = Rig::new();
    let (id, [_, second]) = two_turns(&rig);
    let exported = session(&rig, &["export", &id]).stdout;
    assert_eq!(exported, rig.log().text);
    let transcript = session(&rig, &["export", &id, "--markdown"]).stdout;
    assert_contains(&transcript, "**model**\n\nIt is a quince.\n\n## Turn 2\n");

    let elsewhere = Rig::new();
    elsewhere.write("saved.jsonl", format!("\u{feff}{}\r\n", exported.replace('\n', "\r\n")));
    let copy = session(&elsewhere, &["import", "saved.jsonl"]).answer().to_owned();
    assert_extends(second.last_request(), resumed(&elsewhere, &copy).last_request());
    assert_contains(session(&elsewhere, &["verify", &copy]).answer(), "4 request hashes");
}

#[test]
fn a_deleted_session_leaves_no_word_behind() {
    let rig = Rig::new();
    let (id, _) = two_turns(&rig);
    rig.ask(Script::new().says("ok"), "plums").assert_code(0);
    let index_has = |word: &str| {
        let index = fs::read(rig.home.join("sessions/index.sqlite")).unwrap();
        index.windows(word.len()).any(|bytes| bytes == word.as_bytes())
    };
    assert_eq!(json_lines(&rig, &["list"]).len(), 2);
    assert!(index_has("uinc"));

    session(&rig, &["delete", &id]).assert_code(0);
    assert!(!index_has("uinc") && index_has("plums"));
    assert_eq!(json_lines(&rig, &["list"])[0]["id"], rig.log().id());
    assert_contains(&session(&rig, &["delete", &id]).assert_code(2).stderr, "there is no session");
}

#[test]
fn a_mistake_is_named_and_changes_nothing() {
    let rig = Rig::new();
    for (arguments, message) in [
        (&[][..], "name a command"),
        (&["lsit"], "`lsit` is no command"),
        (&["list", "--jsno"], "--jsno"),
        (&["list", "--limit", "many"], "whole number"),
        (&["show"], "id of one session"),
        (&["show", "last"], "has no session yet"),
        (&["delete", "../.."], "there is no session"),
        (&["search", "\"*\""], "1 to 32 words"),
        (&["import", "missing.jsonl"], "missing.jsonl"),
        (&["replay"], "id of a session"),
    ] {
        assert_contains(&session(&rig, arguments).assert_code(2).stderr, message);
    }
    assert_contains(session(&rig, &["--help"]).answer(), "fork ID");
    assert!(rig.log_files().is_empty());
}
