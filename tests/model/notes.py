"""A site with traits, exposures and measures too, and a driver that records them on both sides."""

from collections import defaultdict
from datetime import timedelta

from psycopg.types.json import Jsonb

from . import traffic
from . import vocabulary as words
from .driver import Driver
from .site import Site

EXPERIMENT, VARIANTS, GOAL = "look", ["old", "new", "bold"], "Bought"
TRAITS = {"plan": ["free", "team", None], "seats": [3, "3", 10, True, None]}
MEASURES = {
    "engaged_seconds": range(300),
    "scroll_depth": range(101),
    "lcp": range(0, 5000, 7),
    "inp": range(0, 600, 8),
    "cls": [0, 0.001, 0.125, 1.5],
    "fcp": range(3000),
    "ttfb": range(900),
}


def as_text(value):
    return None if value is None else str(value).lower()


class NotedSite(Site):
    def __init__(self):
        super().__init__()
        # By id and key, the time, the day and the value; by id and variant, the time and the day.
        self.traits, self.exposures = {}, {}
        self.loose, self.settled = [], {}

    def identify(self, visitor, traits, at):
        for key, value in traits.items():
            if at >= self.traits.get((visitor, key), (at,))[0]:
                self.traits[visitor, key] = (at, self.clock(at).date(), value)

    def traits_of(self, visitor):
        own = {key: note[2] for (who, key), note in self.traits.items() if who == visitor}
        return {key: value for key, value in own.items() if value is not None}

    def expose(self, visitor, variant, at):
        seen = (at, self.clock(at).date())
        self.exposures[visitor, variant] = min(seen, self.exposures.get((visitor, variant), seen))

    def seen_by(self, visitor):
        """The time, the day and the variant, in order."""
        own = [(*self.exposures[visitor, v], v) for v in VARIANTS if (visitor, v) in self.exposures]
        return sorted(own, key=lambda exposure: exposure[0])

    def record_measures(self, given, measures):
        """It is refused where a hit would be, and belongs to whom a hit would."""
        trial = self.copy()
        outcome = trial.record_hit(given | {"referrer": None})
        if outcome != "recorded":
            return outcome
        if trial.recorded[-1].who is None:
            return "missing_visitor"
        self.loose.append((trial.recorded[-1], measures))
        return outcome

    def measures(self, loose=None):
        """Of each page view that has any, by its serial."""
        found = defaultdict(dict, {serial: dict(own) for serial, own in self.settled.items()})

        def place(hit):
            return hit.who, hit.day, hit.values["host"], hit.values["path"]

        for like, measures in self.loose if loose is None else loose:
            views = [hit for hit in self.recorded if hit.is_pageview and place(hit) == place(like)]
            if views:
                own = found[min(views, key=lambda hit: (abs(hit.at - like.at), hit.at)).serial]
                own |= {name: max(value, own.get(name, 0)) for name, value in measures.items()}
        return dict(found)

    def _settle(self, is_due):
        self.settled = self.measures([note for note in self.loose if is_due(note[0].day)])
        self.loose = [note for note in self.loose if not is_due(note[0].day)]

    def _keep_notes(self, stays):
        self.traits = {key: it for key, it in self.traits.items() if stays(key[0], it[1])}
        self.exposures = {key: it for key, it in self.exposures.items() if stays(key[0], it[1])}

    def forget_days_before(self, today):
        self._settle(lambda day: day < today)
        super().forget_days_before(today)

    def forget_visitor(self, visitor):
        days = {like.day for like, _ in self.loose if like.who == ("id", visitor)}
        self._settle(days.__contains__)
        self._keep_notes(lambda who, _: who != visitor)
        return super().forget_visitor(visitor)

    def erase(self, first_day, last_day, filters):
        self._settle(lambda day: first_day <= day <= last_day)
        before = {hit.who for hit in self.recorded}
        erased = super().erase(first_day, last_day, filters)
        gone = before - {hit.who for hit in self.recorded}
        self._keep_notes(lambda who, _: ("id", who) not in gone)
        return erased

    def hits(self):
        hits, measures = super().hits(), self.measures()
        for hit in hits:
            visitor = hit.who[1] if hit.who and hit.who[0] == "id" else None
            traits, seen = self.traits_of(visitor), self.seen_by(visitor)
            hit.measures = measures.get(hit.serial, {})
            hit.values = hit.values | {f"traits.{key}": as_text(traits.get(key)) for key in TRAITS}
            hit.values[f"variants.{EXPERIMENT}"] = seen[0][2] if seen else None
        return hits


class NotedDriver(Driver):
    def __init__(self, db, random, ids):
        super().__init__(db, random)
        self.site, self.ids = NotedSite(), ids
        self.add_goals()
        call = "SELECT footfall.add_experiment(%s, %s, %s, %s)"
        db.execute(call, [self.name, EXPERIMENT, VARIANTS, GOAL])

    def note_near(self, hit):
        """A note of any kind, at about the time of a hit that may not be recorded yet."""
        random = self.random
        gap = random.choice(traffic.GAPS[:8]) * random.choice([1, -1])
        at = hit["at"].replace(microsecond=0) + timedelta(seconds=gap)
        visitor = hit["visitor"] or random.choice(self.ids)
        random.choice([self._identify, self._expose, self._measure, self._measure])(
            hit, visitor, at
        )

    def _identify(self, _, visitor, at):
        keys = self.random.sample([*TRAITS], self.random.randint(1, 2))
        traits = {key: self.random.choice(TRAITS[key]) for key in keys}
        given = [self.name, visitor, Jsonb(traits), at]
        assert self.db.value("SELECT footfall.identify(%s, %s, %s, %s)", given) == "recorded"
        self.site.identify(visitor, traits, at)

    def _expose(self, _, visitor, at):
        given = [self.name, EXPERIMENT, visitor]
        variant = traffic.sometimes(self.random, 0.3, VARIANTS)
        call = "SELECT footfall.record_exposure(%s, %s, %s, %s, %s)"
        assert self.db.value(call, [*given, variant, at]) == "recorded"
        assigned = self.db.value("SELECT footfall.variant(%s, %s, %s)", given)
        self.site.expose(visitor, variant or assigned, at)

    def _measure(self, hit, _, at):
        names = self.random.sample([*MEASURES], self.random.randint(1, 7))
        measures = {name: self.random.choice(MEASURES[name]) for name in names}
        given = [self.name, hit["url"], Jsonb(measures), hit["ip"], hit["user_agent"]]
        call = "SELECT footfall.record_measures(%s, %s, %s, %s, %s, %s, %s)"
        outcome = self.db.value(call, [*given, hit["visitor"], at])
        assert outcome == self.site.record_measures(hit | {"at": at}, measures)


def with_payments(random, hits):
    for hit in hits:
        if hit["event"] == "buy" or random.random() < 0.05:
            amount = random.choice(["0.10", "0.2", 19, "1234567890.12", "-5", "free"])
            currency = random.choice([{"currency": "EUR"}, {"currency": "usd"}, {}])
            hit["props"] = random.choice(words.PROPS) | {"revenue": amount} | currency
    return hits
