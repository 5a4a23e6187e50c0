//! Whom the server does not answer, and what its page does not run.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::{Server, Tab, last_results};
use crate::support::{Model, Rig, Script, assert_contains, wait_until};

const ROUTES: [&str; 6] =
    ["GET /", "GET /page/main.tsx", "GET /view/x", "GET /missing", "POST /api/setup", "POST /api/sign-in"];

#[test]
fn it_listens_on_loopback_and_its_api_needs_the_token_of_this_launch() {
    let rig = Rig::new();
    let (server, other) = (Server::start(&rig, &[]), Server::start(&rig, &[]));
    assert!(server.address.starts_with("127.0.0.1:"));
    let cookie = format!("Cookie: token={}", server.token);
    for line in
        ["POST /api/setup", "POST /api/sign-in", "POST /api/upload?name=a", "GET /api/", "POST /api/missing"]
    {
        for credential in
            ["Accept: */*".into(), "Authorization: Bearer".into(), other.bearer(), cookie.clone()]
        {
            assert_eq!(server.request(line, &[server.host(), credential], "").status, 401, "{line}");
        }
    }
    assert_eq!(server.post("setup", "{}").status, 200);
    Tab::open(&format!("http://{}/?token={}", server.address, other.token))
        .run("await see('needs its launch token')");
    let shown = server.tab().run("await field.waitFor(); return [page.url(), await context.cookies()]");
    assert_eq!(shown, json!([format!("http://{}/", server.address), []]));
}

#[test]
fn every_route_refuses_another_host_or_origin_and_has_a_strict_policy() {
    let rig = Rig::new();
    let server = Server::start(&rig, &["--trusted-host", "bench.test"]);
    let port = server.address.rsplit(':').next().unwrap();
    let ask = |line: &str, headers: &[String]| {
        server.request(
            line,
            &[headers, &[server.bearer()]].concat(),
            if line.starts_with("POST") { "{}" } else { "" },
        )
    };
    let refused = [
        vec![],
        vec![format!("Host: rebound.test:{port}")],
        vec![format!("Host: localhost.rebound.test:{port}")],
        vec![server.host(), "Host: rebound.test".into()],
        vec![server.host(), "Origin: http://rebound.test".into()],
        vec![server.host(), "Origin: null".into()],
        vec![server.host(), "Origin: http://127.0.0.1:1".into()],
    ];
    let admitted = [
        vec![server.host(), format!("Origin: http://{}", server.address)],
        vec![format!("Host: LOCALHOST:{port}")],
        vec!["Host: bench.test".into(), "Origin: https://bench.test".into()],
    ];
    for line in ROUTES {
        for headers in &refused {
            assert_eq!(ask(line, headers).status, 403, "{line} {headers:?}");
        }
        for headers in &admitted {
            let response = ask(line, headers);
            assert!(matches!(response.status, 200 | 404), "{line} {headers:?}: {}", response.body);
            assert_contains(
                &response.head,
                "content-security-policy: default-src 'none'; script-src 'self';",
            );
            assert!(!response.head.contains("unsafe") && !response.head.contains("access-control"));
        }
    }
}

#[test]
fn text_from_the_model_tools_and_files_stays_text_and_nothing_loads_from_outside() {
    let (rig, outside) = (Rig::new(), Model::start());
    let url = outside.url();
    let markup = format!(
        "<img id=planted src={url} onerror=\"document.title='ran'\"><script>document.title='ran'</script>"
    );
    rig.script(
        Script::new()
            .calls("write", json!({ "file_path": "<b id=planted>.txt", "content": markup }))
            .calls("bash", json!({ "command": "cat *.txt" }))
            .says(&format!("<div>{markup}\n\nInline {markup} ![picture]({url}/a.png) [run](javascript:document.title='ran')")),
    );
    let server = Server::start(&rig, &[]);
    server.tab().run(&format!(
        "await send({markup:?});
        await turns(1);
        for (const part of ['.bubble', '.diff', '.terminal', '.prose pre', '.prose p', 'h1']) await see('<img id=planted', main.locator(part));
        assert.deepEqual(await main.locator('.prose a').evaluateAll((links) => links.map((it) => it.href)), ['{url}/a.png']);
        await click('Trajectory');
        await page.getByRole('option', {{ name: 'cat *.txt' }}).click();
        await see('<script>', page.getByRole('complementary'));
        assert.equal(await page.locator('#planted, main img, body script').count(), 0);
        assert.notEqual(await page.title(), 'ran');
        await assert.rejects(page.evaluate(() => {{ document.body.innerHTML = '<b>'; }}), /TrustedHTML/);
        await assert.rejects(page.evaluate(() => fetch('{url}', {{ method: 'POST', mode: 'no-cors', body: '{{}}' }})));"
    ));
    assert_eq!(outside.request_count(), 0);
}

