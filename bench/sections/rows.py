"""SELECT record_hit(...) FROM staging: the year's hits in one statement."""

from tests.support.memory import MEMORY_LIMIT_MB

from ..context import Bench
from ..dataset import RECORD_EACH
from ..table import Table, at_least, at_most


def run(bench: Bench) -> None:
    dataset = bench.dataset()
    sample, umami_rate, _ = bench.umami_loading
    loading = dataset.record(RECORD_EACH)
    rate = dataset.workload.hits / loading.record_seconds
    table = Table(
        f"record_hit for each row of a table: {dataset.title}",
        *["Work", "footfall /s", "Umami /s"],
        note=f"Umami recorded a sample of {sample:,} hits.",
    )
    table.add("recording", rate, umami_rate, goal=at_least(rate / umami_rate, 10))
    table.add("folding them afterwards", dataset.workload.hits / loading.fold_seconds)
    table.add("peak memory", goal=at_most(loading.peak_mb, MEMORY_LIMIT_MB, " MB"))
    bench.show(table)
