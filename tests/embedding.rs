//! Tenon as a library. Each test scripts the model, and runs this program again as the host.

#[allow(dead_code, unused_imports)]
mod support;

use std::io::{BufRead, BufReader, Read, Write};

use serde_json::json;
use support::{Reply, Rig, Script, assert_contains};
use tenon::{Running, Tenon};

const AS_HOST: &str = "--host";

type Test = (&'static str, fn(&Rig), fn(&Tenon));

const TESTS: [Test; 3] = [
    ("each_run_has_its_own_workspace_streams_and_sandbox", sandbox_script, sandbox_host),
    ("a_run_can_be_interrupted_or_dropped", stopping_script, stopping_host),
    ("a_mistake_is_an_error_and_not_an_exit", |_| {}, mistakes_host),
];

fn main() {
    let tenon = Tenon::init();
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    for (name, prepare, host) in TESTS {
        if arguments == [AS_HOST, name] {
            return host(&tenon);
        }
        if arguments.iter().all(|word| word != AS_HOST && (word.starts_with('-') || name.contains(word))) {
            let rig = Rig::new();
            prepare(&rig);
            let program = std::env::current_exe().unwrap();
            let run = rig.start(rig.program(program.to_str().unwrap()).args([AS_HOST, name])).finish();
            assert_eq!(run.assert_code(0).stdout, "", "the host's own output was written to");
            println!("test {name} ... ok");
        }
    }
}

fn output_of(run: &mut Running) -> String {
    std::io::read_to_string(run.output.take().unwrap()).unwrap()
}

fn sandbox_script(rig: &Rig) {
    let command = json!({ "command": "echo made > made.txt; echo x > ../outside.txt" });
    rig.script(Script::new().calls("bash", command.clone()).says("one").calls("bash", command).says("two"));
    rig.write("one/AGENTS.md", "");
    rig.write("two/AGENTS.md", "");
}

fn sandbox_host(tenon: &Tenon) {
    let tenon = tenon.clone().home("../elsewhere");
    let runs = ["one", "two"].map(|folder| (folder, tenon.start(folder, &["run", "-"]).unwrap()));
    for (folder, mut run) in runs {
        run.input.take().unwrap().write_all(b"make it").unwrap();
        assert_eq!(output_of(&mut run), format!("{folder}\n"));
        assert_eq!(run.wait().unwrap(), 0);
        assert_eq!(std::fs::read_to_string(format!("{folder}/made.txt")).unwrap(), "made\n");
    }
    assert!(!std::fs::exists("outside.txt").unwrap());
    assert!(std::fs::exists("../elsewhere/sessions").unwrap());
}

fn stopping_script(rig: &Rig) {
    let waits = || Reply::new().call("bash", json!({ "command": "sleep 600" }));
    rig.script(Script::new().then(waits()).then(waits()));
}

fn stopping_host(tenon: &Tenon) {
    let in_its_tool = || {
        let mut run = tenon.start(".", &["run", "--json", "go"]).unwrap();
        let mut lines = BufReader::new(run.output.take().unwrap());
        assert!(lines.by_ref().lines().any(|line| line.unwrap().contains("sleep 600")));
        (run, lines)
    };
    let (run, _output) = in_its_tool();
    run.interrupt();
    assert_eq!(run.wait().unwrap(), 130);

    let (run, output) = in_its_tool();
    drop(run);
    assert_contains(&std::io::read_to_string(output).unwrap(), "aborted");
}

fn mistakes_host(tenon: &Tenon) {
    let refusal = |folder, arguments: &[&str]| {
        format!("{:#}", tenon.start(folder, arguments).and_then(Running::wait).unwrap_err())
    };
    assert_contains(&refusal("missing", &["run", "go"]), "cannot work in missing");
    assert_contains(&refusal(".", &["rnu"]), "rnu");
    assert_contains(&refusal(".", &["run", "--permission", "all"]), "read-only");
    assert_contains(&refusal(".", &["run", "--patch", "missing.yml"]), "missing.yml");
    assert_contains(&refusal(".", &[]), "name a command");
}
