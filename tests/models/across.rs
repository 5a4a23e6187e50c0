//! Rules that hold for every provider, and moving a session between them.

use serde_json::{Value, json};

use super::wire::{
    ask, call_item, calls, chat, chat_call, check_final, check_retried, every_provider, reasoning_item,
    request_to, responses, says, until_done, with_tools,
};
use super::{blocks, glob_call};
use crate::support::{Reply, Script, Terminal, assert_contains};

/// One for each protocol.
pub const MODELS: [&str; 3] = ["anthropic/claude-opus-5-6", "openai/gpt-5.6", "vllm/local"];

fn error(status: u16, error: Value) -> Reply {
    Reply::raw(status, &json!({ "error": error }).to_string())
}

#[test]
fn every_providers_overflow_has_one_code() {
    let words = |status, message: &str| error(status, json!({ "message": message }));
    let llama =
        json!({ "code": 400, "type": "exceed_context_size_error", "n_ctx": 512, "n_prompt_tokens": 900 });
    let gemini =
        json!([{ "error": { "message": "The input token count (9) exceeds the maximum allowed (8)." } }]);
    for (model, reply) in [
        ("vllm/m", words(400, "This model's Maximum Context Length is 8192 tokens")),
        (
            "openrouter/m",
            error(400, json!({ "message": "error", "metadata": { "raw": "maximum context length is 9" } })),
        ),
        ("openai-chat/m", error(400, json!({ "code": "context_length_exceeded" }))),
        ("openai/m", words(400, "Your input exceeds the context window of this model.")),
        ("anthropic/m", error(413, json!({ "type": "request_too_large" }))),
        ("gemini/m", Reply::raw(400, &gemini.to_string())),
        ("llama-cpp/m", error(400, llama.clone())),
        ("llama-cpp/m", until_done(&[json!({ "error": llama })])),
        ("ollama/m", error(400, "prompt too long; exceeded max context length".into())),
        ("ollama/m", words(500, "no user query found in messages")),
    ] {
        check_final(model, reply, "CONTEXT_OVERFLOW", "too long for the model");
    }
    check_retried(
        "vllm/m",
        words(503, "Rate limit: the input token count exceeds the maximum a minute"),
        "SERVER",
    );
}

#[test]
fn one_retry_policy_serves_every_protocol() {
    for model in MODELS {
        for (status, code) in [(408, "TIMEOUT"), (409, "SERVER"), (429, "RATE_LIMIT"), (529, "SERVER")] {
            check_retried(model, Reply::error(status, "later"), code);
        }
    }
    for (status, code) in
        [(400, "INVALID_REQUEST"), (403, "AUTH"), (404, "INVALID_REQUEST"), (422, "INVALID_REQUEST")]
    {
        check_final("vllm/m", Reply::raw(status, "plain words"), code, "plain words");
    }
}

#[test]
fn the_servers_advice_on_retrying_is_obeyed() {
    check_final(
        "openai/m",
        Reply::error(500, "no use").header("x-should-retry", "false"),
        "SERVER",
        "no use",
    );
    check_retried("openai/m", Reply::error(423, "soon").header("x-should-retry", "true"), "INVALID_REQUEST");
    let hinted = Reply::error(429, "slow").header("retry-after", "100").header("retry-after-ms", "7");
    assert_eq!(check_retried("openai/m", hinted, "RATE_LIMIT")["delayMs"], 7);
    let gemini = json!([{ "error": { "message": "quota", "details": [{}, { "retryDelay": "0.02s" }] } }]);
    assert_eq!(check_retried("gemini/m", Reply::raw(429, &gemini.to_string()), "RATE_LIMIT")["delayMs"], 20);
}

#[test]
fn a_429_for_spent_money_is_final() {
    for code in
        ["credit_balance_exhausted", "project_spend_limit_exceeded", "organization_usage_limit_exceeded"]
    {
        check_final("openai/m", error(429, json!({ "code": code })), "QUOTA", "balance");
    }
    let details = json!({ "details": { "error_code": "workspace_spend_limit_reached" } });
    check_final("anthropic/m", error(429, details), "QUOTA", "balance");
}

#[test]
fn a_schemas_root_is_a_plain_object_and_what_is_nested_stays() {
    let nested = json!({ "anyOf": [{ "type": "string" }, { "type": "null" }] });
    let branches =
        json!([{ "properties": { "a": nested }, "required": ["a"] }, { "properties": { "b": {} } }]);
    let rig = with_tools(every_provider(), json!({ "a_tool": { "type": "object", "anyOf": branches } }), &[]);
    for (model, place) in MODELS.into_iter().zip(["/input_schema", "/parameters", "/function/parameters"]) {
        let schema = request_to(&rig, model, &[]).body["tools"][0].pointer(place).cloned();
        assert_eq!(schema, Some(json!({ "type": "object", "properties": { "a": nested, "b": {} } })));
    }
}

