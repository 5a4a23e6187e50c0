use std::sync::Arc;

use reqwest::dns::Resolve;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpListener;
use tokio::task::JoinHandle;

use super::*;

const KEY: &str = "sk-0123456789";

/// Answers requests that end in `END` on a single connection, and returns what it was sent.
async fn serve(replies: Vec<String>) -> (String, JoinHandle<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/path", listener.local_addr().unwrap());
    let server = tokio::spawn(async move {
        let (mut socket, _) = listener.accept().await.unwrap();
        let mut received = Vec::new();
        for reply in replies {
            received.push(b'\n');
            while !received.ends_with(b"END") {
                assert_ne!(socket.read_buf(&mut received).await.unwrap(), 0);
            }
            socket.write_all(reply.as_bytes()).await.unwrap();
        }
        String::from_utf8(received).unwrap()
    });
    (url, server)
}

fn reply(status: &str, body: &str) -> String {
    format!("HTTP/1.1 {status}\r\ncontent-length: {}\r\n\r\n{body}", body.len())
}

fn post(url: &str) -> Request {
    Request { method: "POST".into(), url: url.into(), headers: Vec::new(), idle_timeout_ms: 30_000 }
}

fn secret(header: &str) -> Secret {
    let stored = crate::credentials::Credentials::in_home(env!("CARGO_MANIFEST_DIR").as_ref());
    Secret { variable: "TENON_TEST_UNSET_KEY".into(), header: header.into(), stored }
}

async fn send(client: &Client, request: Request) -> Result<Response> {
    let credential = Credential::new(&secret("x-api-key"), KEY)?;
    let body = vec!["body ".into(), Bytes::new(), "END".into()];
    client.send_admitted(request.url.parse().unwrap(), Pass::Named(Some(credential)), request, body).await
}

fn code<T>(result: Result<T>) -> String {
    match result.map(drop) {
        Err(Error::Failed { code, .. }) => code,
        other => panic!("expected a failure, got {other:?}"),
    }
}

#[test]
fn a_grant_covers_its_origin_and_no_other() {
    let allowed = [Allowed { origin: "HTTPS://Api.Example.com:443/v1/".into(), secret: None }];
    assert_eq!(check(&allowed, "https://api.example.com/other"), Ok(()));
    for origin in ["http://api.example.com", "https://api.example.com:8443", "https://api.example.com.test"] {
        assert_eq!(check(&allowed, origin), Err(Error::Denied(format!("may not reach {origin}"))));
    }
    for url in ["localhost:8080", "file:///notes", "https://me:pw@api.example.com", ""] {
        assert_eq!(code(check(&allowed, url)), "INVALID_REQUEST");
    }
}

#[test]
fn an_unset_or_blank_secret_is_named() {
    let allowed = [Allowed { origin: "https://example.com".into(), secret: Some(secret("x-api-key")) }];
    let missing = Err(Error::failed("MISSING_SECRET", "TENON_TEST_UNSET_KEY is not set"));
    assert_eq!(check(&allowed, "https://example.com"), missing);
    assert_eq!(Credential::new(&secret("x-api-key"), " \n").map(drop), missing);
}

#[test]
fn authorization_carries_a_bearer_token() {
    let value = |text| Credential::new(&secret("Authorization"), text).unwrap().value;
    assert_eq!(value("abc\r\n"), "Bearer abc");
    assert_eq!(value("Basic abc"), "Basic abc");
}

#[tokio::test]
async fn requests_carry_length_and_secret_over_one_connection() {
    let (url, server) = serve(vec![reply("200 OK", "one"), reply("200 OK", "two")]).await;
    let client = Client::default();
    for expected in ["one", "two"] {
        let mut response = send(&client, post(&url)).await.unwrap();
        assert_eq!(response.read().await.unwrap(), expected.as_bytes());
        assert_eq!(response.read().await.unwrap(), b"");
    }
    let received = server.await.unwrap();
    for part in ["content-length: 8\r\n", &format!("x-api-key: {KEY}\r\n"), "\r\n\r\nbody END"] {
        assert_eq!(received.matches(part).count(), 2, "{part:?} in {received}");
    }
}

