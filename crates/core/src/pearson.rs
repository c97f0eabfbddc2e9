//! Pearson's 8-bit hash, which puts an address in one of 256 buckets.

use std::fmt::{self, Write};
use std::net::{IpAddr, Ipv4Addr};

/// The permutation in Peter Pearson's paper of 1990.
const TABLE: [u8; 256] = [
    1, 87, 49, 12, 176, 178, 102, 166, 121, 193, 6, 84, 249, 230, 44, 163, 14, 197, 213, 181, 161,
    85, 218, 80, 64, 239, 24, 226, 236, 142, 38, 200, 110, 177, 104, 103, 141, 253, 255, 50, 77,
    101, 81, 18, 45, 96, 31, 222, 25, 107, 190, 70, 86, 237, 240, 34, 72, 242, 20, 214, 244, 227,
    149, 235, 97, 234, 57, 22, 60, 250, 82, 175, 208, 5, 127, 199, 111, 62, 135, 248, 174, 169,
    211, 58, 66, 154, 106, 195, 245, 171, 17, 187, 182, 179, 0, 243, 132, 56, 148, 75, 128, 133,
    158, 100, 130, 126, 91, 13, 153, 246, 216, 219, 119, 68, 223, 78, 83, 88, 201, 99, 122, 11, 92,
    32, 136, 114, 52, 10, 138, 30, 48, 183, 156, 35, 61, 26, 143, 74, 251, 94, 129, 162, 63, 152,
    170, 7, 115, 167, 241, 206, 3, 150, 55, 59, 151, 220, 90, 53, 23, 131, 125, 173, 15, 238, 79,
    95, 89, 16, 105, 137, 225, 224, 217, 160, 37, 123, 118, 73, 2, 157, 46, 116, 9, 145, 134, 228,
    207, 212, 202, 215, 69, 229, 27, 188, 67, 124, 168, 252, 42, 4, 29, 108, 21, 247, 19, 205, 39,
    203, 233, 40, 186, 147, 198, 192, 155, 33, 164, 191, 98, 204, 165, 180, 117, 76, 140, 36, 210,
    172, 41, 54, 159, 8, 185, 232, 113, 196, 231, 47, 146, 120, 51, 65, 28, 144, 254, 221, 93, 189,
    194, 139, 112, 43, 71, 109, 184, 209,
];

pub fn hash(bytes: &[u8]) -> u8 {
    let mut hasher = Hasher(0);
    hasher.feed(bytes);
    hasher.0
}

/// Hashes the address as Postgres's `host()` spells it. An IPv4-mapped address is IPv4.
pub fn bucket(address: IpAddr) -> u8 {
    let mut hasher = Hasher(0);
    // The hasher takes any text, so writing cannot fail.
    let _ = match address.to_canonical() {
        // Unlike Rust, Postgres spells an IPv4-compatible address with dots.
        IpAddr::V6(v6) if (1 << 16..1 << 32).contains(&v6.to_bits()) => {
            write!(hasher, "::{}", Ipv4Addr::from_bits(v6.to_bits() as u32))
        }
        other => write!(hasher, "{other}"),
    };
    hasher.0
}

struct Hasher(u8);

impl Hasher {
    fn feed(&mut self, bytes: &[u8]) {
        for byte in bytes {
            self.0 = TABLE[usize::from(self.0 ^ byte)];
        }
    }
}

impl Write for Hasher {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.feed(text.as_bytes());
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn known_hashes() {
        let inputs = ["", "a", "127.0.0.1", "203.0.113.7", "2001:db8::1", "žluťoučký"];
        assert_eq!(inputs.map(|text| hash(text.as_bytes())), [0, 56, 110, 63, 179, 145]);
    }

    #[test]
    fn a_bucket_hashes_the_canonical_text() {
        for (given, canonical) in [
            ("2001:0DB8:0:0:0:0:0:1", "2001:db8::1"),
            ("::ffff:203.0.113.7", "203.0.113.7"),
            ("::102:304", "::1.2.3.4"),
            ("::2", "::2"),
        ] {
            assert_eq!(bucket(given.parse().unwrap()), hash(canonical.as_bytes()), "{given}");
        }
    }
}
