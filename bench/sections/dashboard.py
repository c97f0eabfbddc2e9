"""A whole load of the dashboard over HTTP, beside ClickHouse's time for the same reports."""

import gzip
import json
import re
import secrets
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import date, timedelta
from functools import partial
from urllib.parse import urlencode

from tests.support.database import Database
from tests.support.fronts import Front, serve

from ..context import Bench
from ..dataset import Dataset
from ..measure import median_ms
from ..question import TOP, Filters, Question, answer_of, is_equal
from ..table import Table, at_most
from ..workload import SITE

PANELS = ["source", "path", "country", "browser", "event"]
COUNTS = ["visitors", "visits", "pageviews", "events", "bounces", "visit_seconds"]
BROWSER_CONNECTIONS = 6
LOADS: list[tuple[str, int, str, Filters]] = [
    ("30 days", 30, "day", {}),
    ("365 days", 365, "month", {}),
    ("30 days, one country", 30, "day", {"country": "DE"}),
    ("365 days, one country", 365, "month", {"country": "DE"}),
]


def run(bench: Bench) -> None:
    dataset = bench.dataset()
    table = Table(
        f"Dashboard: {dataset.title}",
        *["Load", "footfall ms", "ClickHouse ms"],
        note="footfall's time is for every request of the page, over HTTP. ClickHouse's is for "
        "the reports alone, in process. Totals and the chart are compared with the period before.",
    )
    db = dataset.footfall
    with _shared(db) as api, serve(bench.program, db.url, bench.folder) as front:
        for name, days, step, filters in LOADS:
            questions = [
                Question("summary", filters),
                Question("timeseries", filters, step=step),
                *(Question("breakdown", filters, dimension) for dimension in PANELS),
            ]
            ours, theirs = _times(bench, dataset, front, api, questions, days)
            table.add(name, ours, theirs, goal=at_most(ours / theirs, 0.25))
        size = _first_load_bytes(front) / 1000
        table.add("first load, gzipped, without the map", goal=at_most(size, 150, " KB"))
    bench.show(table)


@contextmanager
def _shared(db: Database) -> Iterator[str]:
    """The site's API under a share link."""
    token = secrets.token_urlsafe()
    db.execute(
        "INSERT INTO footfall_dashboard.shares "
        "SELECT %s, token::uuid, 'benchmark' FROM footfall.sites WHERE site = %s",
        [token, SITE],
    )
    yield f"/api/share/{token}"
    db.execute("DELETE FROM footfall_dashboard.shares WHERE token = %s", [token])


def _path(api: str, question: Question, first: date, last: date) -> str:
    query = {"from": first, "to": last, "filters": json.dumps(question.filters)}
    if question.dimension:
        query |= {"dimension": question.dimension, "top": TOP}
    else:
        query |= {"compare": "previous", "step": question.step or ""}
    return f"{api}/reports/{question.name}?{urlencode(query)}"


def _times(
    bench: Bench, dataset: Dataset, front: Front, api: str, questions: list[Question], days: int
) -> tuple[float, float]:
    first, last = dataset.workload.first_of(days), dataset.workload.last_day
    peer = dataset.clickhouse
    paths = [_path(api, question, first, last) for question in questions]
    for question, path in zip(questions, paths, strict=True):
        shown = answer_of(
            [
                {"key": row.get("value") or row.get("period", "").replace("T", " ")}
                | {name: row[name] for name in COUNTS}
                for row in front.get(path).json()
            ]
        )
        exact = answer_of(peer.dicts(peer.sql(question, first, last, uniq="uniqExact")))
        bench.check(is_equal(shown, exact), f"dashboard, {path}: {shown} against {exact}")

    before = first - timedelta(days), first - timedelta(1)
    queries = [peer.sql(question, first, last) for question in questions]
    queries += [peer.sql(question, *before) for question in questions if not question.dimension]
    with ThreadPoolExecutor(BROWSER_CONNECTIONS) as browser:
        rounds = [["/api/session"], [api], [f"{api}/reports/overview", *paths]]
        ours = median_ms(partial(_load, browser, front, rounds), 1)
    return ours, median_ms(lambda: [peer.run(query) for query in queries], 1)


def _load(browser: ThreadPoolExecutor, front: Front, rounds: list[list[str]]) -> None:
    """As the page does, it waits for each round's answers before it asks the next."""
    for paths in rounds:
        for answer in browser.map(front.get, paths):
            assert answer.status == 200, answer.body


def _first_load_bytes(front: Front) -> int:
    """The page, and all that it and its style sheet name."""
    sizes: dict[str, int] = {}
    wanted = {"/"}
    while wanted:
        path = wanted.pop()
        answer = front.get(path, {"Accept-Encoding": "gzip"})
        sizes[path] = len(answer.body)
        if path == "/" or path.endswith(".css"):
            text = gzip.decompress(answer.body).decode()
            wanted |= set(re.findall(r"/assets/[\w.-]+", text)) - sizes.keys()
    return sum(sizes.values())
