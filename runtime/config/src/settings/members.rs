//! A JSON object as it was written, with any name that it has twice.

use std::collections::BTreeSet;
use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

/// Deeper than any settings go. Each level reads its text again.
const MAX_DEPTH: usize = 8;

pub struct Members<'a>(pub Vec<(String, &'a RawValue)>);

impl<'a> Deserialize<'a> for Members<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'a> Visitor<'a> for Members<'a> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}

/// A name that one object has twice, among these members or inside them.
pub fn repeated(members: &[(String, &RawValue)]) -> Option<String> {
    among(members, MAX_DEPTH)
}

fn among(members: &[(String, &RawValue)], depth: usize) -> Option<String> {
    let mut seen = BTreeSet::new();
    // People write comments under names such as "//".
    let mut names = members.iter().map(|(name, _)| name).filter(|name| name.starts_with(char::is_alphabetic));
    let twice = names.find(|name| !seen.insert(name.to_lowercase())).cloned();
    twice.or_else(|| members.iter().find_map(|(_, value)| inside(value, depth)))
}

fn inside(value: &RawValue, depth: usize) -> Option<String> {
    let depth = depth.checked_sub(1)?;
    match serde_json::from_str(value.get()) {
        Ok(Members(members)) => among(&members, depth),
        Err(_) => {
            serde_json::from_str::<Vec<&RawValue>>(value.get()).ok()?.iter().find_map(|it| inside(it, depth))
        }
    }
}
