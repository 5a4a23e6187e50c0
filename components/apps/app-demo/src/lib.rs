//! `tenon demo`: sets up a project with a bug, has the agent fix it, and checks the result itself.

use tenon_app::{Style, printable};
use tenon_sdk::console::{self, Channel};
use tenon_sdk::types::{AgentOptions, Event, History, Route, Script};
use tenon_sdk::{Blob, Error, NoConfig, Plugin, Result, Scope, exports, fs_writer, scopes, shell};

const PROJECT: [(&str, &str); 2] =
    [("stats.sh", include_str!("../project/stats.sh")), ("test.sh", include_str!("../project/test.sh"))];
const TEST_COMMAND: &str = "bash test.sh";
const TASK: &str = "Fix the failing test.";

const USAGE: &str = "\
Scripted model replies fix a bug in a scratch project, with the real loop, tools and sandbox.
It needs no key or network.

Usage: tenon demo
";

const NOTICE: &str = "\
No model runs in this demo: its replies are scripted.
The agent loop, the tools, the sandbox and the session log are real.
";

const NEXT_STEP: &str = "\
The tests pass. For a real model, set DEEPSEEK_API_KEY or ANTHROPIC_API_KEY and, in your project:
  tenon run \"fix the failing test\"
";

struct Demo;

impl Plugin for Demo {
    type Config = NoConfig;
}

impl exports::app::Guest for Demo {
    async fn main(arguments: Vec<String>) -> Result<u8> {
        match arguments.first().map(String::as_str) {
            None => demonstrate(&scopes::own()).await,
            Some("-h" | "--help") => say(USAGE).await.map(|()| 0),
            Some(unknown) => {
                let error =
                    Error::failed("USAGE", format!("`tenon demo` takes no arguments, but got `{unknown}`"));
                Ok(tenon_app::refuse(Style::Plain, error).await)
            }
        }
    }
}

impl exports::session_event::Guest for Demo {
    async fn appended(_: &Scope, session: String, events: Vec<Event>) -> Result<()> {
        tenon_app::observe(&session, &events).await
    }
}

async fn demonstrate(scope: &Scope) -> Result<u8> {
    say(&format!("{NOTICE}\nScratch project: {}\n", scope.ceiling().workspace)).await?;
    for (path, text) in PROJECT {
        fs_writer::write(scope, path.into(), &Blob::from_bytes(text.as_bytes())?).await?;
    }
    run_tests(scope, "Before").await?;

    say(&format!("Task: {TASK}\n\n")).await?;
    let route = Route { provider: Some("replay".into()), ..Route::default() };
    let options = AgentOptions { history: History::Fresh, preset: None, route, max_steps: None };
    let exit_code = tenon_app::run(Style::Progress, options, async { Ok(TASK.into()) }).await;
    if exit_code != 0 {
        return Ok(exit_code);
    }

    // The script claims success whatever the tools did, so its word counts for nothing.
    if !run_tests(scope, "After").await? {
        return Err(Error::failed(
            "DEMO_FAILED",
            "the tests still fail: the scripted steps did not fix the bug",
        ));
    }
    say(NEXT_STEP).await.map(|()| 0)
}

/// Shows what the project's tests print, and says whether they pass.
async fn run_tests(scope: &Scope, when: &str) -> Result<bool> {
    let script = Script { source: TEST_COMMAND.into(), directory: None, timeout_ms: 30_000 };
    let finished = shell::run(scope, script).await?;
    let lines = finished.stdout.text.lines().chain(finished.stderr.text.lines());
    let output: String = lines.flat_map(|line| ["  ", line, "\n"]).collect();
    say(&format!("\n{when}, checked with `{TEST_COMMAND}`:\n{output}\n")).await?;
    Ok(finished.exit_code == Some(0) && !finished.timed_out)
}

async fn say(text: &str) -> Result<()> {
    match console::write(Channel::Stdout, printable(text)).await {
        Err(error) if error.code() == "CLOSED" => Ok(()),
        written => written,
    }
}

tenon_sdk::plugin!(Demo, exports: [app, session_event], optional: [agents, fs_writer, shell]);
