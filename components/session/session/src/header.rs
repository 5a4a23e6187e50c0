//! The first line of a log.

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

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename = "session", rename_all = "camelCase")]
struct HeaderLine {
    format: String,
    version: u64,
    id: String,
    created_at: u64,
    cwd: String,
    agent_preset: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    parent_session: Option<String>,
    #[serde(default)]
    delegation_depth: u32,
}

pub fn encode(header: Header) -> Result<String> {
    line::encode(&HeaderLine {
        format: FORMAT.into(),
        version: VERSION,
        id: header.id,
        created_at: header.created_at_ms,
        cwd: header.cwd,
        agent_preset: header.preset,
        parent_session: header.parent,
        delegation_depth: header.delegation_depth,
    })
}

pub fn decode(id: &str, text: &str) -> Result<Header> {
    let text = text.trim_start_matches('\u{feff}');
    let stamp: Stamp = serde_json::from_str(text).map_err(|cause| line::corrupt(id, 1, cause))?;
    if stamp.format.as_deref() != Some(FORMAT) {
        let message = format!("the log of session `{id}` was not written by Tenon; start a new session");
        return Err(Error::failed("UNSUPPORTED_FORMAT", message));
    }
    if stamp.version > VERSION {
        let message = format!(
            "session `{id}` is in format version {}, and this Tenon reads version {VERSION}; upgrade Tenon",
            stamp.version
        );
        return Err(Error::failed("UNSUPPORTED_FORMAT", message));
    }
    let header: HeaderLine = serde_json::from_str(text).map_err(|cause| line::corrupt(id, 1, cause))?;
    Ok(Header {
        id: header.id,
        created_at_ms: header.created_at,
        cwd: header.cwd,
        preset: header.agent_preset,
        parent: header.parent_session,
        delegation_depth: header.delegation_depth,
    })
}
