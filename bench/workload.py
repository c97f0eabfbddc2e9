"""The seeded workload, in its several shapes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from functools import cache
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from . import vocabulary
from .vocabulary import ACTIONS, CAMPAIGNS, CLIENTS, COUNTRIES, ORIGINS, REFERRERS

SITE = "example.com"
VISIT_TIMEOUT = 900
HITS_PER_VISIT = 2.5
VISITORS_PER_VISIT = 3.1 / 4
DIRECT, WITH_CAMPAIGN = 0.40, 0.07
BATCH_HITS = 500_000

Numbers = NDArray[np.int64]


@dataclass(frozen=True)
class Shape:
    description: str
    hits: int
    days: int = 365
    sites: int = 1
    paths: int = 20_000
    ids: bool = False
    events: float = 0.0


SHAPES = {
    "year": Shape("a year of one site", 10_000_000),
    "tiny": Shape("a very small site", 10_000),
    "sites": Shape("2,000 small sites", 2_000_000, sites=2_000),
    "ids": Shape("visitors with ids", 4_000_000, ids=True),
    "paths": Shape("a million distinct paths", 4_000_000, paths=1_000_000),
    "events": Shape("a fifth of the hits are events with props", 2_000_000, events=1 / 3),
    "today": Shape("today alone", 5_000_000, days=1),
    "growth": Shape("ten times the year", 100_000_000),
}


@cache
def _zipf_steps(count: int) -> NDArray[np.float64]:
    steps = np.cumsum(1 / np.arange(1, count + 1))
    return np.asarray(steps / steps[-1])


def _zipf(random: np.random.Generator, count: int, size: int) -> Numbers:
    return np.searchsorted(_zipf_steps(count), random.random(size)).astype(np.int64)


def _zone_in_the_evening() -> ZoneInfo:
    """A zone whose day is mostly over, yet will not end during the run."""
    cities = (
        "Pacific/Honolulu America/Los_Angeles America/Chicago America/Sao_Paulo Atlantic/Azores "
        "Africa/Lagos Asia/Dubai Asia/Dhaka Asia/Tokyo Pacific/Fiji"
    )
    zones = map(ZoneInfo, cities.split())
    return max(zones, key=lambda zone: (datetime.now(zone).hour + 1) % 24)


class Workload:
    """The hits of one shape, which are the same for one seed but for ending near today."""

    def __init__(self, shape: Shape, scale: float, seed: int) -> None:
        self.shape = shape
        self.seed = seed
        self.hits = max(round(shape.hits * scale), min(shape.hits, 10_000))
        self.path_count = max(round(shape.paths * scale), min(shape.paths, 20_000))
        self.sites = [SITE, *(f"site{n}.example.com" for n in range(1, shape.sites))]
        self.zone = _zone_in_the_evening() if shape.days == 1 else ZoneInfo("UTC")
        self.now = datetime.now(UTC)
        today = self.now.astimezone(self.zone).date()
        self.last_day = today if shape.days == 1 else today - timedelta(1)

    def first_of(self, days: int) -> date:
        """The first day of the range of this many days that ends with the workload."""
        return self.last_day - timedelta(days - 1)

    def batches(self, days: int | None = None) -> Iterator["Batch"]:
        """The hits of all days, or of the last few, in order of time."""
        total = self.shape.days
        pending: list[dict[str, Numbers]] = []
        for number in range(total - min(days or total, total), total):
            pending.append(self._day(number))
            if len(pending) * self.hits / total >= BATCH_HITS or number == total - 1:
                joined = {key: np.concatenate([day[key] for day in pending]) for key in pending[0]}
                pending.clear()
                for start in range(0, len(joined["at"]), 2 * BATCH_HITS):
                    part = slice(start, start + 2 * BATCH_HITS)
                    yield Batch(self, {key: values[part] for key, values in joined.items()})

    def _day(self, number: int) -> dict[str, Numbers]:
        shape = self.shape
        random = np.random.default_rng([self.seed, number])
        first, end = (self.hits * n // shape.days for n in (number, number + 1))
        size = end - first

        starts_visit = random.random(size) < 1 / HITS_PER_VISIT
        starts_visitor = starts_visit & (random.random(size) < VISITORS_PER_VISIT)
        starts_visit[0] = starts_visitor[0] = True
        visit, visitor = np.cumsum(starts_visit) - 1, np.cumsum(starts_visitor) - 1
        visits, visitors = int(visit[-1]) + 1, int(visitor[-1]) + 1

        path = _zipf(random, self.path_count, size)
        if shape.paths > 20_000:
            # Zipf's law alone would leave much of a long tail unvisited.
            serial = np.arange(first, end)
            path = np.where(serial % 4 == 0, serial // 4 % self.path_count, path)

        kind = random.random(visits)
        campaign = 1 + _zipf(random, CAMPAIGNS, visits)
        referrer = 1 + CAMPAIGNS + _zipf(random, REFERRERS, visits)
        origin = np.select([kind < DIRECT, kind < DIRECT + WITH_CAMPAIGN], [0, campaign], referrer)

        person = first + np.arange(visitors)
        if shape.ids:
            # A third of each day's visitors are regulars, who return about every tenth day.
            regulars = visitors // 3
            pool = max(regulars, self.hits // shape.days)
            person[:regulars] = self.hits + random.choice(pool, regulars, replace=False)

        is_event = ~starts_visit & (random.random(size) < shape.events)
        columns = {
            "at": self._times(random, number, starts_visit, starts_visitor),
            "site": random.integers(shape.sites, size=visitors)[visitor],
            "person": person[visitor],
            "visit": first + visit,
            "is_first": starts_visit.astype(np.int64),
            "path": path,
            "previous_path": np.roll(path, 1),
            "origin": origin[visit],
            "client": _zipf(random, len(CLIENTS), visitors)[visitor],
            "country": _zipf(random, len(COUNTRIES), visitors)[visitor],
            "action": np.where(is_event, 1 + _zipf(random, len(ACTIONS) - 1, size), 0),
        }
        order = np.argsort(columns["at"], kind="stable")
        return {name: values[order] for name, values in columns.items()}

    def _times(
        self,
        random: np.random.Generator,
        number: int,
        starts_visit: NDArray[np.bool_],
        starts_visitor: NDArray[np.bool_],
    ) -> Numbers:
        """No visit crosses midnight, and no visitor has two hits in one second."""
        day = self.first_of(self.shape.days) + timedelta(number)
        midnight = int(datetime.combine(day, time(), self.zone).timestamp())
        length = min(86_400, int(self.now.timestamp()) - midnight)

        spread = np.minimum(random.exponential(size=len(starts_visit)), 3)
        gap = np.where(starts_visit, VISIT_TIMEOUT + 1_000 * spread, 1 + 60 * spread)
        elapsed = np.cumsum(gap.astype(np.int64))
        firsts = np.flatnonzero(starts_visitor)
        visitor = np.cumsum(starts_visitor) - 1
        offset = elapsed - elapsed[firsts][visitor]
        room = length - np.maximum.reduceat(offset, firsts)
        assert room.min() > 0, "a visitor does not fit into the day"
        # Busiest in the afternoon.
        start = (random.beta(1.6, 1.2, len(firsts)) * room).astype(np.int64)
        return np.asarray(midnight + start[visitor] + offset)


def _joined(*parts: object) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "", null_handling="replace")


class Batch:
    """Some hits as numbers. Their text is made on demand, as each consumer wants other columns."""

    def __init__(self, workload: Workload, numbers: dict[str, Numbers]) -> None:
        self.workload = workload
        self.numbers = numbers

    def __len__(self) -> int:
        return len(self.numbers["at"])

    def table(self, names: Sequence[str]) -> pa.Table:
        return pa.table({name: self.column(name) for name in names})

    def column(self, name: str) -> pa.Array:
        """An argument of record_hit, a dimension, or one of the numbers."""
        numbers = self.numbers
        is_first = pa.array(numbers["is_first"] == 1)
        paths = vocabulary.paths(self.workload.path_count)
        match name:
            case "site":
                return pa.array(self.workload.sites).take(numbers["site"])
            case "site_id":
                return pa.array(numbers["site"])
            case "at":
                return pa.array(numbers["at"], pa.timestamp("s", "UTC"))
            case "path":
                return paths.take(numbers["path"])
            case "url":
                query = pc.if_else(is_first, self.column("query"), None)
                return _joined("https://", self.column("site"), self.column("path"), query)
            case "referrer":
                own = _joined("https://", self.column("site"), paths.take(numbers["previous_path"]))
                return pc.if_else(is_first, ORIGINS["referrer"].take(numbers["origin"]), own)
            case "ip":
                # An odd factor permutes the block, so no two people share an address.
                address = (32 << 24) + numbers["person"] * 0x9E3779B1 % (1 << 28)
                octets = (pa.array(address >> by & 255).cast(pa.string()) for by in (24, 16, 8, 0))
                return pc.binary_join_element_wise(*octets, ".")
            case "visitor" if self.workload.shape.ids:
                return _joined("user-", pa.array(numbers["person"]).cast(pa.string()))
            case "visitor":
                return pa.nulls(len(self), pa.string())
            case "country":
                return pa.array(COUNTRIES).take(numbers["country"])
        for key, table in [("origin", ORIGINS), ("client", CLIENTS), ("action", ACTIONS)]:
            if name in table.column_names:
                return table[name].take(numbers[key])
        return pa.array(numbers[name])
