//! WIT types as JSON Schema, and WIT values as JSON.

use serde::Deserialize;
use serde_json::{Map, Value, json};
use wasmtime::component::{Type, Val};

/// `None` if the type holds something that has no JSON form.
pub fn schema(ty: &Type) -> Option<Value> {
    let between =
        |minimum: i64, maximum: i64| json!({ "type": "integer", "minimum": minimum, "maximum": maximum });
    Some(match ty {
        Type::Bool => json!({ "type": "boolean" }),
        Type::S8 => between(i8::MIN.into(), i8::MAX.into()),
        Type::U8 => between(0, u8::MAX.into()),
        Type::S16 => between(i16::MIN.into(), i16::MAX.into()),
        Type::U16 => between(0, u16::MAX.into()),
        // Bounds this wide would cost tokens and tell nothing. `to_val` checks them.
        Type::S32 | Type::S64 => json!({ "type": "integer" }),
        Type::U32 | Type::U64 => json!({ "type": "integer", "minimum": 0 }),
        Type::Float32 | Type::Float64 => json!({ "type": "number" }),
        Type::Char => json!({ "type": "string", "minLength": 1, "maxLength": 1 }),
        Type::String => json!({ "type": "string" }),
        Type::List(list) => json!({ "type": "array", "items": schema(&list.ty())? }),
        Type::Record(record) => object_schema(record.fields().map(|field| (field.name, field.ty)))?,
        Type::Tuple(tuple) => {
            let items = tuple.types().map(|ty| schema(&ty)).collect::<Option<Vec<_>>>()?;
            // Some providers refuse an array without `items`.
            json!({ "type": "array", "prefixItems": items, "items": {}, "minItems": items.len(), "maxItems": items.len() })
        }
        Type::Enum(cases) => one_of(cases.names()),
        Type::Flags(flags) => json!({ "type": "array", "items": one_of(flags.names()) }),
        Type::Option(option) => json!({ "anyOf": [schema(&option.ty())?, { "type": "null" }] }),
        Type::Variant(variant) => cases_schema(variant.cases().map(|case| (case.name, case.ty)))?,
        Type::Result(result) => cases_schema([("ok", result.ok()), ("err", result.err())].into_iter())?,
        _ => return None,
    })
}

/// A field of an `option` type may be left out.
pub fn object_schema<'a>(fields: impl Iterator<Item = (&'a str, Type)>) -> Option<Value> {
    let (mut properties, mut required) = (Map::new(), Vec::new());
    for (name, ty) in fields {
        let ty = match ty {
            Type::Option(option) => option.ty(),
            ty => {
                required.push(name);
                ty
            }
        };
        properties.insert(name.to_owned(), schema(&ty)?);
    }
    Some(
        json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false }),
    )
}

/// A case is its name if it has no payload, and otherwise `{"name": payload}`.
fn cases_schema<'a>(cases: impl Iterator<Item = (&'a str, Option<Type>)>) -> Option<Value> {
    let (mut choices, mut bare) = (Vec::new(), Vec::new());
    for (name, ty) in cases {
        match ty {
            Some(ty) => choices.push(json!({
                "type": "object", "properties": { name: schema(&ty)? }, "required": [name], "additionalProperties": false,
            })),
            None => bare.push(name),
        }
    }
    choices.extend((!bare.is_empty()).then(|| one_of(bare.into_iter())));
    Some(json!({ "anyOf": choices }))
}

fn one_of<'a>(names: impl Iterator<Item = &'a str>) -> Value {
    json!({ "type": "string", "enum": names.collect::<Vec<_>>() })
}

pub fn to_fields<'a>(
    fields: impl Iterator<Item = (&'a str, Type)>,
    value: &Value,
) -> Result<Vec<(String, Val)>, String> {
    let field = |(name, ty): (&str, Type)| match to_val(&ty, &value[name]) {
        Ok(val) => Ok((name.to_owned(), val)),
        Err(why) => Err(format!("in `{name}`: {why}")),
    };
    value.as_object().ok_or("expected an object")?;
    fields.map(field).collect()
}