#[test]
fn a_sandboxed_command_cannot_connect_and_with_the_network_open_it_lacks_the_token() {
    for (patch, expected) in
        [("[]", "Connection refused"), ("- { id: sandbox, config: { network: true } }", "401")]
    {
        let rig = Rig::new().patch(patch);
        let server = Server::start(&rig, &[]);
        let request = format!("POST /api/setup HTTP/1.0\\r\\n{}\\r\\n\\r\\n", server.host());
        let command = format!(
            "env; exec 3<>/dev/tcp/{} && printf '{request}' >&3 && head -1 <&3",
            server.address.replace(':', "/")
        );
        rig.script(Script::new().calls("bash", json!({ "command": command })).says("Done."));
        server.perform(json!({}), "go");
        let result = &last_results(&rig)[0];
        assert_contains(result, expected);
        assert!(!result.contains(&server.token));
    }
}

#[test]
fn a_sandboxed_command_cannot_read_the_token_from_a_browsers_profile() {
    let rig = Rig::new();
    let server = Server::start(&rig, &[]);
    for file in
        [".config/google-chrome/Default/Local Storage/leveldb/3.log", ".mozilla/firefox/a/data.sqlite"]
    {
        rig.write(rig.user_home.join(file), &server.token);
    }
    rig.write(rig.user_home.join(".config/notes"), "in plain sight");
    rig.script(Script::new().calls("bash", json!({ "command": "grep -r . ~" })).says("Done."));
    server.perform(json!({}), "go");
    let result = &last_results(&rig)[0];
    assert_contains(result, "in plain sight");
    assert!(!result.contains(&server.token), "{result}");
}

#[test]
fn the_browser_is_opened_with_a_ticket_that_works_once() {
    let rig = Rig::new();
    let opener =
        rig.write(rig.root.join("browser"), "#!/bin/sh\necho \"$1\" > opened.tmp; mv opened.tmp opened");
    fs::set_permissions(&opener, fs::Permissions::from_mode(0o755)).unwrap();
    let rig = rig.env("BROWSER", opener);
    let server = Server::of(rig.spawn(&["web", "--port", "0"]));
    wait_until("the browser is opened", || rig.path("opened").exists());
    let url = rig.read("opened");
    assert!(!url.contains(&server.token));
    Tab::open(url.trim_end()).run("await field.waitFor()");
    Tab::open(url.trim_end()).run("await see('needs its launch token')");
}

#[test]
fn bad_flags_and_bad_requests_get_an_error_that_says_why() {
    let rig = Rig::new();
    let server = Server::start(&rig, &[]);
    let taken = server.address.rsplit(':').next().unwrap();
    for (flags, said) in [
        (["--port", taken], "choose another with --port"),
        (["--port", "70000"], "0 to 65535"),
        (["--host", "bench.test"], "takes an IP address"),
        (["--preset", "creatve"], "creative"),
        (["--resume", "nothing"], "nothing"),
    ] {
        let run = rig.run(&[&["web", "--no-open", "--port", "0"], &flags[..]].concat());
        assert_contains(&run.assert_code(2).stderr, said);
    }
    for (name, body, status, said) in [
        ("send", "{", 400, "cannot be read"),
        ("export", r#"{"session":"../x","markdown":true}"#, 404, "../x"),
        ("workspace", r#"{"path":"relative"}"#, 400, "full path"),
        ("start", r#"{"permission":"root"}"#, 400, "read-only"),
        ("consent", r#"{"id":"1","answer":"once"}"#, 404, "withdrawn"),
        ("upload?name=..", "", 400, "needs a name"),
    ] {
        let response = server.post(name, body);
        assert_eq!(response.status, status, "{name}: {}", response.body);
        assert_contains(&response.body, said);
    }
}

#[test]
fn markdown_that_is_nested_without_end_keeps_its_text_and_the_server() {
    let rig = Rig::new();
    rig.script(Script::new().says(&format!("{} innermost\n\nafterwards", ">".repeat(20_000))));
    let server = Server::start(&rig, &[]);
    let session = server.perform(json!({}), "go");
    let items = server.call("earlier", json!({ "session": session, "before": 100 }));
    let reply = items.as_array().unwrap().iter().find(|item| item["type"] == "reply").unwrap();
    assert_contains(&reply["markdown"][0].to_string(), "innermost");
    assert_eq!(reply["markdown"][1], json!({ "tag": "p", "children": ["afterwards"] }));
}
