"""Does each thing both to a real database and to the model."""

import json
from collections import Counter
from contextlib import contextmanager

from psycopg.types.json import Jsonb

from . import traffic
from .site import Site
from .vocabulary import SITE

ARGUMENTS = {
    **dict.fromkeys(["url", "referrer", "ip", "user_agent", "visitor"], "text"),
    **{"at": "timestamptz", "event": "text", "props": "jsonb"},
    **dict.fromkeys(["country", "language", "region", "city", "screen"], "text"),
}
RECORD_HIT = f"""
SELECT footfall.record_hit(%(site)s, {", ".join(f"{name} => %({name})s" for name in ARGUMENTS)})"""
RECORD_ALL = f"""
SELECT footfall.record_all(site, {", ".join(ARGUMENTS)})
FROM jsonb_to_recordset(%s)
    AS given (site text, {", ".join(f"{name} {kind}" for name, kind in ARGUMENTS.items())})"""
RECORD_VISITORS = """
SELECT footfall.record_visitor(%s, ip, at)
FROM unnest(%s::text[], %s::timestamptz[]) AS c (ip, at)"""


class Driver:
    def __init__(self, db, random, name=SITE):
        self.db = db
        self.random = random
        self.name = name
        self.site = Site()
        self._sensors_made = 0
        db.execute("SELECT footfall.add_site(%s)", [name])

    def more_addresses(self, count):
        """The hash has tests of its own, so their buckets may come from the database."""
        rows = self.db.rows(
            """SELECT host(ip), footfall.pearson_hash(ip)
               FROM generate_series(1, %s::int) n,
                    LATERAL (SELECT '198.18.0.0'::inet + n) AS a (ip)""",
            [count],
        )
        self.site.addresses |= {ip: (ip, bucket) for ip, bucket in rows}

    def add_goals(self):
        for name, filters in traffic.GOALS.items():
            self.db.execute(
                "SELECT footfall.add_goal(%s, %s, %s)", [self.name, name, Jsonb(filters)]
            )
            self.site.goals[name] = filters

    def erase(self):
        if hits := self.site.hits():
            days = traffic.days(self.random, hits)
            filters = traffic.filters(self.random, hits, (2, 3))
            given = [self.name, *days, Jsonb(filters)]
            erased = self.db.value("SELECT footfall.erase(%s, %s, %s, %s)", given)
            assert erased == self.site.erase(*days, filters), filters

    def forget_visitor(self):
        visitor = self.random.choice(traffic.IDS)
        hits = self.db.value("SELECT footfall.forget_visitor(%s, %s)", [self.name, visitor])
        assert hits == self.site.forget_visitor(visitor)

    def alter(self, **settings):
        for name, value in settings.items():
            self.db.execute(f"SELECT footfall.alter_site(%s, {name} => %s)", [self.name, value])
            self.site.settings[name] = value

    def alter_at_random(self, names=tuple(traffic.SETTINGS)):
        name = self.random.choice(names)
        self.alter(**{name: self.random.choice(traffic.SETTINGS[name])})

    def add_sensor(self):
        self._sensors_made += 1
        name, rule = f"sensor {self._sensors_made}", self.random.choice(traffic.SENSOR_RULES)
        call = (
            "add_referrer_sensor(%s, %s, %s)"
            if "hosts" in rule
            else "add_query_sensor(%s, %s, %s, %s)"
        )
        self.db.execute(f"SELECT footfall.{call}", [self.name, name, *rule.values()])
        self.site.sensors[name] = rule

    def change_sensor(self):
        """Removes a sensor, or gives it another rule of its kind."""
        if not self.site.sensors:
            return
        name, old = self.random.choice(list(self.site.sensors.items()))
        rule = self.random.choice(traffic.SENSOR_RULES)
        if rule.keys() == old.keys():
            named = ", ".join(f"{key} => %s" for key in rule)
            call = f"SELECT footfall.alter_sensor(%s, %s, {named})"
            self.db.execute(call, [self.name, name, *rule.values()])
            self.site.sensors[name] = rule
        else:
            self.db.execute("SELECT footfall.remove_sensor(%s, %s)", [self.name, name])
            del self.site.sensors[name]

    def record(self, hits, ways=("each", "array", "aggregate")):
        """By one of the three calls."""
        expected = [self.site.record_hit(hit) for hit in hits]
        hits = [hit | {"site": self.name} for hit in hits]
        batch = json.dumps(hits, default=lambda at: at.isoformat())
        way = self.random.choice(ways)
        if way == "each":
            hits = [hit | {"props": hit["props"] and Jsonb(hit["props"])} for hit in hits]
            assert [self.db.value(RECORD_HIT, hit) for hit in hits] == expected
        elif way == "array":
            assert self.db.value("SELECT footfall.record_hits(%s)", [batch]) == expected
        else:
            assert self.db.value(RECORD_ALL, [batch]) == Counter(expected)

    def record_visitors(self, hits):
        addresses, times = ([hit[key] for hit in hits] for key in ("ip", "at"))
        outcomes = self.db.column(RECORD_VISITORS, [self.name, addresses, times])
        assert outcomes == list(map(self.site.record_visitor, addresses, times))

    def reset_visitors(self):
        self.db.execute("SELECT footfall.reset_visitors(%s)", [self.name])
        self.site.bucket_calls = []

    def maintain(self):
        self.db.execute("SELECT footfall.maintain()")

    def forget(self):
        self.db.execute("SET footfall.forget_after = 0")
        self.maintain()
        self.db.execute("RESET footfall.forget_after")
        self.site.forget_days_before(self.site.clock(self.db.value("SELECT now()")).date())

    @contextmanager
    def transaction(self, commit):
        """Within another, a savepoint."""
        before = self.site.copy()
        with self.db.connection.transaction(force_rollback=not commit):
            yield
        if not commit:
            self.site = before
