//! Metrics for each value of a dimension.

use std::{cmp::Reverse, ops::Range};

use foldhash::HashMap;

use super::{
    Line, Request,
    grouping::ByDimension,
    leaders::{Codes, leaders},
    tally::Group,
};
use crate::{Error, Result, archive::Archive};

const MOST_LEADERS: usize = 10_000;

/// Which of the sorted values to give.
#[derive(Debug, Default, Clone)]
pub struct Window {
    pub top: Option<i64>,
    pub skip: i64,
    /// Keeps the values that contain it, in any letter case.
    pub search: Option<String>,
}

impl Window {
    pub(super) fn places(&self) -> Result<Range<usize>> {
        let count = |name: &str, count: i64| {
            let hint = "top => NULL gives all values.";
            usize::try_from(count)
                .map_err(|_| Error::invalid(format!("{name} must not be negative"), hint))
        };
        let skip = count("skip", self.skip)?;
        let end = self.top.map_or(Ok(usize::MAX), |top| count("top", top))?.saturating_add(skip);
        Ok(skip..end)
    }
}

fn rank(group: &Group) -> Reverse<(u64, u64)> {
    Reverse((group.metrics.visitors, group.metrics.pageviews))
}

pub fn breakdown(
    archive: &Archive,
    request: &Request,
    dimension: &str,
    window: &Window,
) -> Result<impl Iterator<Item = (Option<String>, Line)> + use<>> {
    let Range { start: skip, end } = window.places()?;
    let mut by_dimension = ByDimension::new(archive, dimension)?;
    let search = window.search.as_deref().filter(|search| !search.is_empty());
    let mut groups = request.run(archive, request.days, |query| {
        let is_costly = query.has_ids_across_days() || by_dimension.has_many_values()?;
        if is_costly && search.is_none() && end <= MOST_LEADERS {
            leaders(query, by_dimension.prepare(query)?, end)
        } else {
            query.groups(by_dimension.prepare(query)?)
        }
    })?;

    if let Some(search) = search {
        let search = search.to_lowercase();
        for group in std::mem::take(&mut groups) {
            if by_dimension
                .value(group.code)?
                .is_some_and(|text| text.to_lowercase().contains(&search))
            {
                groups.push(group);
            }
        }
    }
    // Values break ties, so they are looked up only for those that may be wanted.
    if let Some(last) = end.checked_sub(1).filter(|last| *last < groups.len()) {
        let worst = rank(groups.select_nth_unstable_by_key(last, rank).1);
        groups.retain(|group| rank(group) <= worst);
    }
    // Very many may tie, so only the best so far keep their values.
    let mut rows = Vec::new();
    for some in groups.chunks(end.max(4096)) {
        archive.store.check_interrupts();
        for group in some {
            rows.push((by_dimension.value(group.code)?, *group));
        }
        rows.sort_by(|(one, group), (other, other_group)| {
            (rank(group), one.is_none(), one).cmp(&(rank(other_group), other.is_none(), other))
        });
        rows.truncate(end);
    }
    drop(groups);
    rows.drain(..skip.min(rows.len()));
    rows.shrink_to_fit();

    let mut before = HashMap::default();
    if let Some(days) = request.previous {
        before.extend(rows.iter().map(|(_, group)| (group.code, Default::default())));
        let codes = Codes::of(before.keys().copied());
        for group in request
            .run(archive, days, |query| query.groups_among(by_dimension.prepare(query)?, &codes))?
        {
            before.entry(group.code).and_modify(|metrics| *metrics = group.metrics);
        }
    }
    let line =
        move |group: Group| Line { previous: before.get(&group.code).copied(), ..group.into() };
    Ok(rows.into_iter().map(move |(value, group)| (value, line(group))))
}
