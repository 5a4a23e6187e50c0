//! Keeps the security page honest.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::assert_contains;

fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

fn sources(folder: &Path) -> String {
    let read = |path: PathBuf| match path.extension() {
        _ if path.is_dir() && !path.ends_with("fixtures") => sources(&path),
        Some(extension) if extension == "rs" => fs::read_to_string(path).unwrap(),
        _ => String::new(),
    };
    fs::read_dir(folder).unwrap().map(|entry| read(entry.unwrap().path())).collect()
}

#[test]
fn every_promise_names_tests_that_exist() {
    let sources = sources(&in_project("tests")) + &sources(&in_project("runtime/os"));
    // The sandbox's own tests have no attribute: their `main` lists them.
    let is_test = |name: &str| {
        ["#[test]\nfn", "#[tokio::test]\nasync fn"]
            .iter()
            .any(|head| sources.contains(&format!("{head} {name}(")))
            || sources.contains(&format!("async fn {name}(")) && sources.contains(&format!("  {name},\n"))
    };
    let page = fs::read_to_string(in_project("docs/security.md")).unwrap();
    let promises = page.split("\n## ").find(|section| section.starts_with("What is promised")).unwrap();
    let rows: Vec<_> =
        promises.lines().filter(|row| row.starts_with("| ") && !row.starts_with("| Promise")).collect();
    assert!(!rows.is_empty());
    for row in rows {
        let names: Vec<_> = row.rsplit('|').nth(1).unwrap().split('`').skip(1).step_by(2).collect();
        assert!(!names.is_empty(), "no test stands behind: {row}");
        names.iter().for_each(|name| assert!(is_test(name), "there is no test `{name}`"));
    }
}

#[test]
fn the_boundary_holds_for_root_and_for_an_ordinary_user() {
    let mut again = Command::new(in_project("tests/as-other-user.sh"));
    again.arg(std::env::current_exe().unwrap()).args(["shell::sandbox::", "shell::repositories::"]);
    again.args(["shell::projects::", "shell::nothing_is_left", "files::confinement::", "doctor::"]);
    again.args(["jobs::terminals::a_terminal_is_in_the_sandbox", "hooks::authority::a_hook_has"]);
    let output = again.output().unwrap();
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{printed}");
    assert_contains(&printed, "writes_stay_in_the_workspace_and_temp ... ok");

    let user =
        Command::new(in_project("tests/as-other-user.sh")).args(["/usr/bin/id", "-u"]).output().unwrap();
    assert_eq!(user.stdout, if rustix::process::geteuid().is_root() { &b"65534\n"[..] } else { b"0\n" });
}
