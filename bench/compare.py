"""Asking footfall and ClickHouse the same questions."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from tests.support.memory import MEMORY_LIMIT_MB, peak_memory

from .clickhouse import UNIQ_ERROR
from .context import Bench
from .dataset import Dataset
from .measure import median_ms, seconds
from .question import Answer, Question, answer_of, is_close, is_equal
from .table import Table, at_least, at_most


@dataclass(frozen=True)
class Pair:
    """One question in both dialects. ClickHouse is timed on `theirs` and checked on `exact`."""

    name: str
    ours: str
    theirs: str
    exact: str | None = None
    is_ordered: bool = True


def pair_of(dataset: Dataset, question: Question, days: int) -> Pair:
    span: tuple[date, date] = dataset.workload.first_of(days), dataset.workload.last_day
    return Pair(
        f"{question.name}, {days} days" if days > 1 else question.name,
        question.footfall_sql(*span),
        dataset.clickhouse.sql(question, *span),
        dataset.clickhouse.sql(question, *span, uniq="uniqExact"),
    )


class Comparison:
    """A table of times on one dataset. Both sides are timed without decoding their rows."""

    def __init__(self, bench: Bench, dataset: Dataset, title: str, *more_columns: str) -> None:
        self.bench = bench
        self.dataset = dataset
        self.db = dataset.footfall
        self.peer = dataset.clickhouse
        columns = ["Report", "footfall ms", "On a new connection", "ClickHouse ms", *more_columns]
        self.table = Table(f"{title}: {dataset.title}", *columns)
        self._ratios: list[float] = []
        self._peak_mb = 0.0

    def is_wanted(self, pair: Pair) -> bool:
        return bool(self.bench.options.only.search(pair.name))

    def check(self, pair: Pair) -> Answer:
        ours = answer_of(self.db.dicts(pair.ours))
        exact = answer_of(self.peer.dicts(pair.exact or pair.theirs))
        agree = is_equal(ours, exact) if pair.is_ordered else ours == exact
        if agree and pair.exact not in (None, pair.theirs):
            agree = is_close(ours, answer_of(self.peer.dicts(pair.theirs)), UNIQ_ERROR)
        both = f"{str(ours)[:1500]}\n  against {str(exact)[:1500]}"
        self.bench.check(agree, f"{self.dataset.name}, {pair.name}: {both}")
        return ours

    def time(self, pair: Pair, target: float, *more_cells: object, budget: float = 0.1) -> None:
        with peak_memory(self.bench.cluster) as peak:
            fresh = self.db.connect()
            first_ms = seconds(lambda: fresh.execute(pair.ours)) * 1000
        fresh.close()
        self._peak_mb = max(self._peak_mb, peak.mb)
        ours = median_ms(lambda: self.db.execute(pair.ours), budget)
        theirs = median_ms(lambda: self.peer.run(pair.theirs), budget)
        self._ratios.append(theirs / ours)
        goal = at_least(theirs / ours, target)
        self.table.add(pair.name, ours, first_ms, theirs, *more_cells, goal=goal)

    def check_and_time(self, pairs: Sequence[Pair], target: float) -> None:
        for pair in filter(self.is_wanted, pairs):
            self.check(pair)
            self.time(pair, target)

    def show(self, mean_target: float | None = None) -> None:
        if not self._ratios:
            return
        if mean_target:
            mean = statistics.geometric_mean(self._ratios)
            self.table.add("geometric mean", goal=at_least(mean, mean_target))
        self.table.add("peak memory", goal=at_most(self._peak_mb, MEMORY_LIMIT_MB, " MB"))
        self.bench.show(self.table)
