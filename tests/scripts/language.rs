//! The globals that the engine adds, compared with Node's.

use std::process::Command;

use serde_json::{Value, json};

use super::{results, tried, with_tool};
use crate::support::assert_contains;

const EXPRESSIONS: [&str; 12] = [
    "['', 'a', 'ab', 'abc', '\\xff\\n\\0é'].map((text) => [btoa(text), atob(btoa(text))])",
    "[...new TextEncoder().encode('aé€😀')]",
    "(() => { const d = new TextDecoder(); return [...new TextEncoder().encode('aé€😀')].map((b) => d.decode(Uint8Array.of(b), { stream: true })); })()",
    "new TextDecoder().decode(Uint8Array.of(97, 255, 98).buffer)",
    "(({ href, origin, host, pathname, search, hash }) => [href, origin, host, pathname, search, hash])(new URL('../c d?x=%7e#f', 'HTTPS://u:p@Bücher.example:8443/a/b/'))",
    "(() => { const u = new URL('http://a:80/?q=1&r=2&q=3'); u.searchParams.set('q', 'é &'); u.pathname = '/z'; return [u, u.port]; })()",
    "[...new URLSearchParams('?a=1+2&b=%C3%A9%zz&c&d=e=f')]",
    "[...new Headers([['A', '1'], ['a', '2']])]",
    "(() => { const a = { d: new Date(0), m: new Map([[1, [2]]]) }; a.a = a; const b = structuredClone(a); return [b.a === b, b.d, b.m.get(1), b.m === a.m]; })()",
    "await new Promise((done) => { const seen = []; clearTimeout(setTimeout(() => seen.push('never'))); queueMicrotask(() => seen.push('micro')); const id = setInterval((mark) => { if (seen.push(mark) === 3) { clearInterval(id); setTimeout(done, 5, seen); } }, 1, 'tick'); })",
    "await new Promise((done) => { setTimeout(() => {}, 50); const s = AbortSignal.timeout(1); s.addEventListener('abort', () => done([s.aborted, s.reason.name])); })",
    "[Math.random() < 1, Date.now() > 1e12, 'a-b'.replace(/(?<x>a)-(?=b)/u, '$<x>'), String(2n ** 70n), ' a '.trimLeft().substr(0, 1)]",
];

#[test]
fn the_globals_agree_with_nodes() {
    let values = format!("[{}]", EXPRESSIONS.join(",\n"));
    let program = format!("console.log(JSON.stringify({values}))");
    let node = Command::new("node").args(["--input-type=module", "--eval", &program]).output().unwrap();
    let expected: Value = serde_json::from_slice(&node.stdout).unwrap();
    let found = tried(&with_tool(&format!("return {values};"), ""));
    assert_eq!(serde_json::from_str(&found).unwrap_or(Value::String(found)), expected);
}

#[test]
fn using_disposes_newest_first_even_after_a_throw() {
    let body = "
        const seen = [];
        try {
          using a = { [Symbol.dispose]: () => seen.push('a') };
          await using b = { async [Symbol.asyncDispose]() { await null; seen.push('b'); } };
          throw 'thrown';
        } catch (error) { seen.push(error); }
        return seen;";
    assert_eq!(tried(&with_tool(body, "")), r#"["b","a","thrown"]"#);
}

#[test]
fn the_console_and_uncaught_errors_go_to_the_log_and_never_to_the_answer() {
    let body = "console.warn('look', { a: [1] }); Promise.reject(new Error('stray')); return 'fine';";
    let rig = with_tool(body, "");
    let run = rig.ask(crate::support::Script::new().calls("try", json!({})).says("Done."), "go");
    assert_eq!((run.answer(), &*run.tool_texts()[0]), ("Done.", "fine"));
    assert_contains(&run.stderr, r#"trial: look {"a":[1]}"#);
    assert_contains(&run.stderr, "trial: uncaught: stray");
}

#[test]
fn scopes_that_a_script_looks_at_do_not_use_up_its_handles() {
    let rig = with_tool(
        "for (let i = 0; i < 2000; i++) ctx.scope.narrow([], false); return 'fine';",
        "budget: { handles: 500 }",
    );
    assert_eq!(results(&rig, [("try", json!({}))]), ["fine"]);
}
