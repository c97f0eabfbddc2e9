"""History from Umami, Plausible and GoatCounter."""

import io
import json
import zipfile

import pytest

from support.transfer import SITE, log_line

WEBSITE = "6c1f0c0e-0000-4000-8000-000000000001"
# The columns that are read, as version 3 has them.
UMAMI = f"""
CREATE TABLE website (website_id uuid, name varchar, domain varchar, deleted_at timestamptz);
CREATE TABLE session (
    session_id uuid, browser varchar, os varchar, device varchar, screen varchar,
    language varchar, country char(2), region varchar, city varchar, distinct_id varchar);
CREATE TABLE website_event (
    event_id uuid, website_id uuid DEFAULT '{WEBSITE}', session_id uuid, created_at timestamptz,
    url_path varchar, url_query varchar, referrer_domain varchar, referrer_path varchar,
    event_type integer, event_name varchar, hostname varchar DEFAULT 'www.example.com');
CREATE TABLE event_data (
    website_event_id uuid, data_key varchar, string_value varchar, number_value decimal(19, 4),
    data_type integer);
CREATE FUNCTION id(n integer) RETURNS uuid RETURN md5(n::text)::uuid;

INSERT INTO website VALUES
    ('{WEBSITE}', 'Shop', 'www.example.com'), (id(0), 'Other', 'other.example');
INSERT INTO session VALUES
    (id(1), 'ios', 'iOS', 'mobile', '390x844', 'de-DE', 'DE', 'DE-BE', 'Berlin'),
    (id(2), 'edge-chromium', 'Windows 10', 'laptop', '1920x1080', 'fi', 'FI', NULL, NULL);
INSERT INTO website_event
    (event_id, session_id, created_at, url_path, url_query, referrer_domain, event_type, event_name)
VALUES
    (id(1), id(1), '2025-03-01 10:00:00.1Z', '/', NULL, 'google.com', 1, NULL),
    (id(2), id(1), '2025-03-01 10:02:00Z', '/cart/', NULL, NULL, 2, 'Buy'),
    (id(3), id(1), '2025-03-01 10:03:00Z', '/', NULL, NULL, 5, NULL),
    (id(4), id(2), '2025-03-02 09:00:00Z', '/', 'utm_source=news', NULL, 1, NULL);
INSERT INTO website_event (event_id, website_id, session_id, created_at, url_path, event_type)
VALUES (id(5), id(0), id(2), '2025-03-02 09:00:00Z', '/other', 1);
INSERT INTO event_data VALUES (id(2), 'plan', 'pro', NULL, 1), (id(2), 'seats', '3.0000', 3, 2);
"""
UMAMI_2 = """
ALTER TABLE website_event DROP hostname;
ALTER TABLE session ADD hostname varchar DEFAULT 'example.com', DROP distinct_id;
ALTER TABLE session RENAME region TO subdivision1;
ALTER TABLE event_data RENAME data_key TO event_key;
"""


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return buffer.getvalue()


@pytest.mark.parametrize("changes", ["", UMAMI_2], ids=["3", "2"])
def test_umami_is_read_from_its_database(transfer, new_db, changes):
    umami = new_db(extension=False)
    umami.execute(UMAMI + changes)
    assert transfer.run("--umami", umami.url) == {"recorded": 3, "not_a_hit": 1}
    assert transfer.summary("visitors, pageviews, events, visit_seconds") == (2, 2, 1, 120)
    columns = "host, path, event, props, source, browser, os, os_version, device, region"
    phone = ("Google", "Safari", "iOS", None, "mobile", "DE-BE")
    assert transfer.db.rows(f"SELECT {columns} FROM footfall.hits ORDER BY at") == [
        (SITE, "/", None, None, *phone),
        (SITE, "/cart", "Buy", {"plan": "pro", "seats": 3}, *phone),
        (SITE, "/", None, None, "news", "Edge", "Windows", "10", "desktop", None),
    ]

    umami.execute(
        "INSERT INTO website_event (event_id, session_id, created_at, url_path, event_type)"
        " VALUES (id(6), id(2), '2025-03-02 09:01:00Z', '/later', 1)"
    )
    again = transfer.run("--umami", umami.url, "--umami-website", "shop")
    assert again == {"recorded": 1, "already_imported": 3, "not_a_hit": 1}
    assert transfer.summary("visits") == (2,)
    assert WEBSITE in transfer.refusal("--umami", umami.url, "--umami-website", "none")