#[test]
fn each_request_starts_with_the_bytes_of_the_last_in_every_protocol() {
    for model in MODELS {
        let rig = every_provider();
        let glob = |id| calls(model, id, "glob", &json!({ "pattern": "*" }));
        ask(&rig, model, &[], [glob("a"), glob("b"), says(model, "Done.")]).assert_code(0);
        request_to(&rig, model, &["--continue"]);
        for pair in rig.model.requests().windows(2) {
            assert!(pair[1].text.starts_with(pair[0].text.strip_suffix("]}").unwrap()), "{model}");
        }
    }
}

#[test]
fn a_call_of_an_impossible_name_does_not_spoil_the_session() {
    for model in MODELS {
        let run = ask(
            &every_provider(),
            model,
            &[],
            [calls(model, "a", "multi.use", &json!({})), says(model, "Oops.")],
        );
        assert_eq!(run.answer(), "Oops.");
        assert!(!run.last_request().text.contains(r#""name":"multi.use""#));
    }
}

#[test]
fn a_session_moves_through_every_protocol_and_each_sees_only_its_own_secrets() {
    let rig = every_provider();
    let [claude, gpt, local] = MODELS;
    let long_id = "x".repeat(50);
    let thinking = json!({ "type": "thinking", "thinking": "claude-thought", "signature": "claude-seal" });
    let chat_deltas =
        [json!({ "reasoning": "local-thought" }), json!({ "tool_calls": [chat_call("c.1", "glob", "{")] })];
    ask(&rig, claude, &[], [blocks(&[thinking, glob_call(&long_id)]), says(claude, "One.")]).assert_code(0);
    let items = [reasoning_item("rs_gpt", "gpt-thought"), call_item("b", "glob", "{}")];
    ask(&rig, gpt, &["--continue"], [responses(&items), says(gpt, "Two.")]).assert_code(0);
    ask(&rig, local, &["--continue"], [chat(&chat_deltas, "stop"), says(local, "Three.")]).assert_code(0);

    let secrets = ["claude-thought", "claude-seal", "gpt-thought", "sealed-rs_gpt", "fc_b", "local-thought"];
    let seen_by = |model, own: &[&str]| {
        let request = request_to(&rig, model, &["--continue"]);
        assert_eq!(
            secrets.into_iter().filter(|secret| request.text.contains(secret)).collect::<Vec<_>>(),
            own
        );
        ["One.", "Two.", "Three."].into_iter().for_each(|answer| assert_contains(&request.text, answer));
        request
    };
    assert_contains(&seen_by(claude, &secrets[..2]).text, &long_id);
    seen_by(gpt, &secrets[2..5]);
    assert!(!seen_by(local, &secrets[5..]).text.contains(&long_id), "a chat id has 40 characters at most");
    let padding = json!({ "type": "thinking", "thinking": "", "signature": "" });
    assert_eq!(seen_by("deepseek/deepseek-flash", &[]).messages()[1]["content"][0], padding);
    let stand_in = "/2/tool_calls/0/extra_content/google/thought_signature";
    let gemini = seen_by("gemini/gemini-3-pro", &[]);
    assert_eq!(gemini.body["messages"].pointer(stand_in).unwrap(), "skip_thought_signature_validator");
}

#[test]
fn a_resume_keeps_the_model_and_effort_until_told_otherwise() {
    let (rig, gpt) = (every_provider(), MODELS[1]);
    rig.script(Script::new().then(says(gpt, "One."))).run(&["run", "--effort", "low", "--model", gpt, "go"]);
    let resume = |flags: &[&str]| {
        let run = rig
            .script(Script::new().then(says(gpt, "More.")))
            .run(&[&["run", "--continue", "go"], flags].concat());
        let body = &run.assert_code(0).last_request().body;
        json!([body["model"], body["reasoning"]["effort"]])
    };
    assert_eq!(resume(&[]), json!(["gpt-5.6", "low"]));
    assert_eq!(resume(&["--effort", "max"]), json!(["gpt-5.6", "max"]));
    assert_eq!(resume(&["--model", "openai/o3"]), json!(["o3", null]));
}

#[test]
fn a_person_changes_the_model_and_the_effort_at_the_prompt() {
    let (rig, gpt) = (every_provider().without_env("ANTHROPIC_API_KEY"), MODELS[1]);
    rig.script(Script::new().says("First.").then(says(gpt, "Second.")).then(says(gpt, "Third.")));
    let mut terminal = Terminal::start(&rig, &[]);
    for (line, answer) in [
        ("/model", "The model is deepseek/deepseek-flash."),
        ("/model gpt", "as PROVIDER/MODEL"),
        ("/model anthropic/claude", "ANTHROPIC_API_KEY is not set"),
        ("one", "First."),
        ("/model openai/gpt-5.6", "The model is now openai/gpt-5.6."),
        ("/effort most", "not `most`"),
        ("/effort high", "with effort high"),
        ("two", "Second."),
        ("/permission read-only", "read-only"),
        ("three", "Third."),
    ] {
        terminal.expect("tenon> ").press(line).press("\n").expect(answer);
    }
    for request in &rig.model.requests()[1..] {
        assert_eq!(
            (request.path.as_str(), &request.body["reasoning"]["effort"]),
            ("/responses", &json!("high"))
        );
        assert_contains(&request.text, "First.");
    }
}
