"""One site: it keeps every call in a list, and works out visitors and visits when asked."""

import copy
from collections import defaultdict
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from ipaddress import ip_address, ip_network
from urllib.parse import parse_qsl
from zoneinfo import ZoneInfo

from . import vocabulary as words
from .reports import matching, select

PATHS = ["path", "entry_path", "exit_path"]
UTM = ["utm_source", "utm_medium", "utm_campaign", "utm_term", "utm_content"]
VISIT_DIMENSIONS = [
    *("entry_path", "exit_path", "source", "channel", "referrer_host", "referrer", *UTM),
    *("country", "region", "city", "language", *words.CLIENT_DIMENSIONS, "screen"),
]


@dataclass
class Call:
    """Something that happened, with the settings in force when it was recorded."""

    at: datetime
    clock: datetime
    timeout: timedelta
    bucket: int | None = None

    @property
    def day(self):
        return self.clock.date()


@dataclass
class Hit(Call):
    who: tuple | None = None
    values: dict = field(default_factory=dict)
    props: dict | None = None
    sensors: list = field(default_factory=list)
    goals: list = field(default_factory=list)
    serial: object = field(default_factory=object)
    visit: "Visit | None" = None

    @property
    def is_pageview(self):
        return self.values["event"] is None


@dataclass(eq=False)
class Visit:
    visitor: tuple
    hits: list

    @property
    def seconds(self):
        return int((self.hits[-1].at - self.hits[0].at).total_seconds())


def is_among(host, domains):
    return any(host == domain or host.endswith("." + domain) for domain in domains)


