//! Recomputes a day's counters from its detail, and compares.

use std::collections::BTreeSet;

use foldhash::HashMap;

use crate::{
    Result,
    archive::Archive,
    block::{Block, DayBlocks, Puller, Sheet, Sum},
    dictionary::Kind,
    field::{Facet, Field},
    time::{Day, Days},
};

pub struct Difference {
    pub day: Day,
    pub counter: String,
    pub stored: u64,
    pub recomputed: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Counter {
    Total(&'static str),
    Site { hour: u8 },
    Page { host: u32, path: u32, hour: u8 },
    Sensor { id: u32, hour: u8 },
}

const ACTIVE: Counter = Counter::Total("active_visitors");

type Counts = HashMap<Counter, u64>;

fn add(counts: &mut Counts, sheet: &Sheet, sum: Sum) {
    let mut add = |counter, count: u64| *counts.entry(counter).or_default() += count;
    let names = ["visitors", "visits", "pageviews", "events", "bounces", "visit_seconds"];
    names
        .into_iter()
        .zip(sum.metrics.to_array())
        .for_each(|(name, sum)| add(Counter::Total(name), sum));
    sheet
        .counters
        .hours
        .iter()
        .zip(0..)
        .for_each(|(views, hour)| add(Counter::Site { hour }, *views));
    for count in &sheet.page_counts {
        let [host, path, ..] = sheet.tuples[Facet::Page as usize][count.page as usize];
        add(Counter::Page { host, path, hour: count.hour }, count.views.into());
    }
    for (&(id, hour), entries) in &sheet.sensor_counts {
        add(Counter::Sensor { id, hour }, *entries);
    }
}

fn recompute(archive: &Archive, day: &DayBlocks, block: &Block, counts: &mut Counts) -> Result<()> {
    let (mut sheet, mut sum) = (Sheet::new(day.day), Sum::default());
    Puller::new(block)?.pull_live(day, |_| true, &mut sheet)?;
    sheet.count_from(0, &archive.dictionary)?;
    sheet
        .visitors
        .iter()
        .for_each(|(who, rows)| sum.add(sheet.measure(*who, &sheet.rows[rows.clone()])));
    add(counts, &sheet, sum);
    if !block.head.is_quiet(day.day.since_origin(archive.now)) {
        sheet.touched = archive.now;
        sheet.count_all_stays();
        *counts.entry(ACTIVE).or_default() += sheet.active();
    }
    Ok(())
}

fn describe(archive: &Archive, counter: Counter) -> Result<String> {
    let word =
        |field, number| archive.dictionary.word(field, number).map(Option::unwrap_or_default);
    Ok(match counter {
        Counter::Total(name) => name.into(),
        Counter::Site { hour } => format!("site, hour {hour}"),
        Counter::Page { host, path, hour } => {
            format!("page {}{}, hour {hour}", word(Field::Host, host)?, word(Field::Path, path)?)
        }
        Counter::Sensor { id, hour } => {
            format!("sensor {}, hour {hour}", archive.site.sensor_name(id).unwrap_or("(removed)"))
        }
    })
}

/// Also reads every stored section, so that a failed checksum is an error.
pub fn check(archive: &Archive) -> Result<Vec<Difference>> {
    for shelf in crate::store::Shelf::ALL {
        for part in archive.store.list(shelf, i64::MIN..=i64::MAX)? {
            archive.store.check_interrupts();
            part.verify()?;
        }
    }
    for kind in Field::all().map(Kind::Words).chain([Kind::Ids]) {
        archive.dictionary.end(kind)?;
    }
    let mut differences = Vec::new();
    for day in archive.days(Days::ALL)? {
        let (mut stored, mut recomputed) = <(Counts, Counts)>::default();
        for block in day.with_detail() {
            archive.store.check_interrupts();
            let mut sheet = Sheet::new(day.day);
            Puller::new(block)?.pull_counters(&mut sheet)?;
            add(&mut stored, &sheet, block.live);
            recompute(archive, &day, block, &mut recomputed)?;
        }
        match day.active(archive.now)? {
            Some(active) => stored.insert(ACTIVE, active),
            None => recomputed.remove(&ACTIVE),
        };
        let both = |counter: &Counter| {
            [&stored, &recomputed].map(|counts| *counts.get(counter).unwrap_or(&0))
        };
        let differs = |counter: &&Counter| matches!(both(counter), [one, other] if one != other);
        let wrong: BTreeSet<_> = stored.keys().chain(recomputed.keys()).filter(differs).collect();
        for counter in wrong {
            let ([stored, recomputed], counter) = (both(counter), describe(archive, *counter)?);
            differences.push(Difference { day: day.day, counter, stored, recomputed });
        }
    }
    Ok(differences)
}
