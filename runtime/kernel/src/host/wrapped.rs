//! The plain component that a row's adapter stands for.

use tenon_os::Error;
use tokio::task::JoinSet;
use wasmtime::component::{Accessor, Resource};

use super::bindings::tenon::host::wrapped as wit;
use super::{Answer, Calling, Host, answer};
use crate::fiber::{Fiber, Guest};
use crate::plain::{Export, Outcome, Plain};
use crate::scope::Scope;

fn plain_of(fiber: &Fiber) -> tenon_os::Result<&Plain> {
    let why = "it is an adapter, which has no row of its own; give a plain component's file as the `name`";
    fiber.plugin.wrapped.as_deref().ok_or_else(|| Error::Unavailable(why.to_owned()))
}

impl wit::Host for Guest {
    fn functions(&mut self) -> Answer<Vec<wit::Function>> {
        let function = |Export { name, interface, docs, schema, .. }: &Export| wit::Function {
            name: name.clone(),
            parent: interface.clone(),
            docs: docs.clone(),
            parameters: schema.to_string(),
        };
        answer(plain_of(&self.fiber).map(|plain| plain.exports.callable.iter().map(function).collect()))
    }
}

impl<T> wit::HostWithStore<T> for Host {
    async fn call(
        store: &Accessor<T, Self>,
        scope: Resource<Scope>,
        index: u32,
        arguments: String,
    ) -> Answer<wit::Outcome> {
        let (core, fiber, scope) = (store.core(), store.fiber(), store.held(&scope)?);
        let lent = scope.clone();
        let call = async move {
            let plain = plain_of(&fiber)?;
            let export = plain.exports.callable.get(index as usize);
            let export =
                export.ok_or_else(|| Error::failed("INVALID_ARGS", format!("it has no function {index}")))?;
            let Outcome { value, denials } = plain.call((&core, &fiber, &lent), export, &arguments).await?;
            let (failed, json) = (value.is_err(), value.unwrap_or_else(|error| error).to_string());
            if json.len() > fiber.message_limit() {
                return Err(fiber.over_budget(&format!("returned {} bytes", json.len()), "message-mb"));
            }
            Ok(wit::Outcome { value: json, failed, denials })
        };
        // Wasmtime cannot run one store from inside another's task. Dropping the set ends the call.
        let mut task = JoinSet::from_iter([call]);
        let ended = async { task.join_next().await.and_then(Result::ok) };
        let lost = || Error::failed("INTERNAL", "the host failed during the call");
        answer(scope.run(async { ended.await.ok_or_else(lost)? }).await)
    }
}
