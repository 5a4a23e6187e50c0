//! Resources as JavaScript objects.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::marker::PhantomData;
use std::rc::Rc;

use boa_engine::property::PropertyKey;
use boa_engine::{Context, Finalize, JsData, JsObject, JsResult, JsSymbol, JsValue, Trace, js_string};

use crate::call::settle;
use crate::codec::{Codec, Fit, Misfit, Nothing};
use crate::imports::{self, Import, Started, started};

/// The collector counts bytes, and would let unused handles use up the plugin's budget of them.
const COLLECT_AFTER: u32 = 256;

/// One that the script can hold.
pub trait Resource: Sized + 'static {
    const NAME: &str;
    const METHODS: &[Import];
    /// Letting go of it has no effect, so it may go with the garbage. Any other lasts until it is
    /// disposed of, or the plugin goes.
    const IS_COLLECTED: bool = false;

    async fn dispose(self) {}
}

macro_rules! imported_resource {
    ($resource:ty, $name:literal, $methods:expr) => {
        impl Resource for $resource {
            const NAME: &str = $name;
            const METHODS: &[Import] = &$methods;

            async fn dispose(self) {
                <$resource>::dispose(self).await
            }
        }
    };
}

macro_rules! exported_resource {
    ($codec:ident, $resource:ty,) => {
        pub struct $codec;
        codec!([] $codec, $resource,
            |value, cx| Ok(<$resource>::new(Implemented(<boa_engine::JsObject as Codec>::read(value, cx)?))),
            |resource| resource.get::<Implemented>().0.clone().into());
    };
}

#[derive(Trace, Finalize, JsData)]
struct Data(#[unsafe_ignore_trace] Held);

struct Held {
    /// `None` once it is disposed of, or given away.
    resource: RefCell<Option<Rc<dyn Any>>>,
    is_collected: bool,
}

impl Drop for Held {
    fn drop(&mut self) {
        if !self.is_collected {
            std::mem::forget(self.resource.take());
        }
    }
}

thread_local! {
    static MADE: Cell<u32> = const { Cell::new(0) };
}

fn wrap(
    held: Held,
    methods: &'static [Import],
    dispose: &'static Import,
    cx: &mut Context,
) -> JsResult<JsValue> {
    if held.is_collected && MADE.replace(MADE.get().wrapping_add(1)) % COLLECT_AFTER == COLLECT_AFTER - 1 {
        boa_gc::force_collect();
    }
    let prototype = imports::object(methods, None, cx)?;
    let dispose = imports::function(dispose, None, cx);
    for key in disposer_keys() {
        prototype.create_data_property(key, dispose.clone(), cx)?;
    }
    Ok(JsObject::from_proto_and_data(prototype, Data(held)).into())
}

pub fn disposer_keys() -> [PropertyKey; 3] {
    [JsSymbol::async_dispose().into(), JsSymbol::dispose().into(), js_string!("dispose").into()]
}

fn take<R: Resource>(value: &JsValue) -> Option<Rc<R>> {
    value.as_object()?.downcast_ref::<Data>()?.0.resource.take()?.downcast().ok()
}

/// A resource that stays the script's.
pub struct Shared<R>(PhantomData<R>);

impl<R: Resource> Shared<R> {
    const DISPOSE: &Import = &Import {
        name: "dispose",
        start: |arguments, _| {
            // If one of its methods is still running, it goes when that returns.
            Ok(match take::<R>(arguments.this).and_then(Rc::into_inner) {
                Some(resource) => started::<Nothing>(async {
                    resource.dispose().await;
                    Ok(())
                }),
                None => Started::Done(JsValue::undefined()),
            })
        },
    };
}

codec!([R: Resource] Shared<R>, Rc<R>,
|value, cx| {
    let held = value.as_object().and_then(|it| it.downcast_ref::<Data>()?.0.resource.borrow().clone());
    let resource = held.and_then(|held| held.downcast().ok());
    resource.ok_or_else(|| Misfit::expected(&format!("a {} that is not disposed of", R::NAME), value))
},
|resource| {
    let held = Held { resource: RefCell::new(Some(resource)), is_collected: R::IS_COLLECTED };
    wrap(held, R::METHODS, Self::DISPOSE, cx).expect("the objects are new")
});

/// A resource that changes hands.
pub struct Owned<R>(PhantomData<R>);

codec!([R: Resource] Owned<R>, R, |value, cx| give_away(value, cx), |it| Shared::write(Rc::new(it), cx));

fn give_away<R: Resource>(value: &JsValue, cx: &mut Context) -> Fit<R> {
    let resource = Shared::<R>::read(value, cx)?;
    take::<R>(value);
    Rc::into_inner(resource)
        .ok_or_else(|| Misfit::expected(&format!("a {} that is not in use", R::NAME), value))
}

/// A resource that is lent for a call, and that the script can be shown all the same.
#[allow(dead_code, reason = "the glue uses it only for some interfaces")]
pub trait Borrowed {
    fn show(&self, cx: &mut Context) -> JsValue;
}

impl Borrowed for tenon_sdk::Blob {
    fn show(&self, cx: &mut Context) -> JsValue {
        crate::codec::Bytes::write(self.to_vec(), cx)
    }
}

impl Borrowed for tenon_sdk::Scope {
    fn show(&self, cx: &mut Context) -> JsValue {
        Owned::write(self.share(), cx)
    }
}

/// A resource that the script provides: an object with its methods, or only a function that disposes of it.
pub struct Implemented(pub JsObject);

impl Implemented {
    pub async fn release(&self) {
        let released = settle(|cx| {
            for key in disposer_keys() {
                if let Some(dispose) = self.0.get(key, cx)?.as_callable() {
                    return dispose.call(&self.0.clone().into(), &[], cx);
                }
            }
            if self.0.is_callable() {
                self.0.call(&JsValue::undefined(), &[], cx)
            } else {
                Ok(JsValue::undefined())
            }
        });
        if let Err(error) = released.await {
            tenon_sdk::warn!("a disposer failed: {error}");
        }
    }
}
