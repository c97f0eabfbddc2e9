"""Short ways to record on the site example.com, and to read it back."""

from datetime import UTC, datetime, timedelta

from psycopg.types.json import Jsonb

SITE = "example.com"
NOON = datetime(2025, 6, 1, 12, tzinfo=UTC)
EVER = {"first_day": "2011-01-01", "last_day": "2035-12-31"}


def after(seconds):
    return NOON + timedelta(seconds=seconds)


def call(db, function, *positional, select="*", **named):
    """The rows of a footfall function whose first argument is the site."""
    values = [SITE, *positional, *named.values()]
    values = [Jsonb(value) if isinstance(value, dict) else value for value in values]
    places = ["%s"] * (1 + len(positional)) + [f"{name} => %s" for name in named]
    query = f"SELECT {select} FROM footfall.{function}({', '.join(places)})"
    return db.execute(query, values).fetchall()


def record(db, url="/", at=NOON, **named):
    return call(db, "record_hit", url, at=at, **named)[0][0]


def summary(db, columns, **named):
    return call(db, "summary", select=columns, **EVER | named)[0]


def pageviews_by(db, dimension, **named):
    return dict(
        call(db, "breakdown", dimension, select="value, pageviews", top=None, **EVER | named)
    )
