//! The rows as YAML, each under the layers that made it. Variables stay as written, so a dump
//! shows no secret.

use std::fmt::{Display, Formatter, Result};

use crate::Composition;
use crate::draft::{Draft, ROW_KEYS};
use crate::yaml::{Entry, Node, Value};

impl Display for Composition {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        writeln!(f, "# Profile {}", self.profile)?;
        if let Some(grants) = &self.default_grants {
            let block = format!("Every row also has these grants:{}", Block(grants, 2));
            block.lines().try_for_each(|line| writeln!(f, "# {line}"))?;
        }
        self.rows.iter().try_for_each(|draft| draft.fmt(f))?;
        for (name, drafts) in &self.presets {
            let note = if self.default_preset() == Some(name) { ", the default" } else { "" };
            writeln!(f, "\n# Preset {name}{note}")?;
            drafts.iter().try_for_each(|draft| draft.fmt(f))?;
        }
        Ok(())
    }
}

impl Display for Draft {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let changes: String = self.changed_by.iter().map(|file| format!(", changed by {file}")).collect();
        let layers = format!("{}{changes}", self.at).replace(char::is_control, "?");
        writeln!(f, "\n# from {layers}\n- id: {}", self.id)?;
        for key in ROW_KEYS {
            if let Some(node) = self.field(key) {
                write!(f, "  {key}:{}", Block(node, 4))?;
            }
        }
        Ok(())
    }
}

/// What follows a `key:` or a `-`, up to and including the last line break, at an indentation.
pub(crate) struct Block<'a>(pub &'a Node, pub usize);

impl Display for Block<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let &Self(node, indent) = self;
        match &node.value {
            _ if node.is_null() => writeln!(f, " null"),
            Value::Scalar { text, plain: true } if !text.contains(char::is_control) => writeln!(f, " {text}"),
            Value::Scalar { text, .. } => writeln!(f, " {}", quoted(text)),
            Value::List(items) if items.is_empty() => writeln!(f, " []"),
            Value::Map(entries) if entries.is_empty() => writeln!(f, " {{}}"),
            Value::List(items) => {
                writeln!(f)?;
                items.iter().try_for_each(|item| {
                    writeln!(f, "{:indent$}- {}", "", Block(item, indent + 2).to_string().trim())
                })
            }
            Value::Map(entries) => {
                writeln!(f)?;
                entries.iter().try_for_each(|Entry { key, node, .. }| {
                    let key = if crate::library::is_name(key) { key.clone() } else { quoted(key) };
                    write!(f, "{:indent$}{key}:{}", "", Block(node, indent + 2))
                })
            }
        }
    }
}

fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
