//! Sets up a project with a bug, has the agent fix it, and checks the result itself.

use tenon_app::print;
use tenon_sdk::types::Script;
use tenon_sdk::{Blob, Error, Result, Scope, fs_writer, shell};

use crate::play;

const PROJECT: [(&str, &str); 2] =
    [("stats.sh", include_str!("../project/stats.sh")), ("test.sh", include_str!("../project/test.sh"))];
const TEST_COMMAND: &str = "bash test.sh";
const TASK: &str = "Fix the failing test.";

const NEXT_STEP: &str = "\
The tests pass. For a real model, set DEEPSEEK_API_KEY or ANTHROPIC_API_KEY and, in your project:
  tenon run \"fix the failing test\"
";

pub async fn demonstrate(scope: &Scope) -> Result<u8> {
    print(&format!("Scratch project: {}\n", scope.ceiling().workspace)).await?;
    for (path, text) in PROJECT {
        fs_writer::write(scope, path.into(), &Blob::from_bytes(text.as_bytes())?).await?;
    }
    run_tests(scope, "Before").await?;

    let exit_code = play("replay", "standard", TASK).await?;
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
    print(NEXT_STEP).await.map(|()| 0)
}

/// Shows what the project's tests print, and says whether they pass.
async fn run_tests(scope: &Scope, when: &str) -> Result<bool> {
    let script = Script { source: TEST_COMMAND.into(), directory: None, timeout_ms: 30_000 };
    let finished = shell::run(scope, script).await?;
    let lines = finished.stdout.text.lines().chain(finished.stderr.text.lines());
    let output: String = lines.flat_map(|line| ["  ", line, "\n"]).collect();
    print(&format!("\n{when}, checked with `{TEST_COMMAND}`:\n{output}\n")).await?;
    Ok(finished.exit_code == Some(0) && !finished.timed_out)
}
