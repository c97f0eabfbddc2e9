"""A report, stated once so that footfall and each peer can be asked the same thing."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from psycopg import sql

from .workload import SITE

Filters = Mapping[str, Any]
# A row for each value, period or step, in order. A peer may give fewer columns than footfall.
Answer = dict[str | None, dict[str, int]]

TOP = 10


def literal(value: object) -> str:
    return sql.Literal(value).as_string().strip()


@dataclass(frozen=True)
class Question:
    """`dimension` makes it a breakdown, `step` a timeseries, `steps` a funnel; else a summary."""

    name: str
    filters: Filters = field(default_factory=dict)
    dimension: str | None = None
    step: str | None = None
    steps: Sequence[Filters] = ()

    def footfall_sql(self, first: date, last: date) -> str:
        site = literal(SITE)
        scope = f"'{first}', '{last}', {literal(json.dumps(self.filters))}"
        columns = "visitors, visits, pageviews, events, bounces, visit_seconds"
        if self.steps:
            call = f"funnel({site}, {literal(json.dumps(self.steps))}, {scope})"
            return f"SELECT step::text AS key, visitors FROM footfall.{call}"
        if self.dimension:
            key, call = "value", f"breakdown({site}, '{self.dimension}', {scope}, {TOP})"
        elif self.step:
            key, call = "period::text", f"timeseries({site}, {scope}, '{self.step}')"
        else:
            key, call = "NULL", f"summary({site}, {scope})"
        return f"SELECT {key} AS key, {columns} FROM footfall.{call}"


def answer_of(rows: Sequence[Mapping[str, Any]]) -> Answer:
    """Rows of nothing but zeros are left out, since only footfall fills empty periods."""
    answer = {
        row["key"] or None: {name: int(value or 0) for name, value in row.items() if name != "key"}
        for row in rows
    }
    return {key: counts for key, counts in answer.items() if any(counts.values())}


def is_equal(ours: Answer, theirs: Answer) -> bool:
    return list(ours) == list(theirs) and is_close(ours, theirs, 0)


def is_close(ours: Answer, theirs: Answer, error: float) -> bool:
    """As `is_equal`, but near-ties may be ranked otherwise, and so fall in or out of the top."""

    def near(one: int, other: int) -> bool:
        return abs(one - other) <= error * one

    if len(ours) != len(theirs):
        return False
    by_rank = zip(ours.values(), theirs.values(), strict=True)
    return all(
        near(one.get("visitors", 0), other.get("visitors", 0)) for one, other in by_rank
    ) and all(
        near(ours[key][name], count)
        for key in ours.keys() & theirs.keys()
        for name, count in theirs[key].items()
    )


FUNNEL = [{"path": "/"}, {"path": "/pricing"}, {"path": "/signup"}]

# Over 30 and over 365 days, these are the 14 reports of the headline figure.
MAIN = [
    Question("summary"),
    Question("series by day", step="day"),
    Question("top pages", dimension="path"),
    Question("top sources", dimension="source"),
    Question("summary, one country and device", {"country": "DE", "device": "mobile"}),
    Question("top pages, one browser", {"browser": "Firefox"}, dimension="path"),
    Question("funnel of three pages", steps=FUNNEL),
]

_DIMENSIONS = (
    "entry_path exit_path channel referrer_host utm_campaign country browser os device "
    "hour_of_day weekday"
)
_BLOG = {"path": {"starts_with": "/blog"}}
FURTHER = [
    *(Question(f"by {name}", dimension=name) for name in _DIMENSIONS.split()),
    Question("series by hour", step="hour"),
    Question("series by month", step="month"),
    Question("series by day, one source", {"source": "Google"}, step="day"),
    Question("series by day, one page", {"path": "/pricing"}, step="day"),
    Question("summary, one rare page", {"path": "/news/story-9999"}),
    Question("summary, path starts with", _BLOG),
    Question("summary, path contains", {"path": {"contains": "item-1"}}),
    Question("summary, path matches", {"path": {"matches": "^/docs/.*[05]$"}}),
    Question("summary, not direct", {"source": {"not": "Direct"}}),
    Question("summary, no campaign", {"utm_campaign": None}),
    Question("summary, visits that have a page", {"visit_has": {"path": "/signup"}}),
    Question("summary, visitors who have a page", {"visitor_has": {"path": "/signup"}}),
    Question("top sources, one page", {"path": "/pricing"}, dimension="source"),
    Question("top countries, two browsers", {"browser": ["Firefox", "Safari"]}, "country"),
    Question("top exits, one entry", {"entry_path": "/"}, dimension="exit_path"),
    Question("top pages, path starts with", _BLOG, dimension="path"),
    Question("top pages, one campaign", {"utm_campaign": "offer-3"}, dimension="path"),
    Question("funnel, one country", {"country": "US"}, steps=FUNNEL),
]

ABOUT_EVENTS = [
    Question("by event", dimension="event"),
    Question("by a prop, one event", {"event": "purchase"}, dimension="props.plan"),
    Question("top sources, one prop", {"props.plan": "team"}, dimension="source"),
    # windowFunnel loses visitors where one hit matches two steps, so these exclude each other.
    Question("funnel to an event", steps=[{"path": "/", "event": None}, {"event": "signup"}]),
]
