//! Preempts guests, and measures how long each computes without waiting.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering::SeqCst};
use std::thread::{self, Thread};
use std::time::Duration;

use wasmtime::{Engine, UpdateDeadline};

const TICK_MS: u32 = 5;

/// Advances the engine's epoch while any guest runs, and sleeps otherwise.
pub struct Clock {
    activity: Arc<Activity>,
    thread: Thread,
}

#[derive(Default)]
struct Activity {
    running: AtomicUsize,
    since_last_tick: AtomicBool,
    stopped: AtomicBool,
}

impl Clock {
    pub fn start(engine: Engine) -> std::io::Result<Self> {
        let activity = Arc::<Activity>::default();
        let seen = activity.clone();
        let ticker = thread::Builder::new().name("epoch".into()).spawn(move || {
            while !seen.stopped.load(SeqCst) {
                if !seen.since_last_tick.swap(false, SeqCst) && seen.running.load(SeqCst) == 0 {
                    thread::park();
                }
                thread::sleep(Duration::from_millis(TICK_MS.into()));
                engine.increment_epoch();
            }
        })?;
        Ok(Self { activity, thread: ticker.thread().clone() })
    }

    /// Drives a future that runs guest code.
    pub async fn run<T>(&self, meter: &Meter, guest: impl Future<Output = T>) -> T {
        let mut guest = pin!(guest);
        std::future::poll_fn(|context| {
            self.activity.running.fetch_add(1, SeqCst);
            if !self.activity.since_last_tick.swap(true, SeqCst) {
                self.thread.unpark();
            }
            let poll = guest.as_mut().poll(context);
            self.activity.running.fetch_sub(1, SeqCst);
            if !meter.preempted.swap(false, SeqCst) {
                meter.reset();
            }
            poll
        })
        .await
    }
}

impl Drop for Clock {
    fn drop(&mut self) {
        self.activity.stopped.store(true, SeqCst);
        self.thread.unpark();
    }
}

/// One guest's computing since it last waited or answered a call.
#[derive(Default)]
pub struct Meter {
    spent_ms: AtomicU32,
    preempted: AtomicBool,
}

impl Meter {
    pub fn reset(&self) {
        self.spent_ms.store(0, SeqCst);
    }

    /// Lets the other guests run, or ends this one if its time is up.
    pub fn tick(&self, limit_ms: u32) -> wasmtime::Result<UpdateDeadline> {
        if self.spent_ms.fetch_add(TICK_MS, SeqCst) >= limit_ms {
            wasmtime::bail!("it computed for {limit_ms} ms without waiting, which is its budget (`cpu-ms`)");
        }
        self.preempted.store(true, SeqCst);
        // Tokio's own yield also lets timers and sockets be polled; Wasmtime's does not.
        Ok(UpdateDeadline::YieldCustom(1, Box::pin(tokio::task::yield_now())))
    }
}
