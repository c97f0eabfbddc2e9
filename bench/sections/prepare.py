"""Opt-in: loads the chosen shapes everywhere and times nothing, so that later runs are short."""

from ..context import Bench

OPT_IN = True


def run(bench: Bench) -> None:
    for dataset in bench.datasets():
        _ = dataset.clickhouse, dataset.footfall
    if "year" in bench.options.shapes and bench.options.umami_days:
        _ = bench.dataset().umami
