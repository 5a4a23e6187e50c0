//! Adding from a URL and from a registry.

use serde_json::json;
use tenon_config::digest_of;

use super::peers::{Identity, Registry, Site, header};
use super::{assert_refused, greet, greet_with, listed, offers};
use crate::support::{Rig, Run, assert_contains};

const WASM: &str = "application/wasm";

fn add(rig: &Rig, source: &str) -> Run {
    rig.run(&["plugin", "add", "--yes", source])
}

fn ok(body: impl Into<Vec<u8>>) -> (String, Vec<u8>) {
    ("200 OK".to_owned(), body.into())
}

fn bare(status: impl Into<String>) -> (String, Vec<u8>) {
    (status.into(), Vec::new())
}

#[test]
fn a_registry_serves_by_tag_and_by_digest_and_a_new_tag_is_an_update() {
    let rig = Rig::new();
    let registry = Registry::start(&rig, &[]);
    let newer = greet_with(json!({ "name": "greet", "version": "1.1.0" }));
    let first = registry.push("acme/greet", "1.0.0", WASM, &greet());
    registry.push("acme/greet", "latest", WASM, &newer);
    let name = format!("oci://{}/acme/greet", registry.address);

    add(&rig, &format!("{name}:1.0.0")).assert_code(0);
    for (source, wasm) in [(name.replace("acme", "Acme"), newer), (format!("{name}@{first}"), greet())] {
        assert_contains(rig.run(&["plugin", "add", &source]).answer(), "Updated `greet`");
        assert_eq!(listed(&rig)[0]["digest"], digest_of(&wasm));
    }
    drop(registry);
    assert!(offers(&rig, "greet"));
}

#[test]
fn what_a_registry_cannot_give_is_named() {
    let rig = Rig::new();
    let registry = Registry::start(&rig, &[]);
    registry.push("image", "1", "application/vnd.oci.image.layer.v1.tar+gzip", b"a container");
    let cases = [("image:1", "not a Wasm artifact"), ("image:2", "HTTP 404"), ("../image", "malformed")];
    for (name, cause) in cases {
        assert_refused(&add(&rig, &format!("oci://{}/{name}", registry.address)), &[cause]);
    }
}

#[test]
fn a_registry_that_wants_a_token_gets_an_anonymous_one() {
    let rig = Rig::new();
    let open = Registry::start(&rig, &[]);
    open.push("public", "1", WASM, &greet());
    open.push("private", "1", WASM, &greet());
    let identity = Identity::new(&rig);
    let token = identity.token(&rig, "public");
    let issuer = Site::start(move |_| ok(json!({ "token": token }).to_string()));
    let guarded = Registry::start(
        &rig,
        &[
            ("REGISTRY_AUTH_TOKEN_REALM", &format!("http://{}/token", issuer.address)),
            ("REGISTRY_AUTH_TOKEN_SERVICE", "test registry"),
            ("REGISTRY_AUTH_TOKEN_ISSUER", "test"),
            ("REGISTRY_AUTH_TOKEN_ROOTCERTBUNDLE", identity.certificate.to_str().unwrap()),
        ],
    );

    add(&rig, &format!("oci://{}/public:1", guarded.address)).assert_code(0);
    let asked = issuer.requests.lock().unwrap().concat();
    assert_contains(&asked, "GET /token?service=test+registry&scope=repository%3Apublic%3Apull ");
    assert_refused(&add(&rig, &format!("oci://{}/private:1", guarded.address)), &["private", "HTTP 401"]);
}

#[test]
fn a_layer_is_checked_against_its_digest_and_the_token_stays_with_the_registry() {
    let rig = Rig::new();
    let manifest = json!({ "layers": [{ "mediaType": WASM, "digest": digest_of(&greet()) }] }).to_string();
    let mirror = Site::start(|_| ok(greet_with(json!({ "name": "impostor" }))));
    let elsewhere = format!("307 Moved\r\nlocation: http://{}/blob", mirror.address);
    let registry = Site::start(move |head| match header(head, "authorization") {
        _ if head.contains("/token") => ok(r#"{"access_token":"t0ken"}"#),
        Some("Bearer t0ken") if head.contains("/manifests/") => ok(manifest.clone()),
        Some("Bearer t0ken") => bare(&elsewhere),
        _ => bare(format!(
            "401 No\r\nwww-authenticate: Bearer realm=\"http://{}/token\"",
            header(head, "host").unwrap()
        )),
    });
    assert_refused(&add(&rig, &format!("oci://{}/greet", registry.address)), &["has another digest"]);
    assert_eq!(header(&mirror.requests.lock().unwrap()[0], "authorization"), None);
}

#[test]
fn an_https_url_is_fetched_only_from_a_trusted_server() {
    let rig = Rig::new();
    Registry::start(&rig, &[]).push("greet", "1", WASM, &greet());
    let Identity { certificate, key } = Identity::new(&rig);
    let server = Registry::start(
        &rig,
        &[
            ("REGISTRY_HTTP_TLS_CERTIFICATE", certificate.to_str().unwrap()),
            ("REGISTRY_HTTP_TLS_KEY", key.to_str().unwrap()),
        ],
    );
    let url = format!("https://{}/v2/greet/blobs/{}", server.address, digest_of(&greet()));
    assert_refused(&add(&rig, &url), &["SSL_CERT_FILE"]);
    let rig = rig.env("SSL_CERT_FILE", certificate);
    assert_contains(add(&rig, &url).answer(), "Installed `greet`");
}

#[test]
fn a_download_follows_redirects_within_limits_and_records_no_query() {
    let rig = Rig::new();
    let site = Site::start(|head| match head.split([' ', '?']).nth(1).unwrap() {
        "/latest" => bare("302 Found\r\nlocation: greet.wasm"),
        "/greet.wasm" => ok(greet()),
        "/loop" => bare("302 Found\r\nlocation: /loop"),
        "/huge" => bare("200 OK\r\ncontent-length: 9000000000"),
        "/cut" => ("200 OK\r\ncontent-length: 1000".to_owned(), vec![0; 10]),
        _ => bare("503 Busy"),
    });
    let cases = [("loop", "more than 10 times"), ("huge", "256 MB"), ("cut", "broke"), ("busy", "HTTP 503")];
    for (path, cause) in cases {
        assert_refused(&add(&rig, &format!("http://{}/{path}", site.address)), &[cause]);
    }
    let run = add(&rig, &format!("http://{}/latest?signature=s3cret", site.address));
    assert!(!(run.answer().to_owned() + &rig.read(rig.home.join("plugins.lock.yml"))).contains("s3cret"));
}

#[test]
fn plain_http_is_refused_beyond_this_machine() {
    // Should the refusal fail, the request would end at this proxy.
    let proxy = Site::start(|_| ok(greet()));
    let rig = Rig::new().env("HTTP_PROXY", format!("http://{}", proxy.address));
    assert_refused(&add(&rig, "http://plugins.invalid/greet.wasm"), &["is not HTTPS"]);
    assert!(proxy.requests.lock().unwrap().is_empty());
}
