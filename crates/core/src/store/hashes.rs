//! A sorted list of 64-bit hashes, searched where it lies.

use bytes::Bytes;

use super::{Part, pages::Pages};
use crate::{Error, Result};

const SIZE: usize = 8;

enum Source {
    Whole(Bytes),
    Pages(Box<Pages>),
}

pub struct Hashes {
    source: Source,
    count: usize,
    /// How many there are for each number between the first and the last.
    density: Option<f64>,
    /// Where the search before ended, and the hash there.
    last: (usize, u64),
}

impl Hashes {
    pub fn new(bytes: Bytes) -> Self {
        Self::over(bytes.len(), Source::Whole(bytes))
    }

    /// One that reads only the pages that it needs, unless the section is short or in memory.
    pub fn by_pages(part: &Part, section: usize) -> Option<Self> {
        part.pages(section).map(|pages| Self::over(pages.length(), Source::Pages(pages.into())))
    }

    fn over(length: usize, source: Source) -> Self {
        Self { source, count: length / SIZE, density: None, last: (0, 0) }
    }

    pub fn encode(sorted: impl IntoIterator<Item = u64>) -> Vec<u8> {
        let mut bytes = Vec::new();
        sorted.into_iter().for_each(|hash| bytes.extend_from_slice(&hash.to_le_bytes()));
        bytes
    }

    pub fn count(&self) -> usize {
        self.count
    }

    #[inline]
    pub fn get(&mut self, index: usize) -> Result<u64> {
        let bytes = match &mut self.source {
            Source::Whole(bytes) => bytes.as_chunks().0.get(index),
            Source::Pages(pages) => pages.get(index * SIZE..(index + 1) * SIZE)?.first_chunk(),
        };
        bytes.copied().map(u64::from_le_bytes).ok_or(Error::Corrupt("a hash is missing"))
    }

    /// Hashes lie evenly, so a guess from the one found before lands near, and a second nearer.
    pub fn find(&mut self, hash: u64) -> Result<Option<usize>> {
        let Some(end) = self.count.checked_sub(1) else { return Ok(None) };
        let density = match self.density {
            Some(density) => density,
            None => {
                self.last.1 = self.get(0)?;
                let span = self.get(end)?.wrapping_sub(self.last.1).max(1);
                *self.density.insert(self.count as f64 / span as f64)
            }
        };
        let guess = |(at, there): (usize, u64)| {
            let distance = ((hash >> 1) as i64 - (there >> 1) as i64) as f64 * 2.0;
            at.saturating_add_signed((distance * density) as isize).min(end)
        };
        let first = guess(self.last);
        let (near, mut reach) = (guess((first, self.get(first)?)), 4);
        let (mut low, high) = loop {
            let (low, high) = (near.saturating_sub(reach), end.min(near + reach));
            if (low == 0 || self.get(low)? <= hash) && (high == end || hash < self.get(high)?) {
                break (low, high);
            }
            reach *= 4;
        };
        let mut length = high + 1 - low;
        while length > 1 {
            let middle = low + length / 2;
            low = std::hint::select_unpredictable(self.get(middle)? <= hash, middle, low);
            length -= length / 2;
        }
        self.last = (low, self.get(low)?);
        Ok((self.last.1 == hash).then_some(low))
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
                prop_assert_eq!(hashes.find(*hash), Ok(set.iter().position(|other| other == hash)));
            }
        }
    }
}
