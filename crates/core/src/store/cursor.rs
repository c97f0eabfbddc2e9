//! Reads single values of a column, quickly when they lie near each other.

use super::{
    Column, Part,
    column::{BROKEN, CHUNK, Chunk},
    pages::Pages,
};
use crate::Result;

pub struct Cursor {
    source: Source,
    chunk: usize,
    values: [u32; CHUNK],
    /// Another chunk, and how many of its values were asked for in a row.
    asked: (usize, u8),
}

struct Source {
    column: Column,
    /// Where the chunks are, if `column` has only its directory.
    pages: Option<Box<Pages>>,
}

impl Source {
    #[inline]
    fn chunk(&mut self, index: usize) -> Result<Chunk<'_>> {
        match &mut self.pages {
            None => self.column.chunk(index),
            Some(pages) => self.column.chunk_from(index, |range| pages.get(range)),
        }
    }
}

impl Column {
    pub fn cursor(self) -> Cursor {
        Cursor::over(Source { column: self, pages: None })
    }
}

impl Cursor {
    fn over(source: Source) -> Self {
        Self { source, chunk: usize::MAX, values: [0; CHUNK], asked: (usize::MAX, 0) }
    }

    /// One that reads only the pages that it needs, unless the section is short or in memory.
    pub fn by_pages(part: &Part, section: usize) -> Result<Option<Self>> {
        let Some(mut pages) = part.pages(section) else { return Ok(None) };
        let column = Column::outline(pages.length(), |length| pages.first(length))?;
        Ok(Some(Self::over(Source { column, pages: Some(pages.into()) })))
    }

    pub(crate) fn len(&self) -> usize {
        self.source.column.len()
    }

    #[inline]
    pub fn get(&mut self, index: usize) -> Result<u32> {
        if index / CHUNK == self.chunk && index < self.len() {
            return Ok(self.values[index % CHUNK]);
        }
        self.get_elsewhere(index)
    }

    fn get_elsewhere(&mut self, index: usize) -> Result<u32> {
        const WORTH_UNPACKING: u8 = 4;
        if index >= self.len() {
            return Err(BROKEN);
        }
        let chunk = index / CHUNK;
        let value = self.source.chunk(chunk)?.get(index % CHUNK);
        self.asked = (chunk, if self.asked.0 == chunk { self.asked.1 + 1 } else { 1 });
        if self.asked.1 == WORTH_UNPACKING {
            self.asked.1 = 0;
            self.load(chunk)?;
        }
        Ok(value)
    }

    /// In a sorted column, how many values are less than `value`.
    pub fn count_below(&mut self, value: u32) -> Result<usize> {
        let (column, length) = (&self.source.column, self.len());
        if length == 0 {
            return Ok(0);
        }
        let is_here = self.chunk != usize::MAX
            && self.values[0] < value
            && value <= self.values[(length - 1 - self.chunk * CHUNK).min(CHUNK - 1)];
        let (mut low, mut high) =
            if is_here { (self.chunk, self.chunk) } else { (0, (length - 1) / CHUNK) };
        while low < high {
            let middle = (low + high).div_ceil(2);
            (low, high) =
                if column.least(middle) < value { (middle, high) } else { (low, middle - 1) };
        }
        self.load(low)?;
        let values = &self.values[..CHUNK.min(length - low * CHUNK)];
        Ok(low * CHUNK + values.partition_point(|other| *other < value))
    }

    fn load(&mut self, chunk: usize) -> Result<()> {
        if chunk != self.chunk {
            self.source.chunk(chunk)?.unpack(bitpacking::BitPacker::new(), &mut self.values);
            self.chunk = chunk;
        }
        Ok(())
    }
}
