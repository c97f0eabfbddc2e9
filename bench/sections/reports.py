"""The 14 main reports on each shape, beside ClickHouse and, for the year, Umami's layout."""

from .. import umami
from ..compare import Comparison, pair_of
from ..context import Bench
from ..dataset import Dataset
from ..measure import seconds
from ..question import MAIN, Answer, Question, answer_of, is_close
from ..workload import SHAPES


def run(bench: Bench) -> None:
    for dataset in bench.datasets():
        umami_days = bench.options.umami_days if dataset.workload.shape == SHAPES["year"] else 0
        comparison = Comparison(bench, dataset, "Reports", *["Umami ms"] * bool(umami_days))
        if umami_days:
            comparison.table.note = f"Umami's tables hold only the last {umami_days} days."
        for days in (30, 365):
            for question in MAIN:
                pair = pair_of(dataset, question, days)
                if not comparison.is_wanted(pair):
                    continue
                ours = comparison.check(pair)
                if days <= umami_days and not question.steps:
                    comparison.time(pair, 2, _umami_ms(bench, dataset, question, days, ours))
                else:
                    comparison.time(pair, 2)
        comparison.show(mean_target=10)


def _umami_ms(bench: Bench, dataset: Dataset, question: Question, days: int, ours: Answer) -> float:
    """The first run warms the cache and is checked; the second is timed."""
    query = umami.sql(question, dataset.workload.first_of(days), dataset.workload.last_day)
    db = dataset.umami
    with db.connection.transaction():
        db.execute("SET LOCAL work_mem = '512MB'")
        theirs = answer_of(db.dicts(query))
        bench.check(is_close(ours, theirs, 0), f"Umami, {question.name}: {ours} against {theirs}")
        return seconds(lambda: db.execute(query)) * 1000
