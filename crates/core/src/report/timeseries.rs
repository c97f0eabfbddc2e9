//! Metrics for each period of a range.

use super::{
    Line, Request,
    grouping::by_clock,
    mask::Mask,
    query::Grouping,
    scan::Scan,
    tally::{Keys, Tally},
};
use crate::{
    Error, Result,
    archive::Archive,
    block::Block,
    metrics::Metrics,
    time::{Day, Days, HOUR, MINUTE, Step},
};

const MOST_PERIODS: i64 = 600_000;

pub struct Period {
    /// A local time.
    pub start: i64,
    /// The start of the period that it is compared with.
    pub previous_start: Option<i64>,
    pub line: Line,
}

/// A period's code is its place in the range.
struct ByPeriod {
    step: Step,
    first: i64,
}

impl ByPeriod {
    fn new(step: Step, days: Days) -> Self {
        Self { step, first: step.number(days.first.start()) }
    }

    fn code(&self, day: Day) -> u32 {
        (self.step.number(day.start()) - self.first) as u32
    }

    fn start(&self, code: usize) -> i64 {
        self.step.start(self.first + code as i64)
    }

    fn count(&self, days: Days) -> i64 {
        self.step.number(days.last.plus(1).start() - 1) - self.first + 1
    }
}

impl Grouping for ByPeriod {
    fn day_code(&self, day: Day) -> Option<u32> {
        (self.step >= Step::Day).then(|| self.code(day))
    }

    fn spans_days(&self) -> bool {
        self.step > Step::Day
    }

    fn add_rows(&mut self, scan: &Scan, mask: Mask, tally: &mut Tally) -> Result<()> {
        let first = self.code(scan.block.day);
        let keys = match self.step {
            Step::Minute => by_clock::<{ MINUTE as u32 }>(scan, first)?,
            Step::Hour => by_clock::<{ HOUR as u32 }>(scan, first)?,
            _ => Keys::Same(first),
        };
        tally.add_rows(scan, mask, &keys)
    }

    fn totals(&mut self, block: &Block) -> Result<Option<Vec<(u32, Metrics)>>> {
        let mut hours = block.totals("hour_of_day")?.filter(|_| self.step == Step::Hour);
        hours.iter_mut().flatten().for_each(|(hour, _)| *hour += self.code(block.day));
        Ok(hours)
    }
}

pub fn timeseries(archive: &Archive, request: &Request, step: &str) -> Result<Vec<Period>> {
    let Some((_, step)) = Step::NAMES.into_iter().find(|(name, _)| step.eq_ignore_ascii_case(name))
    else {
        let hint = format!("The steps are {}.", Step::NAMES.map(|entry| entry.0).join(", "));
        return Err(Error::invalid(format!("unknown step \"{step}\""), hint));
    };
    let mut by_period = ByPeriod::new(step, request.days);
    let count = by_period.count(request.days);
    if count > MOST_PERIODS {
        let message = format!("the range has {count} periods, and the limit is {MOST_PERIODS}");
        return Err(Error::invalid(message, "Ask for fewer days or a longer step."));
    }
    let empty =
        |code| Period { start: by_period.start(code), previous_start: None, line: Line::default() };
    let mut periods: Vec<Period> = (0..count as usize).map(empty).collect();
    for group in request.run(archive, request.days, |query| query.groups(&mut by_period))? {
        periods[group.code as usize].line = Line::from(group);
    }
    if let Some(days) = request.previous {
        let mut by_period = ByPeriod::new(step, days);
        for (code, period) in periods.iter_mut().enumerate().take(by_period.count(days) as usize) {
            period.previous_start = Some(by_period.start(code));
            period.line.previous = Some(Metrics::default());
        }
        for group in request.run(archive, days, |query| query.groups(&mut by_period))? {
            if let Some(period) = periods.get_mut(group.code as usize) {
                period.line.previous = Some(group.metrics);
            }
        }
    }
    Ok(periods)
}
