//! What every report is asked: days, filters, and what to compare with.

use chrono::Months;
use serde_json::Value;

use super::query::Query;
use crate::{
    Error, Result,
    archive::Archive,
    time::{Day, Days},
};

const DEFAULT_DAYS: i32 = 30;
const DEEPEST: usize = 32;
/// With the limit on the size of each, this bounds their memory.
const MOST_PATTERNS: usize = 32;

#[derive(Debug, Clone)]
pub struct Request {
    pub days: Days,
    /// The days to compare with.
    pub previous: Option<Days>,
    pub filters: Value,
}

impl Request {
    /// Without a last day the range ends today, and without a first it is 30 days long.
    pub fn new(
        today: Day,
        (first, last): (Option<Day>, Option<Day>),
        filters: Value,
        compare: Option<&str>,
    ) -> Result<Self> {
        let last = last.unwrap_or(today).clamp(Day::MIN, Day::MAX);
        let first = first.unwrap_or(last.plus(1 - DEFAULT_DAYS)).clamp(Day::MIN, Day::MAX);
        if first > last {
            let hint =
                "Both days are inclusive, and last_day defaults to today in the site's zone.";
            return Err(Error::invalid(
                format!("first_day {first} is after last_day {last}"),
                hint,
            ));
        }
        let days = Days { first, last };
        let year_before = |day: Day| Day::from(day.date() - Months::new(12));
        let previous = match compare {
            None => None,
            Some("previous") => {
                Some(Days { first: first.plus(-days.count()), last: first.plus(-1) })
            }
            Some("year") => Some(Days { first: year_before(first), last: year_before(last) }),
            Some(other) => {
                let hint = "Compare with 'previous' (as many days, just before) or 'year'.";
                return Err(Error::invalid(format!("unknown comparison \"{other}\""), hint));
            }
        };
        Ok(Self { days, previous, filters })
    }

    /// All the days that the report reads.
    pub fn reach(&self) -> Days {
        Days { first: self.previous.unwrap_or(self.days).first, ..self.days }
    }

    pub(crate) fn run<T>(
        &self,
        archive: &Archive,
        days: Days,
        report: impl FnOnce(&Query) -> Result<T>,
    ) -> Result<T> {
        let (blocks, shift_days) = (archive.days(days)?, days.first.0 - self.days.first.0);
        report(&Query::unfiltered(archive, &blocks).filtered(&self.filters, shift_days)?)
    }
}

/// Reads the JSON of filters, or of a funnel's steps.
pub fn parse_json(text: Option<&str>) -> Result<Value> {
    let too_deep = || {
        let message = format!("filters may nest {DEEPEST} levels deep");
        Error::invalid(message, "Put alternatives in one list.")
    };
    let value = text.map_or(Ok(Value::Null), serde_json::from_str).map_err(|error| {
        if error.to_string().starts_with("recursion") {
            return too_deep();
        }
        Error::invalid(format!("unreadable JSON: {error}"), "Write very large numbers as text.")
    })?;
    match count_patterns(&value, DEEPEST, false).ok_or_else(too_deep)? {
        ..=MOST_PATTERNS => Ok(value),
        _ => {
            let message = format!("filters may have {MOST_PATTERNS} regular expressions");
            Err(Error::invalid(message, "Join alternatives with |."))
        }
    }
}

/// `None` if `value` nests more than `levels` deep.
fn count_patterns(value: &Value, levels: usize, is_operand: bool) -> Option<usize> {
    let inner = |value, is_operand| count_patterns(value, levels.checked_sub(1)?, is_operand);
    match value {
        Value::Array(items) => items.iter().map(|item| inner(item, is_operand)).sum(),
        Value::Object(entries) => {
            entries.iter().map(|(key, item)| inner(item, key == "matches")).sum()
        }
        _ => Some(is_operand.into()),
    }
}
