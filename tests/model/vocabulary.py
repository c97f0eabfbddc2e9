"""What the model's visitors send, each beside what it should be stored as."""

SITE = "example.com"

PAGES = {
    "/": ("example.com", "/"),
    "https://www.example.com": ("example.com", "/"),
    "https://example.com/pricing/": ("example.com", "/pricing"),
    "example.com/signup": ("example.com", "/signup"),
    "/blog/%D0%BC%D0%B8%D1%80": ("example.com", "/blog/мир"),
    "/blog/Post": ("example.com", "/blog/Post"),
    "https://docs.example.com/pricing": ("docs.example.com", "/pricing"),
    "http://other.example/": ("other.example", "/"),
    "ftp://example.com/": None,
}
# For a busy site, whose dictionaries have several pages.
RARE_PAGES = {f"/item/{number}": ("example.com", f"/item/{number}") for number in range(700)}

QUERIES = [
    {"utm_source": "Letter", "utm_medium": "email", "utm_campaign": "spring sale"},
    {"utm_source": "letter", "utm_term": "a", "utm_content": "b"},
    {"utm_source": "google", "utm_medium": "cpc", "from": "ad"},
    {"ref": "partner", "p": "12"},
    {"from": "email"},
    {"from": "ad", "p": "7"},
]
MEDIA = {"email": "Email", "cpc": "Paid"}
TAGGED_SOURCES = {"google": ("Google", "Search")}

# Host, path, source and channel.
REFERRERS = {
    "https://www.google.de/search?q=a": ("google.de", "/search", "Google", "Search"),
    "https://m.facebook.com/story": ("m.facebook.com", "/story", "Facebook", "Social"),
    "https://notfacebook.com/a": ("notfacebook.com", "/a", "notfacebook.com", "Referral"),
    "https://chatgpt.com/c": ("chatgpt.com", "/c", "ChatGPT", "AI"),
    "https://example.com/b": ("example.com", "/b", "example.com", "Referral"),
}

CLIENT_DIMENSIONS = ["browser", "browser_version", "os", "os_version", "device"]
BOT = "Mozilla/5.0 (compatible; GPTBot/1.2)"
USER_AGENTS = {
    None: [None] * 5,
    "Mozilla/5.0 (X11; Linux x86_64; rv:133.0) Gecko/20100101 Firefox/133.0": [
        *("Firefox", "133", "Linux", None, "desktop")
    ],
    "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 Chrome/131.0 Mobile Safari/537.36": [
        *("Chrome", "131", "Android", "10", "mobile")
    ],
    "Mozilla/5.0 (iPad; CPU OS 17_5 like Mac OS X) Version/17.5 Mobile/15E148 Safari/604.1": [
        *("Safari", "17", "iOS", "17.5", "tablet")
    ],
}

# The client's address and its bucket. The first two collide.
ADDRESSES = {
    "203.0.113.7": ("203.0.113.7", 63),
    "192.0.2.167": ("192.0.2.167", 63),
    "::ffff:203.0.113.7": ("203.0.113.7", 63),
    "198.51.100.1, 192.0.2.167:80, 10.0.0.2": ("192.0.2.167", 63),
    "[2001:DB8::1]:443": ("2001:db8::1", 179),
    "127.0.0.1": ("127.0.0.1", 110),
}

PLACES = [(None,) * 3, ("DE", "Bavaria", "Munich"), ("DE", None, None), ("FI", "Uusimaa", "Espoo")]
PROPS = [{"plan": "free"}, {"plan": "team", "seats": 3}, {"seats": 10, "trial": True}]

ZONES = [
    "UTC",
    "Asia/Kathmandu",
    "Europe/Berlin",
    "Australia/Lord_Howe",
    "America/St_Johns",
    "America/Havana",
    "America/Santiago",
    "Pacific/Kiritimati",
    "Pacific/Pago_Pago",
]

# Instants near which clocks change in those zones, and the turns of a month and a year.
MOMENTS = [
    "2024-02-29T23:00Z",
    "2024-10-27T01:00Z",
    "2024-12-31T18:15Z",
    "2025-03-09T05:00Z",
    "2025-03-30T01:00Z",
    "2025-04-05T15:00Z",
    "2025-04-06T03:00Z",
    "2025-10-26T01:00Z",
    "2025-11-02T04:45Z",
]
