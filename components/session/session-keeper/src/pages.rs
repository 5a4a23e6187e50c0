//! Hands a log out a page at a time.

use std::ops::ControlFlow;

use tenon_log::line::{self, Envelope};
use tenon_log::{Reader, State, transcript};
use tenon_sdk::Result;
use tenon_sdk::exports::session_archive::{GuestPages, Pages};
use tenon_sdk::futures::lock::Mutex;

pub enum Form {
    /// The log's own lines, without this many at the start.
    Lines {
        skipped: u64,
    },
    Transcript(Box<State>),
}

pub struct Pager(Mutex<Progress>);

struct Progress {
    reader: Reader,
    form: Form,
    /// The first page.
    heading: Option<String>,
}

pub fn of(reader: Reader, form: Form, heading: Option<String>) -> Pages {
    Pages::new(Pager(Mutex::new(Progress { reader, form, heading })))
}

impl GuestPages for Pager {
    async fn next(&self) -> Result<Option<String>> {
        let Progress { reader, form, heading } = &mut *self.0.lock().await;
        if heading.is_some() {
            return Ok(heading.take());
        }
        match form {
            Form::Lines { skipped } => lines(reader, skipped).await,
            Form::Transcript(state) => {
                let mut text = String::new();
                let visit = |state: &mut State, event: &Envelope| {
                    text += &transcript::markdown(state, event);
                    Ok(ControlFlow::Continue(()))
                };
                Ok(reader.advance(state, visit).await?.then_some(text))
            }
        }
    }

    async fn dispose(_: Pages) {}
}

async fn lines(reader: &mut Reader, skipped: &mut u64) -> Result<Option<String>> {
    while let Some(page) = reader.next_lines().await? {
        if *skipped == 0 {
            return Ok(Some(page));
        }
        let mut lines = line::split(&page);
        *skipped -= lines.by_ref().take(usize::try_from(*skipped).unwrap_or(usize::MAX)).count() as u64;
        let rest: String = lines.flat_map(|line| [line, "\n"]).collect();
        if !rest.is_empty() {
            return Ok(Some(rest));
        }
    }
    Ok(None)
}
