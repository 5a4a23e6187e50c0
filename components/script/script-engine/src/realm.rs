//! The one JavaScript context, and its queue of promise jobs.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use boa_engine::builtins::promise::{OperationType, Promise, PromiseState};
use boa_engine::context::HostHooks;
use boa_engine::job::{Job, JobCallback, JobExecutor};
use boa_engine::module::IdleModuleLoader;
use boa_engine::object::builtins::{JsFunction, JsPromise};
use boa_engine::{Context, JsError, JsObject, JsResult, JsValue};

use crate::call::Ambient;
use crate::{errors, library};

const MAX_CALL_DEPTH: usize = 10_000;
const MAX_TRACED_FRAMES: usize = 16;

thread_local! {
    static CONTEXT: RefCell<Context> = RefCell::new(create());
    static JOBS: RefCell<VecDeque<Job>> = RefCell::default();
    static UNHANDLED: RefCell<Vec<JsObject>> = RefCell::default();
}

/// Runs `work`, and then every job that it set off. Native functions have their own `Context`, and
/// never come here.
pub fn enter<T>(work: impl FnOnce(&mut Context) -> T) -> T {
    CONTEXT.with_borrow_mut(|cx| {
        cx.runtime_limits_mut().set_recursion_limit(MAX_CALL_DEPTH);
        let outcome = work(cx);
        // After an `await`, Boa would drop the breach of a limit unseen, and the call would hang.
        // There the plugin's memory budget ends a runaway recursion instead.
        cx.runtime_limits_mut().set_recursion_limit(usize::MAX);
        drain(cx);
        outcome
    })
}

fn create() -> Context {
    let hooks = Rc::new(Hooks);
    let builder = Context::builder().host_hooks(hooks.clone()).job_executor(hooks);
    let mut cx = builder.module_loader(Rc::new(IdleModuleLoader)).build().expect("the settings are valid");
    cx.runtime_limits_mut().set_stack_size_limit(usize::MAX);
    cx.runtime_limits_mut().set_backtrace_limit(MAX_TRACED_FRAMES);
    library::define_globals(&mut cx);
    cx
}

fn drain(cx: &mut Context) {
    while let Some(job) = JOBS.with_borrow_mut(VecDeque::pop_front) {
        let outcome = match job {
            Job::PromiseJob(job) => job.call(cx),
            Job::GenericJob(job) => job.call(cx),
            // The rest serve `import()`, `Atomics.waitAsync` and finalizers, which may never run.
            _ => continue,
        };
        if let Err(error) = outcome {
            errors::report(error, cx);
        }
    }
    cx.clear_kept_objects();
    for promise in UNHANDLED.take() {
        if let Ok(PromiseState::Rejected(reason)) = JsPromise::from_object(promise).map(|it| it.state()) {
            errors::report(JsError::from_opaque(reason), cx);
        }
    }
}

struct Hooks;

impl JobExecutor for Hooks {
    fn enqueue_job(self: Rc<Self>, job: Job, _: &mut Context) {
        JOBS.with_borrow_mut(|jobs| jobs.push_back(job));
    }

    fn run_jobs(self: Rc<Self>, cx: &mut Context) -> JsResult<()> {
        drain(cx);
        Ok(())
    }
}

impl HostHooks for Hooks {
    /// What follows an `await` goes on working for the call that came to it.
    fn make_job_callback(&self, callback: JsFunction, _: &mut Context) -> JobCallback {
        JobCallback::new(callback, Ambient::current())
    }

    fn call_job_callback(
        &self,
        job: &JobCallback,
        this: &JsValue,
        arguments: &[JsValue],
        cx: &mut Context,
    ) -> JsResult<JsValue> {
        let ambient = job.host_defined().downcast_ref::<Ambient>().cloned().unwrap_or_default();
        ambient.around(|| job.callback().call(this, arguments, cx))
    }

    fn promise_rejection_tracker(
        &self,
        promise: &JsObject<Promise>,
        operation: OperationType,
        _: &mut Context,
    ) {
        let promise = promise.clone().upcast();
        UNHANDLED.with_borrow_mut(|unhandled| match operation {
            OperationType::Reject => unhandled.push(promise),
            OperationType::Handle => unhandled.retain(|other| *other != promise),
        });
    }
}
