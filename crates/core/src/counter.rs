//! One year of counts, nested by month, day and hour.
//!
//! Stored form: a version byte, then varints. A bit mask of the months that have counts; for each
//! of them a mask of its days; for each of those a mask of its hours, then those hours' counts.
//! Equal counters have equal bytes.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use crate::{Error, Result};

const VERSION: u8 = 1;
const HOURS: usize = 24;
/// A counter does not know its year, so February has its leap day.
const DAYS_IN_MONTH: [u8; 12] = [31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
/// Every sum must fit SQL's bigint.
const MAX_TOTAL: u64 = i64::MAX as u64;
const CORRUPT: Error = Error::Corrupt("counter");
/// The JSON key of a level's total.
const TOTAL: &str = "c";
/// Site, URI, hash and year, which stand beside the counts in Snowfinch's documents.
const LABELS: [&str; 4] = ["s", "u", "h", "y"];

#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct Counter {
    /// By month and day. No day is all zeros.
    days: BTreeMap<(u8, u8), [u64; HOURS]>,
    total: u64,
}

impl Counter {
    /// Months and days count from 1, hours from 0. The total stops at the largest bigint.
    ///
    /// # Panics
    /// If no year has such an hour.
    pub fn add(&mut self, month: u8, day: u8, hour: u8, count: u64) {
        assert!(exists(month, day, hour), "no year has hour {hour} of day {day} of month {month}");
        let count = count.min(MAX_TOTAL - self.total);
        if count > 0 {
            self.days.entry((month, day)).or_default()[usize::from(hour)] += count;
            self.total += count;
        }
    }

    pub fn merge(&mut self, other: &Self) -> Result<()> {
        self.check_room(other.total)?;
        for (date, counts) in &other.days {
            let sums = self.days.entry(*date).or_default();
            sums.iter_mut().zip(counts).for_each(|(sum, count)| *sum += count);
        }
        self.total += other.total;
        Ok(())
    }

    /// The sum over the hours that agree with every part given.
    pub fn count_at(&self, month: Option<i32>, day: Option<i32>, hour: Option<i32>) -> Result<u64> {
        for (name, part, range) in
            [("month", month, 1..=12), ("day", day, 1..=31), ("hour", hour, 0..=23)]
        {
            if let Some(part) = part.filter(|part| !range.contains(part)) {
                let hint =
                    format!("Give one from {} to {}, or NULL for all.", range.start(), range.end());
                return Err(Error::invalid(format!("there is no {name} {part}"), hint));
            }
        }
        let agrees = |wanted: Option<i32>, part: u8| wanted.is_none_or(|it| it == i32::from(part));
        let days =
            self.days.iter().filter(|(date, _)| agrees(month, date.0) && agrees(day, date.1));
        Ok(days
            .map(|(_, counts)| {
                hour.map_or_else(|| counts.iter().sum(), |hour| counts[hour as usize])
            })
            .sum())
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut numbers = vec![mask(self.days.keys().map(|date| date.0 - 1))];
        for month in members(numbers[0]).map(|bit| bit + 1) {
            let days = self.days.range((month, 0)..(month + 1, 0));
            numbers.push(mask(days.clone().map(|(date, _)| date.1 - 1)));
            for (_, counts) in days {
                numbers.push(mask(used_hours(counts).map(|(hour, _)| hour)));
                numbers.extend(used_hours(counts).map(|(_, count)| count));
            }
        }
        numbers.iter().fold(vec![VERSION], |bytes, number| {
            postcard::to_extend(number, bytes).expect("a vector takes any number")
        })
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let Some((&VERSION, mut rest)) = bytes.split_first() else { return Err(CORRUPT) };
        let mut next = |least: u64| {
            let number: u64;
            (number, rest) = postcard::take_from_bytes(rest).map_err(|_| CORRUPT)?;
            if number < least { Err(CORRUPT) } else { Ok(number) }
        };
        let mut counter = Self::default();
        for month in members(next(0)?).map(|bit| bit + 1) {
            for day in members(next(1)?).map(|bit| bit + 1) {
                let mut counts = [0; HOURS];
                for hour in members(next(1)?) {
                    let count = next(1)?;
                    if !exists(month, day, hour) || counter.check_room(count).is_err() {
                        return Err(CORRUPT);
                    }
                    counts[usize::from(hour)] = count;
                    counter.total += count;
                }
                counter.days.insert((month, day), counts);
            }
        }
        if rest.is_empty() { Ok(counter) } else { Err(CORRUPT) }
    }

    pub fn to_json(&self) -> Value {
        let mut year = json!({ TOTAL: 0 });
        for (&(month, day), counts) in &self.days {
            for (hour, count) in used_hours(counts) {
                let mut level = &mut year;
                for key in [Some(month), Some(day), Some(hour), None] {
                    level[TOTAL] = (level[TOTAL].as_u64().unwrap_or(0) + count).into();
                    if let Some(key) = key {
                        level = &mut level[key.to_string()];
                    }
                }
            }
        }
        year
    }

    pub fn from_json(year: &Value) -> Result<Self> {
        let mut counter = Self::default();
        counter.read_level(year, &[])?;
        Ok(counter)
    }

    pub fn from_text(text: &str) -> Result<Self> {
        Self::from_json(&serde_json::from_str(text).map_err(|error| malformed(error.to_string()))?)
    }

