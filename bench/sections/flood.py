"""Whether hits that all differ in path, referrer, props and user agent cost in proportion."""

from functools import partial

from tests.support.flood import SITE, flood
from tests.support.memory import MEMORY_LIMIT_MB, peak_memory

from ..context import Bench
from ..measure import seconds
from ..table import Table, at_most

GROWTH = 4


def run(bench: Bench) -> None:
    table = Table("A flood of unique hits", "Hits", "Record s", "Fold s", "Top pages s")
    fewer = max(round(250_000 * bench.scale), 10_000)
    totals = []
    for hits in (fewer, GROWTH * fewer):
        steps = [
            flood(1, hits),
            "SELECT footfall.maintain()",
            f"SELECT * FROM footfall.breakdown('{SITE}', 'path')",
        ]
        with bench.empty_database() as db:
            db.execute("SELECT footfall.add_site(%s)", [SITE])
            db.close()
            with peak_memory(bench.cluster) as peak:
                times = [seconds(partial(db.execute, step)) for step in steps]
            stored = db.value("SELECT events FROM footfall.summary(%s)", [SITE])
        bench.check(stored == hits, f"flood: {stored} events of {hits}")
        table.add(hits, *times, goal=at_most(peak.mb, MEMORY_LIMIT_MB, " MB"))
        totals.append(sum(times))
    table.add("time a hit, more over fewer", goal=at_most(totals[1] / totals[0] / GROWTH, 1.5))
    bench.show(table)
