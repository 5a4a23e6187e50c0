//! Puts tool calls together from their fragments, which no two servers cut or label alike.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use serde_json::value::RawValue;
use tenon_llm_kit::{Draft, Part};
use tenon_sdk::types::ToolCall;

#[derive(Deserialize)]
pub struct Fragment<'a> {
    index: Option<i64>,
    id: Option<String>,
    #[serde(borrow)]
    function: Option<Function<'a>>,
    /// Gemini's signature.
    extra_content: Option<Value>,
}

#[derive(Default, Deserialize)]
struct Function<'a> {
    name: Option<String>,
    /// A piece of JSON as a string; or from some servers, the whole object.
    #[serde(borrow)]
    arguments: Option<&'a RawValue>,
}

#[derive(Default)]
pub struct Calls(Vec<(Option<i64>, Part)>);

impl Calls {
    pub fn add(&mut self, Fragment { index, id, function, extra_content }: Fragment, draft: &mut Draft) {
        let Function { name, arguments } = function.unwrap_or_default();
        let arguments =
            arguments.map(|raw| serde_json::from_str(raw.get()).unwrap_or_else(|_| raw.get().to_owned()));
        let piece = ToolCall {
            id: id.unwrap_or_default(),
            name: name.unwrap_or_default(),
            arguments: arguments.unwrap_or_default(),
        };
        let part = self.continued_by(index, &piece, draft).unwrap_or_else(|| {
            let part = draft.open_call("", "");
            self.0.push((index, part));
            part
        });
        draft.append(part, &piece.arguments);
        if let Some(extra) = extra_content {
            draft.seal(part, "extraContent", extra);
        }
        let Some(call) = draft.call(part) else { return };
        let mut added = 0;
        for (first, repeated) in [(&mut call.id, piece.id), (&mut call.name, piece.name)] {
            if first.is_empty() {
                added += repeated.len();
                *first = repeated;
            }
        }
        draft.charge(added);
    }

    pub fn parts(&self) -> impl Iterator<Item = Part> {
        self.0.iter().map(|(_, part)| *part)
    }

    fn continued_by(&self, index: Option<i64>, piece: &ToolCall, draft: &mut Draft) -> Option<Part> {
        let mut candidates = self.0.iter().rev().filter(|(own, _)| index.is_none() || *own == index);
        let mut has_id =
            |part| !piece.id.is_empty() && draft.call(part).is_some_and(|call| call.id == piece.id);
        if let Some((_, part)) = candidates.clone().find(|(_, part)| has_id(*part)) {
            return Some(*part);
        }
        let (_, last) = *candidates.next()?;
        let call = draft.call(last)?;
        let differs = |own: &str, new: &str| !own.is_empty() && !new.is_empty() && own != new;
        let is_new = match index {
            Some(_) => differs(&call.id, &piece.id) && !piece.name.is_empty(),
            None => differs(&call.id, &piece.id) || differs(&call.name, &piece.name),
        };
        // With no ids, two whole calls of one tool can be told only by their arguments.
        let starts_over = || {
            !piece.name.is_empty()
                && piece.arguments.starts_with('{')
                && call.arguments.trim_end().ends_with('}')
                && serde_json::from_str::<IgnoredAny>(&call.arguments).is_ok()
        };
        (!is_new && !starts_over()).then_some(last)
    }
}
