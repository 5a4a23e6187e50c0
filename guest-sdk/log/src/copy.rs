//! A new session that starts with the events of another log.

use serde_json::{Value, json};
use tenon_sdk::persistence::{self, Log};
use tenon_sdk::types::Copied;
use tenon_sdk::{Error, Result};
use uuid::Uuid;

use crate::header::HeaderLine;
use crate::inbox::SPLICED;
use crate::line::{self, Envelope, MAX_APPEND_BYTES};
use crate::{State, since_epoch};

const FRAME_BYTES: usize = 1 << 20;

pub struct Copy {
    log: Log,
    /// That of the lines so far. A line that a resume would refuse is refused here.
    state: State,
    unstored: String,
    remarks: Vec<String>,
}

/// Has `fill` write a session under a new id. A failure leaves no session behind.
pub async fn make(mut header: HeaderLine, fill: impl AsyncFnOnce(&mut Copy) -> Result<()>) -> Result<Copied> {
    header.id = format!("session-{}", Uuid::new_v4());
    let log = persistence::create(header.id.clone(), header.cwd.clone(), header.encode()?).await?;
    let mut copy = Copy { log, state: State::default(), unstored: String::new(), remarks: Vec::new() };
    let filled = async {
        fill(&mut copy).await?;
        copy.finish().await
    };
    if let Err(error) = filled.await {
        if let Err(error) = copy.log.delete().await {
            tenon_sdk::warn!("the unfinished session `{}` is still there: {error}", header.id);
        }
        return Err(error);
    }
    Ok(Copied { id: header.id, remarks: copy.remarks })
}

impl Copy {
    pub fn next_seq(&self) -> u64 {
        self.state.next_seq
    }

    pub async fn add(&mut self, text: &str) -> Result<()> {
        let refused = |seq, cause| Error::failed("CORRUPT", format!("event {seq} cannot be copied: {cause}"));
        if text.len() > MAX_APPEND_BYTES {
            return Err(refused(self.next_seq(), format!("it is over {MAX_APPEND_BYTES} bytes")));
        }
        self.state.apply(text).map_err(|cause| refused(self.state.next_seq, cause.to_string()))?;
        self.unstored.extend([text, "\n"]);
        if self.unstored.len() > FRAME_BYTES {
            self.log.append(std::mem::take(&mut self.unstored)).await?;
        }
        Ok(())
    }

    async fn finish(&mut self) -> Result<()> {
        // Input that was waiting belongs to the original, and must not run a second time here.
        let splice = self.state.last_events.get(SPLICED).map(|event| event.data.as_str());
        let splice: Value = splice.and_then(|data| serde_json::from_str(data).ok()).unwrap_or_default();
        if splice["kept"].is_object() || splice["inserted"].get(0).is_some() {
            self.add_event(SPLICED, json!({ "target": "next-turn", "start": 0, "inserted": [] })).await?;
            self.remarks
                .push("Input that was still waiting for a turn will not run in the new session.".into());
        }
        self.add_event("session/end-seed", json!({ "inherited": true })).await?;
        self.state.surface.digest()?;
        if self.unstored.is_empty() {
            Ok(())
        } else {
            self.log.append(std::mem::take(&mut self.unstored)).await
        }
    }

    async fn add_event(&mut self, kind: &str, data: Value) -> Result<()> {
        let data = line::raw(&data)?;
        let event = line::raw(&Envelope {
            kind: kind.into(),
            seq: self.next_seq(),
            time: since_epoch().as_millis() as u64,
            data: Some(&data),
            surface_op: None,
            surface_digest: None,
            text: "",
        })?;
        self.add(event.get()).await
    }
}