    /// `place` is the month, day and hour, as far as this level has them.
    fn read_level(&mut self, level: &Value, place: &[u8]) -> Result<()> {
        let fault = |what: &str| {
            let parts = ["month", "day", "hour"].iter().zip(place);
            let parts: Vec<_> = parts.map(|(name, part)| format!("{name} {part}")).collect();
            let name = if parts.is_empty() { "the year".into() } else { parts.join(", ") };
            malformed(format!("{name} {what}"))
        };
        let level: &Map<_, _> = level.as_object().ok_or_else(|| fault("is not an object"))?;
        let stated = level.get(TOTAL).map(|total| {
            total.as_u64().ok_or_else(|| fault("has a count that is not a whole number from 0 up"))
        });
        let stated = stated.transpose()?;
        let before = self.total;
        for (key, inner) in level {
            if key == TOTAL || place.is_empty() && LABELS.contains(&key.as_str()) {
                continue;
            }
            let part = key.parse().ok().filter(|_| place.len() < 3);
            let part = part.ok_or_else(|| fault(&format!("has the unknown key {key:?}")))?;
            self.read_level(inner, &[place, &[part]].concat())?;
        }
        let part = |index: usize| place.get(index).copied().unwrap_or(1);
        if !exists(part(0), part(1), part(2)) {
            return Err(fault("does not exist"));
        }
        if let &[month, day, hour] = place {
            let count = stated.ok_or_else(|| fault("has no count"))?;
            self.check_room(count)?;
            self.add(month, day, hour, count);
        }
        let found = self.total - before;
        match stated {
            Some(stated) if stated != found => {
                Err(fault(&format!("has the count {stated}, but its hours add up to {found}")))
            }
            _ => Ok(()),
        }
    }

    fn check_room(&self, count: u64) -> Result<()> {
        if count > MAX_TOTAL - self.total {
            return Err(Error::invalid(
                "counter out of range",
                "A counter's total must fit a bigint.",
            ));
        }
        Ok(())
    }
}

fn exists(month: u8, day: u8, hour: u8) -> bool {
    let days = DAYS_IN_MONTH.get(usize::from(month.wrapping_sub(1)));
    days.is_some_and(|&days| (1..=days).contains(&day)) && usize::from(hour) < HOURS
}

fn used_hours(counts: &[u64; HOURS]) -> impl Iterator<Item = (u8, u64)> {
    (0..).zip(counts.iter().copied()).filter(|&(_, count)| count > 0)
}

fn mask(bits: impl Iterator<Item = u8>) -> u64 {
    bits.fold(0, |mask, bit| mask | 1 << bit)
}

fn members(mut mask: u64) -> impl Iterator<Item = u8> {
    std::iter::from_fn(move || {
        let bit = (mask != 0).then(|| mask.trailing_zeros() as u8)?;
        mask &= mask - 1;
        Some(bit)
    })
}

fn malformed(cause: String) -> Error {
    Error::invalid(
        format!("invalid counter: {cause}"),
        r#"A counter nests months, days and hours, as in {"c": 5, "2": {"c": 5, "27": {"c": 5, "23": {"c": 5}}}}."#,
    )
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::seeded;

    fn example() -> Counter {
        let mut counter = Counter::default();
        counter.add(2, 28, 0, 10);
        counter.add(2, 27, 22, 15);
        counter.add(2, 27, 23, 5);
        counter
    }

    #[test]
    fn golden_forms() {
        let bytes = [1, 2, 128, 128, 128, 96, 128, 128, 128, 6, 15, 5, 1, 10];
        assert_eq!(example().to_bytes(), bytes);
        let document = json!({"c": 30, "2": {"c": 30,
            "27": {"c": 20, "22": {"c": 15}, "23": {"c": 5}}, "28": {"c": 10, "0": {"c": 10}}}});
        assert_eq!(example().to_json(), document);
    }

    #[test]
    fn counts_at_each_level() {
        let at = |month, day, hour| example().count_at(month, day, hour);
        assert_eq!(at(None, None, None), Ok(30));
        assert_eq!(at(Some(2), Some(27), None), Ok(20));
        assert_eq!(at(None, None, Some(23)), Ok(5));
        assert_eq!(at(Some(3), None, None), Ok(0));
        assert!(at(None, None, Some(24)).is_err());
    }

    #[test]
    fn bad_documents_are_explained() {
        for (text, cause) in [
            ("[]", "the year is not an object"),
            (r#"{"c": 3}"#, "add up to 0"),
            (r#"{"2": {"30": {}}}"#, "month 2, day 30 does not exist"),
            (r#"{"2": {"3": {"4": {"c": -1}}}}"#, "whole number"),
            (r#"{"2": {"3": {"4": {"5": {}}}}}"#, "unknown key"),
            (r#"{"2": {"3": {"4": {"c": 9223372036854775808}}}}"#, "out of range"),
        ] {
            let message = Counter::from_text(text).unwrap_err().to_string();
            assert!(message.contains(cause), "{message}");
        }
    }

    proptest! {
        #![proptest_config(seeded(500))]

        #[test]
        fn both_forms_round_trip(
            hours in prop::collection::vec((1..=12u8, 1..=29u8, 0..24u8, 0..1u64 << 40), 0..20),
        ) {
            let mut counter = Counter::default();
            hours.iter().for_each(|&(month, day, hour, count)| counter.add(month, day, hour, count));
            prop_assert_eq!(&Counter::from_bytes(&counter.to_bytes())?, &counter);
            prop_assert_eq!(&Counter::from_json(&counter.to_json())?, &counter);
        }

        #[test]
        fn damaged_bytes_are_refused_or_valid(place in 0..14usize, noise in any::<Vec<u8>>(), keep in 0..4usize) {
            let mut bytes = example().to_bytes();
            bytes.splice(place..=place, noise.into_iter().take(keep));
            if let Ok(counter) = Counter::from_bytes(&bytes) {
                prop_assert_eq!(Counter::from_json(&counter.to_json())?, counter);
            }
        }
    }
}
