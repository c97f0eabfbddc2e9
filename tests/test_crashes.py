"""kill -9 while hits are recorded and folded: every committed hit counts exactly once."""

import os
import random
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psycopg
import pytest

from support.ledger import check_ledger, open_ledger, under_load, worker_pid, write_some
from support.system import wait_for

ROUNDS = int(os.environ.get("FOOTFALL_CRASH_ROUNDS", "2"))


def fold_until_cut_off(connection):
    with suppress(psycopg.OperationalError):
        while True:
            connection.execute("SELECT footfall.maintain()")


def kill_and_recover(cluster, pid):
    assert pid in cluster.children()
    restarts = cluster.log().count("reinitializing")
    os.kill(pid, signal.SIGKILL)
    wait_for(lambda: cluster.log().count("reinitializing") > restarts, "the restart")
    cluster.wait_until_ready()


@pytest.mark.timeout(300 + 20 * ROUNDS)
@pytest.mark.parametrize("victim", ["recording backend", "folding backend", "worker", "postmaster"])
def test_a_kill_loses_and_doubles_nothing(new_cluster, victim):
    cluster = new_cluster()
    db = cluster.create_database()
    open_ledger(db)
    seeded = random.Random(victim)
    acknowledged = 0
    for number in range(ROUNDS):
        with (
            under_load(db.url, seed=number) as load,
            psycopg.connect(db.url, autocommit=True) as folder,
            ThreadPoolExecutor() as pool,
        ):
            pids = {
                "recording backend": load.writers[0].backend,
                "folding backend": folder.info.backend_pid,
                "worker": worker_pid(db),
            }
            # The worker folds only now and then; this keeps a fold in flight at most moments.
            if victim != "worker":
                pool.submit(fold_until_cut_off, folder)
            time.sleep(seeded.uniform(0, 1.1 if victim == "worker" else 0.3))
            try:
                if victim == "postmaster":
                    cluster.kill()
                    cluster.start()
                else:
                    kill_and_recover(cluster, pids[victim])
            except BaseException:
                cluster.stop()
                raise
            load.wait(50)
        acknowledged += load.acknowledged
        assert check_ledger(db) >= acknowledged

    db.execute("SELECT footfall.maintain()")
    assert db.value("SELECT backlog FROM footfall.status") == 0
    check_ledger(db)
    assert len(cluster.crashes()) == (0 if victim == "postmaster" else ROUNDS)


@pytest.mark.parametrize(
    "fault",
    [
        "INSERT INTO ledger SELECT * FROM ledger LIMIT 1",
        "SELECT footfall.record_hit(site, path, ip => ip, at => at) FROM ledger LIMIT 1",
    ],
)
def test_the_ledger_notices_one_hit_lost_or_doubled(db, fault):
    open_ledger(db)
    write_some(db, 1)
    check_ledger(db)
    db.execute(fault)
    with pytest.raises(AssertionError, match=r"missing|extra"):
        check_ledger(db)
