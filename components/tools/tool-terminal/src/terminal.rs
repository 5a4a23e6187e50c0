//! One interactive shell, and waiting for it to answer.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use tenon_sdk::shell_processes::{self, ShellProcess};
use tenon_sdk::types::ShellExit;
use tenon_sdk::{Changes, Error, Result, Scope, abridge, spawn_local};

use crate::screen::Screen;

/// Before a prompt, and unless more lines have been typed, it reports the last status in the control
/// sequence that terminals use for that. Without line editing, a tab or a long line is just text.
const SHELL: &str = r#"export HISTFILE=/dev/null PS1='$ ' PS2='> '
export PROMPT_COMMAND='__status=$?; read -t 0 || printf "\033]133;D;%d\007" $__status >/dev/tty'
exec bash --noprofile --norc --noediting +H -i"#;

pub const SHOWN_BYTES: usize = 32_000;
/// Linux drops the rest of a longer line, unless the program reads keys one by one.
const MAX_LINE_BYTES: usize = 4_000;
const MAX_INPUT_BYTES: usize = 64 * 1024;
const QUIET_MS: u64 = 3_000;
/// Output that stops in the middle of a line is usually a program's own prompt.
const QUIET_MID_LINE_MS: u64 = 700;

pub struct Terminal {
    pub id: String,
    pub name: Option<String>,
    pub process: ShellProcess,
    pub screen: RefCell<Screen>,
    /// The first line that the model has not seen whole.
    unseen: Cell<usize>,
    /// Counts the pieces of output.
    pieces: Cell<u64>,
    end: RefCell<Option<String>>,
    changes: Changes,
}

/// When to stop waiting, besides at the shell's prompt or end.
pub struct Wait {
    pub timeout_ms: u64,
    /// At this text, from the line with this number on. Without it, when the output pauses.
    pub text: Option<(String, usize)>,
}

impl Terminal {
    pub async fn open(
        scope: &Scope,
        id: String,
        name: Option<String>,
        folder: Option<String>,
    ) -> Result<Rc<Self>> {
        let process = shell_processes::start_terminal(scope, SHELL.into(), folder).await?;
        let (screen, unseen, pieces, end, changes) = Default::default();
        let terminal = Rc::new(Self { id, name, process, screen, unseen, pieces, end, changes });
        spawn_local(terminal.clone().follow());
        Ok(terminal)
    }

    async fn follow(self: Rc<Self>) {
        let mut parser: vte::Parser = vte::Parser::default();
        while let Ok(Some(printed)) = self.process.take(true).await {
            let screen = &mut *self.screen.borrow_mut();
            if printed.omitted_bytes > 0 {
                screen.note(&format!("[{} bytes came too fast to keep]", printed.omitted_bytes));
            }
            parser.advance(screen, printed.text.as_bytes());
            self.pieces.set(self.pieces.get() + 1);
            self.changes.announce();
        }
        self.end.replace(Some(match self.process.ended().await {
            Ok(ShellExit::Code(code)) => format!("ended with exit code {code}"),
            Ok(ShellExit::Signal(signal)) => format!("ended by signal {signal}"),
            Err(error) => format!("lost: {error}"),
        }));
        self.changes.announce();
    }

    /// `None` while a command runs.
    fn rest(&self) -> Option<String> {
        let prompt = self.screen.borrow().prompt.map(|status| match status {
            0 => "at the shell's prompt".to_owned(),
            _ => format!("at the shell's prompt; exit code: {status}"),
        });
        self.end.borrow().clone().or(prompt)
    }

    pub fn status(&self) -> String {
        self.rest().unwrap_or_else(|| "busy".to_owned())
    }

    pub fn first_unseen(&self) -> usize {
        self.unseen.get()
    }

    pub fn require_open(&self) -> Result<()> {
        match &*self.end.borrow() {
            Some(end) => Err(Error::failed("TERMINAL_ENDED", format!("{} has {end}; open another", self.id))),
            None => Ok(()),
        }
    }

    pub async fn send(&self, scope: &Scope, text: String, timeout_ms: u64) -> Result<()> {
        self.require_open()?;
        if text.len() > MAX_INPUT_BYTES || text.split(['\n', '\r']).any(|line| line.len() > MAX_LINE_BYTES) {
            let message = format!(
                "a terminal takes {MAX_INPUT_BYTES} bytes at a time, in lines of {MAX_LINE_BYTES}; write the text to a file"
            );
            return Err(Error::failed("INVALID_ARGS", message));
        }
        let prompt = self.screen.borrow_mut().prompt.take();
        // Its end withdraws what the program has not made room for.
        let (typing, _canceller) = scope.cancellable();
        let written = scope.within(timeout_ms, self.process.write(&typing, text)).await?;
        if let Some(Err(_)) = written {
            self.screen.borrow_mut().prompt = prompt;
        }
        let stuck =
            "the program is not reading its input, so only a part was typed; stop it with `terminal_signal`";
        written.unwrap_or_else(|| Err(Error::failed("TIMEOUT", stuck)))
    }

    /// Waits, then gives what the model has not seen and why the wait ended.
    pub async fn answer(&self, scope: &Scope, wait: Wait) -> Result<String> {
        let reason = scope.within(wait.timeout_ms, self.pause(scope, wait.text)).await?.transpose()?;
        let reason = reason.unwrap_or_else(|| format!("still busy after {} ms", wait.timeout_ms));
        let screen = self.screen.borrow();
        let first = self.unseen.replace(screen.line());
        let lost = screen.first_kept().saturating_sub(first);
        let lost = (lost > 0).then(|| format!("[{lost} earlier lines are no longer kept]"));
        let mut lines: Vec<_> = lost.into_iter().chain(screen.since(first)).collect();
        // The prompt itself comes a moment after its report, and is left out so that it never matters.
        if screen.prompt.is_some()
            && let Some(last) = lines.last_mut()
        {
            last.truncate(last.strip_suffix("$ ").unwrap_or(last).len());
        }
        let text = abridge(lines.join("\n").trim_end(), SHOWN_BYTES, "`terminal_read` has them");
        Ok(format!("{text}\n[{reason}]").trim_start_matches('\n').to_owned())
    }

    async fn pause(&self, scope: &Scope, mut awaited: Option<(String, usize)>) -> Result<String> {
        loop {
            if let Some(rest) = self.rest() {
                return Ok(rest);
            }
            let pieces = self.pieces.get();
            let more =
                self.changes.until(|| (self.pieces.get() != pieces || self.rest().is_some()).then_some(()));
            let Some((text, first)) = &mut awaited else {
                let quiet_ms = if self.screen.borrow().is_mid_line() { QUIET_MID_LINE_MS } else { QUIET_MS };
                if scope.within(quiet_ms, more).await?.is_none() {
                    return Ok("quiet: a program may be waiting for input, or still at work".to_owned());
                }
                continue;
            };
            if self.screen.borrow().since(*first).any(|line| line.contains(&*text)) {
                return Ok("the awaited text has appeared".to_owned());
            }
            *first = self.screen.borrow().line().max(*first);
            more.await;
        }
    }
}
