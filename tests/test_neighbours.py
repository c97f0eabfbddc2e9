"""Life in a shared cluster: a pooler, several databases, and things dropped under load."""

import psycopg
import pytest

from support.database import Database
from support.fronts import serve
from support.ledger import SITE, check_ledger, open_ledger, under_load, worker_pid, write_some
from support.system import free_port, running, tool, unprivileged, wait_for


@pytest.fixture
def pooled(db, scratch):
    """The database as PgBouncer offers it in transaction mode, on two server connections."""
    port = free_port()
    (scratch / "pgbouncer.ini").write_text(
        f"[databases]\n{db.name} = host=127.0.0.1 port={db.port} user=postgres\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
        "auth_type = any\npool_mode = transaction\ndefault_pool_size = 2\nserver_round_robin = 1\n"
    )
    command = [tool("pgbouncer"), scratch / "pgbouncer.ini"]
    with running(command, scratch / "pgbouncer.log", port, **unprivileged()):
        through = Database(port, db.name)
        through.connection.prepare_threshold = None
        yield through
        through.close()


def wait_until_folded(db):
    wait_for(lambda: db.value("SELECT backlog = 0 FROM footfall.status"), "the worker to fold")


def test_everything_works_through_a_transaction_pooler(db, pooled):
    open_ledger(pooled)
    with under_load(pooled.url, writers=5) as load:
        pooled.execute("SELECT footfall.maintain()")
        check_ledger(pooled)
        load.wait()
    assert load.errors == []
    # A lock left on a pooled connection would keep the worker out.
    wait_until_folded(db)
    assert check_ledger(pooled) == load.acknowledged


def test_the_server_works_through_a_transaction_pooler(db, pooled, program, scratch):
    db.execute("SELECT footfall.add_site('example.com', public_counts => true)")
    with serve(program, pooled.url, scratch, "--collector-only") as front:
        assert {front.beacon("example.com").status for _ in range(10)} == {200}
        assert front.get("/rpc/views?site=example.com").json()["pageviews"] == 10


def test_two_databases_record_and_fold_apart(new_db):
    one, other = new_db(), new_db()
    open_ledger(one)
    open_ledger(other)
    with under_load(one.url, seed=1) as first, under_load(other.url, seed=2) as second:
        assert worker_pid(one) != worker_pid(other)
    for db, load in [(one, first), (other, second)]:
        wait_until_folded(db)
        assert load.errors == []
        assert check_ledger(db) == load.acknowledged


def test_the_extension_can_be_dropped_and_made_again_under_load(db):
    open_ledger(db)
    with under_load(db.url) as load:
        backends = [writer.backend for writer in load.writers]
        worker_pid(db)
        db.execute("DROP EXTENSION footfall")
        wait_for(lambda: all(writer.errors for writer in load.writers), "recording to fail")
        db.execute("DELETE FROM ledger")
        with db.connection.transaction():
            db.execute("CREATE EXTENSION footfall")
            open_ledger(db)
        load.wait()
        assert [writer.backend for writer in load.writers] == backends
    wait_until_folded(db)
    assert check_ledger(db) > 0


def test_the_worker_does_not_hold_up_drop_database(cluster, db):
    open_ledger(db)
    with under_load(db.url):
        worker_pid(db)
    db.close()
    cluster.admin.execute(f"DROP DATABASE {db.name}")


def test_a_database_can_be_dropped_by_force_under_load(cluster, new_db):
    doomed, bystander = new_db(), new_db()
    open_ledger(doomed)
    open_ledger(bystander)
    with under_load(doomed.url), under_load(bystander.url) as load:
        worker_pid(doomed)
        cluster.drop_database(doomed)
        load.wait()
    assert load.errors == []
    assert check_ledger(bystander) == load.acknowledged


def test_a_site_can_be_removed_under_load(db):
    doomed = "doomed.example.com"
    open_ledger(db)
    open_ledger(db, doomed)
    with under_load(db.url) as kept:
        with under_load(db.url, doomed) as removed:
            db.execute("SELECT footfall.maintain()")
            removed.wait()
            db.execute("SELECT footfall.remove_site(%s)", [doomed])
            wait_for(lambda: removed.errors, "recording to fail")
        kept.wait()
    assert {type(error) for error in removed.errors} == {psycopg.errors.UndefinedObject}
    assert kept.errors == []
    wait_until_folded(db)
    assert db.value("SELECT last_error FROM footfall.status") is None
    assert db.column("SELECT DISTINCT site FROM footfall.hits") == [SITE]
    assert check_ledger(db) == kept.acknowledged

    # Nothing of the old site comes back under its name.
    db.execute("DELETE FROM ledger WHERE site = %s", [doomed])
    open_ledger(db, doomed)
    write_some(db, 1, doomed)
    db.execute("SELECT footfall.maintain()")
    check_ledger(db, doomed)
