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

#[cfg(test)]
mod tests {
    use std::{ops::Range, rc::Rc};

    use proptest::prelude::*;

    use super::*;
    use crate::store::Body;

    impl Body for Vec<u8> {
        fn read(&self, range: Range<usize>) -> Vec<u8> {
            self.get(range).unwrap_or_default().to_vec()
        }
    }

    /// A column long enough for pages, with chunks of many widths.
    fn values() -> impl Strategy<Value = Vec<u32>> {
        (40_000..50_000u32, any::<u32>()).prop_map(|(length, factor)| {
            let value =
                |at: u32| at.wrapping_mul(factor | 1 << 31 | 1).unbounded_shr(at / 300 % 33);
            (0..length).map(value).collect()
        })
    }

    fn cursor(column: Vec<u8>, change: impl FnOnce(&mut Vec<u8>)) -> Result<Cursor> {
        let part = Part::new(0, &[Vec::new(), column])?;
        let mut body = part.body().to_vec();
        change(&mut body);
        let stored = Part::stored(0, part.id(), part.head().to_vec(), Rc::new(body))?;
        Ok(Cursor::by_pages(&stored, 1)?.expect("the column has pages"))
    }

    proptest! {
        #![proptest_config(crate::seeded(48))]
        #[test]
        fn pages_give_what_was_written(values in values(), rows: [prop::sample::Index; 24]) {
            let mut cursor = cursor(Column::encode(values.iter().copied()), |_| ()).unwrap();
            let rows = rows.map(|row| row.index(values.len()));
            for row in [values.len() - 1].into_iter().chain(rows).chain(0..values.len()) {
                prop_assert_eq!(cursor.get(row), Ok(values[row]));
            }
        }

        #[test]
        fn a_damaged_page_gives_no_wrong_value(values in values(), at: prop::sample::Index, in_checksums: bool) {
            let column = Column::encode(values.iter().copied());
            let start = if in_checksums { column.len() } else { 0 };
            let damage = |body: &mut Vec<u8>| *at.get_mut(&mut body[start..]) ^= 1;
            let read = cursor(column, damage).and_then(|mut cursor| {
                values.iter().enumerate().try_for_each(|(row, value)| {
                    cursor.get(row).map(|read| assert_eq!(read, *value))
                })
            });
            prop_assert!(read.is_err());
        }

        #[test]
        fn damage_under_good_checksums_is_read_as_a_whole_column_is(values in values(), at in 0..40usize, byte: u8) {
            let mut column = Column::encode(values);
            column[at] = byte;
            let some = |mut cursor: Cursor| {
                [0, 130, 300, 600, cursor.len() - 1].map(|row| cursor.get(row).ok())
            };
            let whole = Column::open(column.clone().into()).map(Column::cursor);
            prop_assert_eq!(cursor(column, |_| ()).ok().map(some), whole.ok().map(some));
        }
    }
}
