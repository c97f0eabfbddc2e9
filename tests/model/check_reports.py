"""Asks the database and the model the same random questions."""

from datetime import datetime, time, timedelta

import pytest
from psycopg.types.json import Jsonb

from . import reports, traffic

NOW = ", ".join(reports.COLUMNS)
BEFORE = ", ".join(f"previous_{name}" for name in reports.COLUMNS)
RANGE = "first_day => %(first)s, last_day => %(last)s, filters => %(filters)s"
NOTHING = reports.measure([])
NOT_COMPARED = (None,) * len(NOTHING)


def check_reports(driver, questions):
    hits = driver.site.hits()
    for _ in range(questions if hits else 0):
        question = Question(driver, hits)
        driver.random.choice([_summary, _timeseries, _breakdown, _breakdown, _funnel])(question)


class Question:
    def __init__(self, driver, hits):
        self.driver = driver
        self.random = driver.random
        self.all_hits = hits
        self.first, self.last = traffic.days(self.random, hits)
        self.filters = traffic.filters(self.random, hits)
        self.compare = self.random.choice([None, None, "previous", "year"])
        self.hits = reports.select(hits, self.first, self.last, self.filters)
        first, last = reports.earlier(self.first, self.last, self.compare)
        self.earlier_hits = reports.select(
            hits, first, last, reports.moved(self.filters, first - self.first)
        )

    def ask(self, query, **more):
        given = {"site": self.driver.name, "first": self.first, "last": self.last}
        given |= {"filters": Jsonb(self.filters), "compare": self.compare, **more}
        self.text = f"{query.partition(' FROM ')[2]} with {self.filters}, {given}"
        return self.driver.db.rows(query, given)

    def expect(self, rows, expected):
        assert rows == [pytest.approx(row) for row in expected], self.text


def _summary(question):
    call = f"summary(%(site)s, {RANGE}, compare => %(compare)s)"
    rows = question.ask(f"SELECT {NOW}, {BEFORE} FROM footfall.{call}")
    before = reports.measure(question.earlier_hits) if question.compare else NOT_COMPARED
    question.expect(rows, [reports.measure(question.hits) + before])


def _breakdown(question):
    dimension = question.random.choice(traffic.dimensions(question.all_hits) + ["path"] * 4)
    top, skip = question.random.choice([(None, 0), (None, 0), (2, 0), (3, 1)])
    search = traffic.sometimes(question.random, 0.1, ["E", "o"])
    more = "top => %(top)s, skip => %(skip)s, compare => %(compare)s, search => %(search)s"
    query = (
        f"SELECT value, {NOW}, {BEFORE} FROM footfall.breakdown(%(site)s, %(by)s, {RANGE}, {more})"
    )
    rows = question.ask(query, by=dimension, top=top, skip=skip, search=search)
    before = reports.by_value(question.earlier_hits, dimension)
    expected = [
        (value, *columns, *(before.get(value, NOTHING) if question.compare else NOT_COMPARED))
        for value, columns in reports.by_value(question.hits, dimension).items()
        if not search or search.lower() in (value or "").lower()
    ]
    question.expect(rows, expected[skip:][:top])


def _timeseries(question):
    length = (question.last - question.first).days + 1
    steps = ["minute"] * (length <= 2) + ["hour"] * 2 * (length <= 15)
    step = question.random.choice([*steps, "day", "day", "week", "month", "year"])
    call = f"timeseries(%(site)s, {RANGE}, step => %(step)s, compare => %(compare)s)"
    query = f"SELECT period, previous_period, {NOW}, {BEFORE} FROM footfall.{call}"
    rows = question.ask(query, step=step)

    now = reports.by_period(question.hits, step)
    periods = [row[0] for row in rows]
    assert periods == sorted(_periods(question.first, question.last, step)), question.text

    before = reports.by_period(question.earlier_hits, step)
    expected = [
        now.get(period, NOTHING) + (before.get(previous, NOTHING) if previous else NOT_COMPARED)
        for period, previous, *_ in rows
    ]
    if [row[2:] for row in rows] != expected:
        question.expect([row[2:] for row in rows], expected)
    if step == "day" and question.compare == "previous":
        assert [row[1] for row in rows] == [day - timedelta(length) for day in periods]


def _periods(first_day, last_day, step):
    stride = {"minute": timedelta(minutes=1), "hour": timedelta(hours=1)}.get(step, timedelta(1))
    start = datetime.combine(first_day, time())
    count = (last_day - first_day + timedelta(1)) // stride
    return {reports.period_of(start + number * stride, step) for number in range(count)}


def _funnel(question):
    count = question.random.randint(2, 4)
    steps = [traffic.filters(question.random, question.all_hits, (1,)) for _ in range(count)]
    columns = "step, visitors, conversion_rate"
    query = f"SELECT {columns} FROM footfall.funnel(%(site)s, %(steps)s, {RANGE})"
    rows = question.ask(query, steps=Jsonb(steps))
    question.text += f", {steps}"
    reached = reports.funnel(
        question.all_hits, steps, question.first, question.last, question.filters
    )
    rates = [visitors / reached[0] if reached[0] else None for visitors in reached]
    question.expect(rows, zip(range(1, count + 1), reached, rates, strict=True))
