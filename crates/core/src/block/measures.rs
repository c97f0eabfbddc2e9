//! The measures that have settled with a block's hits. A block without any has no bytes for them.

use super::{Block, Section, Sheet};
use crate::{
    Result,
    store::{Buffer, Column, Cursor},
};

pub const MEASURES: usize = 7;

/// A stored value of each of [`KINDS`](crate::notes::measures::KINDS), or 0.
pub type Measures = [u16; MEASURES];

impl Block {
    pub fn has_measures(&self) -> Result<bool> {
        Ok(self.cursor(Section::Measure(0))?.len() > 0)
    }
}

/// A block's measures, on their way to a sheet.
pub(super) struct MeasureReader(Vec<Cursor>);

impl MeasureReader {
    pub fn of_block(block: &Block) -> Result<Option<Self>> {
        let cursors = (0..MEASURES).map(|kind| block.cursor(Section::Measure(kind)));
        block.has_measures()?.then(|| cursors.collect::<Result<_>>().map(Self)).transpose()
    }

    pub fn of_columns(columns: &[Buffer]) -> Result<Self> {
        let cursor = |values: &Buffer| {
            Ok(Column::open(Column::encode(values.iter().copied()).into())?.cursor())
        };
        columns.iter().map(cursor).collect::<Result<_>>().map(Self)
    }

    /// What a row holds for this hit's measures.
    pub fn pull(&mut self, hit: usize, sheet: &mut Sheet) -> Result<u32> {
        let mut measures = Measures::default();
        for (value, column) in measures.iter_mut().zip(&mut self.0) {
            *value = column.get(hit)? as u16;
        }
        if measures == Measures::default() {
            return Ok(0);
        }
        sheet.measures.push(measures);
        Ok(sheet.measures.len() as u32)
    }
}

impl Sheet {
    pub(super) fn write_measures(&self, sections: &mut [Vec<u8>]) {
        for kind in (0..MEASURES).filter(|_| !self.measures.is_empty()) {
            let rows = self.visitors.iter().flat_map(|(_, rows)| &self.rows[rows.clone()]);
            let values = rows.map(|row| {
                row.measures.checked_sub(1).map_or(0, |at| self.measures[at as usize][kind].into())
            });
            sections[Section::Measure(kind).index()] = Column::encode(values);
        }
    }
}
