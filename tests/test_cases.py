"""Known inputs with their right results, before and after folding."""

from datetime import datetime

import psycopg
import pytest

from support.recording import NOON, after, call, pageviews_by, record, summary
from test_pure import DOCUMENT


@pytest.fixture
def db(manual_db):
    call(manual_db, "add_site")
    return manual_db


def both_ways(db):
    yield "in the inbox"
    db.execute("SELECT footfall.maintain()")
    yield "folded"


@pytest.mark.parametrize(
    ("calls", "visitors"),
    [
        ([("203.0.113.7", seconds) for seconds in (0, 300, 600, 901)], 2),
        ([("203.0.113.7", 0), ("192.0.2.167", 60)], 1),
        ([("203.0.113.7", 43_190), ("::ffff:203.0.113.7", 43_210)], 1),
    ],
    ids=["timeout", "collision", "midnight"],
)
def test_bucket_counter(db, calls, visitors):
    for ip, seconds in calls:
        assert call(db, "record_visitor", ip, after(seconds)) == [("recorded",)]
    for _ in both_ways(db):
        assert db.value("SELECT visitors FROM footfall.visitor_totals") == visitors
        buckets = db.rows("SELECT hash, last_seen, visitors FROM footfall.visitor_buckets")
        assert buckets == [(63, after(calls[-1][1]), visitors)]
        assert summary(db, "visitors") == (0,)


def test_a_bucket_is_the_hash_of_the_address_as_postgres_spells_it(db):
    for address in [
        "2001:0DB8:0:0:1:0:0:1",
        "::102:304",
        "::2",
        "1:0:2:3:4:5:6:7",
        "64:ff9b::1.2.3.4",
    ]:
        call(db, "reset_visitors")
        call(db, "record_visitor", address)
        expected = db.value("SELECT footfall.pearson_hash(%s::inet)", [address])
        assert db.column("SELECT hash FROM footfall.visitor_buckets") == [expected]


def test_the_estimate_finds_the_visitors_that_collisions_hide(db):
    db.execute("SELECT setseed(0.5)")
    db.execute(
        """WITH visitors AS MATERIALIZED (
               SELECT host('11.0.0.0'::inet + (random() * 1e9)::int) AS ip,
                      timestamptz '2025-06-01 00:00Z' + random() * interval '86000 s' AS at
               FROM generate_series(1, 100000))
           SELECT count(footfall.record_visitor('example.com', ip,
                                                at + n * random() * interval '2 min'))
           FROM visitors, generate_series(0, 1) n"""
    )
    for _ in both_ways(db):
        visitors, estimate = db.row(
            "SELECT visitors, estimated_visitors FROM footfall.visitor_daily"
        )
        assert visitors < 25_000
        assert estimate == pytest.approx(100_000, rel=0.02)


def test_a_years_counter(db):
    url = "http://blog.snowfinch.net/post/3254029029/uuid-v4-js"
    for at in 15 * ["2011-02-27 22:00Z"] + 5 * ["2011-02-27 23:00Z"] + 10 * ["2011-02-28 00:00Z"]:
        record(db, url, at)
    for _ in both_ways(db):
        page = db.row("SELECT uri, hash, year, counts::jsonb FROM footfall.page_counts")
        assert page == (url, "1fTvAhefD5kPDkss3RmKa2KYa1L", 2011, DOCUMENT)
        assert db.value("SELECT counts::jsonb FROM footfall.site_counts") == DOCUMENT


@pytest.mark.parametrize(("gap", "visits"), [(899, 1), (899.9, 1), (900, 2)])
def test_visit_timeout(db, gap, visits):
    for seconds in (gap, 0):
        record(db, at=after(seconds), ip="203.0.113.7")
    for _ in both_ways(db):
        assert summary(db, "visitors, visits") == (1, visits)


def test_a_referrer_sensor_takes_subdomains_only(db):
    call(db, "add_referrer_sensor", "Social", ["facebook.com"])
    for host in ("m.facebook.com", "notfacebook.com"):
        record(db, referrer=f"https://{host}/")
    for _ in both_ways(db):
        assert db.rows("SELECT sensor, entries FROM footfall.sensor_daily") == [("Social", 1)]


