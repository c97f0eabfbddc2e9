//! A block: some of one day's visitors, each with all of that day's hits.
//!
//! Rows are sorted by visitor and time, so counting distinct visits and
//! visitors takes one pass. When a visitor gets more hits, a newer block takes
//! the visitor whole and notes that it replaces the old rows. So what blocks
//! hold adds up, less what is replaced.

mod build;
mod counts;
mod measures;
mod pull;
mod sheet;
mod totals;

use std::collections::BTreeMap;

pub use counts::{NO_HOUR, PageCount, Tally};
pub use measures::{MEASURES, Measures};
pub use pull::Puller;
use serde::{Deserialize, Serialize};
pub use sheet::{Remap, Row, Sheet, Tuple, Who};
pub use totals::Totals;

use crate::{
    Error, Result,
    field::{Facet, Field},
    metrics::Metrics,
    store::{Buffer, Column, Hashes, LONGEST, Part, PartId, Shelf, Store},
    time::{Day, Days},
};

/// Blocks are not merged beyond this, which bounds the memory of folds and scans.
pub const MOST_HITS: usize = 1 << 18;
/// In the identity column, 0 is a visitor of one day, then come the buckets,
/// and an id is its number in the dictionary plus this.
pub const LAST_BUCKET: u32 = 256;
pub(crate) const BROKEN: Error = Error::Corrupt("a block's columns do not fit together");

/// Where an action's tuple keeps the hit's [`Rules`](crate::inbox::Rules), after its fields.
pub mod rule {
    /// The zone's offset plus a day.
    pub const SHIFT: usize = 3;
    pub const VISIT_TIMEOUT: usize = 4;
    pub const BUCKET_TIMEOUT: usize = 5;
}

/// The numbers in a facet's tuples.
pub fn width(facet: Facet) -> usize {
    if facet == Facet::Action { rule::BUCKET_TIMEOUT + 1 } else { facet.fields().len() }
}

/// The sections of a block after its head.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Section {
    /// Of the first visitors, until the day is forgotten.
    Hashes,
    /// For each visitor; rising.
    Identity,
    /// For each visit. A hit of nobody's stands as a visit of a visitor past the last.
    Visitor,
    /// For each visit, and once more for the end.
    FirstHit,
    Seconds,
    Events,
    /// For each hit, in seconds from [`Day::origin`].
    Time,
    /// For each hit or visit, its row in the facet's table.
    Tuple(Facet),
    /// One column of a facet's table.
    Table(Facet, usize),
    PageViews,
    PageHours,
    Hour,
    HourViews,
    SensorHours,
    Replaced,
    Totals(usize),
    /// For each hit, where the block has any measures.
    Measure(usize),
}

impl Section {
    const TABLES: usize = 14;
    const AFTER_TABLES: usize = Self::TABLES + Field::COUNT + 3;
    const AFTER_TOTALS: usize = Self::AFTER_TABLES + 6 + totals::COLUMNS;
    pub const COUNT: usize = Self::AFTER_TOTALS + MEASURES;

    pub fn of_field(field: Field) -> Self {
        Self::Table(field.facet(), field.position())
    }

