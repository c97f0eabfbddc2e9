//! Takes visitors out of a block and onto a sheet.

use std::ops::Range;

use super::{
    BROKEN, Block, DayBlocks, PageCount, Presence, Remap, Row, Section, Sheet, Tuple, Who,
    measures::MeasureReader, rule, section::table,
};
use crate::{
    Result,
    field::Facet,
    store::{Buffer, Cursor, Hashes, cache_size},
};

/// One facet of a block, on its way to a sheet.
struct FacetReader {
    facet: Facet,
    rows: Cursor,
    /// Each column, with its place in a tuple.
    table: Vec<(usize, Cursor)>,
    remap: Remap,
}

impl FacetReader {
    fn new(block: &Block, facet: Facet) -> Result<Self> {
        let column = |(place, section)| Ok((place, block.cursor(section)?));
        let table: Vec<(usize, Cursor)> = table(facet).map(column).collect::<Result<_>>()?;
        Ok(Self {
            facet,
            rows: block.cursor(Section::Tuple(facet))?,
            remap: Remap::new(table[0].1.len()),
            table,
        })
    }

    fn tuple(&mut self, place: u32, sheet: &mut Sheet) -> Result<u32> {
        self.remap.get(place, || {
            let mut tuple = Tuple::default();
            for (position, column) in &mut self.table {
                tuple[*position] = column.get(place as usize)?;
            }
            Ok(sheet.intern(self.facet, tuple))
        })
    }

    fn row(&mut self, row: usize, sheet: &mut Sheet) -> Result<u32> {
        let place = self.rows.get(row)?;
        self.tuple(place, sheet)
    }
}

/// The columns that are opened only once a visitor is found.
struct Rows {
    visitors: Cursor,
    first_hits: Cursor,
    times: Cursor,
    facets: Vec<FacetReader>,
    measures: Option<MeasureReader>,
}

/// Serves one sheet.
pub struct Puller<'a> {
    pub block: &'a Block,
    hashes: Option<Hashes>,
    identities: Cursor,
    rows: Option<Rows>,
    presence: Option<Presence>,
}

impl<'a> Puller<'a> {
    pub fn new(block: &'a Block) -> Result<Self> {
        let identities = block.cursor(Section::Identity)?;
        Ok(Self { block, hashes: None, identities, rows: None, presence: None })
    }

    /// For a search through a day's blocks that has come by so many `hashes`, this one's included.
    pub fn searching(block: &'a Block, hashes: usize) -> Result<Self> {
        let mut puller = Self::new(block)?;
        // Most visitors are found in the newest blocks, whose hashes are best kept whole.
        if (hashes * size_of::<u64>()) as u64 > cache_size() / 3 {
            puller.hashes = Hashes::by_pages(&block.part, Section::Hashes.index());
        }
        Ok(puller)
    }

    /// The visitors that are `who`: several for a bucket, else one at most.
    pub fn find(&mut self, who: Who) -> Result<Range<usize>> {
        let identity = match who {
            Who::Daily(hash) => {
                return Ok(self.hashes()?.find(hash)?.map_or(0..0, |at| at..at + 1));
            }
            Who::Bucket(_) | Who::Id(_) => who.identity(),
            Who::Forgotten | Who::Nobody => return Ok(0..0),
        };
        Ok(self.identities.count_below(identity)?..self.identities.count_below(identity + 1)?)
    }

    fn hashes(&mut self) -> Result<&mut Hashes> {
        match &mut self.hashes {
            Some(hashes) => Ok(hashes),
            unopened => Ok(unopened.insert(self.block.hashes()?)),
        }
    }

    pub fn who(&mut self, visitor: usize) -> Result<Who> {
        if visitor == self.block.visitors() {
            return Ok(Who::Nobody);
        }
        match self.hashes()? {
            hashes if visitor < hashes.count() => hashes.get(visitor).map(Who::Daily),
            _ => self.identities.get(visitor).map(Who::of_identity),
        }
    }

    fn rows(&mut self) -> Result<&mut Rows> {
        let block = self.block;
        match &mut self.rows {
            Some(rows) => Ok(rows),
            unopened => Ok(unopened.insert(Rows {
                visitors: block.cursor(Section::Visitor)?,
                first_hits: block.cursor(Section::FirstHit)?,
                times: block.cursor(Section::Time)?,
                facets: (Facet::ALL.iter().map(|facet| FacetReader::new(block, *facet)))
                    .collect::<Result<_>>()?,
                measures: MeasureReader::of_block(block)?,
            })),
        }
    }

