//! A hit as the caller gives it, and what became of it.

/// The arguments of `record_hit` but for the site and the time. An empty
/// string is a missing value.
#[derive(Debug, Default, Clone, Copy, serde::Serialize, serde::Deserialize)]
pub struct RawHit<'a> {
    pub url: &'a str,
    pub referrer: &'a str,
    pub ip: &'a str,
    pub user_agent: &'a str,
    pub visitor: &'a str,
    pub event: &'a str,
    /// JSON text.
    pub props: &'a str,
    pub country: &'a str,
    pub language: &'a str,
    pub region: &'a str,
    pub city: &'a str,
    pub screen: &'a str,
}

/// The order is part of the stored format.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
pub enum Outcome {
    Recorded,
    Bot,
    IgnoredNetwork,
    BlockedReferrer,
    WrongHost,
    InvalidUrl,
    InvalidTime,
    TooLarge,
    InvalidIp,
    UnknownSite,
    MissingVisitor,
    InvalidMeasures,
    UnknownExperiment,
    UnknownVariant,
}

impl Outcome {
    pub fn name(self) -> &'static str {
        match self {
            Self::Recorded => "recorded",
            Self::Bot => "bot",
            Self::IgnoredNetwork => "ignored_network",
            Self::BlockedReferrer => "blocked_referrer",
            Self::WrongHost => "wrong_host",
            Self::InvalidUrl => "invalid_url",
            Self::InvalidTime => "invalid_time",
            Self::TooLarge => "too_large",
            Self::InvalidIp => "invalid_ip",
            Self::UnknownSite => "unknown_site",
            Self::MissingVisitor => "missing_visitor",
            Self::InvalidMeasures => "invalid_measures",
            Self::UnknownExperiment => "unknown_experiment",
            Self::UnknownVariant => "unknown_variant",
        }
    }
}
