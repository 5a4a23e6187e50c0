//! What the host and a sandbox say to each other, as lines of JSON.
//!
//! Each command has a channel of its own. The host sends a [`Launch`] and then [`Order`]s. The
//! command's keeper answers with [`Started`], later with a [`Report`], and closes the channel once
//! nothing of the command is left.

use std::io;
use std::path::PathBuf;

use rustix::process::Signal;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncWrite, AsyncWriteExt};

use crate::Error;
use crate::process::Ending;

/// A command's channel and its input, then the reading and writing ends of its output, then of its
/// errors. A terminal's two sides stand for the ends of the output.
pub(crate) type Ends<Fd> = [Fd; 6];

#[derive(Serialize, Deserialize)]
pub(crate) struct Launch {
    pub program: String,
    pub arguments: Vec<String>,
    pub directory: PathBuf,
    pub environment: Vec<(String, String)>,
    /// Variables that the command must not inherit.
    pub withheld: Vec<String>,
    /// Its input is a terminal, which it is to control.
    pub in_terminal: bool,
}

pub(crate) type Started = Result<(), NotStarted>;

#[derive(Serialize, Deserialize)]
pub(crate) struct NotStarted(pub String);

impl From<NotStarted> for Error {
    fn from(NotStarted(reason): NotStarted) -> Self {
        Self::failed("SPAWN_FAILED", reason)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Report {
    pub ending: Ending,
    /// Lines that say what the sandbox undid, for the end of the command's errors.
    pub notices: String,
}

/// Sent as one byte.
#[derive(Clone, Copy)]
pub(crate) enum Order {
    Kill,
    /// The host has read all that it wants: discard whatever else is printed.
    Release,
    Signal(Signal),
}

impl Order {
    const RELEASE: u8 = u8::MAX;

    pub fn to_byte(self) -> u8 {
        match self {
            Self::Kill => 0,
            Self::Release => Self::RELEASE,
            Self::Signal(signal) => signal.as_raw() as u8,
        }
    }

    pub fn from_byte(byte: u8) -> Self {
        match byte {
            Self::RELEASE => Self::Release,
            _ => Signal::from_named_raw(byte.into()).map_or(Self::Kill, Self::Signal),
        }
    }
}

pub(crate) async fn send(to: &mut (impl AsyncWrite + Unpin), message: &impl Serialize) -> io::Result<()> {
    to.write_all(&encode(message)?).await
}

pub(crate) async fn receive<T: DeserializeOwned>(from: &mut (impl AsyncBufRead + Unpin)) -> io::Result<T> {
    let mut line = String::new();
    from.read_line(&mut line).await?;
    decode(&line)
}

#[cfg(target_os = "linux")]
pub(crate) fn send_blocking(mut to: impl io::Write, message: &impl Serialize) -> io::Result<()> {
    to.write_all(&encode(message)?)
}

/// Reads ahead, so the sender must wait for an answer before it sends more.
#[cfg(target_os = "linux")]
pub(crate) fn receive_blocking<T: DeserializeOwned>(from: impl io::Read) -> io::Result<T> {
    let mut line = String::new();
    io::BufRead::read_line(&mut io::BufReader::new(from), &mut line)?;
    decode(&line)
}

fn encode(message: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    Ok(line)
}

fn decode<T: DeserializeOwned>(line: &str) -> io::Result<T> {
    if line.is_empty() {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    Ok(serde_json::from_str(line)?)
}
