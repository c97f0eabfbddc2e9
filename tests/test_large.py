"""Days that need several blocks, and inboxes that need several rounds, against plain SQL."""

import pytest

EXPECTED = """
    WITH marked AS (
        SELECT *,
            coalesce(at - lag(at) OVER (PARTITION BY ip ORDER BY at) >= '15 min', true) AS starts
        FROM raw)
    SELECT count(DISTINCT ip), count(*) FILTER (WHERE starts), count(*) FROM marked"""


@pytest.mark.parametrize("addresses", [1, 150_000])
def test_a_day_of_many_hits(manual_db, addresses):
    db = manual_db
    db.execute("SELECT footfall.add_site('example.com'), setseed(0.5)")
    db.execute(
        f"""CREATE TEMP TABLE raw AS
        SELECT '/' || n % 1000 AS path, inet '48.0.0.0' + floor(random() * {addresses})::int AS ip,
               timestamptz '2025-06-01 00:00+00' + floor(random() * 86400) * interval '1 s' AS at
        FROM generate_series(1, 600000) n"""
    )
    db.execute(
        "SELECT footfall.record_all('example.com', path, NULL, host(ip), NULL, NULL, at, "
        "NULL, NULL, NULL, NULL, NULL, NULL, NULL) FROM raw"
    )
    expected = db.row(EXPECTED)
    of_page = db.row("SELECT count(DISTINCT ip), count(*) FROM raw WHERE path = '/7'")
    summary = "footfall.summary('example.com', '2025-06-01', '2025-06-01', %s)"
    for step in ["SELECT", "SELECT footfall.maintain()", "SET footfall.forget_after = 0"]:
        db.execute(step)
        if "forget" in step:
            db.execute("SELECT footfall.maintain()")
        for filters in [None, '{"path": {"starts_with": "/"}}']:
            assert (
                db.row(f"SELECT visitors, visits, pageviews FROM {summary}", [filters]) == expected
            )
        assert db.row(f"SELECT visitors, pageviews FROM {summary}", ['{"path": "/7"}']) == of_page
    assert db.rows("SELECT * FROM footfall.check_integrity('example.com')") == []
