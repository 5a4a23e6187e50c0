//! What the launcher itself prints.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

use anyhow::{Context, Result, ensure};
use tenon_os::tty::Remarks;
use tracing_subscriber::EnvFilter;

/// A reader that has gone, as `head` does, is not an error.
pub fn print(text: &dyn Display) -> Result<()> {
    match io::stdout().write_all(text.to_string().as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error).context("cannot print"),
        _ => Ok(()),
    }
}

pub fn error(error: &dyn Display) {
    note(&format_args!("error: {error:#}"));
}

/// The error that ends the process.
pub fn last_error(code: &str, cause: &dyn Display) {
    closing_line(code, cause);
    error(cause);
}

/// A script that has asked for `--json` can count on a line, even if no app is there to print it.
pub fn closing_line(code: &str, cause: &dyn Display) {
    if std::env::args_os().take_while(|word| word != "--").any(|word| word == "--json") {
        let line = serde_json::json!({ "type": "error", "code": code, "message": format!("{cause:#}") });
        let _ = print(&format_args!("{line}\n"));
    }
}

/// A line on standard error. It may quote files and plugins, so control characters are shown, not
/// sent to the terminal.
pub fn note(note: &dyn Display) {
    let mut text = String::new();
    for c in format!("{note}\n").chars() {
        if c.is_control() && c != '\n' {
            text.extend(c.escape_default());
        } else {
            text.push(c);
        }
    }
    // There is nowhere left to report a failure to.
    let _ = Remarks.write_all(text.as_bytes());
}

/// Asks a person, for a command that also takes `--yes`.
pub fn confirm(question: &str) -> Result<bool> {
    ensure!(
        io::stdin().is_terminal() && io::stdout().is_terminal(),
        "nothing was changed, as there is no terminal to ask at\n  to allow the above, pass --yes"
    );
    // What was typed before the question is no answer to it.
    rustix::termios::tcflush(io::stdin(), rustix::termios::QueueSelector::IFlush)?;
    print(&format!("{question} [y/N] "))?;
    io::stdout().flush()?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer).context("cannot read the answer")?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

/// One line on standard error, whatever `TENON_LOG` says.
pub fn notice(text: &str) {
    let _ = Remarks.write_all(lines(&[format!("notice: {text}")]).as_bytes());
}

/// Sends warnings, and whatever `TENON_LOG` adds, to standard error.
pub fn start_log() -> Result<()> {
    let wanted = std::env::var("TENON_LOG").unwrap_or_default();
    let filter = (EnvFilter::builder().parse(format!("warn,{wanted}"))).with_context(|| {
        format!("TENON_LOG={wanted} is not a filter such as `debug` or `tenon_kernel=trace`")
    })?;
    let log =
        tracing_subscriber::fmt().with_env_filter(filter).with_writer(|| Remarks).log_internal_errors(false);
    if wanted.is_empty() {
        log.without_time().with_target(false).init();
    } else {
        log.with_timer(tracing_subscriber::fmt::time::uptime()).init();
    }
    Ok(())
}

/// Joins lines that quote a stranger. What a terminal would obey, reorder or hide is spelt out,
/// line breaks too, so that no line can pass for another.
pub fn lines(lines: &[String]) -> String {
    lines.iter().map(|line| tenon_kernel::visible(line) + "\n").collect()
}
