//! YAML as a tree that remembers where each value was written.

use std::collections::HashMap;
use std::sync::Arc;

use granit_parser::{Event, Parser, ScalarStyle, StrInput};

use crate::error::{Error, Location, Result};

/// Aliases can make a small file into a huge tree.
const MAX_VALUES: usize = 100_000;
const MAX_DEPTH: usize = 64;

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub at: Location,
    pub value: Value,
}

#[derive(Clone, Debug)]
pub(crate) enum Value {
    /// Only a `plain` one, written without quotes, can be a number, a boolean or null.
    Scalar {
        text: String,
        plain: bool,
    },
    List(Vec<Node>),
    Map(Vec<Entry>),
}

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub key: String,
    pub at: Location,
    pub node: Node,
}

impl Node {
    /// A file with no content is null.
    pub fn parse(file: &str, text: &str) -> Result<Self> {
        let events = Parser::new_from_str(text.trim_start_matches('\u{feff}'));
        let mut reader = Reader { events, file: file.into(), anchors: HashMap::new(), values: 0 };
        let Some(root) = reader.node(0)? else {
            let value = Value::Scalar { text: String::new(), plain: true };
            return Ok(Self { at: Location::whole(file), value });
        };
        match reader.node(0)? {
            Some(extra) if !extra.is_null() => {
                Err(extra.at.error("a second YAML document").fix("remove the `---` above it"))
            }
            _ => Ok(root),
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(&self.value, Value::Scalar { text, plain: true }
            if matches!(text.as_str(), "" | "~" | "null" | "Null" | "NULL"))
    }

    /// The items of a list, where null has none. `shape` is an example, for the error.
    pub fn items(&self, shape: &str) -> Result<&[Node]> {
        match &self.value {
            Value::List(items) => Ok(items),
            _ if self.is_null() => Ok(&[]),
            _ => Err(self.expected("a list", shape)),
        }
    }

    /// The entries of a map, where null has none. A key outside `keys` is an error.
    pub fn entries(&self, keys: &[&str], shape: &str) -> Result<&[Entry]> {
        let entries = match &self.value {
            Value::Map(entries) => entries.as_slice(),
            _ if self.is_null() => &[],
            _ => return Err(self.expected("a map", shape)),
        };
        match entries.iter().find(|entry| !keys.contains(&entry.key.as_str())) {
            Some(entry) => Err(Error::unknown("key", &entry.key, keys).or_at(&entry.at)),
            None => Ok(entries),
        }
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        let Value::Map(entries) = &self.value else { return None };
        entries.iter().find(|entry| entry.key == key).map(|entry| &entry.node)
    }

    pub fn expected(&self, wanted: &str, shape: &str) -> Error {
        let found = match &self.value {
            _ if self.is_null() => "nothing".to_owned(),
            Value::Scalar { text, .. } => format!("{text:?}"),
            Value::List(_) => "a list".to_owned(),
            Value::Map(_) => "a map".to_owned(),
        };
        self.at
            .error(format_args!("expected {wanted}, found {found}"))
            .fix(format_args!("write it as {shape}"))
    }
}

struct Reader<'a> {
    events: Parser<'a, StrInput<'a>>,
    file: Arc<str>,
    /// Each anchored node, with the number of values in it.
    anchors: HashMap<usize, (Node, usize)>,
    values: usize,
}

impl<'a> Reader<'a> {
    /// The next value, or `None` at the end of what encloses it.
    fn node(&mut self, depth: usize) -> Result<Option<Node>> {
        let Some((event, at)) = self.opening()? else { return Ok(None) };
        if depth > MAX_DEPTH || self.values > MAX_VALUES {
            let limit = format!("a file may hold {MAX_VALUES} values, nested {MAX_DEPTH} deep");
            return Err(at.error("too many values").fix(limit));
        }
        let before = self.values;
        self.values += 1;
        let tagged_as_text = is_tagged_as_text(&event, &at)?;
        let value = match &event {
            Event::Scalar { value, style, .. } => Value::Scalar {
                text: value.to_string(),
                plain: matches!(style, ScalarStyle::Plain { .. }) && !tagged_as_text,
            },
            Event::SequenceStart { .. } => {
                Value::List(std::iter::from_fn(|| self.node(depth + 1).transpose()).collect::<Result<_>>()?)
            }
            Event::MappingStart { .. } => Value::Map(self.entries(depth + 1)?),
            _ => {
                let (node, size) = (event.alias_id().and_then(|id| self.anchors.get(&id)))
                    .ok_or_else(|| at.error("an alias inside its own anchor").fix("write the value out"))?;
                self.values += size;
                node.value.clone()
            }
        };
        let node = Node { at, value };
        if let Some(id) = event.anchor_id() {
            self.anchors.insert(id, (node.clone(), self.values - before));
        }
        Ok(Some(node))
    }

    fn entries(&mut self, depth: usize) -> Result<Vec<Entry>> {
        let mut entries = Vec::new();
        let mut lines = HashMap::new();
        while let Some(key) = self.node(depth)? {
            let Value::Scalar { text, plain } = &key.value else {
                return Err(key.expected("a key", "`name: value`"));
            };
            if *plain && text == "<<" {
                return Err(key.at.error("merge keys are not supported").fix("write the keys out"));
            }
            if let Some(line) = lines.insert(text.clone(), key.at.line) {
                let fix = format!("keep either this one or the one on line {line}");
                return Err(key.at.error(format_args!("the key `{text}` appears twice")).fix(fix));
            }
            let node = self.node(depth)?.ok_or_else(|| key.at.error("a key with no value"))?;
            entries.push(Entry { key: text.clone(), at: key.at, node });
        }
        Ok(entries)
    }

    fn opening(&mut self) -> Result<Option<(Event<'a>, Location)>> {
        let at = |line| Location { file: self.file.clone(), line };
        for step in &mut self.events {
            let (event, span) = step.map_err(|error| {
                at(error.marker().line())
                    .error(format_args!("invalid YAML: {}", error.info()))
                    .fix("check the indentation and brackets, and quote values that hold `: `, `#` or `{`")
            })?;
            match event {
                Event::SequenceEnd { .. } | Event::MappingEnd { .. } => break,
                _ if event.is_node() => return Ok(Some((event, at(span.start.line())))),
                _ => {}
            }
        }
        Ok(None)
    }
}

/// Refuses every tag but `!!str`.
fn is_tagged_as_text(event: &Event, at: &Location) -> Result<bool> {
    let Some(tag) = event.tag() else { return Ok(false) };
    match tag.original().as_str() {
        "!!str" => Ok(true),
        "!!js" => Err(at
            .error("`!!js` is not supported: configuration never runs code")
            .fix("to read the environment, write ${env:NAME} or ${env:NAME:-default}")),
        other => Err(at.error(format_args!("the tag `{other}` is not supported")).fix("remove it")),
    }
}
