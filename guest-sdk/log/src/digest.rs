//! The hashes that tie each request to what was logged.

use sha2::{Digest, Sha256};
use tenon_sdk::Result;
use tenon_sdk::types::Message;

use crate::{LoggedMessage, line};

/// The digest of no messages.
pub const EMPTY: &str = "0000000000000000000000000000000000000000000000000000000000000000";

/// The digest of messages that end in `message`, given the digest of what comes before.
pub fn chain(digest: &str, message: &Message) -> Result<String> {
    let json = serde_json::to_vec(&LoggedMessage::new(message)?).map_err(line::invalid)?;
    Ok(format!("{:x}", Sha256::new().chain_update(digest).chain_update(json).finalize()))
}

/// The `hash` of `request/sent`. `header` is the JSON text of that field in `request/header`.
pub fn of_request(surface: &str, header: &str) -> String {
    let header = format!("{:x}", Sha256::digest(header));
    format!("{:x}", Sha256::new().chain_update(surface).chain_update(header).finalize())
}
