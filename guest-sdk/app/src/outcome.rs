//! How a run ends: its exit code and its last words.

use tenon_sdk::Error;
use tenon_sdk::console::{self, Channel, Signal};
use tenon_sdk::types::TurnEnd;

use crate::escape::{json_line, printable};
use crate::{Answer, Style, json};

const NOT_COMPLETED: u8 = 1;
const BAD_USAGE: u8 = 2;

pub struct Outcome {
    pub exit_code: u8,
    pub error: Option<Error>,
    /// The last reply is the answer, or as much of it as there is.
    has_answer: bool,
}

impl Outcome {
    pub fn of_turn(end: Option<TurnEnd>) -> Self {
        let unfinished = |code: &str, message: &str| Self::failed(Error::failed(code, message));
        match end {
            Some(TurnEnd::Completed) => Self { exit_code: 0, error: None, has_answer: true },
            Some(TurnEnd::Error(failure)) => unfinished(&failure.code, &failure.message),
            Some(TurnEnd::Aborted(reason)) => {
                unfinished("ABORTED", &format!("the turn was cancelled: {reason}"))
            }
            Some(TurnEnd::MaxSteps) => unfinished(
                "MAX_STEPS",
                "the task needs more steps than --max-steps allows; go on with --continue",
            ),
            Some(TurnEnd::MaxTokens) => Self {
                has_answer: true,
                ..unfinished(
                    "MAX_TOKENS",
                    "the reply was cut at the model's output limit; go on with --continue",
                )
            },
            None => unfinished("ABORTED", "the agent was stopped before its turn began"),
        }
    }

    pub fn failed(error: Error) -> Self {
        Self { exit_code: NOT_COMPLETED, error: Some(error), has_answer: false }
    }

    /// Usage or configuration is to blame, unless it is the state of a stored session.
    pub fn not_started(error: Error) -> Self {
        let is_storage = matches!(error.code(), "LOCKED" | "CORRUPT" | "UNSUPPORTED_FORMAT" | "IO");
        Self { exit_code: if is_storage { NOT_COMPLETED } else { BAD_USAGE }, ..Self::failed(error) }
    }

    pub fn signalled(signal: Signal) -> Self {
        let number = match signal {
            Signal::Hangup => 1,
            Signal::Interrupt => 2,
            Signal::Terminate => 15,
        };
        let error = Error::failed("ABORTED", format!("stopped by {}", name_of(signal)));
        Self { exit_code: 128 + number, ..Self::failed(error) }
    }

    /// Returns the exit code.
    pub async fn report(self, style: Style, answer: &Answer) -> u8 {
        let last_words = match (style, &self.error, answer) {
            (Style::Json, Some(error), _) => json::error(error.code(), &error.to_string()),
            (Style::Json, None, Answer::Text(text)) => json::answer(text),
            (Style::Json, None, Answer::Json(value)) => json::structured_answer(value),
            (_, None, Answer::Json(value)) => json_line(&value.to_string()),
            (_, _, Answer::Text(text)) if self.has_answer && !text.is_empty() => {
                printable(text) + if text.ends_with('\n') { "" } else { "\n" }
            }
            _ => String::new(),
        };
        if let Err(error) = console::write(Channel::Stdout, last_words).await
            && error.code() != "CLOSED"
        {
            complain(&error).await;
            return self.exit_code.max(NOT_COMPLETED);
        }
        if let Some(error) = &self.error {
            complain(error).await;
        }
        self.exit_code
    }
}

async fn complain(error: &Error) {
    // With standard error gone too, the exit code has to tell.
    console::write(Channel::Stderr, format!("error: {}\n", printable(&error.to_string()))).await.ok();
}

pub fn name_of(signal: Signal) -> &'static str {
    match signal {
        Signal::Hangup => "SIGHUP",
        Signal::Interrupt => "SIGINT",
        Signal::Terminate => "SIGTERM",
    }
}
