//! The visits of the last moments, against those at the same time of the days before.

use std::ops::Range;

use foldhash::HashMap;
use serde_json::Value;

use super::{Groups, choose};
use crate::{
    Result,
    archive::Archive,
    block::{Content, DayBlocks},
    report::{query::Query, select::Selector},
    time::{DAY, Days, HOUR},
};

/// Two of each weekday.
const HISTORY: usize = 14;
const LEAST_HISTORY: usize = 3;
/// A spike stands above the busiest usual day by half, and by so many standard deviations.
const DEVIATIONS: f64 = 6.0;
/// Traffic rises steeply in the morning, and not always at the same time, so each day before is
/// also sampled an hour earlier and later.
const SHIFTS: [i64; 3] = [0, -HOUR, HOUR];

pub struct Watch<'a> {
    pub kind: &'a str,
    pub filters: Value,
    /// Each of its values is watched apart.
    pub dimension: Option<&'a str>,
    /// Seconds.
    pub span: i64,
    pub factor: f64,
    pub min_visits: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum State {
    Usual,
    /// Not enough to begin an episode, but enough to keep one going.
    Unusual,
    Alarming,
}

pub struct Reading {
    pub value: Option<String>,
    pub visits: u64,
    /// The median of the days before.
    pub usual: f64,
    pub state: State,
}

/// What the days before had. With a full history one freak day at either end is left out.
struct Level {
    low: f64,
    usual: f64,
    high: f64,
}

impl Level {
    /// From each day's counts, one for each of [`SHIFTS`].
    fn of(days: &[[u32; SHIFTS.len()]]) -> Self {
        let sorted = |pick: fn(&[u32; SHIFTS.len()]) -> u32| {
            let mut counts: Vec<f64> = days.iter().map(|day| pick(day).into()).collect();
            counts.sort_by(f64::total_cmp);
            counts
        };
        let (last, freaks) = (days.len() - 1, usize::from(days.len() == HISTORY));
        let same_time = sorted(|day| day[0]);
        Self {
            low: sorted(|day| day[0].min(day[1]).min(day[2]))[freaks],
            usual: same_time[last / 2].midpoint(same_time[last.div_ceil(2)]),
            high: sorted(|day| day[0].max(day[1]).max(day[2]))[last - freaks],
        }
    }
}

fn spike(visits: f64, level: &Level, watch: &Watch) -> State {
    let by_chance = level.high + (DEVIATIONS * (level.high + 1.0).sqrt()).max(level.high / 2.0);
    let limit = by_chance.max(watch.factor * level.usual).max(watch.min_visits);
    match visits {
        _ if visits >= limit => State::Alarming,
        _ if visits >= limit.midpoint(level.usual) => State::Unusual,
        _ => State::Usual,
    }
}

fn silence(visits: f64, level: &Level, watch: &Watch) -> State {
    match visits {
        0.0 if level.low >= watch.min_visits => State::Alarming,
        _ if visits <= level.low / 4.0 => State::Unusual,
        _ => State::Usual,
    }
}

/// From when the site has all its single hits.
fn known_since(archive: &Archive, days: &[DayBlocks]) -> Option<i64> {
    let blocks = || days.iter().flat_map(|day| &day.blocks).filter(|block| block.hits() > 0);
    let expired = blocks().rfind(|block| block.head.content == Content::Expired);
    let after_expired = expired.map(|block| archive.zone.instant_of(block.day.plus(1).start()));
    let firsts = blocks().filter(|block| block.has_detail());
    let first = firsts.map(|block| block.day.origin() + i64::from(block.head.first_time)).min();
    after_expired.or(first)
}

/// A reading for each value that has visits in the span up to `at`, or is alarming without. There
/// are none while the site is too new to have a usual level.
pub fn read(archive: &Archive, watch: &Watch, at: i64) -> Result<Vec<Reading>> {
    type Judge = fn(f64, &Level, &Watch) -> State;
    let judge = choose::<Judge>("kind", watch.kind, &[("spike", spike), ("silence", silence)])?;
    let (zone, all) = (&archive.zone, archive.days(Days::ALL)?);
    let since = known_since(archive, &all).unwrap_or(i64::MAX);
    // People keep to the wall clock when it changes.
    let local = at + i64::from(zone.offset_at(at));
    let ends = (1..=HISTORY as i64).map(|days| zone.instant_of(local - days * DAY));
    let ends: Vec<i64> = ends.take_while(|end| end - HOUR - watch.span >= since).collect();
    if ends.len() < LEAST_HISTORY {
        return Ok(Vec::new());
    }
    let before = ends.iter().flat_map(|end| SHIFTS.map(|shift| end + shift));
    let spans = std::iter::once(at).chain(before).map(|end| end + 1 - watch.span..end + 1);
    let spans: Vec<Range<i64>> = spans.collect();
    let (first, last) = (zone.day_at(ends[ends.len() - 1] - HOUR - watch.span), zone.day_at(at));
    let days =
        all.partition_point(|day| day.day < first)..all.partition_point(|day| day.day <= last);
    let query = Query::unfiltered(archive, &all[days]).filtered(&watch.filters, 0)?;
    let mut groups = Groups::new(&query, watch.dimension)?;

    // A hit of nobody's stands as a visit, so a site without addresses can be watched too.
    let mut counts = HashMap::<u32, Vec<u32>>::default();
    query.each_scan(|scan, mask| {
        for (place, span) in spans.iter().enumerate() {
            let within = Selector::Between(span.clone()).mask(scan, &archive.dictionary)?;
            if within.is_none() {
                continue;
            }
            let (visits, mut last) = (scan.visit_of_hits()?, HashMap::default());
            groups.each_hit(scan, within.and(mask.clone(), scan)?, |hit, code| {
                if last.insert(code, visits[hit]) != Some(visits[hit]) {
                    counts.entry(code).or_insert_with(|| vec![0; spans.len()])[place] += 1;
                }
            })?;
        }
        Ok(())
    })?;
    let mut readings = Vec::new();
    for (code, counts) in counts {
        let (visits, level) = (u64::from(counts[0]), Level::of(counts[1..].as_chunks().0));
        let state = judge(visits as f64, &level, watch);
        if visits > 0 || state == State::Alarming {
            readings.push(Reading {
                value: groups.value(code)?,
                visits,
                usual: level.usual,
                state,
            });
        }
    }
    Ok(readings)
}
