//! What happens to a day once it is over: it is settled into few blocks, then
//! forgotten, and at last its detail expires.

use crate::{
    Result,
    archive::Archive,
    block::{Block, Content, DayBlocks, MOST_HITS, Puller, Sheet, Totals},
    notes::retire,
    report,
    store::Shelf,
    time::{Day, Days},
};

/// Does what is due. Call it only with the inbox folded. A day is forgotten
/// when nothing has been folded into it for `forget_after` seconds.
pub fn tidy(archive: &Archive, forget_after: i64) -> Result<()> {
    let today = archive.today();
    retire::before_forgetting(archive, forget_after)?;
    let open = archive.store.list(Shelf::OpenDays, Day::MIN.0.into()..=today.plus(-1).0.into())?;
    for parts in open.chunk_by(|one, other| one.key() == other.key()) {
        archive.store.check_interrupts();
        let blocks = parts.iter().map(|part| Block::open(Shelf::OpenDays, part.clone()));
        let open = DayBlocks::new(Day(parts[0].key() as i32), blocks.collect::<Result<_>>()?)?;
        let forgets =
            open.blocks.iter().all(|block| block.head.touched + forget_after <= archive.now);
        if forgets || is_unsettled(&open) {
            let day = DayBlocks::of(&*archive.store, open.day)?;
            rewrite(archive, &day, forgets, |puller, sheet| {
                puller.pull_live(&day, |_| true, sheet)?;
                puller.pull_counters(sheet)
            })?;
        }
    }
    if let Some(keep) = archive.site.keep_detail {
        let last = today.plus(-1 - i32::try_from(keep).unwrap_or(i32::MAX - 1));
        let mut has_expired = false;
        for day in archive.days(Days { first: Day::MIN, last })? {
            // An open day may be in the middle of an import, whose visitors would count twice.
            let is_forgotten = day.blocks.iter().all(|block| block.shelf == Shelf::Days);
            if is_forgotten && day.with_detail().next().is_some() {
                expire(archive, &day)?;
                has_expired = true;
            }
        }
        retire::expire(archive, last, has_expired)?;
    }
    Ok(())
}

/// Whether a rewrite would drop replaced rows or leave fewer blocks.
fn is_unsettled(open: &DayBlocks) -> bool {
    open.blocks.iter().any(|block| block.live != block.head.sum)
        || groups(open, false).len() < open.blocks.len()
}

/// Blocks that fit together into one.
fn groups(day: &DayBlocks, across_shelves: bool) -> Vec<Vec<&Block>> {
    let mut groups: Vec<(usize, Vec<&Block>)> = Vec::new();
    for block in day.with_detail() {
        let hits = block.live.metrics.hits() as usize;
        let fits = |group: &&mut (usize, Vec<&Block>)| {
            (across_shelves || group.1[0].shelf == block.shelf) && group.0 + hits <= MOST_HITS
        };
        match groups.iter_mut().find(fits) {
            Some(group) => {
                group.0 += hits;
                group.1.push(block);
            }
            None => groups.push((hits, vec![block])),
        }
    }
    groups.into_iter().map(|group| group.1).collect()
}

/// Writes all of a day's detail anew, with nothing replaced in it. `fill` takes
/// what is to stay from each block.
pub(crate) fn rewrite(
    archive: &Archive,
    day: &DayBlocks,
    forgets: bool,
    mut fill: impl FnMut(&mut Puller, &mut Sheet) -> Result<()>,
) -> Result<()> {
    let mut newest_open = None;
    for (group, sequence) in groups(day, forgets).into_iter().zip(day.next_sequence()..) {
        archive.store.check_interrupts();
        let mut sheet = Sheet::new(day.day);
        for block in &group {
            fill(&mut Puller::new(block)?, &mut sheet)?;
            archive.store.delete(block.shelf, &block.part);
        }
        let shelf = if forgets { Shelf::Days } else { group[0].shelf };
        if shelf == Shelf::Days {
            sheet.forget();
        } else {
            sheet.count_all_stays();
            newest_open.iter().try_for_each(|before| sheet.take_turnover(before))?;
        }
        if !sheet.rows.is_empty() || sheet.counters != Default::default() {
            let part = sheet.build(Content::Detail, sequence)?;
            archive.store.insert(shelf, &part);
            if shelf == Shelf::OpenDays {
                newest_open = Some(Block::open(shelf, part)?);
            }
        }
    }
    Ok(())
}

/// Replaces a day's detail by its totals for each dimension.
fn expire(archive: &Archive, day: &DayBlocks) -> Result<()> {
    let own = day.blocks.iter().filter(|block| block.head.content != Content::Imported);
    let mut sheet = Sheet::new(day.day);
    let mut totals = Totals { dimensions: report::own_totals(archive, day)?, ..Totals::default() };
    for block in own {
        totals.sum.add(block.live);
        totals.ids.extend(&*block.ids()?);
        Puller::new(block)?.pull_counters(&mut sheet)?;
        archive.store.delete(block.shelf, &block.part);
    }
    totals.ids.sort_unstable();
    totals.ids.dedup();
    totals.sum.metrics.visitors -= totals.sum.identified - totals.ids.len() as u64;
    totals.sum.identified = totals.ids.len() as u64;
    sheet.totals = Some(totals);
    archive.store.insert(Shelf::Days, &sheet.build(Content::Expired, day.next_sequence())?);
    Ok(())
}
