"""record_hit, a transaction each, and on a new connection each."""

from tests.support.database import Database
from tests.support.memory import memory_of

from .. import pgbench, umami
from ..context import Bench
from ..pgbench import BARE_INSERT, RECORD_HIT, UMAMI_INSERT
from ..table import Table, at_least, at_most
from ..workload import SITE

ROUNDS = 2


def run(bench: Bench) -> None:
    with bench.empty_database() as db:
        db.execute("SELECT footfall.add_site(%s)", [SITE])
        db.execute(pgbench.BARE_TABLE)
        umami.create(db)
        _transactions(bench, db)
        _connections(bench, db)


def _transactions(bench: Bench, db: Database) -> None:
    seconds = bench.options.seconds
    table = Table(
        "One hit a transaction, 8 clients",
        *["Work", "footfall /s", "Bare INSERT /s", "Umami /s"],
        note=f"The mean of {ROUNDS} alternating runs of {seconds} s, with the worker folding.",
    )
    sent = 0
    for mode in ["off", "on"]:
        db.set("synchronous_commit", mode)
        ours = bare = lag = 0.0
        for _ in range(ROUNDS):
            db.execute("TRUNCATE bare")
            bare += pgbench.run(bench, db, BARE_INSERT, seconds).per_second / ROUNDS
            done = pgbench.run(bench, db, RECORD_HIT, seconds)
            lag = max(lag, db.value("SELECT backlog FROM footfall.status") / done.per_second)
            db.execute("SELECT footfall.maintain()")
            ours += done.per_second / ROUNDS
            sent += done.transactions
        peer = pgbench.run(bench, db, UMAMI_INSERT, min(seconds, 3)).per_second
        db.execute("TRUNCATE umami.session, umami.website_event")
        work = f"synchronous_commit = {mode}"
        table.add(work, ours, bare, peer, goal=at_least(100 * ours / bare, 80, "%"))
        table.add(f"{work}: folding lags by", goal=at_most(lag, 2, " s"))
    stored = db.value("SELECT footfall.pageviews(%s)", [SITE])
    bench.check(stored == sent, f"{sent} hits were recorded, and {stored} counted")
    bench.show(table)


def _connections(bench: Bench, db: Database) -> None:
    table = Table("Connect, record one hit, disconnect", "Work", "footfall", "Bare INSERT")
    bare_ms, ours_ms = (
        1000 / pgbench.run(bench, db, each, 2, "--connect", "--client=1", "--jobs=1").per_second
        for each in (BARE_INSERT, RECORD_HIT)
    )
    table.add("time in ms", ours_ms, bare_ms, goal=at_most(ours_ms / bare_ms, 2))
    bare_mb, ours_mb = (_memory_after(db, each) for each in (BARE_INSERT, RECORD_HIT))
    goal = at_most(ours_mb - bare_mb, 10, " MB more")
    table.add("resident MB, without shared buffers", ours_mb, bare_mb, goal=goal)
    bench.show(table)


def _memory_after(db: Database, statement: str) -> float:
    with db.connect() as connection:
        connection.execute(pgbench.for_one_hit(statement))
        memory = memory_of(connection.info.backend_pid)
    return memory["VmRSS"] - memory["RssShmem"]
