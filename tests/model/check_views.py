"""Compares every view with the model."""

import json
from collections import Counter
from datetime import UTC, timedelta

import pytest

from . import buckets
from .reports import COLUMNS, by_value, group, measure, period_of
from .site import VISIT_DIMENSIONS

PERIODS = {
    "hourly": ("hour", lambda hit: period_of(hit.clock, "hour")),
    "daily": ("day", lambda hit: hit.day),
    "monthly": ("month", lambda hit: hit.day.replace(day=1)),
    "yearly": ("year", lambda hit: hit.day.year),
}
# Each family of counters: its key columns, its count column, and the keys that a page view has.
FAMILIES = {
    "site": ([], "pageviews", lambda hit: [()]),
    "page": (["host", "path"], "pageviews", lambda hit: [_page(hit)]),
    "sensor": (["sensor"], "entries", lambda hit: [(name,) for name in hit.sensors]),
}


def check_views(driver, detail=True):
    hits = driver.site.hits()
    for check in [_counters, _days, _totals, _ignored, _live] + [_hits, _visits] * detail:
        check(driver, hits)
    check_buckets(driver)
    assert driver.db.rows("SELECT * FROM footfall.check_integrity(%s)", [driver.name]) == []


def _page(hit):
    return hit.values["host"], hit.values["path"]


def _read(driver, view, columns, condition="true", *values):
    query = f"SELECT {', '.join(columns)} FROM footfall.{view} WHERE site = %s AND {condition}"
    return driver.db.rows(query, [driver.name, *values])


def _same(rows, expected, what):
    rows, expected = Counter(rows), Counter(expected)
    assert rows == expected, f"{what}: has {rows - expected}, lacks {expected - rows}"


def _counters(driver, hits):
    views = [hit for hit in hits if hit.is_pageview]
    for family, (keys, count, keys_of) in FAMILIES.items():
        for suffix, (period, period_for) in PERIODS.items():
            view, columns = f"{family}_{suffix}", [*keys, period, count]
            counts = Counter((*key, period_for(hit)) for hit in views for key in keys_of(hit))
            expected = [(*key, number) for key, number in counts.items()]
            # A day of events alone has visitors, and so a row.
            always = "pageviews > 0" if view == "site_daily" else "true"
            _same(_read(driver, view, columns, always), expected, view)
            if expected:
                index = driver.random.randrange(len(columns) - 1)
                value = driver.random.choice(expected)[index]
                operator, test = driver.random.choice(
                    [("=", value.__eq__), ("<=", value.__ge__), (">", value.__lt__)]
                )
                narrow = f"{always} AND {columns[index]} {operator} %s"
                kept = [row for row in expected if test(row[index])]
                _same(
                    _read(driver, view, columns, narrow, value), kept, f"{view}, {narrow}, {value}"
                )

        years = group(views, lambda hit, of=keys_of: [(*key, hit.day.year) for key in of(hit)])
        rows = _read(driver, f"{family}_counts", [*keys, "year", "counts::jsonb"])
        assert len(rows) == len(years)
        assert {row[:-1]: row[-1] for row in rows} == {
            key: _nest(year) for key, year in years.items()
        }

    total = "SELECT footfall.pageviews(%s, %s)"
    assert driver.db.value(total, [driver.name, None]) == len(views)
    pricing = sum(_page(hit) == ("example.com", "/pricing") for hit in views)
    assert driver.db.value(total, [driver.name, "https://www.example.com/pricing/"]) == pricing


def _nest(hits, levels=("month", "day", "hour")):
    groups = group(hits, lambda hit: [str(getattr(hit.clock, name)) for name in levels[:1]])
    return {"c": len(hits)} | {key: _nest(members, levels[1:]) for key, members in groups.items()}


def _days(driver, hits):
    days = group(hits, lambda hit: [hit.day])
    expected = [(day, *measure(members)[:3]) for day, members in days.items()]
    _same(_read(driver, "site_daily", ["day", *COLUMNS[:3]]), expected, "site_daily")


def _totals(driver, hits):
    rows = _read(driver, "daily_totals", ["dimension", "day", "value", *COLUMNS[:6]])
    days = group(hits, lambda hit: [hit.day])
    expected = [(None, day, None, *measure(members)[:6]) for day, members in days.items()]
    for dimension in {"host", "path", "event", *VISIT_DIMENSIONS} | {row[0] for row in rows} - {
        None
    }:
        for day, members in days.items():
            values = by_value(members, dimension).items()
            expected += [(dimension, day, value, *columns[:6]) for value, columns in values]
    _same(rows, expected, "daily_totals")


