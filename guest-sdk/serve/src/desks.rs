//! Takes approvals and questions to the client. Each is withdrawn, by dropping its future, once it is
//! no longer open.

use std::pin::pin;

use tenon_app::family;
use tenon_app::view::{Call, CallState, View};
use tenon_jsonrpc::Task;
use tenon_sdk::futures::future::{Either, select};
use tenon_sdk::question_desk::{self, Pending};
use tenon_sdk::types::{Answer, Question};
use tenon_sdk::{Result, consent, spawn_local};

/// Dropping it stops attending.
pub struct Attending {
    _task: Task,
}

pub struct Approval {
    /// As [`family::sessions`].
    pub sessions: Vec<String>,
    /// In the host's words. This, and not the call, is what the person agrees to.
    pub text: String,
    /// Whether `session` and `always` mean more than `once`.
    pub may_last: bool,
}

/// `ask` gives `None` if nobody has answered.
pub fn approvals<F>(ask: fn(Approval) -> F) -> Result<Attending>
where
    F: Future<Output = Option<consent::Answer>> + 'static,
{
    let desk = consent::attend()?;
    let task = Task::spawn(async move {
        while let Ok(question) = desk.next_question().await {
            let sessions = family::sessions(&question.lineage());
            let asking = ask(Approval { sessions, text: question.text(), may_last: question.may_last() });
            spawn_local(async move {
                if let Either::Left((Some(answer), _)) = select(pin!(asking), pin!(question.closed())).await {
                    question.reply(answer);
                }
            });
        }
    });
    Ok(Attending { _task: task })
}

/// `ask` is given the sessions and the questions, and gives `None` to dismiss them.
pub async fn questions<F>(ask: fn(Vec<String>, Vec<Question>) -> F) -> Result<Attending>
where
    F: Future<Output = Option<Vec<Answer>>> + 'static,
{
    let desk = question_desk::attend().await?;
    let task = Task::spawn(async move {
        let mut desk = desk;
        while let Ok(pending) = tenon_app::next_question(&mut desk).await {
            spawn_local(async move {
                if let Err(error) = put(&pending, ask).await {
                    tenon_sdk::warn!("the client's answer was not taken: {error}");
                    pending.dismiss().await.ok();
                }
            });
        }
    });
    Ok(Attending { _task: task })
}

async fn put<F>(pending: &Pending, ask: fn(Vec<String>, Vec<Question>) -> F) -> Result<()>
where
    F: Future<Output = Option<Vec<Answer>>>,
{
    let asking = ask(family::sessions(&pending.lineage().await?), pending.questions().await?);
    match select(pin!(asking), pin!(pending.closed())).await {
        Either::Left((Some(answers), _)) => pending.reply(answers).await,
        Either::Left((None, _)) => pending.dismiss().await,
        Either::Right(_) => Ok(()),
    }
}

/// The call that a question to the person has come from, if there is no doubt of it.
pub fn asking_call(view: &View) -> Option<&Call> {
    let has_children = |call: &Call| view.open_calls().any(|other| other.parent.as_ref() == Some(&call.id));
    let innermost: Vec<_> = view.open_calls().filter(|call| !has_children(call)).collect();
    let waiting: Vec<_> = innermost.iter().filter(|call| call.state == CallState::AwaitingApproval).collect();
    match (&innermost[..], &waiting[..]) {
        (&[only], _) | (_, &[&only]) => Some(only),
        _ => None,
    }
}
