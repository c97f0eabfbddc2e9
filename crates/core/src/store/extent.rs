//! A section as it lies in a part's body, and how its bytes are checked.
//!
//! A long one is followed by a checksum for each of its pages, so that a few
//! of its values can be read without the rest.

use std::ops::Range;

use bytes::Bytes;

use crate::{Error, Result};

/// About one of the rows that Postgres cuts a long value into.
pub(super) const PAGE: usize = 2048;
const LONGEST_WITHOUT_PAGES: usize = 16 * PAGE;
const CHECKSUM: usize = 4;
const BROKEN: Error = Error::Corrupt("a section fails its checksum");

pub trait Body {
    /// May give less, if the body is shorter.
    fn read(&self, range: Range<usize>) -> Vec<u8>;
}

#[derive(Clone, Copy)]
pub(super) struct Extent {
    pub start: usize,
    pub length: usize,
    /// Of its pages' checksums, if it has pages.
    pub checksum: u32,
}

impl Extent {
    /// Appends a section to a body, and gives its checksum.
    pub fn write(section: &[u8], body: &mut Vec<u8>) -> u32 {
        body.extend_from_slice(section);
        if pages_in(section.len()) == 0 {
            return crc32fast::hash(section);
        }
        let start = body.len();
        body.extend(checksums_of(section));
        crc32fast::hash(&body[start..])
    }

    /// What a section of this length takes in a body.
    pub fn room(length: usize) -> usize {
        length + CHECKSUM * pages_in(length)
    }

    /// None, for a short section.
    pub fn pages(self) -> usize {
        pages_in(self.length)
    }

    pub fn read(self, body: &dyn Body) -> Result<Bytes> {
        let mut bytes = Bytes::from(body.read(self.start..self.start + Self::room(self.length)));
        if self.pages() == 0 {
            return self.checked(bytes);
        }
        let checksums = self.checked(bytes.split_off(self.length.min(bytes.len())))?;
        checksums_of(&bytes).eq(checksums).then_some(bytes).ok_or(BROKEN)
    }

    pub fn read_checksums(self, body: &dyn Body) -> Result<Bytes> {
        let range = self.start + self.length..self.start + Self::room(self.length);
        self.checked(body.read(range).into())
    }

    pub fn read_pages(
        self,
        body: &dyn Body,
        pages: Range<usize>,
        checksums: &[u8],
    ) -> Result<Bytes> {
        let end = self.length.min(pages.end * PAGE);
        let bytes = body.read(self.start + pages.start * PAGE..self.start + end);
        let expected = checksums.get(pages.start * CHECKSUM..pages.end * CHECKSUM).ok_or(BROKEN)?;
        checksums_of(&bytes).eq(expected.iter().copied()).then(|| bytes.into()).ok_or(BROKEN)
    }

    fn checked(self, bytes: Bytes) -> Result<Bytes> {
        (crc32fast::hash(&bytes) == self.checksum).then_some(bytes).ok_or(BROKEN)
    }
}

fn pages_in(length: usize) -> usize {
    if length > LONGEST_WITHOUT_PAGES { length.div_ceil(PAGE) } else { 0 }
}

fn checksums_of(pages: &[u8]) -> impl Iterator<Item = u8> {
    pages.chunks(PAGE).flat_map(|page| crc32fast::hash(page).to_le_bytes())
}
