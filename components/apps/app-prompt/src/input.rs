//! Everything that the prompt waits for, as one queue.

use std::collections::VecDeque;

use tenon_sdk::consent::{self, Question};
use tenon_sdk::console::{self, Channel, Signal};
use tenon_sdk::futures::StreamExt;
use tenon_sdk::futures::channel::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tenon_sdk::question_desk::{self, Pending};
use tenon_sdk::types::TurnEnd;
use tenon_sdk::{Error, Result, scopes, spawn_local, timers};

use crate::screen;

/// Lets a person who is typing something else notice a question, and what they sent arrive.
const SETTLE_MS: u64 = 300;

pub enum Input {
    Line(String),
    /// Ctrl-D, or the terminal has gone.
    End,
    Signal(Signal),
    Question(Question),
    Questionnaire(Pending),
    /// The question with this number is answered or withdrawn.
    Closed(u64),
    TurnEnded(Result<Option<TurnEnd>>),
}

pub struct Inputs {
    sender: UnboundedSender<Input>,
    receiver: UnboundedReceiver<Input>,
    /// What came while something else was awaited, in order.
    pub deferred: VecDeque<Input>,
    /// Standard input is a terminal, and not a pipe.
    pub is_typed: bool,
    /// How many questions have been put.
    asked: u64,
}

impl Inputs {
    pub async fn open() -> Result<Self> {
        let (sender, receiver) = mpsc::unbounded();
        let is_typed = console::is_terminal(Channel::Stdin);
        let first = if is_typed { Vec::new() } else { console::read().await? };
        if first.is_empty() && !is_typed {
            let message = "there is no terminal and no input; name a command, as in `tenon run TASK`";
            return Err(Error::failed("USAGE", message));
        }
        spawn_local(read_lines(first, is_typed, sender.clone()));
        forward(&sender, async || console::next_signal().await.map(Input::Signal));
        // Piped text must never answer a question, nor can one be answered that nobody sees.
        if is_typed && console::is_terminal(Channel::Stdout) {
            let desk = consent::attend()?;
            forward(&sender, async move || desk.next_question().await.map(Input::Question));
            if let Ok(mut desk) = question_desk::attend().await {
                forward(&sender, async move || {
                    tenon_app::next_question(&mut desk).await.map(Input::Questionnaire)
                });
            }
        }
        Ok(Self { sender, receiver, deferred: VecDeque::new(), is_typed, asked: 0 })
    }

    /// Starts a question, which ends with `closed`. What was typed before it is no answer.
    pub async fn begin_question(&mut self, closed: impl Future<Output = ()> + 'static) -> Result<()> {
        self.asked += 1;
        let number = self.asked;
        self.expect(async move {
            closed.await;
            Input::Closed(number)
        });
        self.gather(SETTLE_MS).await?;
        console::discard_input()?;
        self.gather(0).await
    }

    /// `None` after a signal or the end of input, which stay in the queue, or if the question has closed.
    pub async fn answer(&mut self, prompt: &str) -> Result<Option<String>> {
        let asked = self.asked;
        let ends_it = |input: &Input| match input {
            Input::Closed(number) => *number == asked,
            _ => matches!(input, Input::Signal(_) | Input::End),
        };
        if self.deferred.iter().any(ends_it) {
            return Ok(None);
        }
        screen::begin(prompt).await?;
        match self.next_fresh(|input| ends_it(input) || matches!(input, Input::Line(_))).await {
            Input::Line(line) => {
                screen::line_entered();
                Ok(Some(line.trim().to_owned()))
            }
            other => {
                self.deferred.push_back(other);
                Ok(None)
            }
        }
    }

    /// Adds the future's result to the queue once it has one.
    pub fn expect(&self, input: impl Future<Output = Input> + 'static) {
        let sender = self.sender.clone();
        spawn_local(async move {
            sender.unbounded_send(input.await).ok();
        });
    }

    /// The first input that is `wanted`. The others are deferred.
    pub async fn next(&mut self, wanted: impl Fn(&Input) -> bool) -> Input {
        match self.deferred.iter().position(&wanted).and_then(|index| self.deferred.remove(index)) {
            Some(input) => input,
            None => self.next_fresh(wanted).await,
        }
    }

    /// As `next`, but nothing that was deferred counts.
    async fn next_fresh(&mut self, wanted: impl Fn(&Input) -> bool) -> Input {
        loop {
            match self.receiver.next().await.unwrap_or(Input::End) {
                input if wanted(&input) => return input,
                input => self.deferred.push_back(input),
            }
        }
    }

    /// Waits, then defers all that has arrived.
    pub async fn gather(&mut self, milliseconds: u64) -> Result<()> {
        timers::sleep(&scopes::own(), milliseconds).await?;
        while let Ok(input) = self.receiver.try_recv() {
            self.deferred.push_back(input);
        }
        Ok(())
    }
}

fn forward(queue: &UnboundedSender<Input>, mut next: impl AsyncFnMut() -> Result<Input> + 'static) {
    let queue = queue.clone();
    spawn_local(async move {
        while let Ok(input) = next().await {
            queue.unbounded_send(input).ok();
        }
    });
}

/// A terminal hands over a line at a time. Nothing of it is kept between reads, so no start of a line
/// that was typed ahead can become part of an answer.
async fn read_lines(mut pending: Vec<u8>, is_typed: bool, queue: UnboundedSender<Input>) {
    let mut has_ended = false;
    loop {
        let whole = pending.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1);
        let rest = pending.split_off(if is_typed || has_ended { pending.len() } else { whole });
        for line in String::from_utf8_lossy(&std::mem::replace(&mut pending, rest)).lines() {
            queue.unbounded_send(Input::Line(line.to_owned())).ok();
        }
        if has_ended {
            break;
        }
        let bytes = console::read().await.unwrap_or_default();
        has_ended = bytes.is_empty();
        pending.extend(bytes);
    }
    queue.unbounded_send(Input::End).ok();
}
