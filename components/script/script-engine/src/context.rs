//! `ctx`. Its members are made when they are first used.

use std::cell::{OnceCell, RefCell};

use boa_engine::property::PropertyDescriptor;
use boa_engine::{Context, JsNativeError, JsObject, JsResult, JsString, JsValue, NativeFunction};

use crate::codec::{Codec, Fit};
use crate::glue::INTERFACES;
use crate::handle::{Shared, disposer_keys};
use crate::imports::{self, Import, Started, done, started};
use crate::{call, library, script};

thread_local! {
    static CTX: OnceCell<JsObject> = const { OnceCell::new() };
    /// By interface, the oldest first.
    static PROVIDED: RefCell<Vec<(&'static str, JsObject)>> = RefCell::default();
}

pub fn get(cx: &mut Context) -> JsObject {
    CTX.with(|ctx| ctx.get_or_init(|| create(cx)).clone())
}

pub fn provided(interface: &str) -> Option<JsObject> {
    PROVIDED.with_borrow(|all| Some(all.iter().rfind(|(name, _)| *name == interface)?.1.clone()))
}

/// The interface that the script spells so, if the compiler made it live.
pub fn live(spelling: &str) -> Fit<&'static str> {
    let name = script::get().exports.get(spelling).ok_or_else(|| {
        let message = format!("the plugin was not built to serve `{spelling}`; call `on` and `provide` on a variable named `ctx`");
        boa_engine::JsError::from(JsNativeError::typ().with_message(message))
    })?;
    Ok(name)
}

/// Makes a function serve as a disposer for `using` and by `.dispose()` too.
pub fn disposer(function: JsObject, cx: &mut Context) -> Fit<Started> {
    for key in disposer_keys() {
        function.create_data_property(key, function.clone(), cx)?;
    }
    Ok(Started::Done(function.into()))
}

static PROVIDE: Import = Import {
    name: "provide",
    start: |arguments, cx| {
        let name = live(&arguments.read::<String>("name", cx)?)?;
        let provider = arguments.read::<JsObject>("functions", cx)?;
        PROVIDED.with_borrow_mut(|all| all.push((name, provider.clone())));
        let withdraw = NativeFunction::from_copy_closure_with_captures(
            move |_, _, provider: &JsObject, _| {
                PROVIDED.with_borrow_mut(|all| all.retain(|(other, it)| (*other, it) != (name, provider)));
                Ok(JsValue::undefined())
            },
            provider,
        );
        disposer(withdraw.to_js_function(cx.realm()).into(), cx)
    },
};

static EVALUATE: Import = Import {
    name: "evaluate",
    start: |arguments, cx| {
        Ok(started::<JsObject>(script::evaluate_another(arguments.read::<String>("script", cx)?)))
    },
};

static GETTERS: [Import; 2] = [
    Import { name: "scope", start: |_, cx| done::<Shared<_>>(call::scope(), cx) },
    Import {
        name: "caller",
        start: |_, cx| done::<Option<Shared<_>>>(call::current().and_then(|it| it.caller.clone()), cx),
    },
];

fn create(cx: &mut Context) -> JsObject {
    let ctx = JsObject::with_object_proto(cx.intrinsics());
    for getter in &GETTERS {
        let property = PropertyDescriptor::builder().get(imports::function(getter, None, cx));
        ctx.insert_property(JsString::from(getter.name), property.enumerable(true).configurable(true));
    }
    for name in INTERFACES.iter().map(|interface| interface.property).chain(["evaluate", "on", "provide"]) {
        library::define_lazily(&ctx, name, member, cx);
    }
    ctx
}

fn member(name: &'static str, cx: &mut Context) -> JsResult<JsValue> {
    match INTERFACES.iter().find(|interface| interface.property == name) {
        Some(interface) => {
            let functions = imports::object(interface.functions, Some(interface), cx)?;
            library::add_shortcuts(&functions, name, cx)?;
            Ok(JsObject::write(functions, cx))
        }
        None if name == "evaluate" => Ok(imports::function(&EVALUATE, None, cx)),
        None if name == "provide" => Ok(imports::function(&PROVIDE, None, cx)),
        None => library::load("events", cx)?.get(JsString::from(name), cx),
    }
}
