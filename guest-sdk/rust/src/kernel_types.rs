//! `tenon:kernel/types`. Written by hand so that an error displays as its message.

use std::fmt;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// JSON text, for data whose shape is open.
pub type Json = String;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// For programs, such as `FS_NOT_FOUND`.
    pub code: String,
    /// For people and models.
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    /// A grant, ceiling or budget forbids it. The text says what would allow it.
    Denied(String),
    /// The provider is missing, has gone or has failed.
    Unavailable(String),
    Cancelled,
    Failed(Fault),
}

impl Error {
    pub fn failed(code: impl Into<String>, message: impl Into<String>) -> Self {
        Self::Failed(Fault { code: code.into(), message: message.into() })
    }

    pub fn code(&self) -> &str {
        match self {
            Self::Denied(_) => "DENIED",
            Self::Unavailable(_) => "UNAVAILABLE",
            Self::Cancelled => "CANCELLED",
            Self::Failed(fault) => &fault.code,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Denied(message) | Self::Unavailable(message) => message,
            Self::Cancelled => "cancelled",
            Self::Failed(fault) => &fault.message,
        })
    }
}

impl std::error::Error for Error {}
