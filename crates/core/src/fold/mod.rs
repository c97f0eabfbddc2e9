//! Folding: from the inbox's batches to blocks.
//!
//! A fold writes a block, or a few, for each day that it has hits for. It holds
//! the new hits and the day's earlier hits of the same visitors. It also takes
//! in the day's newest blocks while they are small beside it, so a day has few
//! blocks and a hit is rewritten only a few times.

mod intake;
mod writer;

use intake::Intake;
use writer::Writer;

use crate::{Result, archive::Archive, block::DayBlocks, buckets, field::Facet, time::Days};

/// How much of a returning visitor's earlier hits a fold needs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Earlier {
    Nothing,
    LastSeen,
    All,
}

/// What is to be folded, and why.
#[derive(Debug, Clone, Copy)]
pub struct Scope {
    days: Days,
    buckets: bool,
    earlier: Earlier,
    /// A reader's blocks last for one statement, so merging them would not pay.
    merges: bool,
}

impl Scope {
    pub const UPKEEP: Self =
        Self { days: Days::ALL, buckets: true, earlier: Earlier::All, merges: true };

    pub fn reading(days: Days) -> Self {
        Self { days, buckets: false, earlier: Earlier::All, merges: false }
    }

    /// Leaves the counters and the number of hits right, and nothing else.
    pub fn counting(days: Days) -> Self {
        Self { earlier: Earlier::Nothing, ..Self::reading(days) }
    }

    /// Leaves right the site's counters, the number of visitors and who is active, and nothing else.
    pub fn skimming(days: Days) -> Self {
        Self { earlier: Earlier::LastSeen, ..Self::reading(days) }
    }

    /// Words that are not needed are neither numbered nor stored.
    fn needs(self, facet: Facet) -> bool {
        match self.earlier {
            Earlier::Nothing => !facet.is_of_visit(),
            Earlier::LastSeen => facet == Facet::Action,
            Earlier::All => true,
        }
    }

    pub fn with_buckets(self) -> Self {
        Self { buckets: true, ..self }
    }
}

/// Takes one site's batches in the order of their stamps.
pub struct Fold<'a> {
    archive: &'a mut Archive,
    scope: Scope,
    intake: Intake,
}

impl<'a> Fold<'a> {
    pub fn new(archive: &'a mut Archive, scope: Scope) -> Self {
        Self { archive, scope, intake: Intake::default() }
    }

    pub fn add(&mut self, batch: &[u8]) -> Result<()> {
        self.intake.add(batch, self.scope)?;
        if self.intake.is_full() { self.round() } else { Ok(()) }
    }

    pub fn finish(mut self) -> Result<()> {
        self.round()
    }

    fn round(&mut self) -> Result<()> {
        let mut intake = std::mem::take(&mut self.intake);
        if intake.has_numbers_to_give() {
            let tuples = intake.number(&mut self.archive.dictionary)?;
            let mut days = Vec::from_iter(intake.days);
            // An import brings many days, and asking the store for each costs more than a small one.
            for near in days.chunk_by_mut(|(day, _), (next, _)| *next <= day.plus(31)) {
                let span = Days { first: near[0].0, last: near[near.len() - 1].0 };
                let mut stored = self.archive.days(span)?.into_iter().peekable();
                for (day, new) in near {
                    while stored.next_if(|blocks| blocks.day < *day).is_some() {}
                    let blocks = stored.next_if(|blocks| blocks.day == *day);
                    let blocks = blocks.unwrap_or_else(|| DayBlocks::empty(*day));
                    self.archive.store.check_interrupts();
                    Writer::new(self.archive, self.scope, &tuples, &blocks)
                        .write(std::mem::take(new))?;
                }
            }
        }
        intake.notes.fold(self.archive, self.scope.merges)?;
        buckets::fold(&*self.archive.store, intake.calls)
    }
}