    /// Gives its hits these measures in place of the block's own.
    pub fn set_measures(&mut self, columns: &[Buffer]) -> Result<()> {
        self.rows()?.measures = Some(MeasureReader::of_columns(columns)?);
        Ok(())
    }

    /// Appends those hits of a visitor that are kept, by their place in the block.
    pub fn pull(
        &mut self,
        visitor: usize,
        is_kept: impl Fn(usize) -> bool,
        sheet: &mut Sheet,
    ) -> Result<()> {
        let rows = self.rows()?;
        let [page, action, of_visit @ ..] = &mut rows.facets[..] else { return Err(BROKEN) };
        let first = rows.visitors.count_below(visitor as u32)?;
        for visit in first..rows.visitors.count_below(visitor as u32 + 1)? {
            let mut traits = [0; Facet::OF_VISIT.len()];
            for (tuple, facet) in traits.iter_mut().zip(&mut *of_visit) {
                *tuple = facet.row(visit, sheet)?;
            }
            sheet.traits.push(traits);
            let hits =
                rows.first_hits.get(visit)? as usize..rows.first_hits.get(visit + 1)? as usize;
            for hit in hits.filter(|hit| is_kept(*hit)) {
                let row = Row {
                    time: rows.times.get(hit)?,
                    page: page.row(hit, sheet)?,
                    action: action.row(hit, sheet)?,
                    traits: sheet.traits.len() as u32 - 1,
                    measures: rows.measures.as_mut().map_or(Ok(0), |it| it.pull(hit, sheet))?,
                };
                sheet.rows.push(row);
            }
        }
        Ok(())
    }

    /// Appends a row `like` another, which stands for all of a visitor's hits in telling whether
    /// it is active at `now`. Says whether one row could do that.
    pub fn skim(&mut self, visitor: usize, like: Row, now: i64, sheet: &mut Sheet) -> Result<bool> {
        let head = &self.block.head;
        if sheet.action(&like)[rule::VISIT_TIMEOUT] != head.longest_timeout {
            return Ok(false);
        }
        let presence = match &mut self.presence {
            Some(presence) => presence,
            unopened => unopened.insert(self.block.presence(now)?),
        };
        let time = match presence {
            Presence::Gone => head.last_time,
            Presence::LastSeen(times) => times.get(visitor)?,
            Presence::Unknown => return Ok(false),
        };
        sheet.rows.push(Row { time, ..like });
        Ok(true)
    }

    /// Pulls every visitor that neither the day's blocks nor the sheet replace.
    pub fn pull_live(
        &mut self,
        day: &DayBlocks,
        is_kept: impl Fn(usize) -> bool,
        sheet: &mut Sheet,
    ) -> Result<()> {
        let mut live = day.live_visitors(self.block)?;
        let replaced = sheet.replaces.remove(&self.block.part.id()).unwrap_or_default();
        for visitor in replaced.visitors {
            *live.get_mut(visitor as usize).ok_or(BROKEN)? = false;
        }
        for visitor in (0..live.len()).filter(|visitor| live[*visitor]) {
            let start = sheet.rows.len();
            self.pull(visitor, &is_kept, sheet)?;
            if sheet.rows.len() > start {
                sheet.end_visitor(self.who(visitor)?, start);
            }
        }
        sheet.touched = sheet.touched.max(self.block.head.touched);
        Ok(())
    }

    pub fn pull_counters(&mut self, sheet: &mut Sheet) -> Result<()> {
        let block = self.block;
        let pages = &mut self.rows()?.facets[Facet::Page as usize];
        block.each_page_count(
            |_| true,
            |count| {
                let page = pages.tuple(count.page, sheet)?;
                sheet.page_counts.push(PageCount { page, ..count });
                Ok(())
            },
        )?;
        for (key, entries) in block.sensor_counts()? {
            *sheet.sensor_counts.entry(key).or_default() += entries;
        }
        sheet.counters.add(&block.head.counters);
        Ok(())
    }
}
