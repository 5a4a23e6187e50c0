//! `ctx.on`.

use serde_json::json;

use super::{results, with_script};
use crate::support::{Rig, Script, assert_contains};

#[test]
fn listeners_of_one_script_wrap_each_other_in_order_and_can_answer_or_leave() {
    let source = "
        export function apply(ctx) {
          const text = (val) => ({ content: [{ tag: 'text', val }] });
          const wrap = (mark) => async (call, next) => text(`${mark}(${(await next()).content[0].val.trim()})`);
          ctx.on('tools/execute', wrap('outer'));
          const once = ctx.on('execute', (call, next) => { once(); return wrap('once')(call, next); });
          ctx.on('execute', (call, next) => (call.name === 'glob' ? text('answered') : next()));
          ctx.on('pre-execute', (call, next) => next({ ...call, arguments: call.arguments.replace('one', 'two') }));
        }";
    let rig = with_script(
        Rig::new(),
        "trial",
        source,
        "grants: { listen: [tenon:agent/execute, tenon:agent/pre-execute] }",
    );
    let calls = [("bash", json!({ "command": "echo one" })), ("glob", json!({ "pattern": "*" }))];
    assert_eq!(results(&rig, calls), ["outer(once(two))", "outer(answered)"]);
}

#[test]
fn a_listener_that_returns_the_wrong_shape_is_told_where() {
    let source =
        "export function apply(ctx) { ctx.on('post-execute', () => ({ content: [{ tag: 'txt' }] })); }";
    let rig = with_script(Rig::new(), "trial", source, "grants: { listen: [tenon:agent/post-execute] }");
    let [result] = results(&rig, [("glob", json!({ "pattern": "*" }))]);
    assert_contains(&result, "in the result of `review`, `content[0].tag` must be one of [\"text\"");
}

#[test]
fn the_first_answer_to_a_serial_event_counts_and_json_arrives_parsed() {
    let source = "
        export function apply(ctx) {
          let task;
          ctx.on('session/event', (session, events) => {
            task ??= events.find((event) => event.type === 'user/message')?.data.role;
          });
          const once = ctx.on('turn-stopping', () => {
            once();
            const content = [{ tag: 'text', val: `again, ${task}` }];
            return { id: '', role: 'user', content, source: { kind: 'nag' }, isError: false };
          });
        }";
    let rig = with_script(
        Rig::new(),
        "trial",
        source,
        "grants: { listen: [tenon:agent/session-event, tenon:agent/turn-stopping] }",
    );
    let run = rig.ask(Script::new().says("First.").says("Second."), "go");
    assert_eq!(run.answer(), "Second.");
    assert_contains(&run.last_request().user_text(), "again, user");
}

#[test]
fn listening_without_the_grant_keeps_the_plugin_from_starting() {
    let source = "export function apply(ctx) { ctx.on('tool-guard', () => { throw new Error('no'); }); }";
    let rig = with_script(Rig::new(), "trial", source, "");
    let run = rig.ask(Script::new().calls("bash", json!({ "command": "echo ran" })).says("Done."), "go");
    assert_contains(&run.stderr, "grants: { listen: [tenon:agent/tool-guard] }");
    assert_eq!(run.tool_texts()[0].trim(), "ran");
}

#[test]
fn a_guard_that_returns_a_value_does_not_silence_the_next() {
    let source = "export function apply(ctx) {
        ctx.on('tool-guard', () => true);
        ctx.on('tool-guard', () => { throw new Error('not today'); });
    }";
    let rig = with_script(Rig::new(), "trial", source, "grants: { listen: [tenon:agent/tool-guard] }");
    let [result] = results(&rig, [("glob", json!({ "pattern": "*" }))]);
    assert_contains(&result, "the call was refused: not today");
}