def _partition(rows):
    """Rows that begin with a visitor and a visit, as nested bags without those opaque numbers."""

    def bag(items):
        return frozenset(Counter(items).items())

    visitors = group(rows, lambda row: [row[0]])
    return [
        (
            visitor is None,
            bag(
                bag(row[2:] for row in visit) for visit in group(own, lambda row: [row[1]]).values()
            ),
        )
        for visitor, own in visitors.items()
    ]


def _hits(driver, hits):
    names = ["event", "host", "path", *VISIT_DIMENSIONS]
    rows = _read(driver, "hits", ["visitor", "visit", "day", "at", "props", *names])
    rows = [
        (*row[:3], row[3].astimezone(UTC), json.dumps(row[4], sort_keys=True), *row[5:])
        for row in rows
    ]
    expected = [
        (
            *(hit.visit and hit.visit.visitor, hit.visit, hit.day, hit.at),
            json.dumps(hit.props, sort_keys=True),
            *map(hit.values.get, names),
        )
        for hit in hits
    ]
    _same([row[2:] for row in rows], [row[2:] for row in expected], "hits")
    _same(_partition(rows), _partition(expected), "the visitors and visits of hits")
    visits = {row[1] for row in expected} - {None}
    assert len({row[1] for row in rows} - {None}) == len(visits)
    _same(
        _read(driver, "visits", ["visitor", "visit"]),
        {row[:2] for row in rows} - {(None, None)},
        "visits",
    )


def _visits(driver, hits):
    columns = ["day", "started_at", "last_seen_at", "paths", "pageviews", "bucket"]
    rows = [
        (day, start.astimezone(UTC), end.astimezone(UTC), tuple(paths), *rest)
        for day, start, end, paths, *rest in _read(driver, "visits", columns + VISIT_DIMENSIONS)
    ]
    expected = []
    for visit in {hit.visit for hit in hits} - {None}:
        first, last = visit.hits[0], visit.hits[-1]
        trail = tuple(hit.values["path"] for hit in visit.hits if hit.is_pageview)
        dimensions = map(first.values.get, VISIT_DIMENSIONS)
        expected.append(
            (first.day, first.at, last.at, trail, len(trail), first.bucket, *dimensions)
        )
    _same(rows, expected, "visits")


def check_buckets(driver):
    calls = driver.site.bucket_calls
    counted = list(buckets.counted(calls))
    visitors = Counter(call.bucket for call, _ in counted)
    expected = [
        (bucket, max(call.at for call in own), visitors[bucket])
        for bucket, own in group(calls, lambda call: [call.bucket]).items()
    ]
    rows = _read(driver, "visitor_buckets", ["hash", "last_seen", "visitors"])
    _same([(row[0], row[1].astimezone(UTC), row[2]) for row in rows], expected, "visitor_buckets")

    def figures(members):
        return pytest.approx((len(members), buckets.estimate([free for _, free in members])))

    columns = ["visitors", "estimated_visitors"]
    days = sorted(group(counted, lambda pair: [pair[0].day]).items())
    rows = sorted(_read(driver, "visitor_daily", ["day", *columns], "visitors > 0"))
    assert [(row[0], row[1:]) for row in rows] == [(day, figures(own)) for day, own in days]
    totals = _read(driver, "visitor_totals", columns, "visitors > 0")
    assert totals == ([figures(counted)] if counted else [])


def _ignored(driver, _):
    expected = [(*key, count) for key, count in Counter(driver.site.ignored).items()]
    _same(_read(driver, "ignored_daily", ["day", "reason", "hits"]), expected, "ignored_daily")


def _live(driver, hits):
    now = driver.db.value("SELECT clock_timestamp()")
    today = driver.site.clock(now).date()
    recent = [hit for hit in hits if hit.visit and timedelta() <= now - hit.at < hit.timeout]
    # Just after midnight, an id can have two current visits.
    current = group({hit.visit for hit in recent}, lambda visit: [visit.visitor])
    expected = [len(current)]
    for day in (today, today - timedelta(1)):
        visitors, _, pageviews, *_ = measure([hit for hit in hits if hit.day == day])
        expected += [pageviews, visitors]
    expected.append(sum(call.day == today for call, _ in buckets.counted(driver.site.bucket_calls)))
    columns = [
        *("active_visitors", "pageviews_today", "visitors_today"),
        *("pageviews_yesterday", "visitors_yesterday", "bucket_visitors_today"),
    ]
    assert _read(driver, "overview", columns) == [tuple(expected)]

    pages = Counter()
    for visits in current.values():
        pages.update({_page(hit) for visit in visits for hit in visit.hits})
    rows = _read(driver, "active_pages", ["host", "path", "active_visitors"])
    _same(rows, [(*page, count) for page, count in pages.items()], "active_pages")
