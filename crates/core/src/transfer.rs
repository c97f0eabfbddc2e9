//! Hits as `footfall import` sends them: raw, or with some of their fields already known.

use serde::{Deserialize, Serialize};

use crate::field::Facet;
use crate::hit::RawHit;
use crate::{Error, Result};

/// The first byte of every batch, so that a program and an extension that differ say so.
pub const VERSION: u8 = 1;

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub struct ImportedHit<'a> {
    /// Unix time.
    pub at: i64,
    #[serde(borrow)]
    pub raw: RawHit<'a>,
    /// Stands in for an address that is not known: one visitor within a day.
    pub session: &'a str,
    /// Facets to take as they stand, as `Values::joined` gives them. An empty one is classified.
    #[serde(borrow)]
    pub facets: [&'a str; Facet::COUNT],
    /// The names of the sensors that it counts in, as a JSON array. If empty, the URL decides.
    pub sensors: &'a str,
}

impl<'a> ImportedHit<'a> {
    pub fn pack(&self, out: &mut Vec<u8>) {
        postcard::to_io(self, out).expect("a vector takes any bytes");
    }

    /// The hits of a batch.
    pub fn unpack(batch: &'a [u8]) -> impl Iterator<Item = Result<Self>> {
        let mut rest = batch.strip_prefix(&[VERSION]);
        let mut is_over = false;
        std::iter::from_fn(move || {
            if is_over || rest.is_some_and(<[u8]>::is_empty) {
                return None;
            }
            let next = rest.and_then(|bytes| postcard::take_from_bytes(bytes).ok());
            (rest, is_over) = (next.as_ref().map(|next| next.1), next.is_none());
            Some(next.map(|next| next.0).ok_or_else(unreadable))
        })
    }
}

fn unreadable() -> Error {
    Error::invalid(
        "the batch of hits is unreadable",
        "Use the footfall program of the same version as the extension.",
    )
}
