"""The four reports, each a loop over all hits."""

import json
import re
from collections import Counter, defaultdict
from datetime import datetime, time, timedelta

COLUMNS = [
    *("visitors", "visits", "pageviews", "events", "bounces", "visit_seconds"),
    *("bounce_rate", "avg_visit_seconds", "views_per_visit"),
]


def group(items, keys):
    groups = defaultdict(list)
    for item in items:
        for key in keys(item):
            groups[key].append(item)
    return groups


def measure(hits):
    """The report columns of a set of hits."""
    visits = {hit.visit for hit in hits if hit.visit}
    pageviews = sum(hit.is_pageview for hit in hits)
    bounces = sum(len(visit.hits) == 1 for visit in visits)
    seconds = sum(visit.seconds for visit in visits)
    visitors = len({visit.visitor for visit in visits})
    rates = [part / len(visits) if visits else None for part in (bounces, seconds, pageviews)]
    return (visitors, len(visits), pageviews, len(hits) - pageviews, bounces, seconds, *rates)


def values_of(hit, dimension):
    """A hit's values of a dimension: mostly one, and None for a missing one."""
    if dimension == "sensor":
        return hit.sensors or [None]
    if dimension == "goal":
        return hit.goals or [None]
    if dimension == "prop":
        return list(hit.props or [None])
    if dimension == "hour_of_day":
        return [str(hit.clock.hour)]
    if dimension == "weekday":
        return [str(hit.clock.isoweekday())]
    if dimension.startswith("props."):
        value = (hit.props or {}).get(dimension.removeprefix("props."))
        return [value if value is None or isinstance(value, str) else json.dumps(value)]
    return [hit.values[dimension]]


def _holds(condition, values):
    if isinstance(condition, list):
        return any(_holds(one, values) for one in condition)
    if not isinstance(condition, dict):
        return condition in values
    ((operator, operand),) = condition.items()
    if operator == "not":
        return not _holds(operand, values)
    test = {
        "starts_with": lambda value: value.startswith(operand),
        "ends_with": lambda value: value.endswith(operand),
        "contains": lambda value: operand in value,
        "matches": lambda value: re.search(operand, value),
    }[operator]
    return any(value is not None and test(value) for value in values)


def _owner(hit, name):
    return hit.visit and (hit.visit if name == "visit_has" else hit.visit.visitor)


def matching(hits, filters):
    """Those of `hits`, which are all of a range, for which every filter holds."""
    kept = hits
    for name, condition in filters.items():
        if name == "at":
            if "from" in condition:
                kept = [hit for hit in kept if hit.at >= datetime.fromisoformat(condition["from"])]
            if "to" in condition:
                kept = [hit for hit in kept if hit.at < datetime.fromisoformat(condition["to"])]
        elif name in ("visit_has", "visitor_has"):
            inner = condition.get("not", condition)
            inner = dict(inner)
            least = inner.pop("at_least", 1)
            counts = Counter(_owner(hit, name) for hit in matching(hits, inner))
            owners = {owner for owner, count in counts.items() if owner and count >= least}
            kept = [hit for hit in kept if (_owner(hit, name) in owners) != ("not" in condition)]
        else:
            kept = [hit for hit in kept if _holds(condition, values_of(hit, name))]
    return kept


def select(hits, first_day, last_day, filters):
    return matching([hit for hit in hits if first_day <= hit.day <= last_day], filters)


def earlier(first_day, last_day, compare):
    if compare == "previous":
        return first_day - (last_day - first_day) - timedelta(1), first_day - timedelta(1)
    return tuple(
        day.replace(year=day.year - 1, day=28 if (day.month, day.day) == (2, 29) else day.day)
        for day in (first_day, last_day)
    )


def moved(filters, distance):
    """In a comparison, the instants of a filter move with the range."""
    return {
        name: {
            end: (datetime.fromisoformat(at) + distance).isoformat() for end, at in inner.items()
        }
        if name == "at"
        else moved(inner, distance)
        if isinstance(inner, dict)
        else inner
        for name, inner in filters.items()
    }


def period_of(clock, step):
    day = datetime.combine(clock.date(), time())
    return {
        "minute": clock.replace(second=0),
        "hour": clock.replace(minute=0, second=0),
        "day": day,
        "week": day - timedelta(day.weekday()),
        "month": day.replace(day=1),
        "year": day.replace(month=1, day=1),
    }[step]


def by_period(hits, step):
    groups = group(hits, lambda hit: [period_of(hit.clock, step)])
    return {period: measure(members) for period, members in groups.items()}


def by_value(hits, dimension):
    """In the order of a breakdown."""
    groups = group(hits, lambda hit: values_of(hit, dimension))
    rows = [(value, measure(members)) for value, members in groups.items()]
    return dict(sorted(rows, key=lambda row: (-row[1][0], -row[1][2], row[0] is None, row[0])))


def funnel(hits, steps, first_day, last_day, filters):
    """How many visitors reach each step."""
    in_range = select(hits, first_day, last_day, {})
    fitting = [{id(hit) for hit in matching(in_range, step)} for step in steps]
    reached = defaultdict(int)
    # Days come in order, and so do instants unless the zone was changed.
    for hit in sorted(matching(in_range, filters), key=lambda hit: hit.day):
        if hit.visit:
            done = reached[hit.visit.visitor]
            reached[hit.visit.visitor] += done < len(steps) and id(hit) in fitting[done]
    return [sum(done > step for done in reached.values()) for step in range(len(steps))]
