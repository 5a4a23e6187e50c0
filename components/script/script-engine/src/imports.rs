//! Functions that scripts call. Those that wait return promises.

use boa_engine::object::builtins::JsPromise;
use boa_engine::{Context, JsObject, JsResult, JsString, JsValue, NativeFunction};
use tenon_sdk::futures::future::LocalBoxFuture;
use tenon_sdk::{Error, Result, spawn_local};

use crate::codec::{Codec, Fit};
use crate::handle::{Resource, Shared};
use crate::realm::enter;
use crate::{errors, script};

pub struct Interface {
    /// Such as `pre-step`.
    pub name: &'static str,
    /// Its name in `ctx`.
    pub property: &'static str,
    /// `service`, `callback`, or the mode of an event.
    pub kind: &'static str,
    pub functions: &'static [Import],
}

impl Interface {
    pub fn is_event(&self) -> bool {
        !matches!(self.kind, "service" | "callback")
    }
}

pub struct Import {
    pub name: &'static str,
    pub start: fn(&mut Arguments, &mut Context) -> Fit<Started>,
}

pub struct Arguments<'a> {
    pub this: &'a JsValue,
    values: std::slice::Iter<'a, JsValue>,
}

impl Arguments<'_> {
    /// The next one.
    pub fn read<C: Codec>(&mut self, name: &str, cx: &mut Context) -> Fit<C::Value> {
        C::read(self.values.next().unwrap_or(&JsValue::undefined()), cx).map_err(|misfit| misfit.inside(name))
    }

    pub fn this<R: Resource>(&self, cx: &mut Context) -> Fit<std::rc::Rc<R>> {
        Shared::read(self.this, cx).map_err(|misfit| misfit.inside("this"))
    }
}

type Writer = Box<dyn FnOnce(&mut Context) -> JsValue>;

pub enum Started {
    Done(JsValue),
    Waiting(LocalBoxFuture<'static, Result<Writer>>),
}

pub fn started<C: Codec<Value: 'static>>(work: impl Future<Output = Result<C::Value>> + 'static) -> Started {
    Started::Waiting(Box::pin(async { work.await.map(writer::<C>) }))
}

fn writer<C: Codec<Value: 'static>>(value: C::Value) -> Writer {
    let write: fn(C::Value, &mut Context) -> JsValue = C::write;
    Box::new(move |cx| write(value, cx))
}

pub fn done<C: Codec>(value: C::Value, cx: &mut Context) -> Fit<Started> {
    Ok(Started::Done(C::write(value, cx)))
}

pub fn object(
    imports: &'static [Import],
    interface: Option<&'static Interface>,
    cx: &mut Context,
) -> JsResult<JsObject> {
    let object = JsObject::with_object_proto(cx.intrinsics());
    for import in imports {
        object.create_data_property(JsString::from(import.name), function(import, interface, cx), cx)?;
    }
    Ok(object)
}

pub fn function(import: &'static Import, interface: Option<&'static Interface>, cx: &mut Context) -> JsValue {
    let native = NativeFunction::from_copy_closure(move |this, values, cx| {
        match (import.start)(&mut Arguments { this, values: values.iter() }, cx) {
            Ok(Started::Done(value)) => Ok(value),
            Ok(Started::Waiting(work)) => promise(work, interface, cx),
            Err(misfit) => Err(misfit.into_error(&format!("the call of `{}`", import.name))),
        }
    });
    native.to_js_function(cx.realm()).into()
}

fn promise(
    work: LocalBoxFuture<'static, Result<Writer>>,
    interface: Option<&'static Interface>,
    cx: &mut Context,
) -> JsResult<JsValue> {
    let (promise, resolvers) = JsPromise::new_pending(cx);
    let blank = errors::blank(cx)?;
    spawn_local(async move {
        let outcome = work.await;
        enter(|cx| {
            let (settle, value) = match outcome {
                Ok(write) => (&resolvers.resolve, Ok(write(cx))),
                Err(error) => (&resolvers.reject, errors::fill(blank, &explain(error, interface), cx)),
            };
            if let Err(error) = value.and_then(|value| settle.call(&JsValue::undefined(), &[value], cx)) {
                errors::report(error, cx);
            }
        });
    });
    Ok(promise.into())
}

/// A grant counts only if the manifest asks for it, and the compiler cannot see every use.
fn explain(error: Error, interface: Option<&Interface>) -> Error {
    let Some(Interface { name, .. }) = interface else { return error };
    let script = script::get();
    let is_known = script.imports.contains(&format!("tenon:agent/{name}"))
        || script.exports.values().any(|it| it == name);
    match error {
        Error::Denied(why) if !is_known => Error::Denied(format!(
            "{why}; and to its script: export const manifest = {{ import: [{name:?}] }}"
        )),
        error => error,
    }
}