class Site:
    def __init__(self):
        self.settings = {
            "time_zone": "UTC",
            "visit_timeout": timedelta(minutes=15),
            "bucket_timeout": timedelta(minutes=5),
            "identity": "daily",
            "hosts": [],
            "keep_params": [],
            "ignored_networks": [],
            "blocked_referrers": [],
        }
        self.addresses = dict(words.ADDRESSES)
        self.sensors = {}
        self.goals = {}
        self.recorded = []
        self.bucket_calls = []
        self.ignored = []
        self.times_forgotten = defaultdict(int)

    def copy(self):
        twin = type(self)()
        vars(twin).update({name: copy.copy(value) for name, value in vars(self).items()})
        return twin

    @property
    def zone(self):
        return ZoneInfo(self.settings["time_zone"])

    def clock(self, at):
        return at.astimezone(self.zone).replace(tzinfo=None, fold=0)

    def forget_days_before(self, today):
        for day in {hit.day for hit in self.recorded if hit.day < today}:
            self.times_forgotten[day] += 1

    def forget_visitor(self, visitor):
        """The hits stay, without their props, as those of a visitor whom no id names."""
        own = [place for place, hit in enumerate(self.recorded) if hit.who == ("id", visitor)]
        stranger = object()
        for place in own:
            hit = self.recorded[place]
            self.recorded[place] = replace(hit, who=(stranger,), props=None)
        return len(own)

    def erase(self, first_day, last_day, filters):
        """The other hits form visits anew, but keep where their visit came from and on what."""
        hits = self.hits()
        erased = {hit.serial for hit in select(hits, first_day, last_day, filters)}
        own_path = {hit.serial: dict.fromkeys(PATHS, hit.values["path"]) for hit in hits}
        values = {hit.serial: hit.values | own_path[hit.serial] for hit in hits}
        kept = (hit for hit in self.recorded if hit.serial not in erased)
        self.recorded = [replace(hit, values=values[hit.serial]) for hit in kept]
        return len(erased)

    def record_visitor(self, ip, at):
        at = at.replace(microsecond=0)
        if ip not in self.addresses:
            return self._ignore(at, "invalid_ip")
        if self._is_ignored(ip):
            return self._ignore(at, "ignored_network")
        timeout, bucket = self.settings["bucket_timeout"], self.addresses[ip][1]
        self.bucket_calls.append(Call(at, self.clock(at), timeout, bucket))
        return "recorded"

    def record_hit(self, given):
        at = given["at"].replace(microsecond=0)
        url, _, query = given["url"].partition("?")
        query = dict(parse_qsl(query))
        page, referrer = (
            (words.RARE_PAGES.get(url) or words.PAGES[url]),
            words.REFERRERS.get(given["referrer"]),
        )
        if page and referrer and referrer[0] == page[0]:
            referrer = None
        if reason := self._refusal(given, page, referrer):
            return self._ignore(at, reason)

        hit = Hit(at, self.clock(at), self.settings["visit_timeout"], props=given["props"])
        hit.values = self._values(given, page, query, referrer)
        if hit.is_pageview:
            hit.sensors = [
                name for name, rule in self.sensors.items() if _senses(rule, query, referrer)
            ]
        address, bucket = self.addresses.get(given["ip"], (None, None))
        is_pearson = self.settings["identity"] == "pearson"
        if is_pearson:
            hit.values |= {"region": None, "city": None}
            if address:
                self.record_visitor(given["ip"], at)
        if given["visitor"]:
            hit.who = ("id", given["visitor"])
        elif address and is_pearson:
            # Forgetting leaves the buckets, so a late hit still finds its run.
            hit.who = ("bucket", bucket, hit.day)
            hit.bucket, hit.timeout = bucket, self.settings["bucket_timeout"]
        elif address:
            hit.who = (
                "address",
                address,
                given["user_agent"],
                hit.day,
                self.times_forgotten[hit.day],
            )
        self.recorded.append(hit)
        return "recorded"

    def _ignore(self, at, reason):
        self.ignored.append((self.clock(at).date(), reason))
        return reason

    def _is_ignored(self, ip):
        networks = map(ip_network, self.settings["ignored_networks"])
        address = ip in self.addresses and ip_address(self.addresses[ip][0])
        return address and any(address in network for network in networks)

    def _refusal(self, given, page, referrer):
        if given["user_agent"] == words.BOT:
            return "bot"
        if self._is_ignored(given["ip"]):
            return "ignored_network"
        if not page:
            return "invalid_url"
        if self.settings["hosts"] and not is_among(page[0], self.settings["hosts"]):
            return "wrong_host"
        if referrer and is_among(referrer[0], self.settings["blocked_referrers"]):
            return "blocked_referrer"
        return None

    def _values(self, given, page, query, referrer):
        kept = "&".join(f"{k}={query[k]}" for k in self.settings["keep_params"] if k in query)
        path = page[1] + (kept and "?" + kept)
        source, channel = referrer[2:] if referrer else ("Direct", "Direct")
        if tag := query.get("utm_source", query.get("ref", "")).lower():
            source, channel = words.TAGGED_SOURCES.get(tag, (tag, "Referral"))
        as_given = ["event", "country", "region", "city", "language", "screen"]
        return {
            "host": page[0],
            **dict.fromkeys(PATHS, path),
            "source": source,
            "channel": words.MEDIA.get(query.get("utm_medium"), channel),
            "referrer_host": referrer and referrer[0],
            "referrer": referrer and referrer[0] + referrer[1],
            **{name: query.get(name) for name in UTM},
            **{name: given[name] for name in as_given},
            **dict(
                zip(words.CLIENT_DIMENSIONS, words.USER_AGENTS[given["user_agent"]], strict=True)
            ),
        }

    def hits(self):
        """Every hit in order of time, each with its visit and that visit's dimensions."""
        hits = sorted(map(copy.copy, self.recorded), key=lambda hit: hit.at)
        latest = {}
        for number, hit in enumerate(hits):
            hit.sensors = [name for name in hit.sensors if name in self.sensors]
            if hit.who is None:
                continue
            visit = latest.get((hit.who, hit.day))
            gap = visit and hit.at - visit.hits[-1].at
            if hit.bucket is not None:
                if not visit or gap > hit.timeout:
                    visit = Visit((*hit.who, number), [])
            elif not visit or gap >= hit.timeout:
                visit = Visit(hit.who, [])
            visit.hits.append(hit)
            hit.visit = latest[hit.who, hit.day] = visit
        for hit in hits:
            if hit.visit:
                first, last = hit.visit.hits[0].values, hit.visit.hits[-1].values
                hit.values = hit.values | {name: first[name] for name in VISIT_DIMENSIONS}
                hit.values["exit_path"] = last["path"]
        for name, filters in self.goals.items():
            for hit in matching(hits, filters):
                hit.goals = [*hit.goals, name]
        return hits


def _senses(rule, query, referrer):
    if "hosts" in rule:
        return referrer and is_among(referrer[0], rule["hosts"])
    return query.get(rule["key"]) == rule["value"]
