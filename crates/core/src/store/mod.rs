//! Where folded data is kept: immutable parts on a few shelves.

mod buffer;
mod cache;
mod column;
mod cursor;
mod extent;
mod hashes;
mod overlay;
mod pages;
mod part;
mod sieve;

use std::ops::RangeInclusive;

pub use buffer::Buffer;
pub use cache::{cache_size, set_cache_size};
pub use column::{Column, ColumnWriter, LONGEST};
pub use cursor::Cursor;
pub use extent::Body;
pub use hashes::Hashes;
pub use overlay::Overlay;
pub use part::{Part, PartId};
pub(crate) use part::{SEAL, decode, encode, seal, unseal};
pub use sieve::{Probe, Sieve};

use crate::Result;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shelf {
    /// Blocks that still hold their visitors' hashes, by day.
    OpenDays,
    /// Blocks of forgotten days, by day.
    Days,
    /// Segments of dictionaries, by field.
    Words,
    /// The bucket counter's calls, by the end of their span.
    Buckets,
    /// Piles of traits, exposures and loose measures, by topic.
    Notes,
}

impl Shelf {
    pub const ALL: [Self; 5] =
        [Self::OpenDays, Self::Days, Self::Words, Self::Buckets, Self::Notes];
}

/// One site's parts under one snapshot, with the changes made through it.
pub trait Store {
    /// In the order of their keys.
    fn list(&self, shelf: Shelf, keys: RangeInclusive<i64>) -> Result<Vec<Part>>;
    fn insert(&self, shelf: Shelf, part: &Part);
    fn delete(&self, shelf: Shelf, part: &Part);
    /// Lets the host end long work, which it does by unwinding.
    fn check_interrupts(&self);
}