#[tokio::test]
async fn the_hosts_headers_and_echoing_methods_are_refused() {
    let (url, _server) = serve(Vec::new()).await;
    for name in ["Host", "X-Api-Key", "Content-Length"] {
        let request = Request { headers: vec![(name.into(), "1".into())], ..post(&url) };
        assert_eq!(code(send(&Client::default(), request).await), "INVALID_REQUEST");
    }
    let request = Request { method: "trace".into(), ..post(&url) };
    assert_eq!(code(send(&Client::default(), request).await), "INVALID_REQUEST");
}

#[tokio::test]
async fn a_redirect_is_returned_with_an_echoed_secret_masked() {
    let moved = reply(&format!("307 Moved\r\nlocation: /new?key={KEY}"), &format!("bad key {KEY}"));
    let (url, _server) = serve(vec![moved]).await;
    let mut response = send(&Client::default(), post(&url)).await.unwrap();
    assert_eq!(response.status, 307);
    assert_eq!(response.headers[0], ("location".into(), "/new?key=[secret]".into()));
    assert_eq!(response.read().await.unwrap(), b"bad key [secret]");
}

#[tokio::test]
async fn small_chunks_arrive_in_batches_and_before_a_cut_is_reported() {
    let cut = format!("HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n{}", "1\r\nx\r\n".repeat(1_000));
    let (url, _server) = serve(vec![cut]).await;
    let mut response = send(&Client::default(), post(&url)).await.unwrap();
    let mut batches = Vec::new();
    while let Ok(batch) = response.read().await {
        assert!(!batch.is_empty());
        batches.push(batch);
    }
    assert_eq!(batches.concat().len(), 1_000);
    assert!(batches.len() < 10, "{} batches", batches.len());
    assert_eq!(code(response.read().await), "TRANSPORT");
}

#[tokio::test]
async fn silence_and_refusal_are_told_apart() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let hasty = Request { idle_timeout_ms: 20, ..post(&url) };
    assert_eq!(code(send(&Client::default(), hasty).await), "TIMEOUT");

    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let url = format!("http://{}", closed.local_addr().unwrap());
    let refused = Error::failed("UNREACHABLE", format!("cannot connect to {url}: connection refused"));
    assert_eq!(send(&Client::default(), post(&url)).await.map(drop), Err(refused));
}

/// A client for which every name leads to the loopback.
fn client_with_own_dns() -> Client {
    let mut client = Client::default();
    client.pools.resolver.lookup = Arc::new(|_| Box::pin(async { Ok(vec![([127, 0, 0, 1], 0).into()]) }));
    client
}

#[tokio::test]
async fn a_public_name_that_leads_to_a_private_address_is_refused() {
    let (by_address, server) = serve(vec![reply("200 OK", "")]).await;
    let by_name = by_address.replace("127.0.0.1", "api.example.test");
    let allowed = [&by_address, &by_name].map(|url| Allowed { origin: url.clone(), secret: None });
    let client = client_with_own_dns();

    let refusal = client.send(&allowed, post(&by_name), vec!["END".into()]).await.map(drop);
    assert!(matches!(&refusal, Err(Error::Denied(why)) if why.contains("address 127.0.0.1")), "{refusal:?}");
    assert_eq!(client.send(&allowed, post(&by_address), vec!["END".into()]).await.unwrap().status, 200);
    assert!(!server.await.unwrap().contains("example"));
}

#[tokio::test]
async fn local_names_and_the_users_proxy_may_be_private() {
    let must_be_public = |url: &str| addresses::must_be_public(&url.parse().unwrap());
    for url in ["http://localhost:1", "http://box", "http://box.local.", "http://[::1]", "https://a.test"] {
        assert!(!must_be_public(url), "{url}");
    }
    assert!(must_be_public("http://localhost.test") && must_be_public("http://a.notlocal"));

    let resolver = client_with_own_dns().pools.resolver.except_proxy(Some("me:pw@Proxy.test:3128"));
    assert!(resolver.resolve("proxy.test".parse().unwrap()).await.is_ok());
    assert!(resolver.resolve("other.test".parse().unwrap()).await.is_err());
}

