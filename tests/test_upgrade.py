"""A database that was upgraded with ALTER EXTENSION equals a fresh one.

Each release leaves its install script in sql/released/, and is tried here from then on.
"""

import shutil

import pytest

from support.cluster import copy_postgres, postgres_folder
from support.system import ROOT, server_folder

RELEASED = sorted((ROOT / "sql/released").glob("footfall--*.sql"))

CATALOG = (ROOT / "tests/support/catalog.sql").read_text()


@pytest.fixture(scope="module")
def postgres():
    with server_folder() as folder:
        yield copy_postgres(folder, extension=True)


@pytest.fixture
def scripts(postgres):
    return postgres_folder(postgres, "sharedir") / "extension"


def differences_after_upgrade(cluster, version):
    fresh = dict(cluster.create_database().rows(CATALOG))
    db = cluster.create_database(extension=False)
    db.execute(f"CREATE EXTENSION footfall VERSION '{version}'")
    db.execute("ALTER EXTENSION footfall UPDATE")
    upgraded = dict(db.rows(CATALOG))
    return {name for name in fresh | upgraded if fresh.get(name) != upgraded.get(name)}


def test_an_upgraded_database_equals_a_fresh_one(new_cluster, postgres, scripts):
    cluster = new_cluster(postgres=postgres)
    current = cluster.admin.value(
        "SELECT default_version FROM pg_available_extensions WHERE name = 'footfall'"
    )
    for script in RELEASED:
        version = script.stem.removeprefix("footfall--")
        if version != current:
            shutil.copy(script, scripts)
            assert differences_after_upgrade(cluster, version) == set(), version

    # A made-up release shows that the comparison notices what an upgrade script forgets.
    changes = {
        "view footfall.overview": (
            "GRANT SELECT ON footfall.overview TO PUBLIC;",
            "REVOKE SELECT ON footfall.overview FROM PUBLIC;",
        ),
        "function footfall.maintain()": (
            "ALTER FUNCTION footfall.maintain SET work_mem = '1MB';",
            "ALTER FUNCTION footfall.maintain RESET work_mem;",
        ),
        "table footfall_store.inbox": (
            "ALTER TABLE footfall_store.inbox ADD spare int;",
            "ALTER TABLE footfall_store.inbox DROP spare;",
        ),
    }
    earlier, mends = ("\n".join(each) for each in zip(*changes.values(), strict=True))
    install = (scripts / f"footfall--{current}.sql").read_text()
    (scripts / "footfall--earlier.sql").write_text(f"{install}\n{earlier}")
    upgrade = scripts / f"footfall--earlier--{current}.sql"
    upgrade.write_text("")
    assert differences_after_upgrade(cluster, "earlier") == changes.keys()
    upgrade.write_text(mends)
    assert differences_after_upgrade(cluster, "earlier") == set()
