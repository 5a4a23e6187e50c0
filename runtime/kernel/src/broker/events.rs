//! How each mode of event reaches its listeners.

use std::sync::Arc;

use futures::future::join_all;
use tenon_os::{Error, Result};
use wasmtime::component::Val;

use super::{Message, Route, charge};
use crate::fiber::Fiber;
use crate::grants::{self, Role};
use crate::graph::listener_rank;
use crate::plugin::Unanswered;
use crate::scope::Place;

impl Route<'_> {
    pub(super) async fn emit(&self, message: Message) -> Result<Message> {
        self.require_import()?;
        for listener in self.listeners(&message)? {
            if listener.backlog.calls.used() > listener.row.budget.calls as usize / 2 {
                tokio::task::yield_now().await;
            }
            let queued = charge(&listener, &listener.backlog, &listener, &message)
                .and_then(|charges| self.deliver(&listener, message.clone(), charges));
            if let Err(error) = queued {
                tracing::info!(plugin = listener.row.id, event = &*self.interface.name, %error, "missed an event");
            }
        }
        Ok(Message::ok(None))
    }

    pub(super) async fn parallel(&self, message: Message) -> Result<Message> {
        self.require_import()?;
        let listeners = self.listeners(&message)?;
        let calls = listeners.iter().map(|listener| async { self.send(listener, message.clone())?.await });
        let first_failure = join_all(calls).await.into_iter().find(is_decisive);
        first_failure.unwrap_or_else(|| self.unanswered(message))
    }

    pub(super) async fn serial(&self, message: Message) -> Result<Message> {
        self.require_import()?;
        for listener in self.listeners(&message)? {
            let reply = self.send(&listener, message.clone())?.await;
            if is_decisive(&reply) {
                return reply;
            }
        }
        self.unanswered(message)
    }

    /// An emitter's call goes to the first listener, and a listener's to the one after it.
    pub(super) async fn waterfall(&self, message: Message) -> Result<Message> {
        let (caller, name) = (self.caller, &self.interface.name);
        let role = caller.plugin.exports.get(name).and_then(|export| grants::role(&caller.row, export));
        let after = if role == Some(Role::Listener) {
            if caller.wrapping[name].used() == 0 {
                let id = &caller.row.id;
                return Err(Error::Denied(format!(
                    "plugin `{id}` may pass `{name}` on only while handling it"
                )));
            }
            Some(listener_rank(&caller.row, &caller.plugin, &caller.place))
        } else {
            self.require_import()?;
            None
        };
        let listeners = self.listeners(&message)?;
        if let Some(next) =
            listeners.iter().find(|l| Some(listener_rank(&l.row, &l.plugin, &l.place)) > after)
        {
            let mut charges = charge(caller, &caller.sent, next, &message)?;
            charges.extend(next.wrapping[name].charge(1, usize::MAX));
            return self.deliver(next, message, charges)?.await;
        }
        let end = match role {
            Some(Role::Provider) => Some(caller.clone()),
            _ => self.core.graph().waterfall_end(name, self.place(&message))?,
        };
        match end {
            Some(end) => self.send(&end, message)?.await,
            None => self.unanswered(message),
        }
    }

    fn place<'a>(&'a self, message: &'a Message) -> &'a Place {
        message.scope().map_or(&self.caller.place, |scope| &scope.place)
    }

    fn listeners(&self, message: &Message) -> Result<Vec<Arc<Fiber>>> {
        self.core.graph().listeners(&self.interface.name, self.place(message))
    }

    fn unanswered(&self, message: Message) -> Result<Message> {
        match self.function.unanswered {
            Unanswered::Unit => Ok(Message::ok(None)),
            Unanswered::None => Ok(Message::ok(Some(Val::Option(None)))),
            Unanswered::LastArgument => Ok(message.echo()),
            Unanswered::Unavailable => {
                Err(Error::Unavailable(format!("nothing answers `{}`", self.interface.name)))
            }
        }
    }
}

fn is_decisive(reply: &Result<Message>) -> bool {
    reply.as_ref().map_or(true, Message::is_decisive)
}
