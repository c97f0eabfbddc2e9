//! A column of numbers, bit-packed in chunks of 128 above each chunk's least.

use std::ops::Range;

use arrayvec::ArrayVec;
use bitpacking::{BitPacker, BitPacker4x};
use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::{Buffer, decode, encode};
use crate::{Error, Result};

pub(super) const CHUNK: usize = BitPacker4x::BLOCK_LEN;
/// The bytes that one bit of width takes in a chunk.
const PLANE: usize = CHUNK / 8;
const ENTRY: usize = 8;
pub const LONGEST: usize = 1 << 28;
pub(super) const BROKEN: Error = Error::Corrupt("a column is broken");

/// Describes the last chunk. A directory describes the others, unless the
/// whole column is one number.
#[derive(Default, Serialize, Deserialize)]
struct Header {
    length: usize,
    least: u32,
    /// `None` for a column of one number.
    width: Option<u8>,
}

impl Header {
    const LONGEST: usize = 16;

    /// Also gives where the directory starts and ends, in a section that ends at `end`.
    fn read(bytes: &[u8], end: usize) -> Result<(Self, usize, usize)> {
        let mut rest = bytes;
        let header: Self = decode(&mut rest)?;
        if !(1..=LONGEST).contains(&header.length) {
            return Err(BROKEN);
        }
        let directory = bytes.len() - rest.len();
        let entries = header.width.map_or(0, |_| (header.length - 1) / CHUNK);
        let packed = directory + entries * ENTRY;
        (packed <= end).then_some((header, directory, packed)).ok_or(BROKEN)
    }
}

#[derive(Default)]
pub struct ColumnWriter {
    length: usize,
    chunk: ArrayVec<u32, CHUNK>,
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
        let mut packed = [0; 32 * PLANE];
        let (least, width) = self.pack(&mut packed);
        self.packed.extend_from_slice(&packed[..usize::from(width) * PLANE]);
        self.directory.extend(least.to_le_bytes());
        self.directory.extend(((self.packed.len() / PLANE) as u32).to_le_bytes());
    }

    fn pack(&mut self, out: &mut [u8; 32 * PLANE]) -> (u32, u8) {
        let least = self.chunk.iter().copied().min().unwrap_or(0);
        let mut above = [0; CHUNK];
        above.iter_mut().zip(&self.chunk).for_each(|(above, value)| *above = value - least);
        let packer = BitPacker4x::new();
        let width = packer.num_bits(&above);
        packer.compress(&above, out, width);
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
            return encode(&header, Vec::with_capacity(Header::LONGEST));
        }
        let mut last = [0; 32 * PLANE];
        let (least, width) = self.pack(&mut last);
        let header = Header { length: self.length, least, width: self.varies.then_some(width) };
        let last = &last[..usize::from(width) * PLANE];
        let room = Header::LONGEST + self.directory.len() + self.packed.len() + last.len();
        let mut bytes = encode(&header, Vec::with_capacity(room));
        if self.varies {
            // A short column is mostly padding, which the reader puts back.
            let end = last.iter().rposition(|byte| *byte != 0).map_or(0, |at| at + 1);
            for piece in [&self.directory, &self.packed, &last[..end]] {
                bytes.extend_from_slice(piece);
            }
        }
        bytes
    }
}

