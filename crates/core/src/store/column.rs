//! A column of numbers, bit-packed in chunks of 128 above each chunk's least.

use std::{
    cell::RefCell,
    ops::{Deref, DerefMut},
};

use bitpacking::{BitPacker, BitPacker4x};
use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::{decode, encode};
use crate::{Error, Result};

const CHUNK: usize = BitPacker4x::BLOCK_LEN;
/// The bytes that one bit of width takes in a chunk.
const PLANE: usize = CHUNK / 8;
const ENTRY: usize = 8;
pub const LONGEST: usize = 1 << 28;
const BROKEN: Error = Error::Corrupt("a column is broken");

/// Describes the last chunk. A directory describes the others, unless the
/// whole column is one number.
#[derive(Default, Serialize, Deserialize)]
struct Header {
    length: usize,
    least: u32,
    /// `None` for a column of one number.
    width: Option<u8>,
}

#[derive(Default)]
pub struct ColumnWriter {
    length: usize,
    chunk: Vec<u32>,
    directory: Vec<u8>,
    packed: Vec<u8>,
    first: u32,
    varies: bool,
}

impl ColumnWriter {
    #[inline]
    pub fn push(&mut self, value: u32) {
        if self.chunk.len() == CHUNK {
            self.close_chunk();
        }
        self.chunk.push(value);
    }

    fn close_chunk(&mut self) {
        let (least, _) = self.pack();
        self.directory.extend(least.to_le_bytes());
        self.directory.extend(((self.packed.len() / PLANE) as u32).to_le_bytes());
    }

    fn pack(&mut self) -> (u32, u8) {
        let least = self.chunk.iter().copied().min().unwrap_or(0);
        let mut above = [0; CHUNK];
        above.iter_mut().zip(&self.chunk).for_each(|(above, value)| *above = value - least);
        let packer = BitPacker4x::new();
        let width = packer.num_bits(&above);
        let start = self.packed.len();
        self.packed.resize(start + usize::from(width) * PLANE, 0);
        packer.compress(&above, &mut self.packed[start..], width);
        if self.length == 0 {
            self.first = least;
        }
        self.varies |= width > 0 || least != self.first;
        self.length += self.chunk.len();
        self.chunk.clear();
        (least, width)
    }

    pub fn finish(mut self) -> Vec<u8> {
        if self.chunk.is_empty() {
            return Vec::new();
        }
        // Most columns of a small day are one number.
        if self.length == 0 && self.chunk.iter().all(|value| *value == self.chunk[0]) {
            let header = Header { length: self.chunk.len(), least: self.chunk[0], width: None };
            return encode(&header, Vec::with_capacity(16));
        }
        let last_start = self.packed.len();
        let (least, width) = self.pack();
        let header = Header { length: self.length, least, width: self.varies.then_some(width) };
        let room = 16 + self.directory.len() + self.packed.len();
        let mut bytes = encode(&header, Vec::with_capacity(room));
        if self.varies {
            // A short column is mostly padding, which the reader puts back.
            let padding = self.packed[last_start..].iter().rev().take_while(|byte| **byte == 0);
            let end = self.packed.len() - padding.count();
            bytes.extend_from_slice(&self.directory);
            bytes.extend_from_slice(&self.packed[..end]);
        }
        bytes
    }
}

#[derive(Default)]
pub struct Column {
    header: Header,
    bytes: Bytes,
    directory: usize,
    packed: usize,
}

impl Column {
    pub fn encode(values: impl IntoIterator<Item = u32>) -> Vec<u8> {
        let mut writer = ColumnWriter::default();
        values.into_iter().for_each(|value| writer.push(value));
        writer.finish()
    }

    pub fn open(bytes: Bytes) -> Result<Self> {
        if bytes.is_empty() {
            return Ok(Self::default());
        }
        let mut rest = &bytes[..];
        let header: Header = decode(&mut rest)?;
        if !(1..=LONGEST).contains(&header.length) {
            return Err(BROKEN);
        }
        let directory = bytes.len() - rest.len();
        let entries = header.width.map_or(0, |_| (header.length - 1) / CHUNK);
        let packed = directory + entries * ENTRY;
        if packed > bytes.len() {
            return Err(BROKEN);
        }
        Ok(Self { header, bytes, directory, packed })
    }

