"""A flood of unique paths, props and user agents. Its cost in time is in the benchmarks."""

from support.flood import SITE, flood
from support.memory import MEMORY_LIMIT_MB, peak_memory

HITS = 100_000


def test_a_flood_is_counted_exactly_in_proportionate_space(cluster, manual_db):
    db = manual_db
    db.execute("SELECT footfall.add_site(%s)", [SITE])
    db.close()
    sizes = []
    with peak_memory(cluster) as peak:
        for first in (0, HITS):
            db.execute(flood(first + 1, first + HITS))
            db.execute("SELECT footfall.maintain()")
            sizes.append(db.value("SELECT size_bytes FROM footfall.status"))
        totals = db.row("SELECT events, visitors FROM footfall.summary(%s)", [SITE])
        distinct = [
            db.value("SELECT count(*) FROM footfall.breakdown(%s, %s, top => NULL)", [SITE, name])
            for name in ["path", "props.id", "referrer_host", "event"]
        ]
    assert totals == (2 * HITS, 2 * HITS)
    assert distinct == [2 * HITS] * 4
    assert 0 < peak.mb < MEMORY_LIMIT_MB
    assert sizes[1] < 2.5 * sizes[0]
