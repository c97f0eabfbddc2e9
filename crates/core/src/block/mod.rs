//! A block: some of one day's visitors, each with all of that day's hits.
//!
//! Rows are sorted by visitor and time, so counting distinct visits and
//! visitors takes one pass. When a visitor gets more hits, a newer block takes
//! the visitor whole and notes that it replaces the old rows. So what blocks
//! hold adds up, less what is replaced.

mod build;
mod counts;
mod day;
mod measures;
mod presence;
mod pull;
mod replaced;
mod section;
mod sheet;
mod totals;
mod turnover;

use std::cell::OnceCell;

pub use counts::{Counters, NO_HOUR, PageCount};
pub use day::DayBlocks;
pub use measures::{MEASURES, Measures};
pub use presence::Presence;
pub use pull::Puller;
pub use section::{Section, rule};
use serde::{Deserialize, Serialize};
pub use sheet::{Remap, Row, Sheet, Tuple, Who};
pub use totals::Totals;

use crate::{
    Error, Result,
    field::Facet,
    metrics::Metrics,
    store::{Buffer, Column, Cursor, Hashes, LONGEST, Part, Shelf, Sieve},
    time::Day,
};

/// Blocks are not merged beyond this, which bounds the memory of folds and scans.
pub const MOST_HITS: usize = 1 << 18;
pub(crate) const BROKEN: Error = Error::Corrupt("a block's columns do not fit together");

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Content {
    #[default]
    Detail,
    /// Totals of hits whose detail has expired.
    Expired,
    /// Totals that never had hits behind them.
    Imported,
}

/// What some whole visitors amount to.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sum {
    pub metrics: Metrics,
    /// How many of the visitors have an id.
    pub identified: u64,
}

impl Sum {
    pub fn add(&mut self, other: Self) {
        self.metrics += other.metrics;
        self.identified += other.identified;
    }

    pub fn subtract(&mut self, other: Self) {
        self.metrics -= other.metrics;
        self.identified = self.identified.saturating_sub(other.identified);
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Head {
    pub content: Content,
    /// Higher in newer blocks of the day.
    pub sequence: u32,
    /// When hits were last folded into it.
    pub touched: i64,
    pub sum: Sum,
    pub counters: Counters,
    /// The rows of each facet's table.
    pub tuples: [u32; Facet::COUNT],
    pub first_time: u32,
    pub last_time: u32,
    pub longest_timeout: u32,
    /// For totals: each dimension with the number of its rows.
    pub dimensions: Vec<(String, u32)>,
}

pub struct Block {
    pub day: Day,
    pub shelf: Shelf,
    pub part: Part,
    pub head: Head,
    /// What it holds that no newer block of its [`DayBlocks`] replaces.
    pub live: Sum,
    replaces: OnceCell<replaced::Counts>,
    replaced: OnceCell<Column>,
}

impl Block {
    pub fn open(shelf: Shelf, part: Part) -> Result<Self> {
        let head: Head = part.value(0)?;
        // Scans size their memory by these.
        let Metrics { visitors, visits, pageviews, events, .. } = head.sum.metrics;
        let counts = [visitors, visits, pageviews, events, head.sum.identified];
        if head.content == Content::Detail && counts.iter().any(|count| *count > LONGEST as u64) {
            return Err(BROKEN);
        }
        Ok(Self {
            day: Day(part.key() as i32),
            shelf,
            live: head.sum,
            head,
            part,
            replaces: OnceCell::new(),
            replaced: OnceCell::new(),
        })
    }

    pub fn has_detail(&self) -> bool {
        self.head.content == Content::Detail
    }

    pub fn hits(&self) -> usize {
        self.head.sum.metrics.hits() as usize
    }

    pub fn visitors(&self) -> usize {
        self.head.sum.metrics.visitors as usize
    }

    /// The visitors without an id, who come first.
    pub fn anonymous(&self) -> usize {
        self.visitors().saturating_sub(self.head.sum.identified as usize)
    }

    pub fn column(&self, section: Section) -> Result<Column> {
        let bytes = self.part.section(section.index())?;
        match section {
            Section::Field(field) if bytes.is_empty() => {
                Column::of_zeros(self.head.tuples[field.facet() as usize] as usize)
            }
            _ => Column::open(bytes),
        }
    }

    /// For reading some of a column's values.
    pub fn cursor(&self, section: Section) -> Result<Cursor> {
        match Cursor::by_pages(&self.part, section.index())? {
            Some(cursor) => Ok(cursor),
            None => Ok(self.column(section)?.cursor()),
        }
    }

    pub fn decode(&self, section: Section) -> Result<Buffer> {
        self.column(section)?.decode()
    }

    pub fn hashes(&self) -> Result<Hashes> {
        self.part.section(Section::Hashes.index()).map(Hashes::new)
    }

    pub fn sieve(&self) -> Result<Sieve> {
        self.part.section(Section::Sieve.index()).map(Sieve::new)
    }

    /// The dictionary numbers of its visitors' ids, rising.
    pub fn ids(&self) -> Result<Buffer> {
        let count = self.head.sum.identified as usize;
        if count == 0 {
            return Ok(Buffer::of_length(0));
        }
        let identities = self.decode(Section::Identity)?;
        let identities = &identities[identities.len().checked_sub(count).ok_or(BROKEN)?..];
        let first = Who::Id(0).identity();
        Ok(Buffer::collect(identities.iter().map(|identity| identity.wrapping_sub(first))))
    }
}