    pub fn len(&self) -> usize {
        self.header.length
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn decode(&self) -> Result<Buffer> {
        let mut values = Buffer::of_length(self.len().next_multiple_of(CHUNK));
        let packer = BitPacker4x::new();
        for (index, chunk) in values.as_chunks_mut().0.iter_mut().enumerate() {
            self.unpack(packer, index, chunk)?;
        }
        values.truncate(self.len());
        Ok(values)
    }

    pub fn cursor(self) -> Cursor {
        Cursor { column: self, chunk: usize::MAX, values: [0; CHUNK] }
    }

    /// A chunk's least value, and where its bytes end.
    fn entry(&self, index: usize) -> Option<(u32, usize)> {
        let entry = self.bytes[self.directory..self.packed].as_chunks::<ENTRY>().0.get(index)?;
        let entry = u64::from_le_bytes(*entry);
        Some((entry as u32, (entry >> 32) as usize * PLANE))
    }

    fn unpack(&self, packer: BitPacker4x, index: usize, out: &mut [u32; CHUNK]) -> Result<()> {
        let Some(last_width) = self.header.width else {
            out.fill(self.header.least);
            return Ok(());
        };
        let packed = &self.bytes[self.packed..];
        let start = self.entry(index.wrapping_sub(1)).map_or(0, |(_, end)| end);
        let least = if let Some((least, end)) = self.entry(index) {
            let bytes = packed.get(start..end).filter(|bytes| bytes.len() <= 32 * PLANE);
            let bytes = bytes.ok_or(BROKEN)?;
            packer.decompress(bytes, out, (bytes.len() / PLANE) as u8);
            least
        } else {
            let mut padded = [0; 32 * PLANE];
            let bytes = packed.get(start..).filter(|_| last_width <= 32).ok_or(BROKEN)?;
            padded.get_mut(..bytes.len()).ok_or(BROKEN)?.copy_from_slice(bytes);
            packer.decompress(&padded, out, last_width);
            self.header.least
        };
        if least != 0 {
            out.iter_mut().for_each(|value| *value = value.wrapping_add(least));
        }
        Ok(())
    }
}

/// Reads single values, quickly when they lie near each other.
pub struct Cursor {
    column: Column,
    chunk: usize,
    values: [u32; CHUNK],
}

impl Cursor {
    #[inline]
    pub fn get(&mut self, index: usize) -> Result<u32> {
        if index >= self.column.len() {
            return Err(BROKEN);
        }
        if index / CHUNK != self.chunk {
            self.chunk = usize::MAX;
            self.column.unpack(BitPacker4x::new(), index / CHUNK, &mut self.values)?;
            self.chunk = index / CHUNK;
        }
        Ok(self.values[index % CHUNK])
    }

    /// In a sorted column, how many values are less than `value`.
    pub fn count_below(&mut self, value: u32) -> Result<usize> {
        if self.column.is_empty() {
            return Ok(0);
        }
        let (mut low, mut high) = (0, (self.column.len() - 1) / CHUNK);
        while low < high {
            let middle = (low + high).div_ceil(2);
            let least = self.column.entry(middle).map_or(self.column.header.least, |entry| entry.0);
            (low, high) = if least < value { (middle, high) } else { (low, middle - 1) };
        }
        let start = low * CHUNK;
        self.get(start)?;
        let values = &self.values[..CHUNK.min(self.column.len() - start)];
        Ok(start + values.partition_point(|other| *other < value))
    }
}

/// Memory for a decoded column. A scan needs the same few for every block, and
/// getting them from the system each time costs more than the decoding.
pub struct Buffer {
    values: Vec<u32>,
    length: usize,
}

thread_local! {
    static SPARE: RefCell<Vec<Vec<u32>>> = const { RefCell::new(Vec::new()) };
}

impl Buffer {
    /// Its contents are arbitrary.
    pub fn of_length(length: usize) -> Self {
        let mut values = SPARE.with_borrow_mut(Vec::pop).unwrap_or_default();
        if values.len() < length {
            values.resize(length, 0);
        }
        Self { values, length }
    }

    pub fn collect(source: impl ExactSizeIterator<Item = u32>) -> Self {
        let mut values = Self::of_length(source.len());
        values.iter_mut().zip(source).for_each(|(slot, value)| *slot = value);
        values
    }

    pub fn truncate(&mut self, length: usize) {
        self.length = self.length.min(length);
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        const MOST_KEPT: usize = 20;
        const LARGEST_KEPT: usize = 1 << 19;
        if self.values.len() <= LARGEST_KEPT {
            // The pool may be gone already when the process ends.
            let _ = SPARE.try_with(|spare| {
                let mut spare = spare.borrow_mut();
                if spare.len() < MOST_KEPT {
                    spare.push(std::mem::take(&mut self.values));
                }
            });
        }
    }
}

impl Deref for Buffer {
    type Target = [u32];

    fn deref(&self) -> &[u32] {
        &self.values[..self.length]
    }
}

impl DerefMut for Buffer {
    fn deref_mut(&mut self) -> &mut [u32] {
        &mut self.values[..self.length]
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn values() -> impl Strategy<Value = Vec<u32>> {
        (0..=32u32, any::<u16>(), prop::collection::vec(any::<u32>(), 0..600)).prop_map(
            |(shift, least, values)| {
                let narrowed = values.into_iter().map(|value| value.unbounded_shr(shift));
                narrowed.map(|value| value.saturating_add(least.into())).collect()
            },
        )
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]
        #[test]
        fn gives_back_what_was_written(values in values()) {
            let column = Column::open(Column::encode(values.iter().copied()).into()).unwrap();
            prop_assert_eq!(&column.decode().unwrap()[..], &values[..]);
            let mut cursor = column.cursor();
            for (index, value) in values.iter().enumerate().rev() {
                prop_assert_eq!(cursor.get(index), Ok(*value));
            }
            prop_assert!(cursor.get(values.len()).is_err());
        }

        #[test]
        fn searches_a_sorted_column(mut values in values()) {
            values.sort_unstable();
            let bytes = Column::encode(values.iter().copied());
            let mut cursor = Column::open(bytes.into()).unwrap().cursor();
            for wanted in values.iter().flat_map(|value| [*value, value.wrapping_add(1)]) {
                let below = values.partition_point(|value| *value < wanted);
                prop_assert_eq!(cursor.count_below(wanted), Ok(below));
            }
        }

        #[test]
        fn damage_gives_an_error_or_the_stated_length(values in values(), at: usize, byte: u8) {
            let mut bytes = Column::encode(values);
            bytes.push(0);
            let at = at % bytes.len().min(48);
            bytes[at] = byte;
            if let Ok(column) = Column::open(bytes.into()) {
                prop_assert!(column.decode().ok().is_none_or(|all| all.len() == column.len()));
            }
        }
    }
}
