"""Places from an .mmdb file, whatever happens to the file."""

import itertools
import os
from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest

from support.mmdb import mmdb
from support.recording import call, record, summary

MUNICH = {
    "country": {"iso_code": "DE"},
    "subdivisions": [{"names": {"de": "Bayern", "en": "Bavaria"}}],
    "city": {"names": {"en": "Munich"}},
}
ESPOO = {"country_code": "FI", "state1": "Uusimaa", "city": "Espoo"}
FIRST = mmdb({"203.0.113.0/24": MUNICH, "2001:db8::/32": {"country": {"iso_code": "JP"}}}, 100_000)
SECOND = mmdb({"203.0.113.0/24": ESPOO})
NOWHERE = (None, None, None)
numbers = itertools.count()


@pytest.fixture
def file(manual_db, scratch):
    path = scratch / "places.mmdb"
    path.write_bytes(FIRST)
    manual_db.set("footfall.geo_database", path)
    call(manual_db, "add_site")
    return path


def place(db, ip="203.0.113.7", **named):
    """Where a new visitor from this address is put."""
    # A connection looks at the file again after a fraction of a millisecond.
    db.execute("SELECT pg_sleep(0.001)")
    path = f"/{next(numbers)}"
    assert record(db, path, ip=ip, visitor=path, **named) == "recorded"
    return db.row("SELECT country, region, city FROM footfall.hits WHERE path = %s", [path])


def complaints(db):
    return [text for text in db.value("SELECT warnings FROM footfall.status") if "mmdb" in text]


def test_places_come_from_the_arguments_and_then_the_file(manual_db, file):
    db = manual_db
    assert place(db) == place(db, country="de") == ("DE", "Bavaria", "Munich")
    assert place(db, "2001:db8::1") == ("JP", None, None)
    assert place(db, "198.51.100.1") == place(db, None) == NOWHERE
    assert place(db, country="FR") == ("FR", None, None)
    assert "Test-City" in db.value("SELECT geo_database FROM footfall.status")
    call(db, "alter_site", identity="pearson")
    assert place(db) == ("DE", None, None)


def test_the_file_can_be_replaced_or_overwritten(manual_db, file, cluster):
    assert place(manual_db)[0] == "DE"
    copies = len(list(cluster.data.glob("base/pgsql_tmp/*footfall*")))
    file.with_suffix(".new").write_bytes(SECOND)
    file.with_suffix(".new").replace(file)
    assert place(manual_db) == ("FI", "Uusimaa", "Espoo")
    file.write_bytes(FIRST)
    assert place(manual_db)[0] == "DE"
    assert len(list(cluster.data.glob("base/pgsql_tmp/*footfall*"))) == copies > 0


def test_a_missing_or_broken_file_costs_no_hit_and_shows_in_status(manual_db, file):
    for damage in [
        lambda: None,
        file.touch,
        lambda: file.write_bytes(FIRST[:-20]),
        lambda: os.mkfifo(file),
    ]:
        assert place(manual_db)[0] == "DE"
        assert not complaints(manual_db)
        file.unlink()
        damage()
        assert place(manual_db) == NOWHERE
        assert complaints(manual_db)
        file.unlink(missing_ok=True)
        file.write_bytes(FIRST)


def test_no_hit_is_lost_while_damaged_files_are_written_in_place(manual_db, file):
    random = Random(1)
    bulk = """SELECT count(footfall.record_hit('example.com', '/', ip => '203.0.113.' || n % 256))
              FROM generate_series(1, 50000) n"""
    with ThreadPoolExecutor() as pool:
        writers = [pool.submit(manual_db.connect().execute, bulk) for _ in range(2)]
        while not all(writer.done() for writer in writers):
            content = bytearray(random.choice([FIRST, SECOND]))
            content[random.randrange(-300, 900)] = random.randrange(256)
            file.write_bytes(content)
            manual_db.execute("SELECT pg_sleep(0.002)")
    assert [writer.result().fetchall() for writer in writers] == [[(50_000,)]] * 2
    assert summary(manual_db, "pageviews") == (100_000,)
