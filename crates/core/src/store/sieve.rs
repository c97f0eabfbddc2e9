//! Tells, in one step, that a hash is not in a list. It is a Bloom filter that
//! keeps each hash in one 64-bit word, and lets one in 200 of the others through.

use bytes::Bytes;

const HASHES_A_WORD: usize = 4;
const BITS_A_HASH: u32 = 5;

/// An empty one lets every hash through.
pub struct Sieve(Bytes);

impl Sieve {
    pub fn new(bytes: Bytes) -> Self {
        Self(bytes)
    }

    pub fn encode(hashes: impl Iterator<Item = u64> + Clone) -> Vec<u8> {
        let mut words = vec![0; hashes.clone().count().div_ceil(HASHES_A_WORD)];
        let count = words.len();
        hashes.for_each(|hash| words[place(hash, count)] |= bits(hash));
        super::Hashes::encode(words)
    }

    /// Fetches the words that these will ask for. In a loop this short, the waits for memory overlap.
    pub fn expect(&self, hashes: impl Iterator<Item = u64>) {
        if let words @ [_, ..] = self.0.as_chunks::<8>().0 {
            let bytes = hashes.map(|hash| words[place(hash, words.len())][0]);
            std::hint::black_box(bytes.fold(0, |all, byte| all ^ byte));
        }
    }

    #[inline]
    pub fn may_have(&self, hash: u64) -> bool {
        let words = self.0.as_chunks().0;
        let word = words.get(place(hash, words.len()));
        word.is_none_or(|word| bits(hash) & !u64::from_le_bytes(*word) == 0)
    }
}

/// Rises with the hash, so hashes that are asked for in order take one walk.
fn place(hash: u64, words: usize) -> usize {
    ((u128::from(hash) * words as u128) >> 64) as usize
}

fn bits(hash: u64) -> u64 {
    (0..BITS_A_HASH).fold(0, |bits, bit| bits | 1 << (hash >> (6 * bit) & 63))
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
        assert!(inside.iter().all(|hash| sieve.may_have(*hash)));
        assert!(outside.iter().filter(|hash| sieve.may_have(**hash)).count() < outside.len() / 150);
        assert!(Sieve::new(Bytes::new()).may_have(outside[0]));
    }
}
