//! Standard input: the task itself, or what the task is about.

use tenon_sdk::console::{self, Channel};
use tenon_sdk::futures::FutureExt;
use tenon_sdk::futures::channel::oneshot;
use tenon_sdk::futures::future::Shared;
use tenon_sdk::types::Message;
use tenon_sdk::{Error, Result, scopes, spawn_local};

use crate::usage;

const MAX_BYTES: usize = 4 << 20;
/// Enough to learn of what is there already. An idle pipe costs no more than this.
const GLANCE_MS: u64 = 3;

/// What is piped in beside a task. Whoever started Tenon may hold the pipe open and never write to it,
/// so its end is awaited only once something has come.
pub struct Piped {
    first: Shared<oneshot::Receiver<Vec<u8>>>,
}

impl Piped {
    pub async fn listen() -> Self {
        let (sender, first) = oneshot::channel();
        spawn_local(async { drop(sender.send(console::read().await.unwrap_or_default())) });
        let piped = Self { first: first.shared() };
        scopes::own().within(GLANCE_MS, piped.begun()).await.ok();
        piped
    }

    pub async fn begun(&self) {
        self.first.clone().await.ok();
    }

    /// Something has come, if only the end.
    pub fn has_begun(&self) -> bool {
        self.begun().now_or_never().is_some()
    }

    pub async fn finish(self) -> Result<Option<Message>> {
        match self.first.await.map_err(|_| Error::Cancelled)? {
            first if first.is_empty() => Ok(None),
            first => Ok(as_material(&read_on(first).await?)),
        }
    }
}

pub async fn whole() -> Result<String> {
    if console::is_terminal(Channel::Stdin) {
        console::write(Channel::Stderr, "Type the task, then Ctrl-D on a line of its own.\n".into()).await?;
    }
    read_on(Vec::new()).await
}

/// A message of its own, since nothing in a log or a diff is a command or a mention of a file.
pub fn as_material(text: &str) -> Option<Message> {
    let wrapped = || format!("The user piped this in with the task:\n<stdin>\n{text}\n</stdin>");
    (!text.trim().is_empty()).then(|| Message::user("stdin", wrapped()))
}

async fn read_on(mut bytes: Vec<u8>) -> Result<String> {
    loop {
        let more = console::read().await?;
        if more.is_empty() {
            break;
        }
        bytes.extend(more);
        if bytes.len() > MAX_BYTES {
            let limit = MAX_BYTES >> 20;
            return Err(usage(format!(
                "standard input is over {limit} MiB; save it as a file for the agent to read"
            )));
        }
    }
    let text = String::from_utf8(bytes).map_err(|_| usage("standard input is not UTF-8 text"))?;
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").trim_end_matches('\n').into())
}
