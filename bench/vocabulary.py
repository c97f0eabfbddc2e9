"""The paths, origins, user agents and countries of the workload, the commonest first.

Each raw value stands beside its classification, which the peers are given ready-made and which
footfall must work out for itself.
"""

from functools import cache

import pyarrow as pa

CAMPAIGNS = 40
REFERRERS = 3_000
USER_AGENTS = 200

_COUNTRIES = """
US DE GB IN FR CA BR NL JP AU ES IT PL SE CH RU CN KR MX TR ID BE AT NO DK FI CZ UA PT IE
NZ SG IL AR ZA RO HU GR VN TH PH MY TW HK CO CL PK NG EG BD SA AE BG SK HR RS LT SI EE LV
PE KE MA LK NP BY KZ EC VE UY IR DZ TN GH LU IS CY MT GE AM AZ MD BA MK AL CR PA DO GT BO
PY JO LB QA KW UZ KG MN KH MM ET TZ UG SN CI CM ZW ZM RW MU JM TT HN SV NI OM BH IQ ME MG
"""
COUNTRIES = _COUNTRIES.split()

_WELL_KNOWN = [
    ("www.google.com", "Google", "Search"),
    ("www.bing.com", "Bing", "Search"),
    ("duckduckgo.com", "DuckDuckGo", "Search"),
    ("www.reddit.com", "Reddit", "Social"),
    ("www.facebook.com", "Facebook", "Social"),
    ("www.google.de", "Google", "Search"),
    ("www.linkedin.com", "LinkedIn", "Social"),
]

_WINDOWS = "Windows NT 10.0; Win64; x64"
_MAC = "Macintosh; Intel Mac OS X 10_15_7"
_WEBKIT = "AppleWebKit/605.1.15 (KHTML, like Gecko) Version/{minor}"
_BLINK = "AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{major}.0.0.0"
_GECKO = "Gecko/20100101 Firefox/{major}.0"
_SAFARI = f"{_WEBKIT} Mobile/15E148 Safari/604.1"
_CLIENTS = [
    ("Chrome", "Windows", "desktop", _WINDOWS, f"{_BLINK} Safari/537.36"),
    ("Chrome", "Android", "mobile", "Linux; Android 10; K", f"{_BLINK} Mobile Safari/537.36"),
    ("Safari", "iOS", "mobile", "iPhone; CPU iPhone OS 18_5 like Mac OS X", _SAFARI),
    ("Chrome", "macOS", "desktop", _MAC, f"{_BLINK} Safari/537.36"),
    ("Firefox", "Windows", "desktop", f"{_WINDOWS}; rv:{{major}}.0", _GECKO),
    ("Edge", "Windows", "desktop", _WINDOWS, f"{_BLINK} Safari/537.36 Edg/{{major}}.0.0.0"),
    ("Safari", "macOS", "desktop", _MAC, f"{_WEBKIT} Safari/605.1.15"),
    ("Firefox", "Linux", "desktop", "X11; Linux x86_64; rv:{major}.0", _GECKO),
    ("Safari", "iOS", "tablet", "iPad; CPU OS 18_5 like Mac OS X", _SAFARI),
    ("Chrome", "Linux", "desktop", "X11; Linux x86_64", f"{_BLINK} Safari/537.36"),
]


@cache
def paths(count: int) -> pa.Array:
    sections = ["blog/notes-on-topic", "docs/reference/page", "products/item", "news/story"]
    others = (f"/{sections[n % len(sections)]}-{n}" for n in range(3, count))
    return pa.array(["/", "/pricing", "/signup", *others])


def _origin(source: str, channel: str, **more: str) -> dict[str, str | None]:
    optional = ["referrer", "referrer_host", "query", "utm_source", "utm_medium", "utm_campaign"]
    return {"source": source, "channel": channel, **dict.fromkeys(optional), **more}


def _campaign(number: int) -> dict[str, str | None]:
    source = f"mailing{number % 5}"
    tags = {"utm_source": source, "utm_medium": "email", "utm_campaign": f"offer-{number}"}
    query = "?" + "&".join(f"{key}={value}" for key, value in tags.items())
    return _origin(source, "Email", query=query, **tags)


def _referrer(number: int) -> dict[str, str | None]:
    if number < len(_WELL_KNOWN):
        host, source, channel = _WELL_KNOWN[number]
        return _origin(
            source, channel, referrer=f"https://{host}/", referrer_host=host.removeprefix("www.")
        )
    host = f"writer{number}.example.net"
    return _origin(host, "Referral", referrer=f"https://{host}/links/{number}", referrer_host=host)


def _client(number: int) -> dict[str, str]:
    age, kind = divmod(number, len(_CLIENTS))
    browser, system, device, platform, products = _CLIENTS[kind]
    versions = {"major": 140 - age, "minor": f"{18 - age // 7}.{6 - age % 7}"}
    agent = f"Mozilla/5.0 ({platform}) {products}".format(**versions)
    return {"user_agent": agent, "browser": browser, "os": system, "device": device}


# Row 0 is a direct visit; the campaigns follow, and then the referrers.
ORIGINS = pa.Table.from_pylist(
    [
        _origin("Direct", "Direct"),
        *map(_campaign, range(CAMPAIGNS)),
        *map(_referrer, range(REFERRERS)),
    ]
)
CLIENTS = pa.Table.from_pylist([_client(number) for number in range(USER_AGENTS)])

# Row 0 is a page view.
ACTIONS = pa.Table.from_pylist(
    [{"event": None, "props": None, "plan": None}]
    + [
        {"event": event, "props": f'{{"plan": "{plan}"}}', "plan": plan}
        for event in ["play", "download", "signup", "purchase"]
        for plan in ["free", "team", "business"]
    ]
)
