//! What becomes of a line: it is sent, steers the turn, waits in the queue or runs as a command.

use std::mem::take;
use std::pin::pin;

use tenon_app::commands::split;
use tenon_sdk::futures::channel::oneshot;
use tenon_sdk::futures::future::{Either, select};
use tenon_sdk::types::Delivery;
use tenon_sdk::{Error, Result, State};

use crate::{commands, session, shell, ui};

/// A line of the queue is being dealt with, or the first agent has yet to start.
static IS_TAKING: State<bool> = State::new(true);
static INTERRUPTION: State<Option<oneshot::Sender<()>>> = State::new(None);

pub fn submit(line: String) {
    let is_running = ui::peek(|ui| ui.transcript.status().running);
    match split(&line) {
        Some(("quit" | "exit", _)) => ui::quit(Ok(0)),
        Some(_) if is_running => ui::spawn(async move {
            match commands::run(&line).await {
                Err(error) if error.code() == "BUSY" => enqueue(line),
                ran => ran?,
            }
            Ok(())
        }),
        None if is_running && shell::source_of(&line).is_none() => ui::spawn(send(line, Delivery::Steer)),
        _ => enqueue(line),
    }
}

pub fn enqueue(line: String) {
    ui::with(|ui| ui.queue.push_back(line));
    resume_queue();
}

/// The first agent is ready for what was typed meanwhile.
pub fn begin() {
    IS_TAKING.set(false);
    resume_queue();
}

/// Takes what waits, in order, for as long as no turn runs.
pub fn resume_queue() {
    if IS_TAKING.with(|is_taking| std::mem::replace(is_taking, true)) {
        return;
    }
    ui::spawn(async {
        while let Some(line) = ui::with(|ui| ui.queue.pop_front_if(|_| !ui.transcript.status().running)) {
            take_up(line).await.unwrap_or_else(|error| ui::complain(&error));
        }
        IS_TAKING.set(false);
        Ok(())
    });
}

async fn take_up(line: String) -> Result<()> {
    if let Some(source) = shell::source_of(&line) {
        return shell::run(source).await;
    }
    if split(&line).is_none() {
        return send(line, Delivery::FollowUp).await;
    }
    // The end of a turn is logged a moment before the agent is free.
    if let Ok(session) = session::current() {
        session.agent.idle().await.ok();
    }
    commands::run(&line).await
}

/// A message that cannot be sent goes back to the composer.
async fn send(text: String, delivery: Delivery) -> Result<()> {
    let sending = async {
        let session = session::current()?;
        let message = ui::with(|ui| take(&mut ui.attachments)).with_text(text.clone());
        session.agent.send(message, delivery).await
    };
    sending.await.inspect_err(|_| give_back(vec![text.clone()]))
}

/// What was queued goes back to the composer, as it was written for a turn that did not finish.
pub fn interrupt() {
    give_back(ui::with(|ui| take(&mut ui.queue)).into());
    INTERRUPTION.set(None);
    if let Ok(session) = session::current() {
        ui::spawn(async move { session.agent.cancel("stopped by the user".into()).await });
    }
}

/// For work outside a turn that Esc is to end.
pub async fn interruptible<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let (interruption, interrupted) = oneshot::channel();
    INTERRUPTION.set(Some(interruption));
    match select(pin!(work), interrupted).await {
        Either::Left((outcome, _)) => outcome,
        Either::Right(_) => Err(Error::Cancelled),
    }
}

pub fn toggle_plan_mode() {
    submit(if ui::peek(|ui| ui.transcript.status().plan_mode) { "/plan off" } else { "/plan on" }.into());
}

fn give_back(mut lines: Vec<String>) {
    if !lines.is_empty() {
        ui::with(|ui| {
            lines.extend(Some(ui.composer.editor.text()).filter(|draft| !draft.is_empty()));
            ui.composer.editor.set(&lines.join("\n"));
        });
    }
}
