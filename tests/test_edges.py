"""Uses of Postgres that are easy to overlook."""

import json
from datetime import UTC, datetime

import psycopg
import pytest

ALL = f"footfall.record_all('example.com', url{', NULL' * 12})"


@pytest.fixture
def site(manual_db):
    manual_db.execute("SELECT footfall.add_site('example.com', 'Europe/Berlin')")
    return manual_db


@pytest.mark.parametrize("table", ["sites", "words", "open_days", "upkeep"])
def test_nothing_is_folded_while_a_restore_lacks_a_table(site, table):
    site.execute("SELECT footfall.record_hit('example.com', '/old'), footfall.maintain()")
    site.execute("SELECT footfall.record_hit('example.com', '/new')")
    site.execute(f"CREATE TEMP TABLE later AS TABLE footfall_store.{table}")
    site.execute(f"DELETE FROM footfall_store.{table}")
    if table == "sites":
        site.execute("SELECT footfall.maintain()")
    else:
        with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState):
            site.execute("SELECT footfall.maintain()")
    site.execute(f"INSERT INTO footfall_store.{table} TABLE later")
    site.execute("SELECT footfall.maintain()")
    pages = site.rows("SELECT path, pageviews FROM footfall.page_yearly ORDER BY 1")
    assert pages == [("/new", 1), ("/old", 1)]


def test_a_dropped_role_leaves_no_grant_in_a_dump(site, cluster):
    role = f"gone_{site.name}"
    site.execute(f"CREATE ROLE {role}")
    site.execute("SELECT footfall.grant_site('example.com', %s)", [role])
    site.execute(f"DROP ROLE {role}")
    grants = cluster.run("pg_dump", site.name).split("COPY footfall_store.grants")[1]
    assert grants.splitlines()[1] == "\\."


def test_record_all_runs_even_if_its_result_is_not_used(site):
    site.execute(f"SELECT count(*) FROM (SELECT {ALL} FROM unnest('{{/a,/b}}'::text[]) url) AS r")
    assert site.value("SELECT footfall.pageviews('example.com')") == 2


def test_a_site_can_be_removed_under_a_publication(site):
    site.execute("CREATE PUBLICATION everything FOR ALL TABLES")
    site.execute("SELECT footfall.record_hit('example.com', '/')")
    site.execute("SELECT footfall.remove_site('example.com')")
    assert site.rows("SELECT FROM footfall_store.inbox") == []


@pytest.mark.parametrize(
    ("filters", "cause"),
    [
        ('{"path":' + '{"not":' * 126 + '"/"' + "}" * 127, "32 levels"),
        (json.dumps({"path": {"matches": list(map(str, range(33)))}}), "32 regular"),
        (json.dumps({"path": {"matches": "\\w{500}"}}), "size limit"),
    ],
    ids=["depth", "patterns", "size"],
)
def test_filters_past_a_limit_are_refused(site, filters, cause):
    with pytest.raises(psycopg.errors.InvalidParameterValue, match=cause):
        site.execute("SELECT footfall.add_goal('example.com', 'goal', %s)", [filters])


def test_numbers_that_swell_as_text_are_too_large(site):
    record = "SELECT footfall.record_hit('example.com', '/', props => %s::jsonb)"
    assert site.value(record, ['{"a": [' + "1e131000," * 10_000 + "1]}"]) == "too_large"
    assert site.value(record, ['{"a": 1e300, "b": -1.5e-80}']) == "recorded"


def test_the_repeated_hour_starts_when_it_first_begins(site):
    site.execute("SELECT footfall.record_hit('example.com', '/', at => '2025-10-26 00:30+00')")
    series = "footfall.timeseries('example.com', '2025-10-26', '2025-10-26', step => 'hour')"
    for source in ["footfall.site_hourly", series]:
        start = site.value(f"SELECT starts_at FROM {source} WHERE pageviews > 0")
        assert start == datetime(2025, 10, 26, tzinfo=UTC)
