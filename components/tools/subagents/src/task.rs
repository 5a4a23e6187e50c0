//! Delegated work that runs beside its agent's turns. Its report goes to the call that waits for it,
//! or else to the agent's inbox.

use std::cell::Cell;
use std::pin::pin;
use std::rc::Rc;

use serde_json::{Value, json};
use tenon_sdk::futures::FutureExt;
use tenon_sdk::futures::channel::{mpsc, oneshot};
use tenon_sdk::futures::future::{Either, Shared, select};
use tenon_sdk::types::{Delivery, Item, Message, Output};
use tenon_sdk::{Error, Result, Scope, inbox, session_writer, spawn_local, timers};

use crate::config;
use crate::report::Report;
use crate::roster::Seat;

const INBOX_RETRY_MS: u64 = 100;

pub enum Order {
    /// The receipt is dropped if the work had ended.
    Tell(String, oneshot::Sender<Result<()>>),
    Stop(String),
}

pub type Orders = mpsc::UnboundedReceiver<Order>;

pub struct Task {
    pub id: String,
    pub label: String,
    /// The place and the ceiling that the work has.
    pub scope: Scope,
    orders: mpsc::UnboundedSender<Order>,
    report: Shared<oneshot::Receiver<Report>>,
    /// How the report reaches the inbox. `None` while a call waits for it.
    delivery: Cell<Option<Delivery>>,
}

impl Task {
    /// `work` ends in the background, and lets go of the orders as soon as it can take no more.
    pub async fn spawn<Work: Future<Output = Report> + 'static>(
        seat: Seat,
        (id, label): (String, String),
        scope: Scope,
        work: impl FnOnce(Orders) -> Work,
    ) -> Result<Rc<Self>> {
        let parent = seat.scope.share();
        let hold = inbox::hold(&parent, format!("{} {label:?}", seat.noun)).await?;
        let ((orders, taken), (reporter, report)) = (mpsc::unbounded(), oneshot::channel());
        let delivery = Cell::new(Some(Delivery::Steer));
        let task = Rc::new(Self { id, label, scope, orders, report: report.shared(), delivery });
        seat.take(&task).await;
        let (work, running, mut reporter) = (work(taken), task.clone(), Some(reporter));
        spawn_local(async move {
            let report = work.await;
            seat.leave(&running, report.status).await;
            let message = report.to_message(&running.id, &running.label);
            let delivered = match running.delivery.get() {
                None => Ok(()),
                Some(Delivery::Steer) => {
                    // Whoever waits for the end must not wait for room in the inbox too.
                    reporter.take().map(|reporter| reporter.send(report.clone()));
                    steer(&parent, message).await
                }
                Some(delivery) => inbox::deliver(&parent, message, delivery).await,
            };
            if let Err(error) = delivered {
                tenon_sdk::warn!("the report of `{}` was not delivered: {error}", running.id);
            }
            reporter.map(|reporter| reporter.send(report));
            drop(hold);
        });
        Ok(task)
    }

    /// The result of the call that started it.
    pub async fn answer(&self, call: &Scope, in_background: bool) -> Result<Output> {
        let id = &self.id;
        let later =
            "Its report will come as a message, so do not poll: do other work, or end your turn to wait.";
        let running = |text| Output::text(text).with_meta(json!({ "agentId": id, "status": "running" }));
        if in_background {
            return Ok(running(format!("Started {id}. {later}")));
        }
        self.delivery.set(None);
        match select(self.report.clone(), pin!(timers::sleep(call, config().wait_ms))).await {
            Either::Left((report, _)) => Ok(report.map_err(|_| Error::Cancelled)?.into_output(id)),
            Either::Right((Ok(()), _)) => match self.report.clone().now_or_never() {
                Some(report) => Ok(report.map_err(|_| Error::Cancelled)?.into_output(id)),
                None => {
                    self.delivery.set(Some(Delivery::Steer));
                    Ok(running(format!("{id} is still at work. {later}")))
                }
            },
            Either::Right((Err(error), _)) => {
                self.stop("the call that waited for it was cancelled", None).await;
                Err(error)
            }
        }
    }

    /// `None` if it had ended, in which case it has now let go of its log too.
    pub async fn tell(&self, text: String) -> Option<Result<()>> {
        let (receipt, received) = oneshot::channel();
        self.orders.unbounded_send(Order::Tell(text, receipt)).ok();
        let received = received.await.ok();
        if received.is_none() {
            self.report.clone().await.ok();
        }
        received
    }

    /// Returns once all that it started has ended.
    pub async fn stop(&self, reason: &str, delivery: Option<Delivery>) -> Report {
        self.delivery.set(delivery);
        self.orders.unbounded_send(Order::Stop(reason.into())).ok();
        self.report.clone().await.unwrap_or_else(|_| Error::Cancelled.into())
    }
}

/// A full inbox empties at the agent's next step.
async fn steer(parent: &Scope, message: Message) -> Result<()> {
    loop {
        match inbox::deliver(parent, message.clone(), Delivery::Steer).await {
            Err(error) if error.code() == "INBOX_FULL" => {
                timers::sleep(parent, INBOX_RETRY_MS).await?;
            }
            delivered => return delivered,
        }
    }
}

/// These events are for people to follow the work by. A log that fails stops the agent by itself.
pub async fn note(scope: &Scope, kind: &str, data: Value) {
    if let Err(error) = session_writer::append(scope, vec![Item::event(kind, data)], false).await {
        tenon_sdk::debug!("`{kind}` was not logged: {error}");
    }
}
