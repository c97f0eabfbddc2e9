"""Other dimensions, steps and filters than those of the 14 main reports."""

from ..compare import Comparison, pair_of
from ..context import Bench
from ..question import ABOUT_EVENTS, FURTHER
from ..workload import SHAPES


def run(bench: Bench) -> None:
    for dataset in bench.datasets():
        shape = dataset.workload.shape
        questions = ABOUT_EVENTS if shape.events else FURTHER
        # A year is the hard case; the main shape is also asked for a month.
        ranges = (30, 365) if shape == SHAPES["year"] else (365,)
        comparison = Comparison(bench, dataset, "Further reports")
        pairs = [pair_of(dataset, question, days) for days in ranges for question in questions]
        comparison.check_and_time(pairs, 1)
        comparison.show()
