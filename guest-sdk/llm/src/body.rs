//! Writes JSON a piece at a time, so that what was written before need not be written again.

use std::cell::RefCell;

use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value};
use tenon_sdk::types::{Dispatch, ToolSchema};

struct WrittenTools {
    model: String,
    tools: Vec<ToolSchema>,
    json: Box<RawValue>,
}

thread_local! {
    static LAST_TOOLS: RefCell<Option<WrittenTools>> = const { RefCell::new(None) };
}

/// The fields of a request that come before its list of messages.
pub struct Fields<'a> {
    bytes: Vec<u8>,
    overrides: &'a Map<String, Value>,
}

impl<'a> Fields<'a> {
    pub(crate) fn new(overrides: &'a Map<String, Value>) -> Self {
        let mut fields = Self { bytes: vec![b'{'], overrides };
        for (name, value) in overrides.iter().filter(|(_, value)| !value.is_null()) {
            fields.write(name, value);
        }
        fields
    }

    pub fn put(&mut self, name: &str, value: impl Serialize) {
        if !self.overrides.contains_key(name) {
            self.write(name, &value);
        }
    }

    /// Servers differ on `null`, so what is not set is left out.
    pub fn put_some(&mut self, name: &str, value: Option<impl Serialize>) {
        if let Some(value) = value {
            self.put(name, value);
        }
    }

    /// Leaves the field out if there are no tools. A request mostly has the same as the one before, so
    /// `encode` is called only if they or the model differ.
    pub fn put_tools<'d, T: Serialize>(
        &mut self,
        dispatch: &'d Dispatch,
        encode: impl Fn(&'d ToolSchema) -> T,
    ) {
        let Dispatch { model, tools, .. } = dispatch;
        if tools.is_empty() {
            return;
        }
        LAST_TOOLS.with_borrow_mut(|last| {
            last.take_if(|last| last.model != *model || last.tools != *tools);
            let written = last.get_or_insert_with(|| {
                let json = to_raw_value(&tools.iter().map(encode).collect::<Vec<_>>());
                let json = json.expect("strings and records always serialise");
                WrittenTools { model: model.clone(), tools: tools.clone(), json }
            });
            self.put("tools", &written.json);
        });
    }

    /// The start of the body, up to the first item of the list `name`.
    pub(crate) fn open_list(mut self, name: &str) -> String {
        write_json(&mut self.bytes, &name);
        self.bytes.extend(b":[");
        into_text(self.bytes)
    }

    fn write(&mut self, name: &str, value: &impl Serialize) {
        write_json(&mut self.bytes, &name);
        self.bytes.push(b':');
        write_json(&mut self.bytes, value);
        self.bytes.push(b',');
    }
}

/// More items for a request's list of messages.
pub struct Items {
    bytes: Vec<u8>,
    is_first: bool,
}

impl Items {
    pub(crate) fn new(is_first: bool) -> Self {
        Self { bytes: Vec::new(), is_first }
    }

    /// Nothing precedes the next item in the whole list.
    pub fn at_start(&self) -> bool {
        self.is_first
    }

    pub fn push(&mut self, item: impl Serialize) {
        if !std::mem::take(&mut self.is_first) {
            self.bytes.push(b',');
        }
        write_json(&mut self.bytes, &item);
    }

    pub(crate) fn into_text(self) -> String {
        into_text(self.bytes)
    }
}

fn write_json(out: &mut Vec<u8>, value: &impl Serialize) {
    serde_json::to_writer(out, value).expect("strings and records always serialise");
}

fn into_text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).expect("JSON is UTF-8")
}
