//! What a plugin says about itself, in `tenon:manifest` custom sections.

use std::collections::HashMap;
use std::fmt;

use serde::Deserialize;
use tenon_toolchain::script::ATTACHMENT;

use super::asks::Asks;
use super::sections;

pub const SECTION: &str = "tenon:manifest";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    #[default]
    Service,
    Callback,
    Emit,
    Parallel,
    #[serde(alias = "bail")]
    Serial,
    Waterfall,
}

impl Kind {
    pub fn is_event(self) -> bool {
        !matches!(self, Self::Service | Self::Callback)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Service => "a service",
            Self::Callback => "a callback",
            Self::Emit => "an emit event",
            Self::Parallel => "a parallel event",
            Self::Serial => "a serial event",
            Self::Waterfall => "a waterfall event",
        })
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Manifest {
    pub name: Option<String>,
    pub version: Option<String>,
    pub priority: Option<i32>,
    pub interfaces: HashMap<String, Kind>,
    pub optional: Vec<String>,
    /// The only exports that count, for a component that has more than it serves.
    pub exports: Option<Vec<String>>,
    pub asks: Asks,
    /// A section of its own, which only the plugin reads.
    #[serde(skip)]
    pub attachment: Option<String>,
}

impl Manifest {
    pub fn read(wasm: &[u8]) -> Result<Self, String> {
        let mut manifest = Self::default();
        let sections =
            sections::custom(wasm).map_err(|why| format!("it is corrupt ({why}); build it again"))?;
        for section in sections {
            if section.name() == ATTACHMENT {
                let text = str::from_utf8(section.data()).map_err(|_| "its attachment is not UTF-8")?;
                manifest.attachment = Some(text.to_owned());
            } else if section.name() == SECTION {
                manifest.add(section.data())?;
            }
        }
        Ok(manifest)
    }

    /// Linkers join sections of one name, so each section is a run of JSON objects to merge.
    pub fn add(&mut self, section: &[u8]) -> Result<(), String> {
        for part in serde_json::Deserializer::from_slice(section).into_iter() {
            self.merge(part.map_err(|error| format!("its manifest is invalid: {error}"))?);
        }
        Ok(())
    }

    pub fn merge(&mut self, part: Self) {
        self.name = part.name.or(self.name.take());
        self.version = part.version.or(self.version.take());
        self.priority = part.priority.or(self.priority);
        self.interfaces.extend(part.interfaces);
        self.optional.extend(part.optional);
        self.exports = part.exports.or(self.exports.take());
        self.asks.merge(part.asks);
        self.attachment = part.attachment.or(self.attachment.take());
    }
}
