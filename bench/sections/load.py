"""Raw hits to fully folded through record_all, and the size on disk, for each shape."""

from functools import partial

from tests.support.memory import MEMORY_LIMIT_MB

from ..context import Bench
from ..dataset import RECORD_ALL, Dataset
from ..table import Table, at_least, at_most, figure
from ..workload import SHAPES

TRANSACTIONS = 20


def run(bench: Bench) -> None:
    for dataset in bench.datasets():
        measure(bench, dataset)


def measure(bench: Bench, dataset: Dataset) -> None:
    dataset.keep_footfall(partial(_load, bench, dataset), again=True)


def _load(bench: Bench, dataset: Dataset) -> None:
    hits = dataset.workload.hits
    sample, umami_rate, umami_bytes = bench.umami_loading
    clickhouse_bytes = dataset.clickhouse.size() / hits
    loading = dataset.record(RECORD_ALL, TRANSACTIONS)
    loaded = dataset.sizes()
    dataset.forget_days()
    forgotten = dataset.sizes()

    largest = ", ".join(
        f"{name} {figure(size / hits)} and {figure(forgotten[name] / hits)}"
        for name, size in list(loaded.items())[:6]
    )
    table = Table(
        f"Loading: {dataset.title}",
        *["Work", "footfall", "ClickHouse", "Umami"],
        note=f"One connection recorded {TRANSACTIONS} transactions in "
        f"{figure(loading.record_seconds)} s, and what the worker had not folded by then took "
        f"{figure(loading.fold_seconds)} s. Umami recorded a sample of {sample:,} hits. "
        f"The largest tables, in bytes a hit when loaded and when forgotten: {largest}.",
    )
    rate = hits / (loading.record_seconds + loading.fold_seconds)
    table.add("raw to folded, hits/s", rate, None, umami_rate, goal=at_least(rate / umami_rate, 20))
    table.add("peak memory", goal=at_most(loading.peak_mb, MEMORY_LIMIT_MB, " MB"))
    has_size_target = dataset.workload.shape == SHAPES["year"]
    for state, sizes, target in [("after loading", loaded, 12.5), ("forgotten", forgotten, 10)]:
        each = sum(sizes.values()) / hits
        goal = at_most(each, target, " B") if has_size_target else None
        table.add(f"bytes a hit, {state}", each, clickhouse_bytes, umami_bytes, goal=goal)
    bench.show(table)
