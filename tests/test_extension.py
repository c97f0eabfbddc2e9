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


def test_every_public_object_explains_itself(db):
    objects = db.rows(
        """SELECT object.identity, obj_description(objid, classid::regclass::text)
           FROM pg_depend, pg_identify_object(classid, objid, 0) AS object
           WHERE refobjid = (SELECT oid FROM pg_extension WHERE extname = 'footfall')
             AND deptype = 'e'
             AND object.schema IN ('footfall', 'footfall_api', 'pg_catalog')
             AND object.type ~ 'function|aggregate|procedure|view|table|operator$'"""
    )
    assert len(objects) > 50
    assert [name for name, comment in objects if not comment] == []