#[derive(Default)]
pub struct Column {
    header: Header,
    /// In an outline, they end with the directory.
    bytes: Bytes,
    directory: usize,
    packed: usize,
    /// The length of its section.
    end: usize,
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
        let (header, directory, packed) = Header::read(&bytes, bytes.len())?;
        Ok(Self { header, end: bytes.len(), bytes, directory, packed })
    }

    /// One without its chunks, of a section that ends at `end`. `first` gives its first bytes.
    pub(super) fn outline(
        end: usize,
        mut first: impl FnMut(usize) -> Result<Bytes>,
    ) -> Result<Self> {
        let (header, directory, packed) = Header::read(&first(Header::LONGEST)?, end)?;
        Ok(Self { header, bytes: first(packed)?, directory, packed, end })
    }

    pub fn of_zeros(length: usize) -> Result<Self> {
        let header = Header { length, least: 0, width: None };
        (length <= LONGEST).then(|| Self { header, ..Self::default() }).ok_or(BROKEN)
    }

    pub fn len(&self) -> usize {
        self.header.length
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn decode(&self) -> Result<Buffer> {
        self.decode_some(0..self.len())
    }

    pub fn decode_some(&self, rows: Range<usize>) -> Result<Buffer> {
        if rows.end > self.len() {
            return Err(BROKEN);
        }
        let (first, skipped) = (rows.start / CHUNK, rows.start % CHUNK);
        let mut values = Buffer::of_length((skipped + rows.len()).next_multiple_of(CHUNK));
        let packer = BitPacker4x::new();
        for (chunk, index) in values.as_chunks_mut().0.iter_mut().zip(first..) {
            self.chunk(index)?.unpack(packer, chunk);
        }
        if skipped > 0 {
            values.copy_within(skipped.., 0);
        }
        values.truncate(rows.len());
        Ok(values)
    }

    /// One value, without unpacking its chunk.
    pub fn get(&self, row: usize) -> Result<u32> {
        if row >= self.len() {
            return Err(BROKEN);
        }
        Ok(self.chunk(row / CHUNK)?.get(row % CHUNK))
    }

    pub(super) fn least(&self, chunk: usize) -> u32 {
        self.entry(chunk).map_or(self.header.least, |(least, _)| least)
    }

    /// A chunk's least value, and where its bytes end.
    fn entry(&self, index: usize) -> Option<(u32, usize)> {
        let entry = self.bytes[self.directory..self.packed].as_chunks::<ENTRY>().0.get(index)?;
        let entry = u64::from_le_bytes(*entry);
        Some((entry as u32, (entry >> 32) as usize * PLANE))
    }

    #[inline]
    pub(super) fn chunk(&self, index: usize) -> Result<Chunk<'_>> {
        self.chunk_from(index, |range| self.bytes.get(range).ok_or(BROKEN))
    }

    /// `read` gives a range of the section's bytes.
    #[inline]
    pub(super) fn chunk_from<'a>(
        &self,
        index: usize,
        read: impl FnOnce(Range<usize>) -> Result<&'a [u8]>,
    ) -> Result<Chunk<'a>> {
        let Some(last_width) = self.header.width else {
            return Ok(Chunk { least: self.header.least, width: 0, bytes: &[] });
        };
        let start = self.entry(index.wrapping_sub(1)).map_or(0, |(_, end)| end);
        let (least, width, end) = match self.entry(index) {
            Some((least, end)) => (least, end.wrapping_sub(start) / PLANE, end),
            None => (self.header.least, last_width.into(), self.end - self.packed),
        };
        if width > 32 || end.wrapping_sub(start) > width * PLANE {
            return Err(BROKEN);
        }
        let bytes = read(self.packed + start..self.packed + end)?;
        Ok(Chunk { least, width: width as u8, bytes })
    }
}

pub(super) struct Chunk<'a> {
    least: u32,
    width: u8,
    /// In a column's last chunk, they lack their trailing zeros.
    bytes: &'a [u8],
}

impl Chunk<'_> {
    #[inline]
    pub fn get(&self, place: usize) -> u32 {
        const LANES: usize = 4;
        let (lane, bit) = (place % LANES, place / LANES * usize::from(self.width));
        let word = |plane: usize| {
            let bytes = self.bytes.get(plane * PLANE + lane * 4..).unwrap_or_default();
            let padded = || std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0));
            u64::from(u32::from_le_bytes(bytes.first_chunk().copied().unwrap_or_else(padded)))
        };
        let bits = (word(bit / 32) | word(bit / 32 + 1) << 32) >> (bit % 32);
        self.least.wrapping_add((bits & ((1 << self.width) - 1)) as u32)
    }

    pub fn unpack(&self, packer: BitPacker4x, out: &mut [u32; CHUNK]) {
        let Self { least, width, bytes } = *self;
        if width == 0 {
            return out.fill(least);
        } else if bytes.len() == usize::from(width) * PLANE {
            packer.decompress(bytes, out, width);
        } else {
            let mut padded = [0; 32 * PLANE];
            padded[..bytes.len()].copy_from_slice(bytes);
            packer.decompress(&padded, out, width);
        }
        if least != 0 {
            out.iter_mut().for_each(|value| *value = value.wrapping_add(least));
        }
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
            let middle = values.len() / 3..values.len() / 2;
            prop_assert_eq!(&column.decode_some(middle.clone()).unwrap()[..], &values[middle]);
            for (index, value) in values.iter().enumerate() {
                prop_assert_eq!(column.get(index), Ok(*value));
            }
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
                let last = column.len() - 1;
                if let Ok(all) = column.decode() {
                    prop_assert_eq!(column.get(last), Ok(all[last]));
                }
            }
        }
    }
}
