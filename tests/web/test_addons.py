"""The tracker's add-ons in Chromium, and the beacons that are not hits."""

import pytest

from support.fronts import CHROME
from support.system import tool, wait_for

COUNTS = "pageviews, events, bounces"


def tags(front, site, addons, tracker=""):
    return (
        f'<script defer src="{front.url}/tracker.js" data-site="{site.token}" {tracker}></script>'
        f'<script defer src="{front.url}/addons.js" {addons}></script>'
    )


def ask(site, report, columns="*", more=""):
    return site.db.rows(f"SELECT {columns} FROM footfall.{report}(%s{more})", [site.name])


def add_experiment(site):
    site.db.execute("""SELECT footfall.add_goal(%s, 'Won', '{"event": "win"}')""", [site.name])
    site.db.execute("SELECT footfall.add_experiment(%s, 'löök', '{a,b,c}', 'Won')", [site.name])


@pytest.mark.parametrize(
    ("addons", "events"),
    [
        ("", []),
        ("data-outbound", ["outbound"]),
        ("data-outbound data-downloads", ["download", "outbound"]),
    ],
)
def test_links_are_counted_only_when_asked_for(web, site, pages, page, addons, events):
    other = pages.url.replace("shop", "other")
    links = [
        f"{other}/a?secret=1#b",
        "/files/Guide.PDF?secret=1",
        "/inside",
        "mailto:a@example.com",
    ]
    pages.html["*"] = tags(web.serve, site, addons) + "".join(
        f'<a href="{link}" onclick="event.stopPropagation(); return false"><b>link</b></a> '
        for link in links
    )
    page.goto(pages.url)
    for link in page.locator("b").all():
        link.click()
    page.evaluate("footfall.track('z')")
    wait_for(lambda: len(site.hits()) >= len(events) + 2 and "z" in site.hits("event"), "beacons")
    urls = {"download": f"{pages.url}/files/Guide.PDF", "outbound": f"{other}/a"}
    assert site.hits("event, props ->> 'url'")[:-2] == [(event, urls[event]) for event in events]


@pytest.fixture
def closing_page(browser):
    """A tab's own user agent is gone by the time of its last beacon, so the browser needs it."""
    options = {"executable_path": tool("chromium"), "args": [f"--user-agent={CHROME}"]}
    with browser.browser_type.launch(**options) as own:
        yield own.new_page()


def test_engagement_and_vitals_belong_to_their_page_views(front, site, pages, closing_page):
    page = closing_page
    scripts = tags(front, site, "data-engagement data-vitals")
    pages.html["*"] = (
        f'<!doctype html>{scripts}<body style="margin: 0"><div style="height: 4000px"><h1>Long</h1>'
        '<button onclick="for (const end = Date.now() + 120; Date.now() < end; );">'
        "Slow</button></div>"
    )
    pages.html["/bye"] = "bye"
    page.set_viewport_size({"width": 800, "height": 1000})
    page.goto(f"{pages.url}/first", referer="http://www.google.com/")
    page.wait_for_function("performance.getEntriesByName('first-contentful-paint').length")
    page.click("button")
    page.evaluate("scrollTo(0, 1000)")
    page.wait_for_timeout(1600)
    # The measures still find the page view, which was sent without this id.
    page.evaluate("footfall.identify('ann'); history.pushState({}, '', '/second')")
    page.evaluate("scrollTo(0, 9000)")
    page.goto(f"{pages.url}/bye")

    def engagement():
        return sorted(
            ask(
                site,
                "engagement",
                "value, engaged_seconds, avg_scroll_depth",
                ", dimension => 'path'",
            )
        )

    wait_for(lambda: len(engagement()) == 2, "the measures")
    wait_for(lambda: ask(site, "web_vitals", "inp") != [(None,)], "the vitals")
    (first, seconds, depth), second = engagement()
    assert (first, seconds >= 2, depth) == ("/first", True, pytest.approx(50, abs=1))
    assert second[::2] == ("/second", 100)
    ((source, views, lcp, inp, cls, fcp, ttfb),) = ask(
        site, "web_vitals", more=", dimension => 'source'"
    )
    assert (source, views, 0 <= cls < 0.1) == ("Google", 1, True)
    assert 0 <= ttfb <= fcp <= lcp
    assert inp >= 112
    assert ask(site, "summary", COUNTS) == [(2, 0, 2)]


