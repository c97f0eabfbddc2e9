//! How many visitors are active, told without going through them.
//!
//! A day's newest open block notes by how much that number will change at each second to come.
//! A fold takes those notes over, and adds what its own hits change.

use std::{cmp::Reverse, ops::Range};

use super::{Block, DayBlocks, Row, Section, Sheet, Who, rule::VISIT_TIMEOUT};
use crate::{
    Result,
    store::{Shelf, decode, encode},
};

/// Hits with a longer one are left out, since every fold would write a note for each second of it.
const LONGEST_TIMEOUT: u32 = 3600;

#[derive(Clone, Copy)]
pub struct Change {
    second: u32,
    /// How many more stop being active than start.
    leaving: i32,
}

impl Sheet {
    /// Adds a visitor's rows to the turnover, or with a `weight` of -1 takes them out of it.
    pub fn count_stays(&mut self, who: Who, rows: Range<usize>, weight: i32) {
        let (now, rows) = (self.day.since_origin(self.touched), &self.rows[rows]);
        let mut changes = std::mem::take(&mut self.turnover);
        let mut count = |rows: &[Row]| {
            let mut until = 0;
            for row in rows {
                let timeout = self.action(row)[VISIT_TIMEOUT];
                let end = row.time.saturating_add(timeout);
                if end <= now.max(until) || timeout > LONGEST_TIMEOUT {
                    continue;
                }
                if until > 0 && row.time <= now.max(until) {
                    changes.pop();
                } else if row.time > now {
                    changes.push(Change { second: row.time, leaving: -weight });
                }
                changes.push(Change { second: end, leaving: weight });
                until = end;
            }
        };
        match who {
            Who::Nobody => {}
            // Each run of a bucket is a visitor.
            Who::Bucket(_) => self.visits(who, rows).for_each(count),
            _ => count(rows),
        }
        self.turnover = changes;
    }

    /// Counts the stays of all visitors, on a sheet that replaces none.
    pub fn count_all_stays(&mut self) {
        for (who, rows) in self.visitors.clone() {
            self.count_stays(who, rows, 1);
        }
    }

    /// Of the stays that were counted, those that cover the time when it was touched.
    pub fn active(&self) -> u64 {
        self.turnover.iter().map(|change| i64::from(change.leaving)).sum::<i64>() as u64
    }

    /// Adds the turnover that the day had before this sheet.
    pub fn take_turnover(&mut self, before: &Block) -> Result<()> {
        before.changes_after(self.touched, |change| self.turnover.push(change))
    }

    pub(super) fn write_turnover(&mut self, sections: &mut [Vec<u8>]) {
        let now = self.day.since_origin(self.touched);
        self.turnover.sort_by_key(|change| Reverse(change.second));
        let (mut bytes, mut later) = (Vec::new(), 0u32);
        for changes in self.turnover.chunk_by(|one, other| one.second == other.second) {
            let leaving = changes.iter().fold(0i32, |sum, it| sum.wrapping_add(it.leaving));
            let second = changes[0].second;
            if second > now && leaving != 0 {
                bytes = encode(&(later.wrapping_sub(second) as i32, leaving), bytes);
                later = second;
            }
        }
        sections[Section::Turnover.index()] = bytes;
    }
}

impl Block {
    /// The latest first.
    fn changes_after(&self, instant: i64, mut take: impl FnMut(Change)) -> Result<()> {
        let (now, bytes) =
            (self.day.since_origin(instant), self.part.section(Section::Turnover.index())?);
        let (mut rest, mut second) = (&bytes[..], 0u32);
        while !rest.is_empty() {
            let (earlier_by, leaving): (i32, i32) = decode(&mut rest)?;
            second = second.wrapping_sub(earlier_by as u32);
            if second <= now {
                break;
            }
            take(Change { second, leaving });
        }
        Ok(())
    }
}

impl DayBlocks {
    /// The block that has its turnover.
    pub fn newest_open(&self) -> Option<&Block> {
        self.with_detail().rfind(|block| block.shelf == Shelf::OpenDays)
    }

    /// Its active visitors, who are those yet to leave. `None` if its notes do not cover `now`.
    pub fn active(&self, now: i64) -> Result<Option<u64>> {
        let tells = |block: &Block| {
            let is_quiet = block.head.is_quiet(self.day.since_origin(now));
            let is_noted =
                block.shelf == Shelf::OpenDays && block.head.longest_timeout <= LONGEST_TIMEOUT;
            block.head.touched <= now && (is_noted || is_quiet)
        };
        if !self.with_detail().all(tells) {
            return Ok(None);
        }
        let mut active = 0;
        if let Some(block) = self.newest_open() {
            block.changes_after(now, |change| active += i64::from(change.leaving))?;
        }
        Ok(active.try_into().ok())
    }
}
