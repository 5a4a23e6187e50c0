//! Each thing that a script can reach: with its grant, and without.

use serde_json::json;

use super::{results, tried, with_tool};
use crate::support::{Model, Reply, Script, assert_contains};

#[test]
fn reading_and_writing_files_are_granted_apart() {
    let body =
        "const text = await ctx.fs.readText('in.txt');\nawait ctx.fs.writeText('out.txt', text + '!');";
    let attempt = |grants: &str| {
        let rig = with_tool(body, &format!("grants: {{ import: [{grants}] }}"));
        rig.write("in.txt", "\u{feff}héllo");
        (tried(&rig), std::fs::read_to_string(rig.path("out.txt")).ok())
    };
    assert_eq!(
        attempt("tenon:agent/fs, tenon:agent/fs-writer"),
        ("(no output)".into(), Some("héllo!".into()))
    );
    for (grants, missing, place) in
        [("", "fs", "plugin.ts:3:"), ("tenon:agent/fs", "fs-writer", "plugin.ts:4:")]
    {
        let (denial, written) = attempt(grants);
        assert_contains(&denial, &format!("grants: {{ import: [tenon:agent/{missing}] }}"));
        assert_contains(&denial, place);
        assert_eq!(written, None);
    }
}

#[test]
fn a_failure_can_be_caught_and_told_by_its_code() {
    let body =
        "return Promise.all([ctx.fs.readText('missing'), ctx.shell.run({ source: 'true', timeoutMs: 1 })]
        .map((call) => call.catch((error) => error instanceof Error && error.code)));";
    assert_eq!(
        tried(&with_tool(body, "grants: { import: [tenon:agent/fs] }")),
        r#"["FS_NOT_FOUND","DENIED"]"#
    );
}

#[test]
fn calling_other_tools_needs_a_grant_and_is_logged_under_the_calling_tool() {
    let body = "return await ctx.tools.call('bash', { command: 'echo hi' });";
    assert_contains(&tried(&with_tool(body, "")), "import: [tenon:agent/tools]");

    let rig = with_tool(body, "grants: { import: [tenon:agent/tools] }");
    assert_eq!(tried(&rig).trim(), "hi");
    let log = rig.log();
    assert_eq!(log.data_of("tool/ptc-dispatch")[0]["parentCallId"], log.data_of("tool/call")[0]["callId"]);
}

#[test]
fn a_tool_that_calls_itself_is_stopped() {
    let rig = with_tool("return await ctx.tools.call('try');", "grants: { import: [tenon:agent/tools] }");
    assert_contains(&tried(&rig), "only 8 deep");
}

#[test]
fn a_use_that_the_compiler_cannot_see_is_denied_with_the_line_to_add() {
    let rig = with_tool("return ctx['f' + 's'].stat('.');", "grants: { import: [tenon:agent/fs] }");
    assert_contains(&tried(&rig), r#"export const manifest = { import: ["fs"] }"#);
}

#[test]
fn fetch_reaches_only_the_granted_origins_even_by_a_redirect() {
    let (server, other) = (Model::start(), Model::start());
    let body = "
        const request = { model: 'm', max_tokens: 1, stream: true, messages: [{ role: 'user', content: 'é' }] };
        const response = await fetch(args.url + '/v1/messages', {
          method: 'post', headers: { 'Content-Type': 'application/json' }, body: JSON.stringify(request),
        });
        return [response.ok, response.status, response.headers.get('X-Mark'), await response.json()];";
    let rig = with_tool(body, &format!("grants: {{ http: [{:?}] }}", server.url()));
    let elsewhere = Reply::raw(307, "").header("location", &format!("{}/v1/messages", other.url()));
    server.follow(Script::new().then(Reply::raw(201, r#"{"a":"ü"}"#).header("x-mark", "7")).then(elsewhere));

    let [fetched, redirected, direct] =
        results(&rig, [&server, &server, &other].map(|it| ("try", json!({ "url": it.url() }))));
    assert_eq!(fetched, r#"[true,201,"7",{"a":"ü"}]"#);
    assert_eq!(server.requests()[0].body["messages"][0]["content"], "é");
    for denial in [redirected, direct] {
        assert_contains(&denial, &format!("grants: {{ http: [{:?}] }}", other.url()));
    }
    assert_eq!(other.request_count(), 0);
}
