"""Seeded calls, settings and questions, crowded around the places where counting goes wrong."""

from datetime import timedelta
from urllib.parse import urlencode

from . import vocabulary as words
from .reports import values_of
from .site import VISIT_DIMENSIONS

DIMENSIONS = [
    *("host", "path", "event", "sensor", "props.plan", "props.seats", "props.trial"),
    *("hour_of_day", "weekday", "goal", "prop", *VISIT_DIMENSIONS),
]
# In seconds: ties, and each timeout with its neighbours.
GAPS = [0, 0, 1, 5, 40, 59, 60, 61, 200, 299, 300, 301, 899, 900, 901, 1800, 4000]
SETTINGS = {
    "time_zone": words.ZONES,
    "visit_timeout": [timedelta(seconds=seconds) for seconds in (60, 900, 1800)],
    "bucket_timeout": [timedelta(seconds=seconds) for seconds in (60, 300, 900)],
    "identity": ["daily", "pearson"],
    "hosts": [[], [], ["example.com"]],
    "keep_params": [[], ["p"]],
    "ignored_networks": [[], [], ["2001:db8::/32"]],
    "blocked_referrers": [[], ["facebook.com"]],
}
GOALS = {
    "Bought": {"event": "buy"},
    "Team": {"props.plan": "team"},
    "Read": {"path": {"starts_with": "/blog"}, "country": {"not": "FI"}},
}
IDS = ["ann", "Ann", "bo", "c3", "d4"]
SENSOR_RULES = [
    {"key": "from", "value": "ad"},
    {"key": "from", "value": "email"},
    {"hosts": ["facebook.com"]},
    {"hosts": ["facebook.com", "google.de"]},
]


def sometimes(random, share, choices):
    return random.choice(list(choices)) if random.random() < share else None


def hits(random, moments, count, addresses=words.ADDRESSES, ids=IDS, pages=words.PAGES):
    """Runs of hits by one person each, in order of time within a run."""
    made = []
    while len(made) < count:
        shift = random.choice([0, 0, 0, 0, 0, 1, -1, 3]) * 86400 + random.randint(-4000, 1000)
        at = random.choice(moments) + timedelta(seconds=shift)
        person = {
            "ip": sometimes(random, 0.85, [*addresses, "unknown"]),
            "user_agent": sometimes(random, 0.03, [words.BOT])
            or random.choice([*words.USER_AGENTS]),
            "visitor": sometimes(random, 0.3, ids),
        }
        for _ in range(random.choice([1, 1, 2, 3, 5, 8])):
            at += timedelta(seconds=random.choice(GAPS))
            fraction = timedelta(microseconds=random.choice([0, 400_000, 999_999]))
            made.append(person | _page(random, pages) | {"at": at + fraction})
    return made


def _page(random, pages):
    query = sometimes(random, 0.35, words.QUERIES)
    event = sometimes(random, 0.2, ["signup", "buy"])
    return {
        "url": random.choice([*pages]) + (f"?{urlencode(query)}" if query else ""),
        "referrer": sometimes(random, 0.6, words.REFERRERS),
        "event": event,
        "props": sometimes(random, 0.7 if event else 0.1, words.PROPS),
        **dict(zip(["country", "region", "city"], random.choice(words.PLACES), strict=True)),
        "language": sometimes(random, 0.7, ["de", "en-US"]),
        "screen": sometimes(random, 0.5, ["390x844", "1920x1080"]),
    }


def days(random, hits):
    first, last = sorted(random.choice(hits).day for _ in range(2))
    if random.random() < 0.4:
        first = last
    return first - timedelta(random.choice([0, 0, 1, 9])), last + timedelta(
        random.choice([0, 0, 2])
    )


def dimensions(hits):
    """With those of ids, where the site has any."""
    return DIMENSIONS + [name for name in hits[0].values if "." in name] * 3


def filters(random, hits, sizes=(0, 0, 1, 1, 1, 2, 3), depth=0):
    """Takes its values from the hits, so that it mostly keeps some."""
    made = {}
    for _ in range(random.choice(sizes)):
        kind = random.random()
        if kind < 0.1:
            ends = sorted(random.choice(hits).at.isoformat() for _ in range(2))
            both = list(zip(["from", "to"], ends, strict=True))
            made["at"] = dict(random.sample(both, random.randint(1, 2)))
        elif kind < 0.3 and depth < 2:
            inner = filters(random, hits, (1, 1, 2), depth + 1)
            inner |= random.choice([{}, {}, {"at_least": 2}, {"at_least": 3}])
            made[random.choice(["visit_has", "visitor_has"])] = random.choice(
                [inner, {"not": inner}]
            )
        else:
            dimension = random.choice(dimensions(hits) + ["path"] * 5)
            condition = _condition(random, hits, dimension)
            made[dimension] = {"not": condition} if random.random() < 0.25 else condition
    return made


def _condition(random, hits, dimension):
    one, other = (random.choice(values_of(random.choice(hits), dimension)) for _ in range(2))
    choices = [one, one, one, [one, other], [one, "absent"] if dimension == "path" else one]
    # Lower-case values only: whether a pattern heeds letter case has tests of its own.
    if one and one.islower() and dimension in ("path", "entry_path", "host", "referrer", "event"):
        letter = next(filter(str.isalpha, one))
        choices += [
            {"starts_with": one[:3]},
            {"contains": one[1:4]},
            {"ends_with": one[-2:]},
            {"matches": f"^.?{letter}|g$"},
        ]
    return random.choice(choices)
