//! The bucket counter: visitors counted on 8 bits of their address.
//!
//! Whether a call counts depends on the calls before it, which may arrive
//! later. So calls are kept, in spans of time. A span starts from the state
//! that the one before left, and is replayed when that state or its calls change.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{
    Error, Result,
    store::{Column, Part, Shelf, Store, encode},
    time::{Day, Days},
};

const BUCKETS: usize = 256;
const CALLS_A_SPAN: usize = 8192;
/// A span's key is the time at which the next begins.
const NO_END: i64 = i64::MAX;
/// Weights are whole numbers, so that their sum is the same in any order.
const UNIT: u64 = 1 << 24;

const SEEN_BEFORE: usize = 1;
const SEEN_AFTER: usize = 2;
const VISITORS: usize = 3;
const CALLS: usize = 4;
const BROKEN: Error = Error::Corrupt("a span of the bucket counter is broken");

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Call {
    pub at: u32,
    pub bucket: u8,
    pub timeout: u32,
    pub day: Day,
}

#[derive(Debug, Default, Clone, Copy, Serialize, Deserialize)]
pub struct Count {
    pub visitors: u64,
    weight: u64,
    /// The weight of those who took the last free bucket.
    blind_weight: u64,
}

impl Count {
    /// While no bucket is free, arrivals leave no trace. The share of the
    /// estimate that closed the last bucket tells how often that was: at a
    /// tenth, about 3% of the visitors are missed.
    pub fn estimate(self) -> Option<f64> {
        (self.blind_weight <= self.weight / 10).then(|| self.weight as f64 / UNIT as f64)
    }

    pub fn add(&mut self, other: Self) {
        self.visitors += other.visitors;
        self.weight += other.weight;
        self.blind_weight += other.blind_weight;
    }
}

#[derive(Serialize, Deserialize)]
struct Head {
    first_call: u32,
    days: BTreeMap<Day, Count>,
}

/// When each bucket was last seen; 0 for never.
type Seen = [u32; BUCKETS];

fn per_bucket(span: &Part, section: usize) -> Result<Seen> {
    Column::open(span.section(section)?)?.decode()?[..].try_into().map_err(|_| BROKEN)
}

fn calls_of(span: &Part) -> Result<Vec<Call>> {
    let column = |index| Column::open(span.section(CALLS + index)?)?.decode();
    let (times, buckets, timeouts, days) = (column(0)?, column(1)?, column(2)?, column(3)?);
    let rows = times.iter().zip(&*buckets).zip(&*timeouts).zip(&*days);
    let call = |(((&at, &bucket), &timeout), &day): (((&u32, &u32), &u32), &u32)| Call {
        at,
        bucket: bucket as u8,
        timeout,
        day: Day(day as i32),
    };
    Ok(rows.map(call).collect())
}

/// Counts `calls` on from `seen`, and makes their span.
fn replay(end: i64, calls: &[Call], seen: &mut Seen) -> Result<Part> {
    let before = Column::encode(*seen);
    let mut head = Head { first_call: calls.first().ok_or(BROKEN)?.at, days: BTreeMap::new() };
    let mut visitors = [0; BUCKETS];
    for call in calls {
        let free_before = call.at.saturating_sub(call.timeout).max(1);
        let bucket = usize::from(call.bucket);
        if seen[bucket] < free_before {
            let free: u32 = seen.iter().map(|seen| u32::from(*seen < free_before)).sum();
            let weight = BUCKETS as u64 * UNIT / u64::from(free);
            let count =
                Count { visitors: 1, weight, blind_weight: if free == 1 { weight } else { 0 } };
            head.days.entry(call.day).or_default().add(count);
            visitors[bucket] += 1;
        }
        seen[bucket] = call.at;
    }
    let column = |value: fn(&Call) -> u32| Column::encode(calls.iter().map(value));
    let sections = [
        encode(&head, Vec::new()),
        before,
        Column::encode(*seen),
        Column::encode(visitors),
        column(|call| call.at),
        column(|call| call.bucket.into()),
        column(|call| call.timeout),
        column(|call| call.day.0 as u32),
    ];
    Part::new(end, &sections)
}

fn write_spans(store: &dyn Store, end: i64, mut calls: &[Call], seen: &mut Seen) -> Result<()> {
    while !calls.is_empty() {
        store.check_interrupts();
        // One second's calls stay together.
        let last = calls[calls.len().min(CALLS_A_SPAN) - 1].at;
        let (span, rest) = calls.split_at(calls.partition_point(|call| call.at <= last));
        let end = rest.first().map_or(end, |next| next.at.into());
        store.insert(Shelf::Buckets, &replay(end, span, seen)?);
        calls = rest;
    }
    Ok(())
}

pub(crate) fn fold(store: &dyn Store, mut calls: Vec<Call>) -> Result<()> {
    calls.sort_unstable();
    calls.dedup();
    let Some(first) = calls.first() else { return Ok(()) };
    let spans = store.list(Shelf::Buckets, i64::from(first.at) + 1..=NO_END)?;
    if spans.is_empty() {
        return write_spans(store, NO_END, &calls, &mut [0; BUCKETS]);
    }
    let mut calls = &calls[..];
    let mut carried: Option<Seen> = None;
    for span in spans {
        let new;
        (new, calls) =
            calls.split_at(calls.partition_point(|call| i64::from(call.at) < span.key()));
        if new.is_empty() && carried.is_none() {
            continue;
        }
        let stored = per_bucket(&span, SEEN_BEFORE)?;
        let mut seen = carried.take().unwrap_or(stored);
        if new.is_empty() && seen == stored {
            continue;
        }
        let mut all = calls_of(&span)?;
        all.extend_from_slice(new);
        all.sort();
        all.dedup();
        store.delete(Shelf::Buckets, &span);
        write_spans(store, span.key(), &all, &mut seen)?;
        carried = Some(seen);
    }
    Ok(())
}

/// The count of each of `days` that has one.
pub fn daily(store: &dyn Store, days: Days) -> Result<BTreeMap<Day, Count>> {
    let mut counts = BTreeMap::<Day, Count>::new();
    for span in store.list(Shelf::Buckets, days.first.origin()..=NO_END)? {
        for (day, count) in span.value::<Head>(0)?.days {
            if days.contains(day) {
                counts.entry(day).or_default().add(count);
            }
        }
    }
    Ok(counts)
}

/// The count of all days, and the time of the first call.
pub fn total(store: &dyn Store) -> Result<(Count, Option<i64>)> {
    let (mut total, mut since) = (Count::default(), None);
    for span in store.list(Shelf::Buckets, 0..=NO_END)? {
        let head: Head = span.value(0)?;
        since.get_or_insert(head.first_call.into());
        head.days.into_values().for_each(|count| total.add(count));
    }
    Ok((total, since))
}

/// Each used bucket, when it was last seen, and its visitors.
pub fn table(store: &dyn Store) -> Result<Vec<(u8, i64, u64)>> {
    let spans = store.list(Shelf::Buckets, 0..=NO_END)?;
    let Some(last) = spans.last() else { return Ok(Vec::new()) };
    let mut totals = [0; BUCKETS];
    for span in &spans {
        let visitors = per_bucket(span, VISITORS)?;
        totals.iter_mut().zip(visitors).for_each(|(total, more)| *total += u64::from(more));
    }
    let rows = (0..=u8::MAX).zip(per_bucket(last, SEEN_AFTER)?).zip(totals);
    let rows = rows.map(|((bucket, seen), visitors)| (bucket, seen.into(), visitors));
    Ok(rows.filter(|row| row.1 != 0).collect())
}