    pub fn index(self) -> usize {
        match self {
            Self::Hashes => 1,
            Self::Identity => 2,
            Self::Visitor => 3,
            Self::FirstHit => 4,
            Self::Seconds => 5,
            Self::Events => 6,
            Self::Time => 7,
            Self::Tuple(facet) => 8 + facet as usize,
            Self::Table(facet, position) => {
                let before: usize = Facet::ALL[..facet as usize].iter().copied().map(width).sum();
                Self::TABLES + before + position
            }
            Self::PageViews => Self::AFTER_TABLES,
            Self::PageHours => Self::AFTER_TABLES + 1,
            Self::Hour => Self::AFTER_TABLES + 2,
            Self::HourViews => Self::AFTER_TABLES + 3,
            Self::SensorHours => Self::AFTER_TABLES + 4,
            Self::Replaced => Self::AFTER_TABLES + 5,
            Self::Totals(column) => Self::AFTER_TABLES + 6 + column,
            Self::Measure(kind) => Self::AFTER_TOTALS + kind,
        }
    }
}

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

    fn subtract(&mut self, other: Self) {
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
    pub tally: Tally,
    /// What it replaces in each older block. The `Replaced` section lists those visitors in turn.
    pub replaces: Vec<(PartId, Sum)>,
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
        Ok(Self { day: Day(part.key() as i32), shelf, head, part })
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
        Column::open(self.part.section(section.index())?)
    }

    pub fn decode(&self, section: Section) -> Result<Buffer> {
        self.column(section)?.decode()
    }

    pub fn hashes(&self) -> Result<Hashes> {
        self.part.section(Section::Hashes.index()).map(Hashes)
    }

    /// The dictionary numbers of its visitors' ids, rising.
    pub fn ids(&self) -> Result<Buffer> {
        let count = self.head.sum.identified as usize;
        if count == 0 {
            return Ok(Buffer::of_length(0));
        }
        let identities = self.decode(Section::Identity)?;
        let identities = &identities[identities.len().checked_sub(count).ok_or(BROKEN)?..];
        Ok(Buffer::collect(identities.iter().map(|identity| identity.wrapping_sub(LAST_BUCKET))))
    }

    /// The visitors that it replaces in `older`.
    pub fn replaced_in(&self, older: PartId) -> Result<Vec<u32>> {
        let mut start = 0;
        for (id, sum) in &self.head.replaces {
            let end = start + sum.metrics.visitors as usize;
            if *id == older {
                let mut visitors = self.column(Section::Replaced)?.cursor();
                return (start..end).map(|index| visitors.get(index)).collect();
            }
            start = end;
        }
        Ok(Vec::new())
    }
}

/// All that is stored for one day, oldest block first.
pub struct DayBlocks {
    pub day: Day,
    pub blocks: Vec<Block>,
}

impl DayBlocks {
    /// Those of `days` that have any block.
    pub fn list(store: &dyn Store, days: Days) -> Result<Vec<Self>> {
        let mut by_day = BTreeMap::<Day, Vec<Block>>::new();
        for shelf in [Shelf::Days, Shelf::OpenDays] {
            for part in store.list(shelf, days.first.0.into()..=days.last.0.into())? {
                let block = Block::open(shelf, part)?;
                by_day.entry(block.day).or_insert_with(|| Vec::with_capacity(1)).push(block);
            }
        }
        let in_order = |(day, mut blocks): (Day, Vec<Block>)| {
            blocks.sort_by_key(|block| block.head.sequence);
            Self { day, blocks }
        };
        Ok(by_day.into_iter().map(in_order).collect())
    }

    pub fn of(store: &dyn Store, day: Day) -> Result<Self> {
        Ok(Self::list(store, Days::only(day))?.pop().unwrap_or(Self { day, blocks: Vec::new() }))
    }

    pub fn next_sequence(&self) -> u32 {
        self.blocks.last().map_or(0, |block| block.head.sequence + 1)
    }

    pub fn with_detail(&self) -> impl DoubleEndedIterator<Item = &Block> {
        self.blocks.iter().filter(|block| block.has_detail())
    }

    /// What `block` holds that no newer one replaces.
    pub fn live_sum(&self, block: &Block) -> Sum {
        let mut sum = block.head.sum;
        let replaced = self.blocks.iter().flat_map(|newer| &newer.head.replaces);
        replaced.filter(|(id, _)| *id == block.part.id()).for_each(|(_, gone)| sum.subtract(*gone));
        sum
    }

    /// The metrics of the whole day.
    pub fn total(&self) -> Metrics {
        let mut total = Metrics::default();
        self.blocks.iter().for_each(|block| total += self.live_sum(block).metrics);
        total
    }

    /// For each visitor of `block`, and for nobody after them, whether its rows still count.
    pub fn live_visitors(&self, block: &Block) -> Result<Vec<bool>> {
        if block.column(Section::Identity)?.len() != block.visitors() {
            return Err(BROKEN);
        }
        let mut live = vec![true; block.visitors() + 1];
        for newer in &self.blocks {
            for visitor in newer.replaced_in(block.part.id())? {
                *live.get_mut(visitor as usize).ok_or(BROKEN)? = false;
            }
        }
        Ok(live)
    }
}
