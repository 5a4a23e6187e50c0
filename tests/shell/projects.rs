//! Ordinary test suites run under the default permission, with no question.

use std::path::Path;

use super::outputs;
use crate::support::{Rig, assert_contains};

fn project(files: &[(&str, &str)]) -> Rig {
    // The toolchain itself, as rustup's shims look for it in a home that the rig has replaced.
    let rust = Path::new(env!("CARGO")).parent().unwrap().to_owned();
    let setup = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/setup.sh");
    let tools = String::from_utf8(std::process::Command::new(setup).arg("--where").output().unwrap().stdout);
    let first = [rust, Path::new(tools.unwrap().trim_end()).join("bin")];
    let path = std::env::var_os("PATH").unwrap();
    let path = std::env::join_paths(first.into_iter().chain(std::env::split_paths(&path))).unwrap();
    let rig = Rig::new().env("PATH", path);
    files.iter().for_each(|(name, content)| _ = rig.write(name, content));
    rig
}

#[track_caller]
fn assert_passes(rig: &Rig, command: &str, summary: &str) {
    let [output] = outputs(rig, [command]);
    assert_contains(&output, summary);
    assert!(!output.contains("[exit code"), "{output}");
}

#[test]
fn cargo_test_runs() {
    let rig = project(&[
        ("Cargo.toml", "[package]\nname = 'sum'\nedition = '2024'\n"),
        ("build.rs", r#"fn main() { println!("cargo::rustc-env=BUILT=yes") }"#),
        (
            "src/lib.rs",
            r#"#[test] fn serves() {
                let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
                std::net::TcpStream::connect(server.local_addr().unwrap()).unwrap();
                std::fs::write(std::env::temp_dir().join("file"), env!("BUILT")).unwrap();
            }"#,
        ),
    ]);
    assert_passes(&rig, "cargo test", "1 passed");
}

#[test]
fn pytest_runs() {
    let suite = "import asyncio, concurrent.futures, sqlite3\n\
        def test_files(tmp_path): sqlite3.connect(tmp_path / 'db').execute('create table t(a)')\n\
        def test_loop(): assert asyncio.run(asyncio.sleep(0, 1)) == 1\n\
        def test_pool(): assert concurrent.futures.ProcessPoolExecutor(1).submit(abs, -1).result() == 1\n";
    assert_passes(&project(&[("test_all.py", suite)]), "pytest", "3 passed");
}

#[test]
fn npm_test_runs() {
    let suite = "require('node:test')('serves', async () => {
        const server = require('node:http').createServer((_, reply) => reply.end('hello'));
        await new Promise((listening) => server.listen(0, '127.0.0.1', listening));
        const reply = await fetch(`http://127.0.0.1:${server.address().port}`);
        require('node:assert').equal(await reply.text(), 'hello');
        server.close();
        server.closeAllConnections();
    });";
    let rig = project(&[("package.json", r#"{"scripts":{"test":"node --test"}}"#), ("a.test.js", suite)]);
    assert_passes(&rig, "npm test", "pass 1");
}
