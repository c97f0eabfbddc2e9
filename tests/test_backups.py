"""Dumps, standbys and pg_upgrade carry every number, and the copy goes on recording."""

import psycopg
import pytest

from support.cluster import staged_postgres
from support.ledger import SITE, check_ledger, every_number, open_ledger, under_load, write_some
from support.system import wait_for


def with_folded_and_unfolded_hits(cluster):
    db = cluster.create_database("analytics")
    db.set("footfall.auto_upkeep", "off")
    open_ledger(db)
    write_some(db, 1)
    db.execute("SELECT footfall.maintain()")
    write_some(db, 2)
    return db


def check_that_it_goes_on(db):
    """The same addresses and ids return, so a lost secret or numbering would add visitors."""
    before = check_ledger(db)
    write_some(db, 3)
    assert check_ledger(db) > before
    open_ledger(db, "added.example.com")
    write_some(db, 4, "added.example.com")
    db.execute("SELECT footfall.maintain()")
    check_ledger(db)
    check_ledger(db, "added.example.com")


def dump(cluster, db, file, form):
    jobs = ["--jobs=2"] if form == "directory" else []
    cluster.run("pg_dump", f"--format={form}", *jobs, f"--file={file}", db.name)


def restore(cluster, file, form):
    db = cluster.create_database(extension=False)
    if form == "plain":
        cluster.run("psql", "--set=ON_ERROR_STOP=1", f"--file={file}", db.name)
    else:
        cluster.run("pg_restore", "--exit-on-error", "--jobs=4", f"--dbname={db.name}", file)
    return db


@pytest.mark.parametrize("form", ["plain", "directory"])
def test_a_dump_under_load_restores_whole(cluster, db, new_cluster, scratch, form):
    open_ledger(db)
    with under_load(db.url) as load:
        db.execute("SELECT footfall.maintain()")
        load.wait()
        committed = load.acknowledged
        dump(cluster, db, scratch / "dump", form)
    assert load.errors == []

    restored = restore(new_cluster(), scratch / "dump", form)
    assert check_ledger(restored) >= committed
    check_that_it_goes_on(restored)


def test_a_restored_dump_has_every_number(new_cluster, scratch):
    cluster = new_cluster()
    db = with_folded_and_unfolded_hits(cluster)
    dump(cluster, db, scratch / "dump", "custom")
    assert every_number(restore(cluster, scratch / "dump", "custom")) == every_number(db)


def test_every_table_and_sequence_is_marked_for_dumps(db):
    unmarked = db.column(
        """SELECT c.oid::regclass::text FROM pg_extension e
        JOIN pg_depend d ON d.refobjid = e.oid AND d.deptype = 'e'
        JOIN pg_class c ON d.classid = 'pg_class'::regclass AND c.oid = d.objid
        WHERE extname = 'footfall' AND relkind IN ('r', 'S') AND c.oid <> ALL (extconfig)"""
    )
    assert unmarked == []


def wait_for_replay(primary, standby):
    position = primary.value("SELECT pg_current_wal_flush_lsn()")
    wait_for(lambda: standby.value("SELECT pg_last_wal_replay_lsn() >= %s", [position]), "replay")


def test_a_standby_answers_everything_and_records_once_promoted(new_cluster):
    primary = new_cluster()
    db = with_folded_and_unfolded_hits(primary)
    standby = new_cluster(start=False)
    options = ["--write-recovery-conf", "--checkpoint=fast", "--no-sync"]
    primary.run("pg_basebackup", *options, f"--pgdata={standby.data}")
    standby.start()
    copy = standby.database(db.name)

    wait_for_replay(db, copy)
    assert every_number(copy) == every_number(db)
    assert copy.value("SELECT backlog FROM footfall.status") > 0
    with pytest.raises(psycopg.errors.ReadOnlySqlTransaction):
        copy.execute("SELECT footfall.record_hit(%s, '/')", [SITE])

    db.set("footfall.auto_upkeep", "on")
    with under_load(db.url) as load:
        for _ in range(3):
            load.wait()
            db.execute("SELECT footfall.maintain()")
            check_ledger(copy)
    wait_for_replay(db, copy)
    committed = check_ledger(db)

    primary.kill()
    assert copy.value("SELECT pg_promote()")
    assert check_ledger(copy) == committed
    copy.execute("SET footfall.auto_upkeep = on")
    write_some(copy, 5)
    wait_for(lambda: copy.value("SELECT backlog = 0 FROM footfall.status"), "the worker to fold")
    check_that_it_goes_on(copy)
    assert standby.crashes() == []


@pytest.mark.release
def test_pg_upgrade_keeps_every_number(new_cluster):
    old = new_cluster(postgres=staged_postgres(15))
    db = with_folded_and_unfolded_hits(old)
    before = every_number(db)
    new = new_cluster(postgres=staged_postgres(18), start=False)
    new.initdb()
    # 15.20 puts this option on every column of every table, and 18.6, being older, refuses it.
    if b"pg_attver" not in (new.bin / "postgres").read_bytes():
        db.execute("UPDATE pg_attribute SET attoptions = NULL WHERE attoptions[1] ~ '^pg_attver='")
    old.stop()

    try:
        new.run(
            "pg_upgrade",
            *[f"--old-bindir={old.bin}", f"--old-datadir={old.data}", f"--old-port={old.port}"],
            *[f"--new-bindir={new.bin}", f"--new-datadir={new.data}", f"--new-port={new.port}"],
            "--no-sync",
        )
    finally:
        # pg_upgrade leaves the cause of a failure in these.
        for log in new.data.rglob("pg_upgrade_dump_*.log"):
            print(log.read_text()[-4000:])
    new.start()
    upgraded = new.database(db.name)
    assert every_number(upgraded) == before
    check_that_it_goes_on(upgraded)
