"""Installing and removing the extension."""

import tomllib

from support.system import ROOT


def test_installs_without_a_preload_under_the_workspace_version(db):
    manifest = tomllib.loads((ROOT / "Cargo.toml").read_text())
    installed = db.value("SELECT extversion FROM pg_extension WHERE extname = 'footfall'")
    assert installed == manifest["workspace"]["package"]["version"]
    assert db.value("SHOW shared_preload_libraries") == ""


def test_can_be_dropped_and_created_again(db):
    count_objects = "SELECT (SELECT count(*) FROM pg_class), (SELECT count(*) FROM pg_proc)"
    before = db.row(count_objects)
    db.execute("DROP EXTENSION footfall")
    db.execute("CREATE EXTENSION footfall")
    assert db.row(count_objects) == before
