//! Writes one day's new hits into blocks, each with its visitors' earlier hits.

use super::{
    Earlier, Scope,
    intake::{NewDay, NewHit, NewTuples},
};
use crate::{
    Result,
    archive::Archive,
    block::{Block, Content, DayBlocks, MOST_HITS, Puller, Remap, Row, Sheet, Who},
    field::Facet,
    store::{Probe, Shelf, Store},
};

/// The new hits of a visitor who has not been found yet.
struct Waiting<'a> {
    hits: &'a [NewHit],
    probe: Probe,
}

impl<'a> Waiting<'a> {
    fn new(hits: &'a [NewHit]) -> Self {
        Self { hits, probe: hits[0].who.hash().map(Probe::new).unwrap_or_default() }
    }
}

pub(super) struct Writer<'a> {
    archive: &'a Archive,
    scope: Scope,
    tuples: &'a NewTuples,
    /// The day as the fold found it.
    stored: &'a DayBlocks,
    /// The day as it is, once a block has been written.
    current: Option<DayBlocks>,
    sheet: Sheet,
    remaps: [Remap; Facet::COUNT],
    /// The new rows of the visitor in hand.
    rows: Vec<Row>,
}

impl<'a> Writer<'a> {
    pub fn new(
        archive: &'a Archive,
        scope: Scope,
        tuples: &'a NewTuples,
        stored: &'a DayBlocks,
    ) -> Self {
        let (sheet, remaps) = (new_sheet(archive, stored), tuples.remaps());
        Self { archive, scope, tuples, stored, current: None, sheet, remaps, rows: Vec::new() }
    }

    /// Goes block by block, so that what is read of one stays in the processor's cache.
    pub fn write(mut self, mut new: NewDay) -> Result<()> {
        self.sheet.counters = new.counters;
        new.hits.sort_by_key(|hit| hit.who);
        let visitors = new.hits.chunk_by(|one, other| one.who == other.who);
        let mut waiting = Vec::from_iter(visitors.map(Waiting::new));
        let mut hashes = 0;
        // The newest block that has a visitor has the live rows.
        for block in self.stored.with_detail().rev() {
            if waiting.is_empty() || self.scope.earlier == Earlier::Nothing {
                break;
            }
            self.archive.store.check_interrupts();
            hashes += block.anonymous();
            self.add_returning(block, &mut waiting, hashes)?;
        }
        for Waiting { hits, .. } in waiting {
            self.make_room(0)?;
            self.add_visitor(hits, |_, _| Ok(()))?;
        }
        self.write_block(0)
    }

    /// Takes the visitors that `block` has out of those that wait. With the newer blocks it has so many `hashes`.
    fn add_returning(
        &mut self,
        block: &Block,
        waiting: &mut Vec<Waiting>,
        hashes: usize,
    ) -> Result<()> {
        let likely = block.sieve()?.sift(waiting.iter().map(|visitor| visitor.probe));
        if likely.is_empty() {
            return Ok(());
        }
        let mut puller = Puller::searching(block, hashes)?;
        let (earlier, now) = (self.scope.earlier, self.archive.now);
        for index in likely {
            let who = waiting[index].hits[0].who;
            let visitors = puller.find(who)?;
            if visitors.is_empty() {
                continue;
            }
            let hits = std::mem::take(&mut waiting[index].hits);
            if self.make_room(block.head.sequence + 1)? {
                puller = Puller::searching(block, hashes)?;
            }
            // A new hit can join two runs of a bucket, which only their hits can tell.
            let skims = earlier == Earlier::LastSeen && !matches!(who, Who::Bucket(_));
            self.add_visitor(hits, |new, sheet| {
                // An erase may have left runs of a bucket apart that would join if measured together.
                for visitor in visitors {
                    let start = sheet.rows.len();
                    if !(skims && puller.skim(visitor, new, now, sheet)?) {
                        puller.pull(visitor, |_| true, sheet)?;
                    }
                    sheet.replace(block.part.id(), visitor, who, start);
                }
                Ok(())
            })?;
        }
        waiting.retain(|visitor| !visitor.hits.is_empty());
        Ok(())
    }

