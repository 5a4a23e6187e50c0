//! The parts that are written in JavaScript. Each file of `js/` is a function of the `host` object,
//! and is parsed only when a script first uses something of it.

use std::cell::RefCell;
use std::collections::BTreeMap;

use boa_engine::property::PropertyDescriptor;
use boa_engine::{Context, JsNativeError, JsObject, JsResult, JsString, JsValue, NativeFunction, Source};
use boa_gc::GcRefCell;

use crate::{host, imports};

struct Part {
    name: &'static str,
    source: &'static str,
    globals: &'static [&'static str],
}

macro_rules! parts {
    ($($name:literal: $globals:expr,)*) => {
        &[$(Part { name: $name, source: include_str!(concat!("../js/", $name, ".js")), globals: &$globals }),*]
    };
}

/// A part that is named after a member of `ctx` adds to that member.
static PARTS: &[Part] = parts! {
    "abort": ["AbortController", "AbortSignal"],
    "clone": ["structuredClone"],
    "console": ["console"],
    "events": [],
    "fetch": ["fetch", "Headers", "Response"],
    "fs": [],
    "prompt": [],
    "text": ["TextEncoder", "TextDecoder", "atob", "btoa"],
    "timers": ["setTimeout", "setInterval", "clearTimeout", "clearInterval", "queueMicrotask"],
    "tools": [],
    "url": ["URL", "URLSearchParams"],
    "using": ["babelHelpers"],
};

thread_local! {
    static LOADED: RefCell<BTreeMap<&'static str, JsObject>> = RefCell::default();
}

pub fn load(name: &str, cx: &mut Context) -> JsResult<JsObject> {
    if let Some(members) = LOADED.with_borrow(|loaded| loaded.get(name).cloned()) {
        return Ok(members);
    }
    let missing = || JsNativeError::reference().with_message(format!("the library has no `{name}`"));
    let part = PARTS.iter().find(|part| part.name == name).ok_or_else(missing)?;
    let host = imports::object(host::FUNCTIONS, None, cx)?;
    let factory = cx.eval(Source::from_bytes(part.source))?.to_object(cx)?;
    let members = factory.call(&JsValue::undefined(), &[host.into()], cx)?.to_object(cx)?;
    LOADED.with_borrow_mut(|loaded| loaded.insert(part.name, members.clone()));
    Ok(members)
}

pub fn add_shortcuts(member: &JsObject, name: &str, cx: &mut Context) -> JsResult<()> {
    if !PARTS.iter().any(|part| part.name == name && part.globals.is_empty()) {
        return Ok(());
    }
    member.copy_data_properties::<JsString>(&load(name, cx)?.into(), Vec::new(), cx)
}

pub fn define_globals(cx: &mut Context) {
    for name in PARTS.iter().flat_map(|part| part.globals) {
        define_lazily(&cx.global_object(), name, global, cx);
    }
}

fn global(name: &'static str, cx: &mut Context) -> JsResult<JsValue> {
    let part = PARTS.iter().find(|part| part.globals.contains(&name)).map_or(name, |part| part.name);
    load(part, cx)?.get(JsString::from(name), cx)
}

type Make = fn(&'static str, &mut Context) -> JsResult<JsValue>;

/// A property whose value is made when it is first read. It stays an accessor, because Boa's inline
/// caches go wrong if a getter redefines its own property.
pub fn define_lazily(object: &JsObject, name: &'static str, make: Make, cx: &mut Context) {
    let access = NativeFunction::from_copy_closure_with_captures(
        move |_, assigned, kept: &GcRefCell<Option<JsValue>>, cx| {
            let known = assigned.first().cloned().or_else(|| kept.borrow().clone());
            let value = known.map_or_else(|| make(name, cx), Ok)?;
            *kept.borrow_mut() = Some(value.clone());
            Ok(value)
        },
        GcRefCell::new(None),
    );
    let access = access.to_js_function(cx.realm());
    let property = PropertyDescriptor::builder().get(access.clone()).set(access);
    object.insert_property(JsString::from(name), property.enumerable(true).configurable(true));
}
