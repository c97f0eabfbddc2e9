//! Where each column stands in a block.

use super::{MEASURES, totals};
use crate::field::{Facet, Field};

/// Where an action's tuple keeps the hit's [`Rules`](crate::inbox::Rules), after any field.
pub mod rule {
    use crate::field::MOST_FIELDS;

    /// The zone's offset plus a day.
    pub const SHIFT: usize = MOST_FIELDS - 3;
    pub const VISIT_TIMEOUT: usize = MOST_FIELDS - 2;
    pub const BUCKET_TIMEOUT: usize = MOST_FIELDS - 1;
}

/// The places that a facet uses in its tuples, with the section of each.
pub fn table(facet: Facet) -> impl Iterator<Item = (usize, Section)> {
    let fields = facet.fields().map(|field| (field.position(), Section::Field(field)));
    let rules = (rule::SHIFT..=rule::BUCKET_TIMEOUT).filter(move |_| facet == Facet::Action);
    fields.chain(rules.map(|place| (place, Section::Rule(place))))
}

/// The sections of a block after its head.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Section {
    /// Of the first visitors, until the day is forgotten.
    Hashes,
    /// For each visitor; rising.
    Identity,
    /// For each visit. A hit of nobody's stands as a visit of a visitor past the last.
    Visitor,
    /// For each visit, and once more for the end.
    FirstHit,
    Seconds,
    Events,
    /// For each hit, in seconds from [`Day::origin`].
    Time,
    /// For each hit or visit, its row in the facet's table.
    Tuple(Facet),
    /// A column of a facet's table. One of zeros is left out.
    Field(Field),
    /// A column of the table of actions: one of [`rule`].
    Rule(usize),
    PageViews,
    PageHours,
    Hour,
    HourViews,
    SensorHours,
    /// The older blocks that it replaces visitors of, and what is replaced in the whole day.
    Replaces,
    /// For each of those visitors, its place in the older block.
    Replaced,
    Totals(usize),
    /// For each hit, where the block has any measures.
    Measure(usize),
    /// For each visitor, where the block keeps its [`Presence`](super::Presence).
    LastSeen,
    /// Of the hashes, where a block with many was written on its day or the next.
    Sieve,
    /// How the number of active visitors will change, where the day is open.
    Turnover,
}

impl Section {
    const TOTALS: usize = 27;
    const MEASURES: usize = Self::TOTALS + totals::COLUMNS;
    /// Last, so that a new field moves nothing.
    const FIELDS: usize = Self::MEASURES + MEASURES;
    pub const COUNT: usize = Self::FIELDS + Field::COUNT;

    pub fn index(self) -> usize {
        match self {
            Self::Hashes => 1,
            Self::Identity => 2,
            Self::Visitor => 3,
            Self::FirstHit => 4,
            Self::Seconds => 5,
            Self::Events => 6,
            Self::Time => 7,
            Self::Tuple(facet) => 8 + facet as usize,
            Self::Rule(place) => 14 + place - rule::SHIFT,
            Self::PageViews => 17,
            Self::PageHours => 18,
            Self::Hour => 19,
            Self::HourViews => 20,
            Self::SensorHours => 21,
            Self::Replaces => 22,
            Self::Replaced => 23,
            Self::LastSeen => 24,
            Self::Sieve => 25,
            Self::Turnover => 26,
            Self::Totals(column) => Self::TOTALS + column,
            Self::Measure(kind) => Self::MEASURES + kind,
            Self::Field(field) => Self::FIELDS + field as usize,
        }
    }
}
