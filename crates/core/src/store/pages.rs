//! Reads here and there in a long section, a page at a time.
//!
//! A fold wants a few hits from each block of its day. Read whole, the sections of
//! a day larger than the cache would all have to be read again by every fold.

use std::{ops::Range, rc::Rc};

use bytes::Bytes;

use super::{
    Body,
    cache::{self, Piece, SectionId},
    extent::{Extent, PAGE},
};
use crate::{Error, Result};

/// Asking the host for one page costs as much as this many do in a whole section.
const COST_OF_ONE: usize = 4;

pub(super) struct Pages {
    id: SectionId,
    extent: Extent,
    body: Rc<dyn Body>,
    /// The bytes in hand, and where in the section they start.
    held: (usize, Bytes),
    /// Once these have cost as much as the whole section, it is read whole.
    reads: usize,
}

impl Pages {
    pub fn new(id: SectionId, extent: Extent, body: Rc<dyn Body>) -> Self {
        Self { id, extent, body, held: (0, Bytes::new()), reads: 0 }
    }

    pub fn length(&self) -> usize {
        self.extent.length
    }

    pub fn get(&mut self, range: Range<usize>) -> Result<&[u8]> {
        if range.is_empty() {
            return Ok(&[]);
        }
        let place = self.hold(range)?;
        Ok(&self.held.1[place])
    }

    /// The section's first bytes.
    pub fn first(&mut self, length: usize) -> Result<Bytes> {
        let place = self.hold(0..length)?;
        Ok(self.held.1.slice(place))
    }

    /// Gives the range's place among the bytes in hand.
    fn hold(&mut self, range: Range<usize>) -> Result<Range<usize>> {
        let place = |(start, bytes): &(usize, Bytes)| {
            let place = range.start.checked_sub(*start)?..range.end - start;
            (place.end <= bytes.len()).then_some(place)
        };
        if place(&self.held).is_none() && range.end <= self.length() {
            self.held = self.read(range.start / PAGE..range.end.div_ceil(PAGE))?;
        }
        place(&self.held).ok_or(Error::Corrupt("a section ends too soon"))
    }

    fn read(&mut self, pages: Range<usize>) -> Result<(usize, Bytes)> {
        let (id, extent, body) = (self.id, self.extent, &*self.body);
        if self.reads * COST_OF_ONE >= extent.pages() {
            return Ok((0, cache::get_or_read(id, Piece::Whole, || extent.read(body))?));
        }
        let bytes = cache::get_or_read(id, Piece::Pages(pages.clone()), || {
            self.reads += 1;
            let checksums =
                cache::get_or_read(id, Piece::Checksums, || extent.read_checksums(body))?;
            extent.read_pages(body, pages.clone(), &checksums)
        })?;
        Ok((pages.start * PAGE, bytes))
    }
}
