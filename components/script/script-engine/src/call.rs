//! Calls from other plugins. Scripts never pass a scope by hand: whatever runs on behalf of a call,
//! however many awaits later, works in that call's scope.

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use boa_engine::object::builtins::{JsFuture, JsPromise};
use boa_engine::{Context, Finalize, JsData, JsNativeError, JsObject, JsResult, JsString, JsValue, Trace};
use tenon_sdk::{Error, Result, Scope, plugins, scopes};

use crate::codec::Codec;
use crate::handle::Implemented;
use crate::imports::Interface;
use crate::realm::enter;
use crate::{context, errors, library};

pub struct Call {
    scope: Option<Rc<Scope>>,
    pub caller: Option<Rc<plugins::Plugin>>,
    /// For the library's own notes.
    pub locals: JsObject,
    /// Registrations that the script did not await. The call ends after them, and fails if one does.
    pub pending: RefCell<Vec<JsFuture>>,
}

/// Whom the running code works for.
#[derive(Clone, Default, Trace, Finalize, JsData)]
pub struct Ambient {
    #[unsafe_ignore_trace]
    call: Weak<Call>,
    /// Set by `scope.run`.
    #[unsafe_ignore_trace]
    scope: Option<Rc<Scope>>,
}

thread_local! {
    static AMBIENT: RefCell<Ambient> = RefCell::default();
    static OWN_SCOPE: Rc<Scope> = Rc::new(scopes::own());
}

impl Ambient {
    pub fn current() -> Self {
        AMBIENT.with_borrow(Self::clone)
    }

    pub fn in_scope(scope: Rc<Scope>) -> Self {
        Self { call: Self::current().call.clone(), scope: Some(scope) }
    }

    pub fn around<T>(self, work: impl FnOnce() -> T) -> T {
        let outer = AMBIENT.replace(self);
        let outcome = work();
        AMBIENT.set(outer);
        outcome
    }
}

/// `None` once the call has been answered.
pub fn current() -> Option<Rc<Call>> {
    AMBIENT.with_borrow(|ambient| ambient.call.upgrade())
}

pub fn scope() -> Rc<Scope> {
    let chosen = AMBIENT.with_borrow(|ambient| ambient.scope.clone());
    chosen.or_else(|| current()?.scope.clone()).unwrap_or_else(own_scope)
}

pub fn own_scope() -> Rc<Scope> {
    OWN_SCOPE.with(Rc::clone)
}

pub enum Target<'a> {
    Interface(&'static Interface),
    Object(&'a Implemented),
}

pub async fn serve<C: Codec>(
    target: Target<'_>,
    function: &str,
    scope: Option<&Scope>,
    arguments: Vec<JsValue>,
) -> Result<C::Value> {
    let has_result = size_of::<C::Value>() > 0;
    let value = answer(target, function, has_result, scope, arguments).await?;
    enter(|cx| {
        let wrong = |misfit: crate::codec::Misfit| misfit.into_error(&format!("the result of `{function}`"));
        C::read(&value, cx).map_err(|misfit| errors::for_caller(wrong(misfit), cx))
    })
}

async fn answer(
    target: Target<'_>,
    function: &str,
    has_result: bool,
    scope: Option<&Scope>,
    mut arguments: Vec<JsValue>,
) -> Result<JsValue> {
    let is_service = !matches!(target, Target::Interface(interface) if interface.kind != "service");
    let call = Rc::new(Call {
        scope: scope.map(|scope| Rc::new(scope.share())),
        caller: is_service.then(plugins::caller).flatten().map(Rc::new),
        locals: JsObject::with_null_proto(),
        pending: RefCell::default(),
    });
    let (receiver, method) = match target {
        Target::Object(object) => (Ok(object.0.clone()), function),
        Target::Interface(interface) => match context::provided(interface.name) {
            Some(provider) => (Ok(provider), function),
            None if interface.is_event() => {
                let mode = match interface.kind {
                    "serial" | "bail" if has_result => "bail",
                    "serial" | "bail" => "serial",
                    mode => mode,
                };
                let event = [interface.name, interface.property, mode, function];
                arguments.splice(..0, event.map(|text| JsString::from(text).into()));
                (enter(|cx| library::load("events", cx)), "dispatch")
            }
            None => {
                return Err(Error::Unavailable(format!("the script is not providing `{}`", interface.name)));
            }
        },
    };
    let ambient = Ambient { call: Rc::downgrade(&call), scope: None };
    let value = settle(|cx| ambient.around(|| invoke(&receiver?, method, &arguments, cx))).await?;
    while let Some(pending) = { call.pending.borrow_mut().pop() } {
        pending.await.map_err(|error| enter(|cx| errors::for_caller(error, cx)))?;
    }
    Ok(value)
}

fn invoke(receiver: &JsObject, method: &str, arguments: &[JsValue], cx: &mut Context) -> JsResult<JsValue> {
    let function = receiver.get(JsString::from(method), cx)?.as_callable();
    let missing = || JsNativeError::typ().with_message(format!("the script has no function `{method}`"));
    function.ok_or_else(missing)?.call(&receiver.clone().into(), arguments, cx)
}

/// Runs script code, and awaits what it returns.
pub async fn settle(work: impl FnOnce(&mut Context) -> JsResult<JsValue>) -> Result<JsValue> {
    let outcome = match enter(|cx| JsPromise::resolve(work(cx)?, cx)?.into_js_future(cx)) {
        Ok(future) => future.await,
        Err(error) => Err(error),
    };
    outcome.map_err(|error| enter(|cx| errors::for_caller(error, cx)))
}
