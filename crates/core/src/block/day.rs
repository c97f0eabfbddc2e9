//! The blocks of one day, and which of their rows still count.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::{BROKEN, Block, Section};
use crate::{
    Result,
    metrics::Metrics,
    store::{Shelf, Store},
    time::{Day, Days},
};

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
        by_day.into_iter().map(|(day, blocks)| Self::new(day, blocks)).collect()
    }

    pub fn new(day: Day, mut blocks: Vec<Block>) -> Result<Self> {
        blocks.sort_by_key(|block| block.head.sequence);
        if let Some(newest @ 1..) = blocks.iter().rposition(Block::has_detail) {
            let replaced = HashMap::from_iter(blocks[newest].replaced_sums()?);
            for block in &mut blocks[..newest] {
                block.live.subtract(replaced.get(&block.part.id()).copied().unwrap_or_default());
            }
        }
        Ok(Self { day, blocks })
    }

    pub fn empty(day: Day) -> Self {
        Self { day, blocks: Vec::new() }
    }

    pub fn of(store: &dyn Store, day: Day) -> Result<Self> {
        Ok(Self::list(store, Days::only(day))?.pop().unwrap_or(Self::empty(day)))
    }

    pub fn next_sequence(&self) -> u32 {
        self.blocks.last().map_or(0, |block| block.head.sequence + 1)
    }

    pub fn with_detail(&self) -> impl DoubleEndedIterator<Item = &Block> {
        self.blocks.iter().filter(|block| block.has_detail())
    }

    /// The metrics of the whole day.
    pub fn total(&self) -> Metrics {
        let mut total = Metrics::default();
        self.blocks.iter().for_each(|block| total += block.live.metrics);
        total
    }

    /// What the counters say, which is right even where a fold has only skimmed.
    pub fn pageviews(&self) -> u64 {
        self.blocks.iter().flat_map(|block| block.head.counters.hours).sum()
    }

    /// For each visitor of `block`, and for nobody after them, whether its rows still count.
    pub fn live_visitors(&self, block: &Block) -> Result<Vec<bool>> {
        if block.column(Section::Identity)?.len() != block.visitors() {
            return Err(BROKEN);
        }
        let mut live = vec![true; block.visitors() + 1];
        for newer in self.blocks.iter().filter(|it| it.head.sequence > block.head.sequence) {
            for visitor in &*newer.replaced_in(block.part.id())? {
                *live.get_mut(*visitor as usize).ok_or(BROKEN)? = false;
            }
        }
        Ok(live)
    }
}