@pytest.mark.parametrize(
    ("zone", "instants", "hours"),
    [
        (
            "Asia/Kathmandu",
            ["2025-06-01 18:10Z", "2025-06-01 18:20Z"],
            [(datetime(2025, 6, 1, 23), 1), (datetime(2025, 6, 2, 0), 1)],
        ),
        (
            "Europe/Berlin",
            ["2025-10-26 00:30Z", "2025-10-26 01:30Z"],
            [(datetime(2025, 10, 26, 2), 2)],
        ),
        ("Asia/Calcutta", ["2025-06-01 18:30Z"], [(datetime(2025, 6, 2, 0), 1)]),
    ],
)
def test_hours_are_those_of_the_sites_zone(db, zone, instants, hours):
    call(db, "alter_site", time_zone=zone)
    db.execute("SET TimeZone = 'America/Los_Angeles'")
    for at in instants:
        record(db, at=at)
    for _ in both_ways(db):
        assert db.rows("SELECT hour, pageviews FROM footfall.site_hourly ORDER BY 1") == hours
        local = "SELECT starts_at AT TIME ZONE %s, pageviews FROM footfall.site_hourly ORDER BY 1"
        assert db.rows(local, [zone]) == hours
        db.execute("SET TimeZone = 'Pacific/Auckland'")


@pytest.mark.parametrize("zone", ["Mars/Olympus", "UTC+2", "+02:00", "EST", "CET", "Etc/GMT+2", ""])
def test_a_misleading_zone_is_refused(db, zone):
    with pytest.raises(psycopg.DataError) as caught:
        call(db, "alter_site", time_zone=zone)
    assert "/" in caught.value.diag.message_hint


def test_spellings_of_a_path(db):
    for url in ["/%D0%BC%D0%B8%D1%80", "/мир", "/caf%E9", "/a%00b", "/faq", "/faq#a"]:
        assert record(db, url) == "recorded"
    for _ in both_ways(db):
        assert pageviews_by(db, "path") == {"/мир": 2, "/caf%E9": 1, "/a%00b": 1, "/faq": 2}


def test_hash_routes(db):
    call(db, "alter_site", hash_routes=True)
    for url in ["/#/inbox", "/#/settings"]:
        record(db, url)
    assert pageviews_by(db, "path") == {"/#/inbox": 1, "/#/settings": 1}


def test_sources(db):
    record(db, referrer="https://long.example/" + "a" * 1479)
    record(db, referrer="android-app://com.example.reader/")
    record(db, "/?utm_source=Newsletter")
    record(db, "/?utm_source=newsletter")
    for _ in both_ways(db):
        assert pageviews_by(db, "source") == {
            "long.example": 1,
            "com.example.reader": 1,
            "newsletter": 2,
        }
        assert summary(db, "pageviews", filters={"source": "NEWSLETTER"}) == (2,)


def test_a_filter_on_the_source_keeps_the_whole_visit(db):
    record(db, "/", NOON, ip="203.0.113.7", referrer="https://www.google.com/")
    for seconds in (120, 300):
        record(db, "/more", after(seconds), ip="203.0.113.7", referrer="https://example.com/")
    for _ in both_ways(db):
        assert summary(db, "pageviews, visit_seconds", filters={"source": "Google"}) == (3, 300)


def test_a_prefix_keeps_its_trailing_slash(db):
    for url in ["/blog", "/blog/a", "/blogroll"]:
        record(db, url)
    assert pageviews_by(db, "path", filters={"path": {"starts_with": "/blog/"}}) == {"/blog/a": 1}


def test_bots(db):
    for agent in [
        "Mozilla/5.0 (X11; Linux x86_64) HeadlessChrome/120.0 Safari/537.36",
        "GPTBot/1.2",
    ]:
        assert record(db, user_agent=agent) == "bot"
    for _ in both_ways(db):
        assert db.rows("SELECT reason, hits FROM footfall.ignored_daily") == [("bot", 2)]
        assert summary(db, "pageviews") == (0,)


@pytest.mark.parametrize(
    ("addresses", "visitors"),
    [
        (["2001:db8::7", "[2001:db8::7]:4431", "192.0.2.7:4431"], 2),
        (["192.0.2.99, 198.51.100.4, 10.0.0.2", "198.51.100.4/32"], 1),
    ],
)
def test_spellings_of_an_address(db, addresses, visitors):
    for ip in addresses:
        record(db, ip=ip)
    assert summary(db, "visitors, bounces") == (visitors, visitors - 1)


def test_markup_and_formulas_stay_text(db):
    record(db, "/?utm_campaign=%3D2%2B3")
    record(db, "/?utm_campaign=<img src=x onerror=alert(1)>")
    assert pageviews_by(db, "utm_campaign") == {"=2+3": 1, "<img src=x onerror=alert(1)>": 1}
