//! What has been read and not yet sent.

use std::collections::BTreeMap;
use std::ops::Range;

use footfall_core::transfer::ImportedHit;

use crate::ledger::Print;

#[derive(Debug, Default)]
pub struct Batch {
    /// The hits, one after another, as `footfall.import_hits` takes them.
    packed: Vec<u8>,
    ends: Vec<usize>,
    pub prints: Vec<Print>,
    /// Lines that gave no hit, by reason.
    pub skipped: BTreeMap<&'static str, u64>,
    /// The number of each bad line, with the cause.
    pub bad: Vec<(u64, String)>,
}

impl Batch {
    pub(crate) fn push(&mut self, hit: &ImportedHit, print: Print) {
        hit.pack(&mut self.packed);
        self.ends.push(self.packed.len());
        self.prints.push(print);
    }

    pub fn skip(&mut self, reason: &'static str) {
        *self.skipped.entry(reason).or_default() += 1;
    }

    /// Copies the other's hits, and nothing else, to the end of this one's.
    pub fn add_hits(&mut self, other: &Self) {
        self.ends.extend(other.ends.iter().map(|end| end + self.packed.len()));
        self.packed.extend_from_slice(&other.packed);
        self.prints.extend_from_slice(&other.prints);
    }

    pub fn clear(&mut self) {
        self.packed.clear();
        self.ends.clear();
        self.prints.clear();
    }

    pub fn size(&self) -> usize {
        self.packed.len()
    }

    pub fn packed(&self, hits: Range<usize>) -> &[u8] {
        let start_of = |hit: usize| hit.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.packed[start_of(hits.start)..start_of(hits.end)]
    }
}
