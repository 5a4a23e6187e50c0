//! The `terminal_*` tools.

use schemars::JsonSchema;
use serde::Deserialize;
use tenon_sdk::types::{Output, ShellSignal};
use tenon_sdk::{Error, Result, Scope, Tool, abridge};

use crate::terminal::{SHOWN_BYTES, Terminal, Wait};
use crate::{TERMINALS, find};

const MAX_TERMINALS: usize = 8;
const DEFAULT_WAIT_MS: u64 = 30_000;
const MAX_WAIT_MS: u64 = 600_000;
const DEFAULT_LINES: usize = 500;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Shell,
}

#[derive(Deserialize, JsonSchema)]
pub struct OpenArgs {
    #[serde(rename = "type")]
    _kind: Option<Kind>,
    /// A label, such as `gdb`.
    #[schemars(length(max = 64))]
    name: Option<String>,
    /// The folder to start in, absolute or relative to the workspace.
    cwd: Option<String>,
}

pub struct Open;

impl Tool for Open {
    const NAME: &str = "terminal_open";
    const DESCRIPTION: &str = "Opens a bash in a terminal that stays until you close it. Use it for a REPL, a debugger \
        or a program that asks questions; otherwise prefer `bash`. Full-screen programs do not display.";
    type Args = OpenArgs;

    async fn run(scope: &Scope, args: OpenArgs) -> Result<Output> {
        let number = TERMINALS.with(scope, |all| {
            (all.open.len() < MAX_TERMINALS).then(|| {
                all.opened += 1;
                all.opened
            })
        });
        let full =
            || Error::failed("TOO_MANY_TERMINALS", format!("{MAX_TERMINALS} terminals are open; close one"));
        let terminal =
            Terminal::open(scope, format!("pty-{}", number.ok_or_else(full)?), args.name, args.cwd).await?;
        TERMINALS.with(scope, |all| all.open.push(terminal.clone()));
        // No line holds a line break, so this waits for the prompt.
        let wait = Wait { timeout_ms: DEFAULT_WAIT_MS, text: Some(("\n".into(), 0)) };
        Ok(Output::text(format!("Opened {}.\n{}", terminal.id, terminal.answer(scope, wait).await?)))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SendArgs {
    session_id: String,
    text: String,
    /// Press Enter after the text. True by default. With false and no text, the call only waits.
    submit: Option<bool>,
    /// Wait for this text within a line of output, instead of for a pause.
    wait_for: Option<String>,
    /// The longest wait: 30000 by default, 600000 at most. The program runs on after it.
    timeout_ms: Option<u64>,
}

pub struct Send;

impl Tool for Send {
    const NAME: &str = "terminal_send";
    const DESCRIPTION: &str = "Types into a terminal, and returns what it shows by the time that the shell's prompt \
        comes back or the output pauses. The last line says which.";
    type Args = SendArgs;

    async fn run(scope: &Scope, args: SendArgs) -> Result<Output> {
        let terminal = find(scope, &args.session_id)?;
        let timeout_ms = args.timeout_ms.unwrap_or(DEFAULT_WAIT_MS).min(MAX_WAIT_MS);
        let keys = args.text.replace("\r\n", "\n") + if args.submit == Some(false) { "" } else { "\r" };
        // The echo of what is typed must not count as the awaited text.
        let first = match keys.matches(['\n', '\r']).count() {
            _ if keys.is_empty() => terminal.first_unseen(),
            typed_lines => terminal.screen.borrow().line() + typed_lines,
        };
        if !keys.is_empty() {
            terminal.send(scope, keys, timeout_ms).await?;
        }
        let text = args.wait_for.filter(|text| !text.is_empty()).map(|text| (text, first));
        Ok(Output::text(terminal.answer(scope, Wait { timeout_ms, text }).await?))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReadArgs {
    session_id: String,
    /// How many of the newest lines to skip.
    offset: Option<usize>,
    /// How many lines to show. 500 by default.
    count: Option<usize>,
}

pub struct Read;

impl Tool for Read {
    const NAME: &str = "terminal_read";
    const DESCRIPTION: &str = "Shows the last lines of a terminal, without typing or waiting.";
    const CONCURRENT: bool = true;
    type Args = ReadArgs;

    async fn run(scope: &Scope, args: ReadArgs) -> Result<Output> {
        let terminal = find(scope, &args.session_id)?;
        let lines: Vec<_> = terminal.screen.borrow().since(0).collect();
        let end = lines.len().saturating_sub(args.offset.unwrap_or_default());
        let start = end.saturating_sub(args.count.unwrap_or(DEFAULT_LINES));
        let text = abridge(&lines[start..end].join("\n"), SHOWN_BYTES, "Ask for fewer lines");
        let (later, status) = (lines.len() - end, terminal.status());
        Ok(Output::text(format!("{text}\n[{start} lines before these, {later} after; {status}]")))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
enum SignalName {
    Sigint,
    Sigterm,
    Sigkill,
    Sigtstp,
    Sighup,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SignalArgs {
    session_id: String,
    signal: SignalName,
}

pub struct Signal;

impl Tool for Signal {
    const NAME: &str = "terminal_signal";
    const DESCRIPTION: &str =
        "Signals what runs in the foreground of a terminal, and returns what it then shows.";
    type Args = SignalArgs;

    async fn run(scope: &Scope, args: SignalArgs) -> Result<Output> {
        let terminal = find(scope, &args.session_id)?;
        terminal.require_open()?;
        let signal = match args.signal {
            SignalName::Sigint => ShellSignal::Interrupt,
            SignalName::Sigterm => ShellSignal::Terminate,
            SignalName::Sigkill => ShellSignal::Kill,
            SignalName::Sigtstp => ShellSignal::Suspend,
            SignalName::Sighup => ShellSignal::Hangup,
        };
        if terminal.screen.borrow().prompt.is_some() {
            let message = "nothing runs in the foreground; to end the shell, use `terminal_close`";
            return Err(Error::failed("TERMINAL_IDLE", message));
        }
        terminal.process.signal(signal).await?;
        Ok(Output::text(terminal.answer(scope, Wait { timeout_ms: DEFAULT_WAIT_MS, text: None }).await?))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CloseArgs {
    session_id: String,
}

pub struct Close;

impl Tool for Close {
    const NAME: &str = "terminal_close";
    const DESCRIPTION: &str = "Closes a terminal, and kills all that was started in it.";
    type Args = CloseArgs;

    async fn run(scope: &Scope, args: CloseArgs) -> Result<Output> {
        let terminal = find(scope, &args.session_id)?;
        TERMINALS.with(scope, |all| all.open.retain(|other| other.id != terminal.id));
        terminal.process.kill().await?;
        Ok(Output::text(format!("Closed {}.", terminal.id)))
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct NoArgs {}

pub struct List;

impl Tool for List {
    const NAME: &str = "terminal_list";
    const DESCRIPTION: &str = "Lists your terminals.";
    const CONCURRENT: bool = true;
    type Args = NoArgs;

    async fn run(scope: &Scope, _: NoArgs) -> Result<Output> {
        let line = |terminal: &Terminal| {
            let name = terminal.name.as_ref().map(|name| format!(" {name:?}")).unwrap_or_default();
            format!("{}{name} [{}]", terminal.id, terminal.status())
        };
        let lines: Vec<_> =
            TERMINALS.with(scope, |all| all.open.iter().map(|terminal| line(terminal)).collect());
        Ok(Output::text(if lines.is_empty() { "No terminal is open.".to_owned() } else { lines.join("\n") }))
    }
}
