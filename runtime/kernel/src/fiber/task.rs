//! The life of a fiber: instantiate, activate, serve, drain, and give back what it held.

use std::collections::hash_map::Entry;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use rustc_hash::FxHashMap;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::time::{sleep, timeout};
use wasmtime::component::{Accessor, Func, Instance, Val};
use wasmtime::error::Context;
use wasmtime::{AsContextMut, Result, Store};

use super::{Call, Fiber, Guest, Job, harmless};
use crate::broker::{Message, Side};
use crate::plugin::LIFECYCLE;
use crate::shared::Core;

const ACTIVATION_LIMIT: Duration = Duration::from_secs(30);
/// At shutdown nobody is left to use a call's result, so a row's own patience does not count.
const LAST_DRAIN: Duration = Duration::from_secs(3);

pub(super) async fn run(core: Arc<Core>, slot: u64, fiber: Arc<Fiber>, jobs: UnboundedReceiver<Job>) {
    let mut store = Guest::store(&core, &fiber);
    // A panic in a capability must end this fiber, or its callers would wait for ever.
    let serving = AssertUnwindSafe(serve(&mut store, jobs)).catch_unwind();
    let ending = tokio::select! {
        biased;
        served = core.clock.run(&fiber.meter, serving) => match served {
            Ok(served) => served.map_err(Failure::Trap),
            Err(_) => Err(Failure::Refusal("Tenon itself panicked while serving it".into())),
        },
        supervised = supervise(&core, slot, &fiber) => supervised.map_err(Failure::Refusal),
    };
    if let Err(failure) = ending {
        let failure = fiber.failure.get_or_init(|| failure.describe(store.data()));
        core.change(|graph| graph.failed(slot, failure));
    }
    // Only now do callers learn of the end, so they find the graph already restarting the plugin.
    fiber.gone.cancel();
    let ledger = std::mem::take(&mut store.data_mut().ledger);
    drop(store);
    ledger.release().await;
    fiber.stop.cancelled().await;
    core.change(|graph| graph.ended(slot));
}

enum Failure {
    Trap(wasmtime::Error),
    Refusal(String),
}

impl Failure {
    fn describe(self, guest: &Guest) -> String {
        match self {
            Self::Refusal(why) => harmless(&why),
            Self::Trap(error) => guest.printed.explain(&error),
        }
    }
}

/// Activates the plugin, then waits for the order to stop and for its calls to drain.
async fn supervise(core: &Arc<Core>, slot: u64, fiber: &Arc<Fiber>) -> Result<(), String> {
    if let Some(activated) = fiber.stop.run_until_cancelled(timeout(ACTIVATION_LIMIT, activate(fiber))).await
    {
        activated.map_err(|_| format!("it did not start within {ACTIVATION_LIMIT:?}"))??;
        core.change(|graph| graph.activated(slot));
    }
    fiber.stop.cancelled().await;
    let patience = Duration::from_millis(fiber.row.budget.drain_ms.into());
    let mut unfinished = fiber.unfinished.subscribe();
    tokio::select! {
        biased;
        _ = unfinished.wait_for(|count| *count == 0) => return Ok(()),
        () = fiber.abandoned.cancelled() => return Ok(()),
        () = sleep(patience) => {}
        () = core.closing.cancelled().then(|()| sleep(LAST_DRAIN)) => {}
    }
    tracing::info!(plugin = fiber.row.id, "unloading with calls still in flight");
    Ok(())
}

async fn activate(fiber: &Arc<Fiber>) -> Result<(), String> {
    fiber.instantiated.cancelled().await;
    if !fiber.plugin.exports.contains_key(LIFECYCLE) {
        return Ok(());
    }
    let config = Message::plain(vec![Val::String(fiber.row.config.to_string())]);
    let reply = fiber.call(LIFECYCLE, "activate", config).await;
    reply.and_then(Message::into_result).map(drop).map_err(|error| error.to_string())
}

/// Runs the guest until it traps.
async fn serve(store: &mut Store<Guest>, mut jobs: UnboundedReceiver<Job>) -> Result<()> {
    let fiber = store.data().fiber.clone();
    let instance = fiber.plugin.linked.instantiate_async(&mut *store).await?;
    for interface in fiber.plugin.exports.values() {
        let parent = instance.get_export_index(&mut *store, None, &interface.full_name);
        for (resource, name) in &interface.resources {
            let index = instance.get_export_index(&mut *store, parent.as_ref(), resource);
            let ty = index.and_then(|index| instance.get_resource(&mut *store, index));
            store.data_mut().defined.push((ty.context("an exported resource is missing")?, name.clone()));
        }
    }
    fiber.instantiated.cancel();
    store
        .run_concurrent(async |accessor| {
            let (mut running, mut number, mut exports) = (FuturesUnordered::new(), 0, FxHashMap::default());
            loop {
                tokio::select! {
                    biased;
                    Some(answered) = running.next() => answered?,
                    job = jobs.recv() => {
                        let Some(job) = job else { return Ok(()) };
                        number += 1;
                        let func = match exports.entry(Arc::as_ptr(&job.call.function).addr()) {
                            Entry::Occupied(known) => *known.get(),
                            Entry::Vacant(new) => *new.insert(export(accessor, instance, &job.call)?),
                        };
                        running.push(answer(accessor, func, job, number));
                    }
                }
            }
        })
        .await?
}

fn export(accessor: &Accessor<Guest>, instance: Instance, call: &Call) -> Result<Func> {
    accessor.with(|mut store| {
        let parent = instance.get_export_index(&mut store, None, &call.interface.full_name);
        let index = instance.get_export_index(&mut store, parent.as_ref(), &call.function.name);
        index.and_then(|index| instance.get_func(&mut store, index)).context("an export is missing")
    })
}

async fn answer(accessor: &Accessor<Guest>, func: Func, job: Job, number: u64) -> Result<()> {
    let Job { call, reply, _unfinished } = job;
    let (params, loans) =
        match accessor.with(|mut store| call.message.lower(store.as_context_mut(), Side::Export))? {
            Ok(lowered) => lowered,
            Err(refusal) => {
                let _ = reply.send(Err(refusal));
                return Ok(());
            }
        };
    let mut results = vec![Val::Bool(false); usize::from(call.function.disposed_resource().is_none())];
    let started = accessor.with(|mut store| {
        let started = func.start_call_concurrent(&mut store, &params, &mut results)?;
        store.data_mut().callers.insert(started.task(), (number, call.caller));
        wasmtime::error::Ok(started)
    })?;
    let task = started.task();
    func.finish_call_concurrent(accessor, started).await?;
    let message = accessor.with(|mut store| {
        let guest = store.data_mut();
        guest.fiber.meter.reset();
        if guest.callers.get(&task).is_some_and(|(owner, _)| *owner == number) {
            guest.callers.remove(&task);
        }
        loans.end(store.as_context_mut())?;
        Message::lift(store.as_context_mut(), results)
    })?;
    drop(call.charges);
    // If the caller has gone, dropping the reply disposes of the handles in it.
    let _ = reply.send(Ok(message));
    Ok(())
}
