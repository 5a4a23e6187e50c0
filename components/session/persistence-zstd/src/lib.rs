//! Stores each session log as a journal of zstd frames.

mod layout;
mod names;

use tenon_sdk::exports::persistence::{Guest, GuestLog, Log};
use tenon_sdk::store::{self, Access, Journal};
use tenon_sdk::{Error, NoConfig, Plugin, Result};

struct Persistence;

tenon_sdk::plugin!(Persistence, exports: [persistence]);

impl Plugin for Persistence {
    type Config = NoConfig;
}

impl Guest for Persistence {
    type Log = Stored;

    async fn create(id: String, cwd: String, header_line: String) -> Result<Log> {
        let journal = store::open_journal(layout::new_path(&id, &cwd)?, Access::Create).await?;
        journal.append(format!("{}\n", header_line.trim_end())).await?;
        Ok(Log::new(Stored(journal)))
    }

    async fn open(id: String) -> Result<Log> {
        match store::open_journal(layout::find(&id).await?, Access::Append).await {
            Err(error) if error.code() == "LOCKED" => {
                let message =
                    format!("session `{id}` is in use by another run; let that end, or start a new session");
                Err(Error::failed("LOCKED", message))
            }
            opened => Ok(Log::new(Stored(opened?))),
        }
    }

    async fn header_line(id: String) -> Result<String> {
        let path = layout::find(&id).await?;
        let start = store::open_journal(path.clone(), Access::Read).await?.read().await?;
        let line = start.as_deref().and_then(|text| text.lines().next()).map(String::from);
        line.ok_or_else(|| {
            Error::failed(
                "CORRUPT",
                format!("the log of session `{id}` ({path}) has no header; start a new session"),
            )
        })
    }

    async fn ids(cwd: Option<String>) -> Result<Vec<String>> {
        layout::ids(cwd.as_deref()).await
    }
}

struct Stored(Journal);

impl GuestLog for Stored {
    async fn read(&self) -> Result<Option<String>> {
        self.0.read().await
    }

    async fn append(&self, lines: String) -> Result<()> {
        if !lines.ends_with('\n') {
            return Err(Error::failed("INVALID_LINES", "each line of a log must end with a line feed"));
        }
        self.0.append(lines).await
    }

    async fn dispose(_: Log) {}
}
