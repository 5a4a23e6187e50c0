//! Runs the programs of a toolchain, with the user's own rights.

use std::io::{BufRead, BufReader, ErrorKind, Read, Seek};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, anyhow, ensure};

/// What a short command prints. If it is missing or fails, the error ends with the `install` command.
pub fn probe(command: &mut Command, install: &str) -> Result<String> {
    let program = name_of(command);
    let cause = match command.current_dir("/").stdin(Stdio::null()).output() {
        Ok(output) if output.status.success() => {
            return Ok(String::from_utf8_lossy(&output.stdout).trim().into());
        }
        Ok(output) => {
            format!("`{program}` does not work: {}", String::from_utf8_lossy(&output.stderr).trim())
        }
        Err(error) if error.kind() == ErrorKind::NotFound => format!("`{program}` is not installed"),
        Err(error) => format!("cannot run `{program}`: {error}"),
    };
    Err(missing(&cause, install))
}

pub fn missing(cause: &str, install: &str) -> anyhow::Error {
    anyhow!("{cause}\n  to install it, run: {install}")
}

/// Returns standard output. Each line of standard error goes to `progress` as it comes, and so does
/// standard output if the program fails.
pub fn run(command: &mut Command, progress: &dyn Fn(&str)) -> Result<String> {
    let program = name_of(command);
    // A file never fills up while the other stream is being read.
    let mut stdout = tempfile::tempfile().context("cannot create a temporary file; set TMPDIR")?;
    command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(Stdio::piped());
    let mut child = command.spawn().with_context(|| format!("cannot run `{program}`"))?;
    for line in child.stderr.take().into_iter().flat_map(|pipe| BufReader::new(pipe).split(b'\n')) {
        progress(&String::from_utf8_lossy(&line?));
    }
    let status = child.wait()?;
    let mut printed = Vec::new();
    stdout.rewind()?;
    stdout.read_to_end(&mut printed)?;
    let printed = String::from_utf8_lossy(&printed).into_owned();
    if !status.success() {
        // Lines of JSON are for the caller.
        printed.lines().filter(|line| !line.starts_with('{')).for_each(progress);
    }
    ensure!(status.success(), "`{program}` failed ({status})");
    Ok(printed)
}

fn name_of(command: &Command) -> String {
    command.get_program().to_string_lossy().into_owned()
}
