//! Slow links; and proxies and certificates, for a model's requests and for any plugin's.

use std::time::Duration;

use serde_json::json;

use super::across::MODELS;
use super::peers::{Authority, Proxy, trickle};
use super::wire::{ask, every_provider, says, with_tools};
use super::without_delays;
use crate::support::{Model, Reply, Rig, Script, assert_contains};

/// The rig's model behind TLS as `localhost`, and the authority of its certificate.
fn secure() -> (Rig, Authority, String) {
    let (rig, authority) = (without_delays(Rig::new()), Authority::new());
    let url = authority.serve("localhost", &rig.model);
    (rig.env("DEEPSEEK_BASE_URL", &url), authority, url)
}

fn trusting(rig: Rig, authority: &Authority) -> Rig {
    let file = rig.write(rig.root.join("ca.pem"), authority.pem());
    rig.env("SSL_CERT_FILE", file)
}

fn address(url: &str) -> &str {
    url.trim_start_matches("https://")
}

#[test]
fn a_private_ca_is_trusted_from_a_file_or_a_folder_of_certificates() {
    let (rig, authority, _) = secure();
    let folder = rig.root.join("certs");
    rig.write(folder.join("ca.pem"), authority.pem());
    let rig = rig.env("SSL_CERT_DIR", folder);
    assert_eq!(rig.ask(Script::new().says("By folder."), "hello").answer(), "By folder.");

    let saved_on_windows = format!("# Our CA\n\n{}", authority.pem()).replace('\n', "\r\n");
    let file = rig.write(rig.root.join("ca.pem"), saved_on_windows);
    let rig = rig.without_env("SSL_CERT_DIR").env("SSL_CERT_FILE", file);
    assert_eq!(rig.ask(Script::new().says("By file."), "hello").answer(), "By file.");
}

#[test]
fn an_untrusted_or_misnamed_certificate_is_named_as_the_cause_and_gets_no_request() {
    let (rig, authority, _) = secure();
    let check = |rig: &Rig, told| {
        let run = rig.ask(Script::new().says("Never."), "hello");
        assert_contains(&run.assert_code(1).stderr, told);
        assert!(run.requests.is_empty());
        let log = rig.logs().pop().unwrap();
        assert_eq!(
            log.data_of("assistant/attempt").iter().map(|data| &data["failure"]["code"]).collect::<Vec<_>>(),
            ["CERTIFICATE"]
        );
    };
    check(&rig, "SSL_CERT_FILE");
    let rig = trusting(rig, &Authority::new());
    check(&rig, "its certificate is not trusted");
    let by_address = authority.serve("localhost", &rig.model).replace("localhost", "127.0.0.1");
    let rig = trusting(rig, &authority).env("DEEPSEEK_BASE_URL", by_address);
    check(&rig, "not valid for name");
    check(&rig.env("SSL_CERT_FILE", "no-such.pem"), "no-such.pem");
}

#[test]
fn model_and_plugin_requests_obey_https_proxy_and_no_proxy() {
    let (rig, authority, model_url) = secure();
    let site = Model::start();
    let site_url = authority.serve("127.0.0.1", &site);
    let rig = with_tools(
        trusting(rig, &authority),
        json!({ "post": { "type": "object" } }),
        std::slice::from_ref(&site_url),
    );
    let (model, site_address) = (address(&model_url), address(&site_url));
    let mut rig = rig;
    for (no_proxy, mut expected) in [
        ("", vec![model, site_address]),
        ("example.test, 127.0.0.1", vec![model]),
        ("localhost", vec![site_address]),
    ] {
        let proxy = Proxy::start(&[model, site_address]);
        rig = rig.env("HTTPS_PROXY", proxy.url()).env("NO_PROXY", no_proxy);
        site.follow(Script::new().then(Reply::raw(201, "")));
        let run = rig.ask(Script::new().calls("post", json!({ "url": site_url })).says("Done."), "go");
        assert_eq!(run.assert_code(0).tool_texts(), ["status 201"]);
        expected.sort_unstable();
        assert_eq!(proxy.targets(), expected, "NO_PROXY={no_proxy}");
    }
}

#[test]
fn a_proxy_gets_its_own_password_and_never_the_key() {
    let (rig, authority, url) = secure();
    let proxy = Proxy::start(&[address(&url)]);
    let rig = trusting(rig, &authority).env("https_proxy", proxy.url().replace("//", "//me:pw@"));
    let run = rig.ask(Script::new().says("Hi."), "hello");
    assert_eq!(run.assert_code(0).last_request().header("proxy-authorization"), None);
    assert_contains(&proxy.heads(), "Basic bWU6cHc=");
    assert!(!proxy.heads().contains(Rig::API_KEY));
}

#[test]
fn a_proxy_that_refuses_is_named_without_its_password_and_is_not_gone_round() {
    let (rig, authority, _) = secure();
    let proxy = Proxy::start(&[]);
    let rig = trusting(rig, &authority).env("HTTPS_PROXY", proxy.url().replace("//", "//me:hunter2@"));
    let run = rig.ask(Script::new().says("Never."), "hello");
    assert_contains(&run.assert_code(1).stderr, "HTTPS_PROXY");
    assert!(run.requests.is_empty() && !run.stderr.contains("hunter2"), "{}", run.stderr);
}

#[test]
fn a_reply_may_be_cut_anywhere_even_inside_a_character() {
    let (rig, text) = (every_provider(), "語é🙂\"".repeat(8));
    let url = trickle(&rig.model, 5, Duration::from_millis(1));
    let rig = rig.env("ANTHROPIC_BASE_URL", &url).env("OPENAI_BASE_URL", &url).env("VLLM_BASE_URL", &url);
    for model in MODELS {
        assert_eq!(ask(&rig, model, &[], [says(model, &text)]).answer(), text);
    }
}

#[test]
fn comments_keep_a_stream_alive_for_longer_than_the_idle_timeout() {
    let rig = Rig::new();
    // About 200 pieces of comment, which take four seconds or more.
    let url = trickle(&rig.model, 100, Duration::from_millis(20));
    let config = json!({ "provider": "slow", "protocol": "chat", "base-url": url, "idle-timeout-ms": 3_000 });
    let rig = rig
        .env("OPENAI_BASE_URL", &url)
        .patch(&json!([{ "id": "llm-openai-chat", "config": config }]).to_string());
    let text = json!({ "choices": [{ "delta": { "content": "At last." }, "finish_reason": "stop" }] });
    let body = format!("{}data: {text}\n\n", ": keep-alive\n\n".repeat(720));
    assert_eq!(ask(&rig, "slow/m", &[], [Reply::raw(200, &body)]).answer(), "At last.");
}
