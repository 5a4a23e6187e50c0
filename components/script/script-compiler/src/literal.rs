//! Reads values that are written out in the source.

use oxc_ast::ast::{Expression, ObjectPropertyKind, UnaryOperator};
use serde_json::Value;

pub fn text(expression: &Expression) -> Option<String> {
    match expression {
        Expression::StringLiteral(text) => Some(text.value.to_string()),
        Expression::TemplateLiteral(template) => template.single_quasi().map(|text| text.to_string()),
        _ => None,
    }
}

/// Texts, whole numbers, and arrays and objects of them.
pub fn json(expression: &Expression) -> Option<Value> {
    match expression {
        Expression::NumericLiteral(number) if number.value.fract() == 0.0 => {
            Some((number.value as i64).into())
        }
        Expression::UnaryExpression(unary) if unary.operator == UnaryOperator::UnaryNegation => {
            Some(json(&unary.argument)?.as_i64()?.checked_neg()?.into())
        }
        Expression::ArrayExpression(array) => {
            array.elements.iter().map(|it| json(it.as_expression()?)).collect()
        }
        Expression::ObjectExpression(object) => {
            let entries = object.properties.iter().map(|property| {
                let ObjectPropertyKind::ObjectProperty(property) = property else { return None };
                Some((property.key.static_name()?.into_owned(), json(&property.value)?))
            });
            entries.collect::<Option<_>>().map(Value::Object)
        }
        _ => text(expression).map(Value::String),
    }
}

/// The origin of a URL, if enough of its start is written out to tell.
pub fn origin(url: &Expression) -> Option<String> {
    let (start, is_whole) = start_of(url)?;
    let (scheme, rest) = start.split_once("://")?;
    let host = rest.split_once(['/', '?', '#']).map(|(host, _)| host).or(is_whole.then_some(rest))?;
    (matches!(scheme, "http" | "https") && !host.is_empty()).then(|| format!("{scheme}://{host}"))
}

fn start_of(expression: &Expression) -> Option<(String, bool)> {
    match expression {
        Expression::TemplateLiteral(template) => {
            Some((template.quasis.first()?.value.cooked?.to_string(), template.expressions.is_empty()))
        }
        Expression::BinaryExpression(sum) => Some((start_of(&sum.left)?.0, false)),
        _ => Some((text(expression)?, true)),
    }
}