#[test]
fn addresses_are_told_apart_in_every_spelling() {
    let is_public = |address: &str| addresses::is_public(address.parse().unwrap());
    let private = "0.0.0.0 10.0.0.1 100.64.0.1 127.0.0.2 169.254.0.1 172.31.0.1 192.168.0.1 224.0.0.1 \
        255.255.255.255 :: ::1 ::ffff:127.0.0.1 ::127.0.0.1 64:ff9b::a00:1 2002:7f00:1:: fd00::1 fe80::1 ff02::1";
    private.split(' ').for_each(|address| assert!(!is_public(address), "{address}"));
    let public = "11.0.0.1 100.128.0.1 172.32.0.1 ::ffff:11.0.0.1 64:ff9b::b00:1 2600::1";
    public.split(' ').for_each(|address| assert!(is_public(address), "{address}"));
}

#[test]
fn the_public_grant_covers_no_local_name_and_no_private_address_in_any_spelling() {
    let allowed = [Allowed { origin: PUBLIC.into(), secret: None }];
    let private = "localhost LOCALHOST. box a.localhost printer.local db.internal 127.0.0.1 127.1 2130706433 \
        0x7f.1 0177.0.0.1 %31%32%37.0.0.1 ①②⑦.0.0.1 0 10.0.0.1 169.254.0.1 [::1] [::ffff:7f00:1] [fe80::1]";
    for scheme in ["http", "https"] {
        for host in private.split(' ') {
            let verdict = check(&allowed, &format!("{scheme}://{host}/"));
            assert!(matches!(&verdict, Err(Error::Denied(why)) if why.ends_with("not public")), "{host}");
        }
        for host in ["docs.example.test", "docs.example.test:8443", "11.0.0.1", "[2600::1]"] {
            assert_eq!(check(&allowed, &format!("{scheme}://{host}/")), Ok(()));
        }
    }
}

#[tokio::test]
async fn under_the_public_grant_a_name_that_leads_to_a_private_address_gets_no_connection() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let allowed = [Allowed { origin: PUBLIC.into(), secret: None }];
    for scheme in ["http", "https"] {
        let url = format!("{scheme}://docs.example.test:{}/", listener.local_addr().unwrap().port());
        let refusal = client_with_own_dns().send(&allowed, post(&url), Vec::new()).await.map(drop);
        assert!(
            matches!(&refusal, Err(Error::Denied(why)) if why.contains("private address")),
            "{refusal:?}"
        );
    }
    assert_eq!(listener.accept().unwrap_err().kind(), std::io::ErrorKind::WouldBlock);
}

#[tokio::test]
async fn a_name_passes_only_if_all_of_its_addresses_are_public() {
    let leading_to = |addresses: &'static [[u8; 4]]| {
        let found = move || addresses.iter().map(|address| (*address, 0).into()).collect();
        let lookup: Arc<addresses::Lookup> = Arc::new(move |_| Box::pin(async move { Ok(found()) }));
        addresses::PublicOnly { lookup, proxy: Some("proxy.test".into()) }
    };
    let (public, mixed) = (leading_to(&[[11, 0, 0, 1]]), leading_to(&[[11, 0, 0, 1], [10, 0, 0, 1]]));
    assert!(public.resolve("a.test".parse().unwrap()).await.is_ok());
    assert!(mixed.resolve("a.test".parse().unwrap()).await.is_err());
    assert_eq!(public.check_for_proxy("a.test").await, Ok(()));
    assert_eq!(mixed.check_for_proxy("a.test").await, Err("its name leads to a private address"));
    assert_eq!(public.check_for_proxy("proxy.test").await, Err("it is your proxy"));
}
