"""What a visitor sends gives an outcome; what a caller gets wrong gives an error with a hint."""

import json
import threading
import time
from random import Random

import psycopg
import pytest
from psycopg.types.json import Jsonb

from support.recording import EVER, SITE, call, pageviews_by, record, summary
from support.system import wait_for


@pytest.fixture
def db(manual_db):
    call(manual_db, "add_site")
    return manual_db


def record_hits(db, hits):
    return db.value("SELECT footfall.record_hits(%s)", [Jsonb(hits)])


def test_each_refusal_is_tallied_and_leaves_the_transaction_alive(db):
    refused = [
        ("invalid_url", {"url": None}),
        ("invalid_url", {"url": ""}),
        ("invalid_url", {"url": "javascript:alert(1)"}),
        ("too_large", {"url": "/" + "a" * 16384}),
        ("too_large", {"referrer": "https://a.example/" + "a" * 16384}),
        ("too_large", {"props": {str(key): 1 for key in range(51)}}),
        *(
            ("invalid_time", {"at": at})
            for at in [
                "1989-12-31 23:59:59Z",
                "2999-01-01",
                "infinity",
                "-infinity",
                "4000-01-01 BC",
            ]
        ),
    ]
    with db.connection.transaction():
        assert [record(db, **given) for _, given in refused] == [reason for reason, _ in refused]
        assert call(db, "record_visitor", "nonsense") == [("invalid_ip",)]
        assert (
            record(db, referrer="::", ip="nonsense", props=Jsonb([1]), visitor="", event="")
            == "recorded"
        )
    tally = dict(db.rows("SELECT reason, sum(hits) FROM footfall.ignored_daily GROUP BY 1"))
    assert tally == {"invalid_url": 3, "too_large": 3, "invalid_time": 5, "invalid_ip": 1}
    assert summary(db, "pageviews, visitors") == (1, 0)


def test_a_bad_element_costs_no_other(db):
    good = {"site": SITE, "url": "/"}
    bad = [
        ("unknown_site", good | {"site": "nowhere.example"}),
        ("unknown_site", {"url": "/"}),
        ("invalid_url", {"site": SITE}),
        ("invalid_time", good | {"at": "the day before"}),
        ("invalid_time", good | {"at": "2025-02-30T00:00:00Z"}),
        (
            "recorded",
            good | {"visitor": 42, "props": "text", "referrer": {"a": 1}, "colour": "red"},
        ),
    ]
    outcomes = record_hits(db, [good, *(hit for _, hit in bad), 7, None, [], good])
    assert outcomes[: len(bad) + 1] == ["recorded", *(outcome for outcome, _ in bad)]
    assert [outcome == "recorded" for outcome in outcomes[len(bad) + 1 :]] == [
        False,
        False,
        False,
        True,
    ]
    assert summary(db, "pageviews, visitors") == (3, 1)
    assert record_hits(db, []) == []


def test_random_text_never_raises_and_can_be_read_back(db):
    random = Random(1)
    pieces = [
        "/",
        "https://",
        "a.b",
        "%",
        "%00",
        "%ff",
        "?",
        "utm_source=",
        "#",
        ":",
        "@",
        "\\",
        "'",
        '"',
        "é",
        "😀",
        "\n",
        "\x01",
        "[",
        ",",
        "x" * 3000,
    ]
    names = [
        "referrer",
        "ip",
        "user_agent",
        "visitor",
        "event",
        "country",
        "language",
        "region",
        "city",
        "screen",
    ]

    def text():
        return "".join(random.choices(pieces, k=random.randrange(6)))

    hits = [
        {"site": SITE, "url": "/" + text(), "props": {text(): text()}}
        | {name: text() for name in names}
        for _ in range(500)
    ]
    recorded = record_hits(db, hits).count("recorded")
    assert recorded > 400
    for _ in range(2):
        rows = db.dicts("SELECT * FROM footfall.hits")
        assert len(rows) == recorded
        assert (
            max(len(v.encode()) for row in rows for v in row.values() if isinstance(v, str)) == 2048
        )
        db.execute("SELECT footfall.maintain()")


def test_props_keep_their_digits_and_their_depth_does_no_harm(db):
    deep = "[" * 3000 + "]" * 3000
    props = f'{{"price": 12345678901234567890.10, "deep": {deep}}}'
    assert record(db, props=props) == "recorded"
    batch = f'[{{"site": "{SITE}", "url": "/", "props": {props}}}]'
    assert db.value("SELECT footfall.record_hits(%s)", [batch]) == ["recorded"]
    assert pageviews_by(db, "props.price") == {"12345678901234567890.10": 2}


