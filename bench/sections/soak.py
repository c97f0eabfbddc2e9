"""Opt-in: 10,000 hits/s for half an hour, with a reader, and an old snapshot for part of it."""

import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

from tests.support.database import Database
from tests.support.memory import MEMORY_LIMIT_MB, peak_memory

from .. import pgbench
from ..context import Bench
from ..measure import seconds
from ..table import Table, at_least, at_most
from ..workload import SITE

OPT_IN = True
HITS_PER_SECOND = 10_000
PHASES = ["start", "steady", "snapshot held", "released", "steady again", "end"]

_INBOX_MB = """
    SELECT sum(pg_total_relation_size(oid))::float8 / 2^20 FROM pg_class
    WHERE relkind = 'r' AND relnamespace = 'footfall_store'::regnamespace AND relname ~ 'inbox'"""

_EACH_TIME = [
    "SELECT footfall.record_hit('probe', '/', ip => '203.0.113.7')",
    f"SELECT * FROM footfall.site_hourly WHERE site = '{SITE}'",
    f"SELECT * FROM footfall.overview WHERE site = '{SITE}'",
]
_TOP_PAGES = f"SELECT * FROM footfall.breakdown('{SITE}', 'path')"


@dataclass
class Phase:
    """Medians over the phase, but for the inbox's size at its end."""

    backlog: float
    record_ms: float
    hours_ms: float
    overview_ms: float
    top_pages_ms: float
    inbox_mb: float


def run(bench: Bench) -> None:
    length = bench.options.soak_minutes * 60 / len(PHASES)
    visitors = bench.options.soak_visitors
    table = Table(
        f"Soak: {bench.options.soak_minutes:g} minutes at {HITS_PER_SECOND:,} hits/s, {visitors}",
        *["Phase", "Backlog", "record_hit ms", "Today's hours ms", "overview ms", "Top pages ms"],
        *["Inbox MB", "Peak MB so far"],
        note="Top pages covers the whole run so far, so its work grows.",
    )
    phases: dict[str, Phase] = {}
    with bench.empty_database() as db, ThreadPoolExecutor() as pool:
        db.set("synchronous_commit", "off")
        db.execute("SELECT footfall.add_site(%s), footfall.add_site('probe')", [SITE])
        db.close()
        with peak_memory(bench.cluster) as peak:
            # The writers outlast the last phase, which must not see an idle database.
            arguments = pgbench.RECORD_HIT, length * len(PHASES) + 5, f"--rate={HITS_PER_SECOND}"
            start = time.monotonic()
            writers = pool.submit(pgbench.run, bench, db, *arguments, visitors=visitors)
            for number, name in enumerate(PHASES, 1):
                with db.connect() as holder:
                    if name == "snapshot held":
                        holder.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
                    phases[name] = _watch(db, start + number * length)
                bench.progress(f"{name}: {phases[name]}")
                table.add(name, *vars(phases[name]).values(), peak.mb)
            sent = writers.result()
        stored = db.value("SELECT footfall.pageviews(%s)", [SITE])
    bench.check(stored == sent.transactions, f"soak: {stored} hits of {sent.transactions}")

    steady, held, end = (phases[name] for name in ["steady", "snapshot held", "end"])
    table.add("hits/s", goal=at_least(sent.per_second, 0.99 * HITS_PER_SECOND, ""))
    table.add("peak memory", goal=at_most(peak.mb, MEMORY_LIMIT_MB, " MB"))
    table.add("backlog at the end", goal=at_most(end.backlog / HITS_PER_SECOND, 2, " s"))
    for name in ["record_ms", "hours_ms", "overview_ms"]:
        growth = getattr(end, name) / getattr(steady, name)
        table.add(f"{name.removesuffix('_ms')}, end over steady", goal=at_most(growth, 2))
    table.add("inbox, end over held", goal=at_most(end.inbox_mb / held.inbox_mb, 0.25))
    bench.show(table)


def _watch(db: Database, deadline: float) -> Phase:
    backlog: list[int] = []
    times: dict[str, list[float]] = {query: [] for query in [*_EACH_TIME, _TOP_PAGES]}
    while time.monotonic() < deadline:
        backlog.append(db.value("SELECT backlog FROM footfall.status"))
        for query in times if len(backlog) % 10 == 1 else _EACH_TIME:
            times[query].append(1000 * seconds(partial(db.execute, query)))
        time.sleep(0.7)
    record, hours, overview, top_pages = map(statistics.median, times.values())
    return Phase(
        statistics.median(backlog), record, hours, overview, top_pages, db.value(_INBOX_MB)
    )
