//! A block in the making: rows that can still be added to and changed.

use std::{collections::BTreeMap, ops::Range};

use super::{
    BROKEN, Counters, Measures, PageCount, Sum, Totals, counts::SensorCounts, replaced::Replaced,
    rule, turnover::Change,
};
use crate::{
    IndexSet, Result,
    dictionary::{Dictionary, Reader},
    field::{Facet, Field, MOST_FIELDS},
    inbox::Rules,
    site::sensor_ids,
    store::PartId,
    time::{DAY, Day, HOUR},
};

/// The dictionary numbers of a facet's fields, padded with zeros.
pub type Tuple = [u32; MOST_FIELDS];

/// In the order that a block has them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Who {
    Daily(u64),
    Forgotten,
    Bucket(u8),
    /// The id's number in the dictionary.
    Id(u32),
    Nobody,
}

impl Who {
    /// In the identity column, 0 is a visitor of one day. Then come the buckets, and then the ids.
    const LAST_BUCKET: u32 = 256;

    pub fn hash(self) -> Option<u64> {
        if let Self::Daily(hash) = self { Some(hash) } else { None }
    }

    pub fn identity(self) -> u32 {
        match self {
            Self::Bucket(bucket) => u32::from(bucket) + 1,
            Self::Id(number) => number + Self::LAST_BUCKET,
            Self::Daily(_) | Self::Forgotten | Self::Nobody => 0,
        }
    }

    /// Who that is, but for a hash.
    pub fn of_identity(identity: u32) -> Self {
        match identity {
            0 => Self::Forgotten,
            1..=Self::LAST_BUCKET => Self::Bucket((identity - 1) as u8),
            _ => Self::Id(identity - Self::LAST_BUCKET),
        }
    }
}

/// One hit.
#[derive(Debug, Clone, Copy)]
pub struct Row {
    pub time: u32,
    pub page: u32,
    pub action: u32,
    /// A row of [`Sheet::traits`].
    pub traits: u32,
    /// A row of [`Sheet::measures`] counted from 1, or 0.
    pub measures: u32,
}

/// Translates the rows of some other table of tuples to a sheet's, on first use.
pub struct Remap(Vec<u32>);

impl Remap {
    pub fn new(rows: usize) -> Self {
        Self(vec![0; rows])
    }

    #[inline]
    pub fn get(&mut self, row: u32, add: impl FnOnce() -> Result<u32>) -> Result<u32> {
        let known = self.0.get_mut(row as usize).ok_or(BROKEN)?;
        if *known == 0 {
            *known = add()? + 1;
        }
        Ok(*known - 1)
    }
}

pub struct Sheet {
    pub day: Day,
    pub touched: i64,
    pub is_forgotten: bool,
    pub tuples: [IndexSet<Tuple>; Facet::COUNT],
    /// The tuples of the facets that a visit takes from its first hit.
    pub traits: Vec<[u32; Facet::OF_VISIT.len()]>,
    pub measures: Vec<Measures>,
    pub rows: Vec<Row>,
    /// Each visitor's rows, in order of time.
    pub visitors: Vec<(Who, Range<usize>)>,
    pub counters: Counters,
    pub page_counts: Vec<PageCount>,
    pub sensor_counts: SensorCounts,
    pub replaces: BTreeMap<PartId, Replaced>,
    pub turnover: Vec<Change>,
    pub totals: Option<Totals>,
}

impl Sheet {
    pub fn new(day: Day) -> Self {
        Self {
            day,
            touched: 0,
            is_forgotten: false,
            tuples: Default::default(),
            traits: Vec::new(),
            measures: Vec::new(),
            rows: Vec::new(),
            visitors: Vec::new(),
            counters: Counters::default(),
            page_counts: Vec::new(),
            sensor_counts: SensorCounts::new(),
            replaces: BTreeMap::new(),
            turnover: Vec::new(),
            totals: None,
        }
    }

    pub fn intern(&mut self, facet: Facet, tuple: Tuple) -> u32 {
        self.tuples[facet as usize].insert_full(tuple).0 as u32
    }

    pub fn with_rules(mut action: Tuple, rules: Rules) -> Tuple {
        action[rule::SHIFT] = (i64::from(rules.offset) + DAY) as u32;
        action[rule::VISIT_TIMEOUT] = rules.visit_timeout;
        action[rule::BUCKET_TIMEOUT] = rules.bucket_timeout;
        action
    }

