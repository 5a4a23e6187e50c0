//! Reads a stored log from `persistence`, a batch of lines at a time.

use std::ops::ControlFlow;

use tenon_sdk::persistence::{self, Log};
use tenon_sdk::{Error, Result};

use crate::State;
use crate::header::HeaderLine;
use crate::line::{self, Envelope};

pub struct Reader {
    pub id: String,
    pub header: HeaderLine,
    pub log: Log,
    /// Lines that came with the header.
    first_lines: String,
}

impl Reader {
    /// Takes no lock, so the session may be running.
    pub async fn peek(id: &str) -> Result<Self> {
        Self::new(id, persistence::peek(id.into()).await?).await
    }

    pub async fn new(id: &str, log: Log) -> Result<Self> {
        let start = log.read().await?.unwrap_or_default();
        let (first_line, rest) = start.split_once('\n').unwrap_or((&start, ""));
        Ok(Self { id: id.into(), header: HeaderLine::decode(id, first_line)?, log, first_lines: rest.into() })
    }

    /// Goes on from a mark of the log, if that still holds.
    pub async fn skip_to(&mut self, mark: String) -> Result<bool> {
        let skipped = self.log.skip_to(mark).await?;
        if skipped {
            self.first_lines.clear();
        }
        Ok(skipped)
    }

    pub async fn next_lines(&mut self) -> Result<Option<String>> {
        if !self.first_lines.is_empty() {
            return Ok(Some(std::mem::take(&mut self.first_lines)));
        }
        self.log.read().await.map_err(|error| match error.code() {
            "CORRUPT" => Error::failed("CORRUPT", format!("{error}. {}", line::way_out(&self.id))),
            _ => error,
        })
    }

    /// Applies each event to `state`, then shows both to `visit`, until that breaks off.
    pub async fn walk(&mut self, state: &mut State, mut visit: impl Visitor) -> Result<()> {
        while self.advance(state, &mut visit).await? {}
        Ok(())
    }

    /// One batch of [`Self::walk`]. True if there may be more.
    pub async fn advance(&mut self, state: &mut State, mut visit: impl Visitor) -> Result<bool> {
        let Some(lines) = self.next_lines().await? else { return Ok(false) };
        for text in line::split(&lines) {
            let event = state.apply(text).map_err(|cause| line::corrupt(&self.id, state.next_seq, cause))?;
            if visit(state, &event)?.is_break() {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

pub trait Visitor: FnMut(&mut State, &Envelope) -> Result<ControlFlow<()>> {}

impl<F: FnMut(&mut State, &Envelope) -> Result<ControlFlow<()>>> Visitor for F {}
