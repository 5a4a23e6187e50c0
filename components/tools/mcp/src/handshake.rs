//! Finds out which era of the protocol a server speaks, and what it offers.

use serde_json::{Value, json};
use tenon_jsonrpc::{Failure, Fault};
use tenon_sdk::Scope;

use crate::content::items;
use crate::wire::Wire;

/// It has no handshake: each request says what the client is.
pub const CURRENT: &str = "2026-07-28";
/// The newest first.
const WITH_HANDSHAKE: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
const UNSUPPORTED_VERSION: i64 = -32022;
/// An older server may ignore the question. One that was only slow says so when it is sent `initialize`.
const PROBE_MS: u64 = 2_000;

pub struct Agreement {
    pub version: String,
    pub capabilities: Value,
    pub instructions: Option<String>,
}

impl Agreement {
    fn new(version: &str, mut answer: Value) -> Self {
        let instructions = answer["instructions"].as_str().filter(|text| !text.trim().is_empty());
        let instructions = instructions.map(crate::tool::shortened);
        Self { version: version.to_owned(), instructions, capabilities: answer["capabilities"].take() }
    }
}

fn identity() -> Value {
    json!({ "name": "tenon", "version": env!("CARGO_PKG_VERSION") })
}

/// Adds what every request of the current era carries.
pub fn stamped(mut params: Value) -> Value {
    params["_meta"] = json!({
        "io.modelcontextprotocol/protocolVersion": CURRENT,
        "io.modelcontextprotocol/clientCapabilities": {},
        "io.modelcontextprotocol/clientInfo": identity(),
    });
    params
}

pub async fn negotiate(scope: &Scope, wire: &Wire) -> Result<Agreement, Failure> {
    let mut probed = scope.within(PROBE_MS, discover(wire)).await.ok().flatten();
    if let Some(Err(Failure::Refused(fault))) = &probed
        && wants_current(fault)
    {
        probed = Some(discover(wire).await);
    }
    match probed {
        Some(Ok(Some(agreement))) => return Ok(agreement),
        Some(Err(lost @ Failure::Lost(_))) if wire.peer().is_closed() => return Err(lost),
        _ => {}
    }
    match initialize(wire).await {
        Err(Failure::Refused(fault)) if wants_current(&fault) => {
            discover(wire).await?.ok_or(Failure::Refused(fault))
        }
        Err(Failure::Refused(fault)) if fault.code == UNSUPPORTED_VERSION => {
            Err(unknown(&fault.data["supported"]))
        }
        outcome => outcome,
    }
}

fn wants_current(fault: &Fault) -> bool {
    fault.code == UNSUPPORTED_VERSION && has_current(&fault.data["supported"])
}

fn has_current(versions: &Value) -> bool {
    items(versions).iter().any(|version| version == CURRENT)
}

async fn discover(wire: &Wire) -> Result<Option<Agreement>, Failure> {
    wire.speak(Some(CURRENT));
    let answer = wire.request("server/discover", stamped(json!({})), Vec::new()).await?;
    Ok(has_current(&answer["supportedVersions"]).then(|| Agreement::new(CURRENT, answer)))
}

pub async fn initialize(wire: &Wire) -> Result<Agreement, Failure> {
    wire.speak(None);
    let params =
        json!({ "protocolVersion": WITH_HANDSHAKE[0], "capabilities": {}, "clientInfo": identity() });
    let answer = wire.request("initialize", params, Vec::new()).await?;
    let version = WITH_HANDSHAKE.into_iter().find(|known| answer["protocolVersion"] == *known);
    let version = version.ok_or_else(|| unknown(&answer["protocolVersion"]))?;
    wire.speak(Some(version));
    wire.notify("notifications/initialized").await?;
    Ok(Agreement::new(version, answer))
}

fn unknown(versions: &Value) -> Failure {
    Failure::Lost(format!("speaks the protocol version {versions}, which Tenon does not"))
}
