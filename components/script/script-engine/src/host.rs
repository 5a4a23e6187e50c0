//! What the files of `js/` build on. `js/host.d.ts` declares it.

use std::cell::RefCell;
use std::collections::BTreeMap;

use boa_engine::object::builtins::JsPromise;
use boa_engine::{JsObject, JsValue};
use tenon_sdk::futures::future::{AbortHandle, abortable};
use tenon_sdk::{Error, http, log, timers};
use url::{Position, Url};

use crate::codec::{Blob, Bytes, Nothing};
use crate::handle::{Owned, Resource};
use crate::imports::{Import, done, started};
use crate::{call, context, errors, library};

type Pairs = Vec<(String, String)>;

enumeration!(Level, tenon_sdk::log::Level, Error "error", Warn "warn", Info "info", Debug "debug",);
record!(Request, tenon_sdk::http::Request,
    method "method" String, url "url" String, headers "headers" Pairs, idle_timeout_ms "idleTimeoutMs" u64,);

thread_local! {
    static SLEEPING: RefCell<BTreeMap<u64, AbortHandle>> = RefCell::default();
}

pub static FUNCTIONS: &[Import] = &[
    Import { name: "context", start: |_, cx| done::<JsObject>(context::get(cx), cx) },
    Import {
        name: "load",
        start: |it, cx| done::<JsObject>(library::load(&it.read::<String>("part", cx)?, cx)?, cx),
    },
    Import {
        name: "live",
        start: |it, cx| done::<String>(context::live(&it.read::<String>("name", cx)?)?.into(), cx),
    },
    Import { name: "disposer", start: |it, cx| context::disposer(it.read::<JsObject>("dispose", cx)?, cx) },
    Import {
        name: "locals",
        start: |_, cx| done::<Option<JsObject>>(call::current().map(|it| it.locals.clone()), cx),
    },
    Import {
        name: "hold",
        start: |it, cx| {
            let promise = JsPromise::resolve(it.read::<JsValue>("promise", cx)?, cx)?;
            if let Some(call) = call::current() {
                let pending = promise.into_js_future(cx)?;
                call.pending.borrow_mut().insert(0, pending);
            }
            done::<Nothing>((), cx)
        },
    },
    Import {
        name: "describe",
        start: |it, cx| done::<String>(errors::describe(&it.read::<JsValue>("thrown", cx)?, cx), cx),
    },
    Import {
        name: "log",
        start: |it, cx| {
            log::write(it.read::<Level>("level", cx)?, &it.read::<String>("text", cx)?);
            done::<Nothing>((), cx)
        },
    },
    Import { name: "encode", start: |it, cx| done::<Bytes>(it.read::<Bytes>("text", cx)?, cx) },
    Import {
        name: "decode",
        start: |it, cx| done::<String>(String::from_utf8_lossy(&it.read::<Bytes>("bytes", cx)?).into(), cx),
    },
    Import {
        name: "sleep",
        start: |it, cx| {
            let (id, milliseconds) = (it.read::<u64>("id", cx)?, it.read::<u64>("delay", cx)?);
            let (sleep, abort) =
                abortable(async move { timers::sleep(&call::own_scope(), milliseconds).await });
            SLEEPING.with_borrow_mut(|sleeping| sleeping.insert(id, abort));
            Ok(started::<bool>(async move {
                let _ = sleep.await;
                Ok(SLEEPING.with_borrow_mut(|sleeping| sleeping.remove(&id)).is_some())
            }))
        },
    },
    Import {
        name: "wake",
        start: |it, cx| {
            let id = it.read::<u64>("id", cx)?;
            SLEEPING.with_borrow_mut(|sleeping| sleeping.remove(&id)).inspect(AbortHandle::abort);
            done::<Nothing>((), cx)
        },
    },
    Import {
        name: "send",
        start: |it, cx| {
            let (request, body) = (it.read::<Request>("request", cx)?, it.read::<Option<Blob>>("body", cx)?);
            let scope = call::scope();
            Ok(started::<Owned<http::Response>>(async move {
                let sent = http::send(&scope, request, body.iter().map(http::BodyPart::Blob).collect()).await;
                sent.map_err(|error| match error {
                    Error::Denied(why) if why.ends_with("does not ask to") => Error::Denied(format!(
                        "{why}; list the origin in `export const manifest = {{ http: […] }}`"
                    )),
                    error => error,
                })
            }))
        },
    },
    Import {
        name: "parseUrl",
        start: |it, cx| {
            let (text, base) = (it.read::<String>("url", cx)?, it.read::<Option<String>>("base", cx)?);
            let url = base.map_or_else(|| Url::parse(&text), |base| Url::parse(&base)?.join(&text));
            done::<Option<Vec<String>>>(url.ok().as_ref().map(parts_of), cx)
        },
    },
];

/// Joined, they give the URL back.
fn parts_of(url: &Url) -> Vec<String> {
    use Position::{
        AfterFragment, AfterHost, AfterPath, AfterPort, AfterQuery, AfterScheme, BeforeHost, BeforeScheme,
    };
    let cuts =
        [BeforeScheme, AfterScheme, BeforeHost, AfterHost, AfterPort, AfterPath, AfterQuery, AfterFragment];
    cuts.windows(2).map(|cut| url[cut[0]..cut[1]].to_owned()).collect()
}

impl Resource for http::Response {
    const NAME: &str = "response";
    const IS_COLLECTED: bool = true;
    const METHODS: &[Import] = &[
        Import { name: "status", start: |it, cx| done::<u16>(it.this::<Self>(cx)?.status(), cx) },
        Import { name: "headers", start: |it, cx| done::<Pairs>(it.this::<Self>(cx)?.headers(), cx) },
        Import {
            name: "read",
            start: |it, cx| {
                let response = it.this::<Self>(cx)?;
                Ok(started::<Bytes>(async move { response.read().await }))
            },
        },
    ];
}
