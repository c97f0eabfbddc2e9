//! How many visitors reach each goal, out of how many.

use foldhash::HashMap;
use serde_json::Value;

use super::{
    best_values,
    revenue::{ByCurrency, takings},
};
use crate::{
    Result,
    archive::Archive,
    metrics::Metrics,
    report::{
        Request, Window,
        grouping::ByDimension,
        mask::Mask,
        query::{Grouping, Query},
        scan::Scan,
        select::Selector,
        tally::{Keys, Tally},
    },
    time::Days,
};

#[derive(Debug, Default, Clone, Copy)]
pub struct Conversions {
    /// The hits that match the goal.
    pub metrics: Metrics,
    /// Those who could have converted.
    pub all_visitors: u64,
}

impl Conversions {
    pub fn rate(self) -> Option<f64> {
        (self.all_visitors > 0).then(|| self.metrics.visitors as f64 / self.all_visitors as f64)
    }
}

pub struct GoalRow {
    pub goal: String,
    pub conversions: Conversions,
    pub previous: Option<Conversions>,
    pub revenue: ByCurrency,
}

/// A goal's code is its place.
struct ByGoal<'a>(&'a Archive, Vec<Selector>);

impl Grouping for ByGoal<'_> {
    fn add_rows(&mut self, scan: &Scan, mask: Mask, tally: &mut Tally) -> Result<()> {
        self.1.iter().zip(0..).try_for_each(|(goal, code)| {
            match goal.mask(scan, &self.0.dictionary)?.and(mask.clone(), scan)? {
                mask if mask.is_none() => Ok(()),
                mask => tally.add_rows(scan, mask, &Keys::Same(code)),
            }
        })
    }
}

/// Runs a report on the hits of those who could have converted. A filter on `goal` would make
/// every rate 1, and imported totals have no hits that could match.
fn on_everybody<T>(
    request: &Request,
    query: &Query,
    days: Days,
    report: impl FnOnce(&Query) -> Result<T>,
) -> Result<T> {
    let mut filters = request.filters.clone();
    if let Value::Object(filters) = &mut filters {
        filters.remove("goal");
    }
    let all = Query { contents: Query::RECORDED, ..Query::unfiltered(query.archive, query.days) };
    report(&all.filtered(&filters, days.first.0 - request.days.first.0)?)
}

fn of_each_goal(request: &Request, query: &Query, days: Days) -> Result<Vec<Conversions>> {
    let all_visitors = on_everybody(request, query, days, |all| all.total())?.metrics.visitors;
    let goals = &query.archive.site.goals;
    let selectors = goals.iter().map(|goal| query.parser().goal(goal)).collect::<Result<_>>()?;
    let mut rows = vec![Conversions { all_visitors, ..Default::default() }; goals.len()];
    for group in query.groups(&mut ByGoal(query.archive, selectors))? {
        rows[group.code as usize].metrics = group.metrics;
    }
    Ok(rows)
}

/// Every goal, from the most visitors down.
pub fn conversions(archive: &Archive, request: &Request) -> Result<Vec<GoalRow>> {
    let (current, mut revenue) = request.run(archive, request.days, |query| {
        Ok((of_each_goal(request, query, request.days)?, takings(query, Some("goal"))?))
    })?;
    let earlier = |days| request.run(archive, days, |query| of_each_goal(request, query, days));
    let previous = request.previous.map(earlier).transpose()?;
    let goals = archive.site.goals.iter().zip(current).enumerate();
    let rows = goals.map(|(place, (goal, conversions))| GoalRow {
        goal: goal.name.clone(),
        conversions,
        previous: previous.as_ref().map(|previous| previous[place]),
        revenue: revenue.remove(&Some(goal.name.clone())).unwrap_or_default(),
    });
    let mut rows: Vec<_> = rows.collect();
    rows.sort_by_cached_key(|row| (std::cmp::Reverse(rank(&row.conversions)), row.goal.clone()));
    Ok(rows)
}

fn rank(row: &Conversions) -> (u64, u64, u64) {
    (row.metrics.visitors, row.metrics.hits(), row.all_visitors)
}

/// One goal by the values of a dimension, those where nobody converted included.
pub fn conversions_by(
    archive: &Archive,
    request: &Request,
    (goal, dimension): (&str, &str),
    window: &Window,
) -> Result<Vec<(Option<String>, Conversions)>> {
    let mut by = ByDimension::new(archive, dimension)?;
    let rows = request.run(archive, request.days, |query| {
        let both = vec![query.goal_named(goal)?, query.parser().filters(&request.filters)?];
        let converted = query.selecting(Selector::All(both)).groups(by.prepare(query)?)?;
        let converted: HashMap<_, _> = converted.iter().map(|it| (it.code, it.metrics)).collect();
        let all = on_everybody(request, query, request.days, |all| all.groups(&mut by))?;
        let rows = all.iter().map(|group| {
            let metrics = converted.get(&group.code).copied().unwrap_or_default();
            (group.code, Conversions { metrics, all_visitors: group.metrics.visitors })
        });
        Ok(rows.collect())
    })?;
    let rows = best_values(rows, window, |(_, row)| rank(row), |(code, _)| by.value(*code))?;
    Ok(rows.into_iter().map(|(value, (_, row))| (value, row)).collect())
}