PLAUSIBLE = {
    "imported_visitors_20250301_20250302.csv": (
        '"date","visitors","pageviews","bounces","visits","visit_duration"\n'
        '"2025-03-01",5,9,2,6,700\n"2025-03-02",1,1,1,1,0\n'
    ),
    "imported_pages_20250301_20250302.csv": (
        "date,hostname,page,visits,visitors,pageviews\n2025-03-01,example.com,/,6,5,6\n"
        "2025-03-01,example.com,/docs/,2,2,3\n2025-03-02,example.com,/,1,1,1\n"
    ),
    "imported_entry_pages_20250301_20250302.csv": (
        "date,entry_page,visitors,entrances,visit_duration,bounces,pageviews\n"
        "2025-03-01,/,5,6,700,2,9\n"
    ),
    "imported_operating_systems_20250301_20250302.csv": (
        "date,operating_system,operating_system_version,visitors,visits,pageviews\n"
        "2025-03-01,Mac,14.1,2,2,4\n2025-03-01,Mac,15.0,3,4,5\n"
    ),
}


def test_plausibles_totals_are_marked_and_count_once(transfer):
    archive = transfer.file(zipped(PLAUSIBLE), "export.zip")
    assert transfer.run("--dry-run", archive) == {"recorded": 0, "totals": 8, "days": 2}
    assert transfer.pageviews() == 0
    transfer.run(archive)
    transfer.run(*(transfer.file(text, name) for name, text in PLAUSIBLE.items()))

    columns = "visitors, visits, pageviews, bounces, visit_seconds, imported"
    assert transfer.summary(columns) == (6, 7, 10, 3, 700, True)
    assert transfer.breakdown("path") == {"/": 7, "/docs": 3}
    assert transfer.breakdown("entry_path", "visits")["/"] == 6
    assert transfer.breakdown("os")["macOS"] == 9
    assert transfer.db.value("SELECT footfall.pageviews(%s, '/docs')", [SITE]) == 3

    pages = transfer.folder / "imported_pages_20250301_20250302.csv"
    assert "imported_visitors" in transfer.refusal(pages)
    assert transfer.pageviews() == 10


def test_history_can_stop_where_hits_begin(transfer):
    transfer.run(text=log_line(86_400))
    archive = transfer.file(zipped(PLAUSIBLE), "export.zip")
    assert transfer.run("--last-day", "2025-03-01", archive)["other_day"] == 2
    assert transfer.pageviews() == 10


def test_goatcounters_hits_keep_their_sessions(transfer):
    csv = (
        "2Path,Title,Event,UserAgent,Browser,System,Session,Bot,Referrer,Referrer scheme,"
        "Screen size,Location,FirstVisit,Date\n"
        '/a,A,0,,Firefox 128,Linux ,1f-2e,0,Google,g,"1280,0,1",US-TX,1,2025-03-01T10:00:00Z\n'
        '/b,B,0,,Firefox 128,Linux ,1f-2e,0,,o,"1280,0,1",US-TX,1,2025-03-01T10:01:00Z\n'
        "buy,,1,,Chrome 130,Windows 10,3a-4b,0,r.example/x,h,,FI,1,2025-03-01T11:00:00Z\n"
    )
    assert transfer.run(transfer.file(csv)) == {"recorded": 3}
    assert transfer.summary("visitors, pageviews, events, bounces") == (2, 2, 1, 1)
    assert transfer.breakdown("channel", "visits") == {"Search": 1, "Referral": 1}
    assert transfer.breakdown("country", "visits") == {"US": 1, "FI": 1}


def test_goatcounters_archive_gives_totals(transfer):
    files = {
        "paths": {"id": 1, "path": "/a", "title": "A"},
        "refs": {"id": 7, "ref": "Google", "ref_scheme": "g"},
        "hit_stats": {"hour": "2025-03-01T19:00:00Z", "path_id": 1, "ref_id": 7, "count": 4},
        "browsers": {"id": 2, "name": "Firefox", "version": "83"},
        "browser_stats": {"day": "2025-03-01", "path_id": 1, "browser_id": 2, "count": 4},
    }
    archive = zipped({f"export/{name}.jsonl": json.dumps(line) for name, line in files.items()})
    assert transfer.run(transfer.file(archive))["days"] == 1
    assert transfer.summary("pageviews, imported") == (4, True)
    for dimension, value in [("path", "/a"), ("source", "Google"), ("browser", "Firefox")]:
        assert transfer.breakdown(dimension) == {value: 4}