def test_an_unknown_site_is_the_callers_mistake(db):
    for expression in [
        "record_hit(%s, '/')",
        "record_visitor(%s, '::1')",
        "summary(%s)",
        "pageviews(%s)",
        "remove_site(%s)",
    ]:
        with pytest.raises(psycopg.errors.UndefinedObject) as caught:
            db.execute(f"SELECT footfall.{expression}", ["nowhere.example"])
        assert caught.value.diag.message_hint
    token = db.value("SELECT token::text FROM footfall.sites")
    assert (
        record_hits(
            db, [{"site": name, "url": "/"} for name in (token, token.upper(), "Example.COM")]
        )
        == ["recorded"] * 3
    )


MISTAKES = [
    ("summary(site, '2025-02-01', '2025-01-01')", "day"),
    ("timeseries(site, '-infinity', 'infinity', step => 'hour')", "step"),
    ("summary(site, compare => 'never')", "previous"),
    ("breakdown(site, 'colour')", "entry_path"),
    ("breakdown(site, 'path', top => -1)", "top"),
    ("timeseries(site, step => 'fortnight')", "week"),
    ("timeseries(site, '1990-01-01', '2030-01-01', step => 'minute')", "step"),
    ("funnel(site, '{}')", "array"),
    ("funnel(site, '[]')", "step"),
    *(
        (f"summary(site, filters => '{json.dumps(filters)}')", word)
        for filters, word in [
            ([], "object"),
            ({"colour": "red"}, "entry_path"),
            ({"path": {"sounds_like": "a"}}, "starts_with"),
            ({"path": {"matches": "("}}, "regular expression"),
            ({"path": {"matches": "((a{999}){999}){999}"}}, "regular expression"),
            ({"at": {"from": "soon"}}, "soon"),
            ({"visit_has": 1}, "take filters"),
        ]
    ),
    ("record_hits('{}')", "array"),
    ("record_hits((SELECT jsonb_agg('{}'::jsonb) FROM generate_series(0, 100000)))", "100"),
    ("add_site(upper(site))", "exists"),
    ("add_site('')", "name"),
    ("alter_site(site, visit_timeout => '-1 minute')", "visit_timeout"),
    ("alter_site(site, identity => 'cookie')", "pearson"),
    ("alter_site(site, hosts => '{a b}')", "host"),
    ("alter_site(site, path_rules => '[]')", "/reset/*"),
    ("add_referrer_sensor(site, 'none', '{}')", "host"),
    ("remove_sensor(site, 'none')", "sensor"),
]


def test_mistakes_get_an_error_with_a_hint(db):
    unexplained = {}
    for expression, word in MISTAKES:
        try:
            db.execute(f"SELECT footfall.{expression} FROM footfall.sites")
            unexplained[expression] = "no error"
        except psycopg.Error as error:
            if (
                error.sqlstate.startswith("XX")
                or not error.diag.message_hint
                or word not in str(error)
            ):
                unexplained[expression] = str(error)
    assert not unexplained, "\n".join(map(str, unexplained.items()))


def test_a_long_report_can_be_stopped(db):
    """The report would take minutes, so the limits here tell only whether it stopped at all."""
    db.execute(
        """SELECT footfall.record_all('example.com', '/' || repeat(md5(n::text), 8), NULL, NULL,
               NULL, n::text, '2025-06-01', NULL, NULL, NULL, NULL, NULL, NULL, NULL)
           FROM generate_series(1, 30000) n"""
    )
    db.execute("SELECT footfall.maintain()")
    slow = {
        "path": [
            {"matches": f"[0-7].{{{gap}}}[a-f]{{40}}$|[0-7].{{{gap}}}\\b.x"}
            for gap in range(58, 90)
        ]
    }

    started = time.monotonic()
    db.execute("SET statement_timeout = '200ms'")
    with pytest.raises(psycopg.errors.QueryCanceled):
        call(db, "summary", filters=slow, **EVER)
    db.execute("RESET statement_timeout")

    watcher, pid = db.connect(), db.connection.info.backend_pid
    running = """SELECT pg_cancel_backend(pid) FROM pg_stat_activity
                 WHERE pid = %s AND state = 'active' AND query_start < now() - interval '200ms'"""
    canceller = threading.Thread(
        target=wait_for, args=[lambda: watcher.execute(running, [pid]).fetchall(), "the report"]
    )
    canceller.start()
    with pytest.raises(psycopg.errors.QueryCanceled):
        call(db, "summary", filters=slow, **EVER)
    canceller.join()
    assert time.monotonic() - started < 10
    assert summary(db, "pageviews") == (30000,)