    /// `pull_earlier` is given the visitor's first new row.
    fn add_visitor(
        &mut self,
        hits: &[NewHit],
        pull_earlier: impl FnOnce(Row, &mut Sheet) -> Result<()>,
    ) -> Result<()> {
        let (start, sheet) = (self.sheet.rows.len(), &mut self.sheet);
        self.rows.clear();
        for hit in hits {
            self.rows.push(row_of(hit, self.tuples, &mut self.remaps, sheet)?);
        }
        pull_earlier(self.rows[0], sheet)?;
        let first_new = sheet.rows.len();
        sheet.rows.extend(&self.rows);
        sheet.count_from(first_new, &self.archive.dictionary)?;
        sheet.end_visitor(hits[0].who, start);
        sheet.count_stays(hits[0].who, start..sheet.rows.len(), 1);
        Ok(())
    }

    /// Starts a new sheet if this one is full, and says whether it was. Visitors' earlier
    /// hits may be many more than the new.
    fn make_room(&mut self, searched_from: u32) -> Result<bool> {
        let is_full = self.sheet.rows.len() >= MOST_HITS;
        if is_full {
            self.archive.store.check_interrupts();
            self.write_block(searched_from)?;
            self.current = Some(DayBlocks::of(&*self.archive.store, self.stored.day)?);
            self.remaps = self.tuples.remaps();
        }
        Ok(is_full)
    }

    /// Blocks before the sequence `searched_from` may have visitors who wait, and so must stay.
    fn write_block(&mut self, searched_from: u32) -> Result<()> {
        let (day, store) = (self.current.as_ref().unwrap_or(self.stored), &*self.archive.store);
        let mut sheet = std::mem::replace(&mut self.sheet, new_sheet(self.archive, day));
        if let Some(before) = day.newest_open() {
            sheet.take_turnover(before)?;
        }
        for block in day.with_detail().filter(|block| block.live != block.head.sum) {
            let sum = &mut sheet.replaces.entry(block.part.id()).or_default().sum;
            sum.add(block.head.sum);
            sum.subtract(block.live);
        }
        for block in day.with_detail().rev().filter(|block| block.head.sequence >= searched_from) {
            if self.takes_in(block, &sheet) {
                take_in(block, day, &mut sheet, store)?;
            }
        }
        store.insert(Shelf::OpenDays, &sheet.build(Content::Detail, day.next_sequence())?);
        Ok(())
    }

    fn takes_in(&self, block: &Block, sheet: &Sheet) -> bool {
        const ALWAYS_SMALL: usize = 256;
        let replaced = sheet.replaces.get(&block.part.id()).map_or(0, |it| it.sum.metrics.hits());
        let (live, rows) = (block.hits().saturating_sub(replaced as usize), sheet.rows.len());
        let is_small = live <= (2 * rows).max(ALWAYS_SMALL) && live + rows <= MOST_HITS;
        let is_mostly_replaced = live < block.hits() / 2 && live + rows <= 2 * MOST_HITS;
        // One visitor with very many hits would leave a large copy behind in every round.
        let is_left_over = live <= rows / 8 && block.hits() > 2 * live.max(MOST_HITS / 16);
        block.shelf == Shelf::OpenDays
            && self.scope.earlier == Earlier::All
            && (is_left_over || self.scope.merges && (is_small || is_mostly_replaced))
    }
}

fn new_sheet(archive: &Archive, day: &DayBlocks) -> Sheet {
    Sheet { touched: archive.now, ..Sheet::new(day.day) }
}

fn row_of(hit: &NewHit, new: &NewTuples, remaps: &mut [Remap], sheet: &mut Sheet) -> Result<Row> {
    let mut tuples = hit.facets;
    for (facet, tuple) in Facet::ALL.into_iter().zip(&mut tuples) {
        let (table, place) = (&new.0[facet as usize], *tuple);
        *tuple =
            remaps[facet as usize].get(place, || Ok(sheet.intern(facet, table[place as usize])))?;
    }
    let [page, action, traits @ ..] = tuples;
    sheet.traits.push(traits);
    Ok(Row { time: hit.time, page, action, traits: sheet.traits.len() as u32 - 1, measures: 0 })
}

/// Moves all that a block stands for onto the sheet, and deletes it.
fn take_in(block: &Block, day: &DayBlocks, sheet: &mut Sheet, store: &dyn Store) -> Result<()> {
    let mut puller = Puller::new(block)?;
    puller.pull_live(day, |_| true, sheet)?;
    puller.pull_counters(sheet)?;
    for older in day.with_detail().take_while(|older| older.head.sequence < block.head.sequence) {
        let visitors = block.replaced_in(older.part.id())?;
        if !visitors.is_empty() {
            sheet.replaces.entry(older.part.id()).or_default().visitors.extend(&*visitors);
        }
    }
    store.delete(block.shelf, &block.part);
    Ok(())
}
