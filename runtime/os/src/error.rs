//! Failures as values that a plugin can show to a person or a model.

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// A grant, ceiling or budget forbids it. The text says what would allow it.
    #[error("{0}")]
    Denied(String),
    /// Whatever would do the work is missing or has gone.
    #[error("{0}")]
    Unavailable(String),
    #[error("cancelled")]
    Cancelled,
    /// `code` is for programs, `message` for people.
    #[error("{message}")]
    Failed { code: String, message: String },
}

impl Error {
    pub fn failed(code: &str, message: impl ToString) -> Self {
        Self::Failed { code: code.to_owned(), message: message.to_string() }
    }
}
