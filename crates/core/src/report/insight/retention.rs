//! Cohorts of new visitors with ids, and how many of each come back.

use serde_json::Value;

use super::{choose, each_hit_of_ids};
use crate::{
    Error, Result,
    archive::Archive,
    dictionary::Kind,
    report::{Request, query::Query},
    time::{Day, Days, Step},
};

const MOST_PERIODS: usize = 1000;
const UNSEEN: u16 = u16::MAX;
/// First seen before the range, or not selected.
const OUTSIDER: u16 = u16::MAX - 1;

pub struct Cohort {
    /// The first day of its period.
    pub start: Day,
    pub visitors: u64,
    /// For its own period and each later one in the range.
    pub returned: Vec<u64>,
}

#[derive(Clone, Copy)]
struct Member {
    cohort: u16,
    /// The period in which it was last counted.
    counted: u16,
}

/// Gives the numbers of the ids that have a selected hit, some perhaps more than once.
fn each_id(query: &Query, day: usize, mut take: impl FnMut(usize)) -> Result<()> {
    query.archive.store.check_interrupts();
    if !query.selector.is_everything() {
        return query
            .each_scan_of(day, |scan, mask| each_hit_of_ids(scan, mask, |id, _, _| take(id)));
    }
    // Even a day whose detail has expired knows its ids.
    for block in &query.days[day].blocks {
        block.ids()?.iter().for_each(|id| take(*id as usize));
    }
    Ok(())
}

/// An id joins the cohort of its first day ever, if the filters select one of that day's hits.
/// It has returned in each period in which it has a hit that matches `returned`.
pub fn retention(
    archive: &Archive,
    request: &Request,
    step: &str,
    returned: &Value,
) -> Result<Vec<Cohort>> {
    let step = choose("step", step, &Step::NAMES[Step::Day as usize..])?;
    let all = archive.days(Days { first: Day::MIN, ..request.days })?;
    let (before, days) = all.split_at(all.partition_point(|day| day.day < request.days.first));
    let everybody = Query::unfiltered(archive, days);
    let joining = Query::unfiltered(archive, days).filtered(&request.filters, 0)?;
    let returning = Query::unfiltered(archive, days).filtered(returned, 0)?;
    let (Some(first), Some(last)) = (days.first(), days.last()) else { return Ok(Vec::new()) };
    let first = step.number(first.day.start());
    let period_of = |day: Day| (step.number(day.start()) - first) as usize;
    let periods = period_of(request.days.last.min(archive.today()).max(last.day)) + 1;
    if periods > MOST_PERIODS {
        let message = format!("the range has {periods} periods, and the limit is {MOST_PERIODS}");
        return Err(Error::invalid(message, "Ask for fewer days or a longer step."));
    }

    let unseen = Member { cohort: UNSEEN, counted: UNSEEN };
    let mut members = vec![unseen; archive.dictionary.end(Kind::Ids)? as usize];
    let earlier = Query::unfiltered(archive, before);
    for day in 0..before.len() {
        each_id(&earlier, day, |id| members[id].cohort = OUTSIDER)?;
    }
    // By period and cohort. The last place of each row takes the outsiders, which saves a branch.
    let mut counts = vec![vec![0u64; periods + 1]; periods];
    let mut sizes = vec![0u64; periods];
    for (place, day) in days.iter().enumerate() {
        let period = period_of(day.day);
        let (size, counts) = (&mut sizes[period], &mut counts[period][..]);
        let mut join = |member: &mut Member| {
            let is_new = member.cohort == UNSEEN;
            *size += u64::from(is_new);
            member.cohort = if is_new { period as u16 } else { member.cohort };
        };
        let mut come_back = |member: &mut Member| {
            let is_new = std::mem::replace(&mut member.counted, period as u16) != period as u16;
            counts[usize::from(member.cohort).min(periods)] += u64::from(is_new);
        };
        if joining.selector.is_everything() && returning.selector.is_everything() {
            each_id(&everybody, place, |id| {
                join(&mut members[id]);
                come_back(&mut members[id]);
            })?;
            continue;
        }
        each_id(&joining, place, |id| join(&mut members[id]))?;
        each_id(&everybody, place, |id| members[id].cohort = members[id].cohort.min(OUTSIDER))?;
        each_id(&returning, place, |id| come_back(&mut members[id]))?;
    }
    let cohort = |(cohort, visitors): (usize, u64)| Cohort {
        start: Day::of_local(step.start(first + cohort as i64)),
        visitors,
        returned: counts[cohort..].iter().map(|counts| counts[cohort]).collect(),
    };
    Ok(sizes.into_iter().enumerate().filter(|(_, size)| *size > 0).map(cohort).collect())
}
