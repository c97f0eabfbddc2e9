//! The numbers that every report gives for a set of hits.

use std::ops::{AddAssign, SubAssign};

use serde::{Deserialize, Serialize};

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Metrics {
    pub visitors: u64,
    pub visits: u64,
    pub pageviews: u64,
    pub events: u64,
    pub bounces: u64,
    pub visit_seconds: u64,
}

impl Metrics {
    pub const COUNT: usize = 6;

    pub fn to_array(self) -> [u64; Self::COUNT] {
        [self.visitors, self.visits, self.pageviews, self.events, self.bounces, self.visit_seconds]
    }

    pub fn from_array(array: [u64; Self::COUNT]) -> Self {
        let [visitors, visits, pageviews, events, bounces, visit_seconds] = array;
        Self { visitors, visits, pageviews, events, bounces, visit_seconds }
    }

    pub fn hits(self) -> u64 {
        self.pageviews + self.events
    }

    pub fn is_empty(self) -> bool {
        self == Self::default()
    }

    /// Bounce rate, mean length of a visit, and page views a visit.
    pub fn rates(self) -> [Option<f64>; 3] {
        [self.bounces, self.visit_seconds, self.pageviews]
            .map(|sum| (self.visits > 0).then(|| sum as f64 / self.visits as f64))
    }

    fn combine(&mut self, other: Self, operation: fn(u64, u64) -> u64) {
        let (own, other) = (self.to_array(), other.to_array());
        *self = Self::from_array(std::array::from_fn(|at| operation(own[at], other[at])));
    }
}

impl AddAssign for Metrics {
    fn add_assign(&mut self, other: Self) {
        self.combine(other, u64::saturating_add);
    }
}

impl SubAssign for Metrics {
    fn sub_assign(&mut self, other: Self) {
        self.combine(other, u64::saturating_sub);
    }
}
