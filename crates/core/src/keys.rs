//! The keyed hashes of a site. Each use has a key of its own, derived from the
//! site's secret: a key stored for each day would make callers wait to create it.

use std::{hash::Hasher, net::IpAddr};

use siphasher::sip::SipHasher13;

use crate::{site::Site, time::Day};

const WORDS: u64 = 1 << 32;
const IDS: u64 = 2 << 32;

impl Site {
    fn hasher(&self, purpose: u64) -> SipHasher13 {
        let (high, low) = self.secret.as_u64_pair();
        let mut hasher = SipHasher13::new_with_keys(high, low);
        hasher.write(&purpose.to_le_bytes());
        hasher
    }

    fn hash(&self, purpose: u64, pieces: &[&[u8]]) -> u64 {
        let mut hasher = self.hasher(purpose);
        pieces.iter().for_each(|piece| hasher.write(piece));
        hasher.finish()
    }

    pub fn daily_hash(&self, day: Day, address: IpAddr, user_agent: &str) -> u64 {
        let address = match address {
            IpAddr::V4(address) => address.to_ipv6_mapped(),
            IpAddr::V6(address) => address,
        };
        self.hash(day.0.cast_unsigned().into(), &[&address.octets(), user_agent.as_bytes()])
    }

    pub fn id_hash(&self, id: &str) -> u64 {
        self.hash(IDS, &[id.as_bytes()])
    }

    pub fn word_hash(&self, word: &str) -> u64 {
        self.hash(WORDS, &[word.as_bytes()])
    }
}
