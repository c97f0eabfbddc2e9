//! A sorted list of 64-bit hashes, searched where it lies.

use bytes::Bytes;

pub struct Hashes(pub Bytes);

impl Hashes {
    pub fn encode(sorted: impl IntoIterator<Item = u64>) -> Vec<u8> {
        let mut bytes = Vec::new();
        sorted.into_iter().for_each(|hash| bytes.extend_from_slice(&hash.to_le_bytes()));
        bytes
    }

    pub fn get(&self, index: usize) -> Option<u64> {
        self.0.as_chunks().0.get(index).copied().map(u64::from_le_bytes)
    }

    pub fn find(&self, hash: u64) -> Option<usize> {
        // Hashes are spread evenly, so the distance between two says how far
        // apart they stand. Halving takes over where that guess does badly.
        const GUESSES: u32 = 6;
        let entries = self.0.as_chunks::<8>().0;
        let places =
            |distance: u64| ((u128::from(distance) * entries.len() as u128) >> 64) as usize;
        let (mut low, mut high) = (0, entries.len());
        let mut guess = places(hash);
        for round in 0.. {
            if low >= high {
                break;
            }
            let at = if round < GUESSES { guess.clamp(low, high - 1) } else { low.midpoint(high) };
            let found = u64::from_le_bytes(entries[at]);
            if found == hash {
                return Some(at);
            } else if found < hash {
                (low, guess) = (at + 1, at + places(hash - found));
            } else {
                (high, guess) = (at, at.saturating_sub(places(found - hash)));
            }
        }
        None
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
            let hashes = Hashes(Hashes::encode(set.iter().copied()).into());
            for hash in set.union(&others) {
                prop_assert_eq!(hashes.find(*hash), set.iter().position(|other| other == hash));
            }
        }
    }
}