    /// Seconds since midnight on the wall clock, from a row's time and its action's shift.
    #[inline]
    pub fn second_of_day(time: u32, shift: u32) -> u32 {
        time.wrapping_add(shift).wrapping_sub(2 * DAY as u32).min(DAY as u32 - 1)
    }

    pub fn action(&self, row: &Row) -> &Tuple {
        &self.tuples[Facet::Action as usize][row.action as usize]
    }

    pub fn is_event(&self, row: &Row) -> bool {
        self.action(row)[Field::Event.position()] != 0
    }

    /// Makes the rows from `start` on one visitor's. Of hits in one second, those added first stay first.
    pub fn end_visitor(&mut self, who: Who, start: usize) {
        let rows = &mut self.rows[start..];
        if !rows.is_sorted_by_key(|row| row.time) {
            rows.sort_by_key(|row| row.time);
        }
        self.visitors.push((who, start..self.rows.len()));
    }

    /// Cuts a visitor's rows into visits. A bucket's visits are visitors too.
    pub fn visits<'a>(&'a self, who: Who, rows: &'a [Row]) -> impl Iterator<Item = &'a [Row]> {
        rows.chunk_by(move |before, row| {
            let pause = row.time.wrapping_sub(before.time);
            match who {
                Who::Nobody => false,
                Who::Bucket(_) => pause <= self.action(row)[rule::BUCKET_TIMEOUT],
                _ => pause < self.action(row)[rule::VISIT_TIMEOUT],
            }
        })
    }

    /// What one of [`Sheet::visits`] adds, given whether it is its visitor's first.
    pub fn measure_visit(&self, who: Who, visit: &[Row], is_first: bool) -> Sum {
        let mut sum = Sum::default();
        sum.metrics.events = visit.iter().filter(|row| self.is_event(row)).count() as u64;
        sum.metrics.pageviews = visit.len() as u64 - sum.metrics.events;
        if who != Who::Nobody {
            sum.metrics.visitors = (is_first || matches!(who, Who::Bucket(_))).into();
            sum.identified = (is_first && matches!(who, Who::Id(_))).into();
            sum.metrics.visits = 1;
            sum.metrics.bounces = (visit.len() == 1).into();
            sum.metrics.visit_seconds =
                visit[visit.len() - 1].time.wrapping_sub(visit[0].time).into();
        }
        sum
    }

    /// What a visitor's rows amount to.
    pub fn measure(&self, who: Who, rows: &[Row]) -> Sum {
        let mut sum = Sum::default();
        for (index, visit) in self.visits(who, rows).enumerate() {
            sum.add(self.measure_visit(who, visit, index == 0));
        }
        sum
    }

    /// Adds the rows from `start` on to the counters.
    pub fn count_from(&mut self, start: usize, dictionary: &Dictionary) -> Result<()> {
        let mut words = dictionary.reader(Field::Sensors);
        (start..self.rows.len()).try_for_each(|row| self.count(self.rows[row], &mut words))
    }

    fn count(&mut self, row: Row, words: &mut Reader) -> Result<()> {
        if self.is_event(&row) {
            return Ok(());
        }
        let action = self.action(&row);
        let sensors = action[Field::Sensors.position()];
        let hour = (Self::second_of_day(row.time, action[rule::SHIFT]) / HOUR as u32) as u8;
        self.counters.hours[usize::from(hour)] += 1;
        self.page_counts.push(PageCount { page: row.page, hour, views: 1 });
        for id in sensor_ids(words.get(sensors)?) {
            *self.sensor_counts.entry((id, hour)).or_default() += 1;
        }
        Ok(())
    }

    /// Drops the hashes, and the order that they gave, which would tell their first bits.
    pub fn forget(&mut self) {
        let mut visitors = std::mem::take(&mut self.visitors);
        for (who, _) in &mut visitors {
            if matches!(who, Who::Daily(_)) {
                *who = Who::Forgotten;
            }
        }
        // Like beside like also packs into fewer bits.
        visitors.sort_by_cached_key(|(who, rows)| {
            let first = self.rows[rows.start];
            let [_, place, client, _] = self.traits[first.traits as usize];
            let tuple = |facet: Facet, row: u32| &self.tuples[facet as usize][row as usize];
            let looks = (tuple(Facet::Place, place), tuple(Facet::Client, client));
            (
                *who,
                (*who == Who::Forgotten).then_some(looks),
                first.time,
                tuple(Facet::Page, first.page),
            )
        });
        (self.visitors, self.is_forgotten) = (visitors, true);
    }
}
