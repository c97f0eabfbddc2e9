"""`status` notices a set-up that would merge visitors, and says how to mend it."""

import pytest

from support.fronts import postgrest, serve

VISITORS = [f"203.0.113.{number}" for number in range(1, 31)]


@pytest.fixture(autouse=True)
def _site(db):
    db.execute("SELECT footfall.add_site('example.com')")


def warnings(db):
    return " ".join(db.value("SELECT warnings FROM footfall.status"))


def counts(db):
    return db.row("SELECT pageviews, visitors FROM footfall.summary('example.com')")


def send(program, db, folder, chains):
    with serve(program, db.url, folder, "--collector-only") as front:
        for chain in chains:
            assert front.beacon("example.com", {"X-Forwarded-For": chain}).status == 200


def test_a_sound_proxy_gets_no_warning(program, db, scratch):
    # The owner's own test, and a visitor behind an office's proxy.
    send(program, db, scratch, [*VISITORS, "", "198.51.100.9, 198.51.100.1"])
    assert counts(db) == (32, 32)
    assert "X-Forwarded-For" not in warnings(db)
    assert "trusted_proxies" not in warnings(db)


def test_a_proxy_that_forwards_no_address(program, db, scratch):
    send(program, db, scratch, ["" for _ in VISITORS])
    assert counts(db) == (30, 1)
    assert "X-Forwarded-For" in warnings(db)


def test_a_cdn_that_is_not_trusted(program, db, scratch):
    send(program, db, scratch, [f"{visitor}, 198.51.100.1" for visitor in VISITORS])
    assert counts(db) == (30, 1)
    assert "footfall.trusted_proxies" in warnings(db)
    assert "footfall.address_header" in warnings(db)


def test_postgrest_without_a_proxy(db, scratch):
    with postgrest(db, scratch) as front:
        for _ in VISITORS:
            assert front.beacon("example.com").outcome == (200, "recorded")
    assert counts(db) == (30, 0)
    assert db.value("SELECT hits_without_address FROM footfall.status") == 30
    assert "X-Forwarded-For" in warnings(db)
