//! What can go wrong, in Postgres's manner: a lower-case message and a hint.

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The caller's mistake.
    #[error("{message}")]
    Invalid { message: String, hint: String },
    /// Stored bytes that no release of footfall wrote.
    #[error("stored data is corrupt: {0}")]
    Corrupt(&'static str),
    /// A report needs single hits of a day that has only totals.
    #[error("this report needs single hits, and {0} has only totals")]
    NoDetail(String),
}

impl Error {
    pub fn invalid(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::Invalid { message: message.into(), hint: hint.into() }
    }
}
