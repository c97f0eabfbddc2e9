//! Tells, in one step, that a hash is not in a list. It is a Bloom filter that
//! keeps each hash in one 64-bit word, and lets one in 200 of the others through.

use bytes::Bytes;

const HASHES_A_WORD: usize = 4;
const BITS_A_HASH: u32 = 5;

/// What a sieve is asked. The default passes any.
#[derive(Default, Clone, Copy)]
pub struct Probe {
    hash: u64,
    bits: u64,
}

impl Probe {
    pub fn new(hash: u64) -> Self {
        let bits = (0..BITS_A_HASH).fold(0, |bits, bit| bits | 1 << (hash >> (6 * bit) & 63));
        Self { hash, bits }
    }
}

/// An empty one lets every hash through.
pub struct Sieve(Bytes);

impl Sieve {
    pub fn new(bytes: Bytes) -> Self {
        Self(bytes)
    }

    pub fn encode(hashes: impl Iterator<Item = u64> + Clone) -> Vec<u8> {
        let mut words = vec![0; hashes.clone().count().div_ceil(HASHES_A_WORD)];
        let count = words.len();
        hashes.for_each(|hash| words[place(hash, count)] |= Probe::new(hash).bits);
        super::Hashes::encode(words)
    }

    /// The places of those that pass. In a loop this short, the waits for memory overlap.
    pub fn sift(&self, probes: impl Iterator<Item = Probe>) -> Vec<usize> {
        let words = self.0.as_chunks().0;
        let passes = |Probe { hash, bits }| {
            let word = words.get(place(hash, words.len()));
            word.is_none_or(|word| bits & !u64::from_le_bytes(*word) == 0)
        };
        probes.enumerate().filter(|(_, probe)| passes(*probe)).map(|(at, _)| at).collect()
    }
}

/// Rises with the hash, so hashes that are asked for in order take one walk.
fn place(hash: u64, words: usize) -> usize {
    ((u128::from(hash) * words as u128) >> 64) as usize
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::site::Site;

    #[test]
    fn lets_through_all_that_it_has_and_few_others() {
        let site = Site::default();
        let hashes = Vec::from_iter((0..30_000).map(|word| site.word_hash(&word.to_string())));
        let (inside, outside) = hashes.split_at(10_000);
        let sieve = Sieve::new(Sieve::encode(inside.iter().copied()).into());
        let passing = |sieve: &Sieve, hashes: &[u64]| {
            sieve.sift(hashes.iter().copied().map(Probe::new)).len()
        };
        assert_eq!(passing(&sieve, inside), inside.len());
        assert!(passing(&sieve, outside) < outside.len() / 150);
        assert_eq!(passing(&Sieve::new(Bytes::new()), outside), outside.len());
        assert_eq!(sieve.sift([Probe::default()].into_iter()), [0]);
    }
}
