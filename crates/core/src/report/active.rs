//! Who is on the site now, and on which pages.

use std::rc::Rc;

use super::{
    mask::Mask,
    query::{Grouping, Query},
    scan::{Level, Scan},
    select::Selector,
    tally::{Keys, Tally},
};
use crate::{
    IndexSet, Result,
    archive::Archive,
    block::{Content, DayBlocks, Section},
    field::{Facet, Field},
    store::Buffer,
    time::{Day, Days},
};

/// The days that can hold a hit less than a timeout ago, in any zone that the site has had.
pub fn days_around(today: Day) -> Days {
    Days { first: today.plus(-2), last: today.plus(1) }
}

fn query<'a>(archive: &'a Archive, days: &'a [DayBlocks], selector: Selector) -> Query<'a> {
    Query { archive, days, selector, contents: &[Content::Detail] }
}

pub fn active_visitors(archive: &Archive, days: &[DayBlocks]) -> Result<u64> {
    Ok(query(archive, days, Selector::Recent(archive.now)).total()?.metrics.visitors)
}

/// A page's code is its place in the set.
#[derive(Default)]
struct ByPage(IndexSet<(u32, u32)>);

impl Grouping for ByPage {
    fn add_rows(&mut self, scan: &Scan, mask: Mask, tally: &mut Tally) -> Result<()> {
        let hosts = scan.column(Section::of_field(Field::Host))?;
        let paths = scan.column(Section::of_field(Field::Path))?;
        let code = |(host, path): (&u32, &u32)| self.0.insert_full((*host, *path)).0 as u32;
        let codes = Rc::new(Buffer::collect(hosts.iter().zip(&**paths).map(code)));
        let rows = scan.column(Section::Tuple(Facet::Page))?;
        tally.add_rows(scan, mask, &Keys::Table { level: Level::Hit, rows, codes })
    }
}

/// The dictionary numbers of each page's host and path, with its active visitors.
pub fn active_pages(archive: &Archive, days: &[DayBlocks]) -> Result<Vec<((u32, u32), u64)>> {
    let mut by_page = ByPage::default();
    let in_current_visit = Selector::VisitHas(Selector::Recent(archive.now).into());
    let groups = query(archive, days, in_current_visit).groups(&mut by_page)?;
    Ok(groups
        .iter()
        .map(|group| (by_page.0[group.code as usize], group.metrics.visitors))
        .collect())
}
