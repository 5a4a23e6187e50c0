//! WIT values as JavaScript values. The glue names a codec for each type, and defines those of named
//! types with the macros below.

use boa_engine::object::builtins::{JsArray, JsUint8Array};
use boa_engine::{Context, JsBigInt, JsError, JsNativeError, JsObject, JsString, JsValue, js_string};

pub trait Codec {
    type Value;
    fn read(value: &JsValue, cx: &mut Context) -> Fit<Self::Value>;
    fn write(value: Self::Value, cx: &mut Context) -> JsValue;
}

pub type Fit<T> = Result<T, Misfit>;

pub enum Misfit {
    Thrown(JsError),
    /// `path` leads to the part that is wrong, as in `.content[0].tag`.
    Wrong {
        path: String,
        problem: String,
    },
}

impl Misfit {
    pub fn expected(what: &str, found: &JsValue) -> Self {
        let found = if found.is_null() { "null" } else { found.type_of() };
        Self::Wrong { path: String::new(), problem: format!("must be {what}, not {found}") }
    }

    pub fn not_among(names: &[&str], found: &str) -> Self {
        Self::Wrong { path: String::new(), problem: format!("must be one of {names:?}, not {found:?}") }
    }

    pub fn inside(mut self, step: &str) -> Self {
        if let Self::Wrong { path, .. } = &mut self {
            path.insert_str(0, step);
        }
        self
    }

    pub fn into_error(self, subject: &str) -> JsError {
        let message = match self {
            Self::Thrown(error) => return error,
            Self::Wrong { path, problem } if path.is_empty() => format!("{subject} {problem}"),
            Self::Wrong { path, problem } => {
                format!("in {subject}, `{}` {problem}", path.trim_start_matches('.'))
            }
        };
        JsNativeError::typ().with_message(message).into()
    }
}

impl From<JsError> for Misfit {
    fn from(error: JsError) -> Self {
        Self::Thrown(error)
    }
}

pub fn field<C: Codec>(record: &JsValue, name: &str, cx: &mut Context) -> Fit<C::Value> {
    let object = record.as_object().ok_or_else(|| Misfit::expected("an object", record))?;
    C::read(&object.get(JsString::from(name), cx)?, cx).map_err(|misfit| misfit.inside(&format!(".{name}")))
}

/// Leaves out what is `undefined`.
pub fn object(fields: &[(&str, JsValue)], cx: &mut Context) -> JsValue {
    let object = JsObject::with_object_proto(cx.intrinsics());
    for (name, value) in fields.iter().filter(|(_, value)| !value.is_undefined()) {
        object.create_data_property(JsString::from(*name), value.clone(), cx).expect("the object is new");
    }
    object.into()
}

pub fn case(tag: &str, payload: JsValue, cx: &mut Context) -> JsValue {
    object(&[("tag", JsString::from(tag).into()), ("val", payload)], cx)
}

fn array(value: &JsValue) -> Fit<JsArray> {
    let array = value.as_object().and_then(|object| JsArray::from_object(object).ok());
    array.ok_or_else(|| Misfit::expected("an array", value))
}

fn item<C: Codec>(array: &JsArray, index: u64, cx: &mut Context) -> Fit<C::Value> {
    C::read(&array.get(index, cx)?, cx).map_err(|misfit| misfit.inside(&format!("[{index}]")))
}

/// Implements `Codec` from two expressions.
macro_rules! codec {
    ([$($generics:tt)*] $codec:ty, $value:ty, |$from:pat_param, $cx:pat_param| $read:expr, |$to:pat_param| $write:expr) => {
        #[allow(unused_variables, reason = "some codecs need the context only one way")]
        impl<$($generics)*> $crate::codec::Codec for $codec {
            type Value = $value;

            fn read($from: &boa_engine::JsValue, $cx: &mut boa_engine::Context) -> $crate::codec::Fit<$value> {
                $read
            }

            fn write($to: $value, $cx: &mut boa_engine::Context) -> boa_engine::JsValue {
                $write
            }
        }
    };
}

macro_rules! record {
    ($codec:ident, $record:path, $($field:ident $name:literal $ty:ty,)*) => {
        pub struct $codec;
        const _: () = {
            use $record as Record;
            codec!([] $codec, Record,
                |value, cx| Ok(Record { $($field: $crate::codec::field::<$ty>(value, $name, cx)?),* }),
                |record| $crate::codec::object(&[$(($name, <$ty as $crate::codec::Codec>::write(record.$field, cx))),*], cx));
        };
    };
}

macro_rules! variant {
    ($codec:ident, $variant:path, $($case:ident $tag:literal $(($payload:ident: $ty:ty))?,)*) => {
        pub struct $codec;
        const _: () = {
            use $variant as Variant;
            codec!([] $codec, Variant,
                |value, cx| match field::<String>(value, "tag", cx)?.as_str() {
                    $($tag => Ok(Variant::$case $((field::<$ty>(value, "val", cx)?))?),)*
                    other => Err(Misfit::not_among(&[$($tag),*], other).inside(".tag")),
                },
                |variant| match variant {
                    $(Variant::$case $(($payload))? => {
                        case($tag, None$(.or(Some(<$ty>::write($payload, cx))))?.unwrap_or_default(), cx)
                    })*
                });
        };
    };
}

macro_rules! enumeration {
    ($codec:ident, $enum:path, $($case:ident $name:literal,)*) => {
        pub struct $codec;
        const _: () = {
            use $enum as Enum;
            codec!([] $codec, Enum,
                |value, cx| match <String as $crate::codec::Codec>::read(value, cx)?.as_str() {
                    $($name => Ok(Enum::$case),)*
                    other => Err($crate::codec::Misfit::not_among(&[$($name),*], other)),
                },
                |case| boa_engine::JsString::from(match case { $(Enum::$case => $name),* }).into());
        };
    };
}

