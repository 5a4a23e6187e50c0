//! The first line of a log.

use std::ops::Not;

use serde::{Deserialize, Serialize};
use tenon_sdk::types::Header;
use tenon_sdk::{Error, Result};

use crate::line;

const FORMAT: &str = "tenon";
const VERSION: u64 = 1;

/// The part that every version of the format keeps.
#[derive(Deserialize)]
struct Stamp {
    format: Option<String>,
    version: u64,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "type", rename = "session", rename_all = "camelCase")]
pub struct HeaderLine {
    format: String,
    version: u64,
    pub id: String,
    pub created_at: u64,
    pub cwd: String,
    pub agent_preset: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent_session: Option<String>,
    #[serde(default)]
    pub delegation_depth: u32,
    /// It starts with a copy of its parent's events.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub is_seeded: bool,
    /// The id that it had before it was imported.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub imported_from: Option<String>,
}

impl HeaderLine {
    pub fn decode(id: &str, text: &str) -> Result<Self> {
        let text = text.trim_start_matches('\u{feff}');
        let damaged = |cause| {
            let message =
                format!("the header of session `{id}` is damaged ({cause}); its log was left as it is");
            Error::failed("CORRUPT", message)
        };
        let stamp: Stamp = serde_json::from_str(text).map_err(damaged)?;
        if stamp.format.as_deref() != Some(FORMAT) {
            let message =
                format!("the log of session `{id}` was not written by Tenon; try `tenon session import`");
            return Err(Error::failed("UNSUPPORTED_FORMAT", message));
        }
        if stamp.version > VERSION {
            let message = format!(
                "session `{id}` is in format version {}, and this Tenon reads version {VERSION}; upgrade Tenon",
                stamp.version
            );
            return Err(Error::failed("UNSUPPORTED_FORMAT", message));
        }
        serde_json::from_str(text).map_err(damaged)
    }

    pub fn encode(&self) -> Result<String> {
        line::encode(self)
    }
}

impl From<Header> for HeaderLine {
    fn from(header: Header) -> Self {
        Self {
            format: FORMAT.into(),
            version: VERSION,
            imported_from: header.imported.then(|| header.id.clone()),
            id: header.id,
            created_at: header.created_at_ms,
            cwd: header.cwd,
            agent_preset: header.preset,
            parent_session: header.parent,
            delegation_depth: header.delegation_depth,
            is_seeded: false,
        }
    }
}

impl From<HeaderLine> for Header {
    fn from(line: HeaderLine) -> Self {
        Self {
            id: line.id,
            created_at_ms: line.created_at,
            cwd: line.cwd,
            preset: line.agent_preset,
            parent: line.parent_session,
            delegation_depth: line.delegation_depth,
            imported: line.imported_from.is_some(),
        }
    }
}
