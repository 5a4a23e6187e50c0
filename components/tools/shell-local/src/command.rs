//! A script as a command for the host.

use tenon_sdk::process::Command;
use tenon_sdk::{Error, Result};

/// Linux refuses a longer argument.
const MAX_SCRIPT_BYTES: usize = 128 * 1024 - 1;

/// Nobody is there to page, edit or answer.
const UNATTENDED: [(&str, &str); 9] = [
    ("PAGER", "cat"),
    ("GIT_PAGER", "cat"),
    ("EDITOR", "true"),
    ("VISUAL", "true"),
    ("GIT_EDITOR", "true"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("SSH_ASKPASS_REQUIRE", "never"),
    ("TERM", "dumb"),
    ("NO_COLOR", "1"),
];

pub fn bash(source: String, directory: Option<String>) -> Result<Command> {
    check(&source)?;
    Ok(Command {
        program: "bash".to_owned(),
        arguments: vec!["-c".to_owned(), "--".to_owned(), source],
        directory,
        environment: UNATTENDED.map(|(name, value)| (name.to_owned(), value.to_owned())).into(),
    })
}

pub fn check(source: &str) -> Result<()> {
    let invalid = |message: String| Err(Error::failed("INVALID_COMMAND", message));
    if source.len() > MAX_SCRIPT_BYTES {
        return invalid(format!(
            "the command has {} bytes, and the limit is {MAX_SCRIPT_BYTES}; write it to a file and run that",
            source.len()
        ));
    }
    if source.contains('\0') {
        return invalid(r"a command cannot hold a NUL character; produce one with printf '\0'".to_owned());
    }
    Ok(())
}
