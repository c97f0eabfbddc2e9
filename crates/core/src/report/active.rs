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
    block::{Content, DayBlocks, Presence, Section},
    dictionary::Kind,
    field::{Facet, Field},
    store::Buffer,
    time::{Day, Days},
};

/// The days that can hold a hit less than a timeout ago, in any zone that the site has had.
pub fn days_around(today: Day) -> Days {
    Days { first: today.plus(-2), last: today.plus(1) }
}

pub fn active_visitors(archive: &Archive, days: &[DayBlocks]) -> Result<u64> {
    let count = |active: &[bool]| active.iter().map(|active| u64::from(*active)).sum::<u64>();
    let is_recent = |day: &&DayBlocks| {
        day.with_detail().any(|block| !block.head.is_quiet(day.day.since_origin(archive.now)))
    };
    let days = Vec::from_iter(days.iter().filter(is_recent));
    let (mut counted, mut ids) = (0, Vec::new());
    for day in &days {
        // An id can be active on both sides of midnight.
        let adds_up = days.len() == 1 || day.with_detail().all(|it| it.head.sum.identified == 0);
        if adds_up && let Some(active) = day.active(archive.now)? {
            counted += active;
            continue;
        }
        for block in day.with_detail() {
            let Some(active) = active_in(archive, &Scan::new(day, block))? else { continue };
            let (anonymous, with_id) = active[..block.visitors()].split_at(block.anonymous());
            counted += count(anonymous);
            if !with_id.is_empty() {
                ids.resize(archive.dictionary.end(Kind::Ids)? as usize, false);
                block.ids()?.iter().zip(with_id).for_each(|(id, is)| ids[*id as usize] |= is);
            }
        }
    }
    Ok(counted + count(&ids))
}

/// Whether each of a block's visitors is active, unless none is.
fn active_in(archive: &Archive, scan: &Scan) -> Result<Option<Vec<bool>>> {
    archive.store.check_interrupts();
    let Scan { day, block, .. } = scan;
    Ok(Some(match block.presence(archive.now)? {
        Presence::Gone => return Ok(None),
        Presence::Unknown => {
            Selector::Recent(archive.now).live_mask(scan, &archive.dictionary)?.visitors(scan)?
        }
        Presence::LastSeen(times) => {
            let (now, timeout) = (day.day.since_origin(archive.now), block.head.longest_timeout);
            let mut active = day.live_visitors(block)?;
            for (active, time) in active.iter_mut().zip(&*times.decode()?) {
                *active &= now.wrapping_sub(*time) < timeout;
            }
            active
        }
    }))
}

/// A page's code is its place in the set.
#[derive(Default)]
struct ByPage(IndexSet<(u32, u32)>);

impl Grouping for ByPage {
    fn add_rows(&mut self, scan: &Scan, mask: Mask, tally: &mut Tally) -> Result<()> {
        let hosts = scan.column(Section::Field(Field::Host))?;
        let paths = scan.column(Section::Field(Field::Path))?;
        let code = |(host, path): (&u32, &u32)| self.0.insert_full((*host, *path)).0 as u32;
        let codes = Rc::new(Buffer::collect(hosts.iter().zip(&**paths).map(code)));
        let rows = scan.column(Section::Tuple(Facet::Page))?;
        tally.add_rows(scan, mask, &Keys::Table { level: Level::Hit, rows, codes })
    }
}

/// The dictionary numbers of each page's host and path, with its active visitors.
pub fn active_pages(archive: &Archive, days: &[DayBlocks]) -> Result<Vec<((u32, u32), u64)>> {
    let mut by_page = ByPage::default();
    let selector = Selector::VisitHas(Selector::Recent(archive.now).into());
    let query = Query { archive, days, selector, contents: &[Content::Detail] };
    let groups = query.groups(&mut by_page)?;
    Ok(groups
        .iter()
        .map(|group| (by_page.0[group.code as usize], group.metrics.visitors))
        .collect())
}