def test_the_page_and_sql_assign_the_same_variants(front, site, pages, page):
    add_experiment(site)
    pages.html["*"] = tags(front, site, "")
    page.goto(pages.url)
    assert page.evaluate("footfall.variant('löök', ['a', 'b', 'c'])") == "a"
    ids = [*map(str, range(12)), "Åsa", "🙂", "user@example.com"]
    in_page = page.evaluate(
        "ids => ids.map(id => (footfall.identify(id), footfall.variant('löök', ['a', 'b', 'c'])))",
        ids,
    )
    in_sql = "SELECT footfall.variant(%s, 'löök', id) FROM unnest(%s::text[]) id"
    assert in_page == site.db.column(in_sql, [site.name, ids])
    expected = [(in_page.count(variant),) for variant in "abc"]
    wait_for(
        lambda: ask(site, "experiment_results", "visitors", ", 'löök'") == expected, "exposures"
    )
    wait_for(site.hits, "the page view")
    assert ask(site, "summary", COUNTS) == [(1, 0, 1)]


def test_identify_sends_traits_at_once(web, site, pages, page):
    pages.html["*"] = tags(web.serve, site, "", 'data-visitor="ann"')
    page.goto(pages.url)
    page.evaluate("footfall.identify('ann', {plan: 'team'})")
    expected = [("team", 1, 0, 1)]
    wait_for(
        lambda: ask(site, "breakdown", f"value, {COUNTS}", ", 'traits.plan'") == expected, "traits"
    )


@pytest.mark.parametrize("tracker", ["data-bucket", "data-dnt data-cookie"])
def test_the_add_ons_keep_to_the_opt_outs(web, site, pages, page, tracker):
    page.add_init_script("Object.defineProperty(navigator, 'globalPrivacyControl', {value: true})")
    pages.html["*"] = tags(web.serve, site, "data-engagement data-vitals", tracker)
    page.goto(pages.url)
    page.evaluate("footfall.variant('look', ['a', 'b']); footfall.identify('ann', {plan: 'team'})")
    page.evaluate("footfall.variant('look', ['a', 'b']); history.pushState({}, '', '/second')")
    page.wait_for_timeout(200)
    assert [post.url for post in page.posts if not post.url.endswith("/bucket")] == []
    assert page.context.cookies() == []


def test_beacons_that_are_not_hits(front, site):
    add_experiment(site)
    for fields, status, outcome in [
        ({"traits": {"plan": "team"}, "hit": False}, 200, "recorded"),
        ({"traits": {"seats": 3}}, 200, "recorded"),
        ({"experiment": "löök", "variant": "b"}, 200, "recorded"),
        ({"measures": {"lcp": 900}, "age": -1e99}, 200, "recorded"),
        ({"experiment": "other"}, 400, "unknown_experiment"),
        ({"experiment": "löök", "variant": "z"}, 400, "unknown_variant"),
        ({"experiment": "löök", "visitor": None}, 200, "missing_visitor"),
        ({"measures": [1]}, 400, "invalid_measures"),
        ({"hit": False, "url": None}, 400, "invalid_url"),
    ]:
        answer = front.beacon(**{"site": site.token, "url": "/", "visitor": "ann"} | fields)
        assert (answer.status, answer.json()) == (status, outcome), fields
    assert ask(site, "summary", COUNTS) == [(1, 0, 1)]
    assert ask(site, "visitor_traits", more=", 'ann'") == [({"plan": "team", "seats": 3},)]
    assert ask(site, "web_vitals", "lcp") == [(900,)]