fn to_val(ty: &Type, value: &Value) -> Result<Val, String> {
    let boxed = |ty: Option<Type>, value| ty.map(|ty| to_val(&ty, value).map(Box::new)).transpose();
    let items = || value.as_array().ok_or("expected an array");
    Ok(match ty {
        Type::Bool => Val::Bool(read(value)?),
        Type::S8 => Val::S8(whole(value)?),
        Type::U8 => Val::U8(whole(value)?),
        Type::S16 => Val::S16(whole(value)?),
        Type::U16 => Val::U16(whole(value)?),
        Type::S32 => Val::S32(whole(value)?),
        Type::U32 => Val::U32(whole(value)?),
        Type::S64 => Val::S64(whole(value)?),
        Type::U64 => Val::U64(whole(value)?),
        Type::Float32 => Val::Float32(read(value)?),
        Type::Float64 => Val::Float64(read(value)?),
        Type::Char => Val::Char(read(value)?),
        Type::String => Val::String(read(value)?),
        Type::List(list) => {
            Val::List(items()?.iter().map(|item| to_val(&list.ty(), item)).collect::<Result<_, _>>()?)
        }
        Type::Record(record) => {
            Val::Record(to_fields(record.fields().map(|field| (field.name, field.ty)), value)?)
        }
        Type::Tuple(tuple) if items()?.len() == tuple.types().len() => Val::Tuple(
            tuple.types().zip(items()?).map(|(ty, item)| to_val(&ty, item)).collect::<Result<_, _>>()?,
        ),
        Type::Enum(cases) => Val::Enum(known(cases.names(), value)?),
        Type::Flags(flags) => {
            Val::Flags(items()?.iter().map(|item| known(flags.names(), item)).collect::<Result<_, _>>()?)
        }
        Type::Option(option) => Val::Option(boxed((!value.is_null()).then(|| option.ty()), value)?),
        Type::Variant(variant) => {
            let (name, payload) = case_of(value)?;
            let case = variant.cases().find(|case| case.name == name).ok_or_else(|| unknown(name))?;
            Val::Variant(name.to_owned(), boxed(case.ty, payload)?)
        }
        Type::Result(result) => Val::Result(match case_of(value)? {
            ("ok", payload) => Ok(boxed(result.ok(), payload)?),
            ("err", payload) => Err(boxed(result.err(), payload)?),
            (name, _) => return Err(unknown(name)),
        }),
        _ => return Err("it does not fit the schema".to_owned()),
    })
}

fn read<'a, T: Deserialize<'a>>(value: &'a Value) -> Result<T, String> {
    T::deserialize(value).map_err(|error| error.to_string())
}

/// To JSON Schema, 2.0 is an integer too.
fn whole<T: for<'a> Deserialize<'a>>(value: &Value) -> Result<T, String> {
    const EXACT_UP_TO: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
    match value.as_f64() {
        Some(number) if number.fract() == 0.0 && number.abs() < EXACT_UP_TO => read(&(number as i64).into()),
        _ => read(value),
    }
}

fn known<'a>(mut names: impl Iterator<Item = &'a str>, value: &Value) -> Result<String, String> {
    let name: String = read(value)?;
    if names.any(|known| known == name) { Ok(name) } else { Err(unknown(&name)) }
}

fn case_of(value: &Value) -> Result<(&str, &Value), String> {
    let only_field = || value.as_object().filter(|fields| fields.len() == 1)?.iter().next();
    (value.as_str().map(|name| (name, &Value::Null)))
        .or_else(|| only_field().map(|(name, payload)| (name.as_str(), payload)))
        .ok_or_else(|| r#"expected "case" or {"case": value}"#.to_owned())
}

fn unknown(name: &str) -> String {
    format!("unknown case {name:?}")
}

/// For a value whose type has a [`schema`].
pub fn from_val(val: Val) -> Value {
    let case = |name: &str, payload: Option<Box<Val>>| {
        payload.map_or(json!(name), |it| json!({ name: from_val(*it) }))
    };
    // Through its shortest text, so that an f32 gains no digits, and NaN and infinities stay text.
    let float = |text: String| text.parse().unwrap_or(Value::String(text));
    match val {
        Val::Bool(it) => it.into(),
        Val::S8(it) => it.into(),
        Val::U8(it) => it.into(),
        Val::S16(it) => it.into(),
        Val::U16(it) => it.into(),
        Val::S32(it) => it.into(),
        Val::U32(it) => it.into(),
        Val::S64(it) => it.into(),
        Val::U64(it) => it.into(),
        Val::Float32(it) => float(it.to_string()),
        Val::Float64(it) => float(it.to_string()),
        Val::Char(it) => it.to_string().into(),
        Val::String(it) | Val::Enum(it) => it.into(),
        Val::List(items) | Val::Tuple(items) => items.into_iter().map(from_val).collect(),
        Val::Record(fields) => fields.into_iter().map(|(name, val)| (name, from_val(val))).collect(),
        Val::Flags(names) => names.into(),
        Val::Option(it) => it.map_or(Value::Null, |it| from_val(*it)),
        Val::Variant(name, payload) => case(&name, payload),
        Val::Result(Ok(payload)) => case("ok", payload),
        Val::Result(Err(payload)) => case("err", payload),
        _ => Value::Null,
    }
}
