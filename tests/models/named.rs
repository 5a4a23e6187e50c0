//! Providers and models in the configuration.

use serde_json::json;

use super::wire::{ask, every_provider, request_to, says};
use crate::support::{Rig, Script, assert_contains};

/// The `number`th YAML example of the manual's page, aimed at the rig's model.
fn example(rig: &Rig, number: usize) -> String {
    let page = include_str!("../../docs/models.md");
    let block = page.split("```yaml\n").nth(number).unwrap().split("```").next().unwrap();
    block.replace("https://llm.example.com", &rig.model.url())
}

#[test]
fn a_built_in_provider_is_off_until_enabled_and_then_has_only_its_own_key() {
    let rig = Rig::new();
    let url = rig.model.url();
    assert_contains(
        &ask(&rig.env("OLLAMA_BASE_URL", url), "ollama/qwen3", &[], []).assert_code(2).stderr,
        "enable",
    );
    let rig = every_provider();
    for (provider, variable) in [("openrouter", "OPENROUTER"), ("gemini", "GEMINI"), ("llama-cpp", "LLAMA")] {
        let request = request_to(&rig, &format!("{provider}/m"), &[]);
        assert_eq!(request.header("authorization"), Some(format!("Bearer key-of-{variable}").as_str()));
    }
}

#[test]
fn a_local_server_needs_no_key_but_a_hosted_one_does() {
    let rig = every_provider()
        .without_env("OPENAI_API_KEY")
        .without_env("VLLM_API_KEY")
        .without_env("GEMINI_API_KEY");
    for model in ["openai-chat/local", "vllm/local"] {
        assert_eq!(request_to(&rig, model, &[]).header("authorization"), None);
    }
    for (model, key) in [("openai/m", "OPENAI_API_KEY"), ("gemini/m", "GEMINI_API_KEY")] {
        assert_contains(&ask(&rig, model, &[], []).assert_code(2).stderr, &format!("{key} is not set"));
    }
}

#[test]
fn the_manuals_example_makes_a_local_model_the_default() {
    let rig = Rig::new();
    let (patch, url) = (example(&rig, 1), rig.model.url());
    let rig = rig.env("OLLAMA_BASE_URL", url).patch(&patch);
    let run = rig.ask(Script::new().then(says("ollama/", "Hi.")), "hello");
    assert_eq!(run.assert_code(0).last_request().body["model"], "qwen3");
}

#[test]
fn the_manuals_example_adds_a_provider_with_its_own_headers_and_fields() {
    let rig = Rig::new().env("ACME_API_KEY", "key-of-acme");
    let patch = example(&rig, 2);
    let request = request_to(&rig.patch(&patch), "acme/large", &[]);
    assert_eq!(request.path, "/v1/chat/completions");
    assert_eq!(
        (request.header("authorization"), request.header("x-team")),
        (Some("Bearer key-of-acme"), Some("tools"))
    );
    assert_eq!((&request.body["temperature"], request.body.get("stream_options")), (&json!(0.2), None));
}

#[test]
fn a_base_url_may_have_a_query() {
    let rig = Rig::new();
    let base = format!("{}/v1/?api-version=2", rig.model.url());
    let request = request_to(&rig.env("OPENAI_BASE_URL", base), "openai-chat/m", &[]);
    assert_eq!(request.path, "/v1/chat/completions?api-version=2");
}

#[test]
fn a_wrong_effort_or_model_setting_is_named_and_nothing_is_sent() {
    let run = ask(&Rig::new(), "deepseek/m", &["--effort", "most"], []);
    assert_contains(&run.assert_code(2).stderr, "high, xhigh or max, not `most`");
    for (config, told) in [
        ("{ default-model: qwen }", "PROVIDER/MODEL"),
        ("{ models: { qwen: { context-window: 9000 } } }", "`*/qwen`"),
        ("{ models: { '*': { context-window: 0 } } }", "nonzero"),
        ("{ models: { '*': { window: 9000 } } }", "context-window"),
    ] {
        let run = Rig::new().patch(&format!("- id: llm\n  config: {config}\n")).ask(Script::new(), "hello");
        assert_contains(&run.stderr, told);
        assert!(run.code != Some(0) && run.requests.is_empty());
    }
}

#[test]
fn a_row_with_a_wrong_protocol_or_dialect_is_told_the_choices_and_the_rest_run() {
    for (keys, told) in [
        ("", "messages, responses or chat"),
        ("protocol: grpc", "`messages`, `responses`, `chat`"),
        ("protocol: messages, dialect: ollama", "`deepseek` or `anthropic`"),
    ] {
        let rig = Rig::new();
        let patch = format!(
            "- id: llm-openai\n  config: {{ provider: x, base-url: {:?}, {keys} }}\n",
            rig.model.url()
        );
        assert_contains(
            &rig.patch(&patch).ask(Script::new().says("Hi."), "hello").assert_code(0).stderr,
            told,
        );
    }
}
