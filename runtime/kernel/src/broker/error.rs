//! The kernel's errors as cases of a function's own error variant.

use tenon_os::Error;
use wasmtime::component::Val;

pub fn to_val(error: Error) -> Val {
    let text = |case: &str, text| Val::Variant(case.into(), Some(Box::new(Val::String(text))));
    let case = match error {
        Error::Denied(why) => text("denied", why),
        Error::Cancelled => Val::Variant("cancelled".into(), None),
        // Only these three cases are sure to exist.
        Error::Unavailable(why) | Error::Failed { message: why, .. } => text("unavailable", why),
    };
    Val::Result(Err(Some(Box::new(case))))
}

pub fn from_val(error: Val) -> Error {
    let Val::Variant(case, payload) = error else { return Error::failed("UNKNOWN", format!("{error:?}")) };
    match (&*case, payload.as_deref()) {
        ("denied", Some(Val::String(why))) => Error::Denied(why.clone()),
        ("unavailable", Some(Val::String(why))) => Error::Unavailable(why.clone()),
        ("cancelled", None) => Error::Cancelled,
        ("failed", Some(Val::Record(fields)))
            if let [(_, Val::String(code)), (_, Val::String(why))] = &fields[..] =>
        {
            Error::failed(code, why)
        }
        (case, payload) => Error::failed(case, format!("{case}: {payload:?}")),
    }
}
