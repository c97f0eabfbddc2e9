//! A block's notes on the rows of older blocks that no longer count.

use std::collections::BTreeMap;

use super::{Block, Section, Sheet, Sum, Who};
use crate::{
    Result,
    store::{Buffer, ColumnWriter, PartId, decode, encode},
};

/// What is replaced of each block of a day.
pub(super) type Sums = Vec<(PartId, Sum)>;
/// How many of the `Replaced` section's visitors are of each older block, in turn.
pub(super) type Counts = Vec<(PartId, u32)>;

/// What is replaced in one older block.
#[derive(Default)]
pub struct Replaced {
    /// By this block and all before it, so that only a day's newest block need be asked.
    pub sum: Sum,
    /// By this block.
    pub visitors: Vec<u32>,
}

impl Sheet {
    /// Notes that the rows from `start` on were this visitor of an older block.
    pub fn replace(&mut self, block: PartId, visitor: usize, who: Who, start: usize) {
        let sum = self.measure(who, &self.rows[start..]);
        self.count_stays(who, start..self.rows.len(), -1);
        let replaced = self.replaces.entry(block).or_default();
        replaced.sum.add(sum);
        replaced.visitors.push(visitor as u32);
    }
}

pub(super) fn write(replaces: BTreeMap<PartId, Replaced>, sections: &mut [Vec<u8>]) {
    if replaces.is_empty() {
        return;
    }
    let (mut counts, mut sums, mut column) = (Counts::new(), Sums::new(), ColumnWriter::default());
    for (id, Replaced { sum, mut visitors }) in replaces {
        sums.push((id, sum));
        counts.extend((!visitors.is_empty()).then_some((id, visitors.len() as u32)));
        visitors.sort_unstable();
        visitors.into_iter().for_each(|visitor| column.push(visitor));
    }
    sections[Section::Replaces.index()] = encode(&(counts, sums), Vec::new());
    sections[Section::Replaced.index()] = column.finish();
}

impl Block {
    /// What was replaced in its day, once it was written.
    pub(super) fn replaced_sums(&self) -> Result<Sums> {
        self.notes::<(Counts, Sums)>().map(|(_, sums)| sums)
    }

    /// The visitors that it replaces in `older`.
    pub fn replaced_in(&self, older: PartId) -> Result<Buffer> {
        let mut start = 0;
        for (id, count) in crate::get_or_try(&self.replaces, || self.notes())? {
            let end = start + *count as usize;
            if *id == older {
                let visitors =
                    crate::get_or_try(&self.replaced, || self.column(Section::Replaced))?;
                return visitors.decode_some(start..end);
            }
            start = end;
        }
        Ok(Buffer::of_length(0))
    }

    fn notes<T: Default + serde::de::DeserializeOwned>(&self) -> Result<T> {
        let bytes = self.part.section(Section::Replaces.index())?;
        if bytes.is_empty() { Ok(T::default()) } else { decode(&mut &bytes[..]) }
    }
}
