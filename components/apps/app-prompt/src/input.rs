//! Everything that the prompt waits for, as one queue.

use std::collections::VecDeque;
use std::rc::Rc;

use tenon_sdk::consent::{self, Question};
use tenon_sdk::console::{self, Signal};
use tenon_sdk::futures::StreamExt;
use tenon_sdk::futures::channel::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tenon_sdk::types::TurnEnd;
use tenon_sdk::{Result, scopes, spawn_local, timers};

pub enum Input {
    Line(String),
    /// Ctrl-D, or the terminal has gone.
    End,
    Signal(Signal),
    Question(Question),
    Closed(Rc<Question>),
    TurnEnded(Result<Option<TurnEnd>>),
}

pub struct Inputs {
    sender: UnboundedSender<Input>,
    receiver: UnboundedReceiver<Input>,
    /// What came while something else was awaited, in order.
    pub deferred: VecDeque<Input>,
}

impl Inputs {
    pub fn open() -> Result<Self> {
        let (sender, receiver) = mpsc::unbounded();
        let (lines, signals, questions, desk) =
            (sender.clone(), sender.clone(), sender.clone(), consent::attend()?);
        spawn_local(read_lines(lines));
        spawn_local(async move {
            while let Ok(signal) = console::next_signal().await {
                signals.unbounded_send(Input::Signal(signal)).ok();
            }
        });
        spawn_local(async move {
            while let Ok(question) = desk.next_question().await {
                questions.unbounded_send(Input::Question(question)).ok();
            }
        });
        Ok(Self { sender, receiver, deferred: VecDeque::new() })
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
    pub async fn next_fresh(&mut self, wanted: impl Fn(&Input) -> bool) -> Input {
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

/// A terminal hands over a line at a time. Nothing is kept between reads, so no start of a line that
/// was typed ahead can become part of an answer.
async fn read_lines(queue: UnboundedSender<Input>) {
    while let Some(bytes) = console::read().await.ok().filter(|bytes| !bytes.is_empty()) {
        for line in String::from_utf8_lossy(&bytes).lines() {
            queue.unbounded_send(Input::Line(line.to_owned())).ok();
        }
    }
    queue.unbounded_send(Input::End).ok();
}
