//! A sorted list of 64-bit hashes, searched where it lies.

use bytes::Bytes;

pub struct Hashes {
    bytes: Bytes,
    /// How many there are for each number between the first and the last.
    density: f64,
    /// Where the search before ended.
    last: usize,
}

impl Hashes {
    pub fn new(bytes: Bytes) -> Self {
        let count = bytes.len() / 8;
        let hashes = Self { bytes, density: 0.0, last: 0 };
        let ends = hashes.get(count.wrapping_sub(1)).zip(hashes.get(0));
        let span = ends.map_or(1, |(last, first)| last.wrapping_sub(first).max(1));
        Self { density: count as f64 / span as f64, ..hashes }
    }

    pub fn encode(sorted: impl IntoIterator<Item = u64>) -> Vec<u8> {
        let mut bytes = Vec::new();
        sorted.into_iter().for_each(|hash| bytes.extend_from_slice(&hash.to_le_bytes()));
        bytes
    }

    pub fn get(&self, index: usize) -> Option<u64> {
        self.bytes.as_chunks().0.get(index).copied().map(u64::from_le_bytes)
    }

    /// Hashes lie evenly, so a guess from the one found before lands near, and a second nearer.
    #[inline]
    pub fn find(&mut self, hash: u64) -> Option<usize> {
        let entries = self.bytes.as_chunks::<8>().0;
        let (value, end) =
            (|at: usize| u64::from_le_bytes(entries[at]), entries.len().checked_sub(1)?);
        let guess = |at: usize| {
            let distance = ((hash >> 1) as i64 - (value(at) >> 1) as i64) as f64 * 2.0;
            at.saturating_add_signed((distance * self.density) as isize).min(end)
        };
        let (near, mut reach) = (guess(guess(self.last)), 4);
        let (low, high) = loop {
            let (low, high) = (near.saturating_sub(reach), end.min(near + reach));
            if (low == 0 || value(low) < hash) && (high == end || hash <= value(high)) {
                break (low, high);
            }
            reach *= 4;
        };
        self.last = low + entries[low..high].partition_point(|it| u64::from_le_bytes(*it) < hash);
        (value(self.last) == hash).then_some(self.last)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(128))]
        #[test]
        fn finds_what_a_plain_search_finds(
            set in prop::collection::btree_set(prop_oneof![any::<u64>(), 0..500u64], 0..400),
            others: BTreeSet<u64>,
        ) {
            let mut hashes = Hashes::new(Hashes::encode(set.iter().copied()).into());
            for hash in set.union(&others).chain(set.iter().rev().step_by(7)) {
                prop_assert_eq!(hashes.find(*hash), set.iter().position(|other| other == hash));
            }
        }
    }
}
