"""Umami's layout on Postgres: a row for each event and each visitor, with its indexes.

Umami parses addresses and user agents in its application server, so here it is given the results
for nothing.
"""

from datetime import date

from tests.support.database import Database

from . import staging
from .measure import seconds
from .question import TOP, Question, literal
from .workload import Workload

WEBSITE = "'00000000-0000-0000-0000-000000000001'::uuid"

_TABLES = """
DROP SCHEMA IF EXISTS umami CASCADE;
CREATE SCHEMA umami;
CREATE TABLE umami.session (
    session_id uuid PRIMARY KEY, website_id uuid NOT NULL, created_at timestamptz,
    browser text, os text, device text, country text,
    screen text, language text, region text, city text);
CREATE TABLE umami.website_event (
    event_id uuid PRIMARY KEY DEFAULT gen_random_uuid(), website_id uuid NOT NULL,
    session_id uuid NOT NULL, visit_id uuid NOT NULL, created_at timestamptz,
    hostname text, url_path text NOT NULL, url_query text, referrer_domain text, page_title text,
    utm_source text, utm_medium text, utm_campaign text,
    event_type int NOT NULL DEFAULT 1, event_name text, tag text);
"""
_BY_TIME = ["created_at", "website_id", "website_id, created_at"]
_INDEXES = {
    "session": _BY_TIME
    + [
        f"website_id, created_at, {column}"
        for column in ["browser", "os", "device", "screen", "language", "country", "region", "city"]
    ],
    "website_event": [
        *_BY_TIME,
        "session_id",
        "visit_id",
        "website_id, session_id, created_at",
        "website_id, visit_id, created_at",
        *(
            f"website_id, created_at, {column}"
            for column in ["url_path", "url_query", "referrer_domain", "page_title"]
        ),
        *(f"website_id, created_at, {column}" for column in ["event_name", "tag", "hostname"]),
    ],
}

_TEXTS = "site path query source utm_source utm_medium utm_campaign browser os device country"
_PARSED = {"at": "timestamptz", "person": "bigint", "visit": "bigint", "is_first": "int"}
_PARSED |= dict.fromkeys(_TEXTS.split(), "text")


def insert_from(hits: str) -> str:
    """One statement that records a relation of parsed hits.

    So that the answers can be compared, `referrer_domain` holds the source of a visit's first hit.
    """
    return f"""
        WITH hit AS NOT MATERIALIZED ({hits}), visitor AS (
            INSERT INTO umami.session
            SELECT md5(person::text)::uuid, {WEBSITE}, at, browser, os, device, country
            FROM hit WHERE is_first = 1 ON CONFLICT DO NOTHING)
        INSERT INTO umami.website_event (website_id, session_id, visit_id, created_at, hostname,
            url_path, url_query, referrer_domain, page_title, utm_source, utm_medium, utm_campaign)
        SELECT {WEBSITE}, md5(person::text)::uuid, md5(visit::text)::uuid, at, site,
            path, query, CASE is_first WHEN 1 THEN source END, path,
            utm_source, utm_medium, utm_campaign
        FROM hit"""


def _create_indexes(db: Database) -> None:
    for table, indexes in _INDEXES.items():
        for columns in indexes:
            db.execute(f"CREATE INDEX ON umami.{table} ({columns})")


def create(db: Database) -> None:
    db.execute(_TABLES)
    _create_indexes(db)


def measure_loading(db: Database, workload: Workload, days: int) -> tuple[int, float, float]:
    """Records the last days into empty tables: hits, hits a second, and bytes a hit."""
    staging.fill(db, "parsed", _PARSED, workload.batches(days))
    create(db)
    elapsed = seconds(lambda: db.execute(insert_from("TABLE parsed")))
    hits, size = db.row(
        "SELECT count(*), pg_total_relation_size('umami.session')"
        " + pg_total_relation_size('umami.website_event') FROM umami.website_event"
    )
    return hits, hits / elapsed, size / hits


def load(db: Database, workload: Workload, days: int) -> None:
    """Loads the last days for reading. Indexes made afterwards are quicker to build and to read."""
    staging.fill(db, "parsed", _PARSED, workload.batches(days))
    db.execute(_TABLES)
    db.execute(insert_from("TABLE parsed"))
    db.execute("DROP TABLE parsed")
    _create_indexes(db)
    db.execute("VACUUM ANALYZE umami.session, umami.website_event")


def sql(question: Question, first: date, last: date) -> str:
    """The query for one of the main reports; there is none for a funnel."""
    hits = "umami.website_event e"
    if question.filters:
        hits += " JOIN umami.session s USING (session_id)"
    conditions = [
        f"e.website_id = {WEBSITE}",
        f"e.created_at >= '{first}' AND e.created_at < date '{last}' + 1",
        *(f"s.{name} = {literal(value)}" for name, value in question.filters.items()),
    ]
    hits += f" WHERE {' AND '.join(conditions)}"
    visitors = "count(DISTINCT session_id) AS visitors"
    if question.dimension == "source":
        return (
            f"SELECT referrer_domain AS key, {visitors} FROM {hits} "
            f"AND referrer_domain IS NOT NULL GROUP BY 1 ORDER BY 2 DESC LIMIT {TOP}"
        )
    counted = f"{visitors}, count(*) AS pageviews FROM {hits} GROUP BY 1"
    if question.dimension == "path":
        return f"SELECT url_path AS key, {counted} ORDER BY 2 DESC, 3 DESC, 1 LIMIT {TOP}"
    if question.step:
        periods = f"SELECT date_trunc('{question.step}', e.created_at) AS period, {counted}"
        key = "period::timestamp::text AS key"
        return f"SELECT {key}, visitors, pageviews FROM ({periods}) p ORDER BY period"
    return f"""
        SELECT NULL AS key, {visitors}, count(*) AS visits, sum(hits) AS pageviews,
            count(*) FILTER (WHERE hits = 1) AS bounces,
            extract(epoch FROM sum(duration)) AS visit_seconds
        FROM (SELECT session_id, count(*) AS hits, max(e.created_at) - min(e.created_at) AS duration
            FROM {hits} GROUP BY session_id, visit_id) visit"""