/// A `bigint` where a `number` would round it.
fn integer(value: i128) -> JsValue {
    if value.abs() < 1 << f64::MANTISSA_DIGITS { (value as i64).into() } else { JsBigInt::from(value).into() }
}

macro_rules! integers {
    ($($ty:ty),*) => {$(
        codec!([] $ty, $ty,
            |value, _| {
                let whole = value.as_number().filter(|number| number.fract() == 0.0);
                let whole = whole.map(|number| number as i128).or_else(|| Some(value.as_bigint()?.to_i128()));
                whole.and_then(|number| number.try_into().ok()).ok_or_else(|| {
                    let (least, most, found) = (<$ty>::MIN, <$ty>::MAX, value.display());
                    let problem = format!("must be a whole number from {least} to {most}, not {found}");
                    Misfit::Wrong { path: String::new(), problem }
                })
            },
            |number| integer(number.into()));
    )*};
}

macro_rules! tuples {
    ($(($($member:ident $index:tt),*))*) => {$(
        codec!([$($member: Codec),*] ($($member,)*), ($($member::Value,)*),
            |value, cx| Ok(($(item::<$member>(&array(value)?, $index, cx)?,)*)),
            |tuple| JsArray::from_iter([$($member::write(tuple.$index, cx)),*], cx).into());
    )*};
}

integers!(u8, u16, u32, u64, i8, i16, i32, i64);
tuples!((A 0) (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3));

codec!([] f64, f64, |value, _| value.as_number().ok_or_else(|| Misfit::expected("a number", value)), |it| it.into());
codec!([] f32, f32, |value, cx| Ok(f64::read(value, cx)? as f32), |it| it.into());
codec!([] bool, bool, |value, _| value.as_boolean().ok_or_else(|| Misfit::expected("a boolean", value)), |it| it.into());
codec!([] JsValue, JsValue, |value, _| Ok(value.clone()), |value| value);
codec!([] JsObject, JsObject, |value, _| value.as_object().ok_or_else(|| Misfit::expected("an object", value)), |it| it.into());

codec!([] String, String,
    |value, _| value.as_string().map(|it| it.to_std_string_lossy()).ok_or_else(|| Misfit::expected("a string", value)),
    |text| JsString::from(text).into());

codec!([] char, char,
    |value, cx| String::read(value, cx)?.parse().map_err(|_| Misfit::expected("one character", value)),
    |character| JsString::from(character.to_string()).into());

codec!([C: Codec] Option<C>, Option<C::Value>,
    |value, cx| (!value.is_null_or_undefined()).then(|| C::read(value, cx)).transpose(),
    |option| option.map(|value| C::write(value, cx)).unwrap_or_default());

codec!([C: Codec] Vec<C>, Vec<C::Value>,
|value, cx| {
    let array = array(value)?;
    (0..array.length(cx)?).map(|index| item::<C>(&array, index, cx)).collect()
},
|list| {
    let items: Vec<_> = list.into_iter().map(|item| C::write(item, cx)).collect();
    JsArray::from_iter(items, cx).into()
});

codec!([T: Codec, E: Codec] Result<T, E>, Result<T::Value, E::Value>,
|value, cx| match field::<String>(value, "tag", cx)?.as_str() {
    "ok" => field::<T>(value, "val", cx).map(Ok),
    "err" => field::<E>(value, "val", cx).map(Err),
    other => Err(Misfit::not_among(&["ok", "err"], other).inside(".tag")),
},
|result| match result {
    Ok(value) => case("ok", T::write(value, cx), cx),
    Err(error) => case("err", E::write(error, cx), cx),
});

pub struct Nothing;

codec!([] Nothing, (), |_, _| Ok(()), |()| JsValue::undefined());

/// A `Uint8Array`. A string will do too, as UTF-8.
pub struct Bytes;

codec!([] Bytes, Vec<u8>,
    |value, cx| match value.as_object().and_then(|object| JsUint8Array::from_object(object).ok()) {
        Some(bytes) => Ok(bytes.to_vec(cx)?),
        None => String::read(value, cx).map(String::into_bytes).map_err(|_| Misfit::expected("a Uint8Array", value)),
    },
    |bytes| JsUint8Array::from_iter(bytes, cx).expect("the bytes fit in memory").into());

/// Scripts see a blob as its bytes.
pub struct Blob;

codec!([] Blob, tenon_sdk::Blob,
    |value, cx| tenon_sdk::Blob::from_bytes(&Bytes::read(value, cx)?)
        .map_err(|error| Misfit::Wrong { path: String::new(), problem: format!("is too large: {error}") }),
    |blob| Bytes::write(blob.to_vec(), cx));

/// JSON text, which scripts see parsed. Text that does not parse stays a string.
pub struct Json;

codec!([] Json, String,
|value, cx| Ok(call_json(js_string!("stringify"), value, cx)?.as_string().map_or("null".into(), |it| it.to_std_string_lossy())),
|text| {
    let text = String::write(text, cx);
    call_json(js_string!("parse"), &text, cx).unwrap_or(text)
});

fn call_json(function: JsString, argument: &JsValue, cx: &mut Context) -> Fit<JsValue> {
    let function = JsObject::read(&cx.intrinsics().objects().json().get(function, cx)?, cx)?;
    Ok(function.call(&JsValue::undefined(), std::slice::from_ref(argument), cx)?)
}
