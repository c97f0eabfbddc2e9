"""A full disk gives errors and loses nothing that was committed."""

import os
import random
import subprocess
from contextlib import suppress
from pathlib import Path

import psycopg
import pytest

from support.ledger import check_ledger, open_ledger, write, write_some
from support.system import run, unprivileged


@pytest.fixture
def small_disk(scratch):
    """A real 96 MB file system, made without root.

    It is mounted in the namespaces of a process that only waits, and reached through /proc.
    """
    script = 'mount -t tmpfs -o size=96m,mode=700 small "$0" && echo mounted && exec cat'
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, scratch]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, text=True, **pipes, **unprivileged()) as holder:
        answer = holder.stdout.readline().strip()
        if answer != "mounted":
            give_up = pytest.fail if os.environ.get("CI") else pytest.skip
            give_up(f"A FULL DISK WAS NOT TESTED: it needs user namespaces ({answer})")
        yield Path(f"/proc/{holder.pid}/root{scratch}")


def fill_up(disk):
    command = ["dd", "if=/dev/zero", f"of={disk}/ballast", "bs=1M", "count=100"]
    with pytest.raises(RuntimeError, match="No space left"):
        run(command, env=os.environ | {"LC_ALL": "C"}, **unprivileged())


def record_until_refused(db):
    """Returns the hits acknowledged. The ledger may fill the disk as well as footfall's tables."""
    seeded, acknowledged = random.Random(2), 0
    for _ in range(20_000):
        try:
            acknowledged += write(db.connection, seeded, most=200)
        except psycopg.OperationalError:
            return acknowledged
    pytest.fail("the disk never ran out")


def test_no_room_for_tables(small_disk, new_cluster):
    cluster = new_cluster()
    cluster.admin.execute(f"CREATE TABLESPACE small LOCATION '{small_disk}'")
    cluster.admin.execute("CREATE DATABASE cramped TABLESPACE small")
    db = cluster.database("cramped")
    db.execute("CREATE EXTENSION footfall")
    open_ledger(db)
    # With the ledger elsewhere, it is footfall that runs out of room.
    db.execute("ALTER TABLE ledger SET TABLESPACE pg_default")
    write_some(db, 1)
    before = check_ledger(db)

    fill_up(small_disk)
    acknowledged = record_until_refused(db)
    with pytest.raises(psycopg.errors.DiskFull):
        db.execute("SELECT footfall.record_hit('example.com', '/' || generate_series(1, 1000000))")
    with suppress(psycopg.errors.DiskFull):
        db.execute("SELECT footfall.maintain()")
    db.execute("SET work_mem = '256MB'")
    assert check_ledger(db) == before + acknowledged

    (small_disk / "ballast").unlink()
    write_some(db, 3)
    db.execute("SELECT footfall.maintain()")
    assert check_ledger(db) > before + acknowledged
    assert db.value("SELECT backlog FROM footfall.status") == 0
    assert cluster.crashes() == []


def test_no_room_for_the_log(small_disk, new_cluster):
    """Postgres shuts down when it cannot write its log."""
    cluster = new_cluster({"restart_after_crash": "off"}, start=False)
    cluster.initdb([f"--waldir={small_disk}/wal", "--wal-segsize=1"])
    cluster.start()
    db = cluster.create_database()
    open_ledger(db)

    fill_up(small_disk)
    acknowledged = record_until_refused(db)
    cluster.stop()
    assert "No space left on device" in cluster.log()

    (small_disk / "ballast").unlink()
    cluster.start()
    assert check_ledger(db) >= acknowledged > 0
    write_some(db, 3)
    db.execute("SELECT footfall.maintain()")
    check_ledger(db)
