"""The hashes and the counter type."""

import hashlib
import string
from random import Random

import psycopg
import pytest
from psycopg.types.json import Jsonb

DOCUMENT = {
    "c": 30,
    "2": {
        "c": 30,
        "27": {"c": 20, "22": {"c": 15}, "23": {"c": 5}},
        "28": {"c": 10, "0": {"c": 10}},
    },
}
COUNTER = {"counter": Jsonb(DOCUMENT)}


def test_pearson_hash(db):
    inputs = ["", "a", "127.0.0.1", "203.0.113.7", "2001:db8::1", "žluťoučký"]
    assert db.column("SELECT footfall.pearson_hash(unnest(%s::text[]))", [inputs]) == [
        0,
        56,
        110,
        63,
        179,
        145,
    ]
    assert db.row(
        """SELECT footfall.pearson_hash('a'), footfall.pearson_hash(bytes => 'a'),
                  footfall.pearson_hash(address => '2001:0DB8::1/64'),
                  footfall.pearson_hash(NULL)"""
    ) == (56, 56, 179, None)


def test_sanitize_uri(db):
    urls = ["https://www.example.com/about/?a=1#team", "example.com", "mailto:a@example.com"]
    sanitized = db.column("SELECT footfall.sanitize_uri(unnest(%s::text[]))", [urls])
    assert sanitized == ["http://example.com/about", "http://example.com/", None]


def test_hash_uri_is_sha1_in_base_62(db):
    uri = "http://blog.snowfinch.net/post/3254029029/uuid-v4-js"
    assert db.value("SELECT footfall.hash_uri(%s)", [uri]) == "1fTvAhefD5kPDkss3RmKa2KYa1L"
    for uri, text in db.rows(
        "SELECT 'é' || n, footfall.hash_uri('é' || n) FROM generate_series(1, 300) n"
    ):
        digits = [(string.digits + string.ascii_letters).index(digit) for digit in text]
        number = sum(digit * 62**place for place, digit in enumerate(reversed(digits)))
        assert number == int(hashlib.sha1(uri.encode()).hexdigest(), 16)
        assert digits[0] != 0


def test_a_counter_casts_adds_and_compares_under_any_search_path(db):
    db.execute("CREATE TABLE counters (counts footfall.counter)")
    db.execute("INSERT INTO counters VALUES (%(counter)s), (NULL), (%(counter)s)", COUNTER)
    for search_path in ["public", "footfall, public"]:
        db.execute(f"SET search_path = {search_path}")
        assert db.column("SELECT DISTINCT counts::jsonb FROM counters WHERE counts = counts") == [
            DOCUMENT
        ]
        assert db.value("SELECT count(*) FROM (SELECT DISTINCT counts FROM counters) AS d") == 2
        assert db.row(
            """SELECT counts + counts = (SELECT sum(counts) FROM counters),
                      counts + counts <> counts,
                      footfall.count_at(counts + counts), footfall.count_at(counts, 2, 27),
                      footfall.count_at(counts, 2, 27, 23), footfall.count_at(counts, hour => 0),
                      footfall.count_at(counts, 3)
               FROM counters LIMIT 1"""
        ) == (True, True, 60, 20, 5, 10, 0)
    assert db.value("SELECT footfall.sum(counts) FROM counters WHERE counts IS NULL") is None
    running = "SELECT footfall.count_at(sum(counts) OVER (ROWS UNBOUNDED PRECEDING)) FROM counters"
    assert db.column(running) == [30, 30, 60]


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("'nonsense'::footfall.counter", "invalid counter"),
        ("""'{"13": {}}'::jsonb::footfall.counter""", "month 13 does not exist"),
        ("""'{"c": 2, "1": {"1": {"0": {"c": 1}}}}'::footfall.counter""", "add up to 1"),
        ("footfall.count_at('{}', 1, 1, 24)", "no hour 24"),
        (
            """sum('{"1": {"1": {"0": {"c": 9223372036854775807}}}}'::footfall.counter)
               FROM generate_series(1, 2)""",
            "out of range",
        ),
    ],
)
def test_a_bad_counter_is_explained(db, expression, cause):
    with pytest.raises(psycopg.DataError, match=cause) as caught:
        db.execute(f"SELECT {expression}")
    assert caught.value.diag.message_hint


def test_a_counter_survives_binary_copy(db):
    db.execute("CREATE TABLE counters AS SELECT %(counter)s::footfall.counter AS counts", COUNTER)
    with db.connection.cursor().copy("COPY counters TO STDOUT (FORMAT binary)") as copy:
        dump = b"".join(copy)
    with db.connection.cursor().copy("COPY counters FROM STDIN (FORMAT binary)") as copy:
        copy.write(dump)
    assert db.column("SELECT counts::jsonb FROM counters") == [DOCUMENT] * 2


def test_a_corrupt_counter_is_an_error(db):
    whole = db.value("SELECT footfall.counter_send(%(counter)s::footfall.counter)", COUNTER)
    db.execute("CREATE CAST (bytea AS footfall.counter) WITHOUT FUNCTION")
    random = Random(1)
    damaged = [whole[:end] for end in range(len(whole))] + [whole + b"\0", b"\2" + whole[1:]]
    for stored in damaged + [b"\1" + random.randbytes(40) for _ in range(50)]:
        with pytest.raises(psycopg.errors.DataCorrupted):
            db.execute("SELECT footfall.count_at(%s::bytea::footfall.counter)", [stored])
