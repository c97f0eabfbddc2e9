"""Every view and report equals the slow model's, whatever the order of calls and folds.

FOOTFALL_SEEDS=200 tries more histories than the usual few.
"""

import os
from collections import Counter
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from random import Random
from zoneinfo import ZoneInfo, available_timezones

import psycopg
import pytest

from model import traffic
from model.check_reports import check_reports
from model.check_views import check_buckets, check_views
from model.driver import Driver
from model.vocabulary import MOMENTS, PAGES, RARE_PAGES, ZONES

SEEDS = range(int(os.environ.get("FOOTFALL_SEEDS", 3)))


def check(driver, questions=25):
    check_views(driver)
    check_reports(driver, questions)


def start(db, seed):
    """A site with some sensors and odd settings, read over a connection in another zone."""
    random = Random(seed)
    db.execute("SELECT set_config('TimeZone', %s, false)", [random.choice(ZONES)])
    db.execute("SELECT footfall.add_site('neighbour.example')")
    db.execute("SELECT footfall.record_hit('neighbour.example', '/', visitor => 'ann')")
    driver = Driver(db, random)
    driver.alter(
        time_zone=ZONES[seed % len(ZONES)], identity=["daily", "daily", "pearson"][seed % 3]
    )
    driver.add_sensor()
    driver.add_sensor()
    driver.add_goals()
    return driver


def past_hits(random, count, moments=3, **population):
    moments = [datetime.fromisoformat(moment) for moment in random.sample(MOMENTS, moments)]
    hits = traffic.hits(random, moments, count, **population)
    hits.sort(key=lambda hit: hit["at"])
    # From nearly in order, as live traffic is, to any order at all.
    disorder = random.choice([3, 30, 10_000])
    places = sorted(range(len(hits)), key=lambda place: place + random.uniform(0, disorder))
    return [hits[place] for place in places]


def play(driver, hits, mishaps, depth=0):
    """Records the hits in batches, with folds, transactions and the mishaps in between."""
    random = driver.random
    while hits:
        size = random.choice([1, 3, 10, 30])
        batch, hits = hits[:size], hits[size:]
        if depth < 3 and random.random() < 0.25:
            with driver.transaction(commit=random.random() < 0.6):
                play(driver, batch, mishaps, depth + 1)
        elif random.random() < 0.15:
            driver.record_visitors(batch)
        else:
            driver.record(batch)
        if random.random() < 0.3:
            driver.maintain()
        if mishaps and random.random() < 0.3:
            random.choice(mishaps)()
        if random.random() < 0.03:
            check(driver, 5)


def play_and_check(driver, hits, mishaps=()):
    play(driver, hits[:-20], mishaps)
    driver.record(hits[-20:])
    check(driver)
    driver.maintain()
    check(driver)


@pytest.mark.parametrize("seed", SEEDS)
def test_any_order_of_hits_and_folds(manual_db, seed):
    driver = start(manual_db, seed)
    play_and_check(driver, past_hits(driver.random, 400))


@pytest.mark.parametrize("seed", SEEDS)
def test_settings_never_rewrite_history(manual_db, seed):
    driver = start(manual_db, 1000 + seed)
    changes = [*[driver.alter_at_random] * 8, driver.add_sensor, driver.change_sensor]
    play_and_check(driver, past_hits(driver.random, 400), [*changes, driver.reset_visitors])


@pytest.mark.parametrize("seed", SEEDS)
def test_forgetting_changes_only_later_hits(manual_db, seed):
    driver = start(manual_db, 2000 + seed)
    play_and_check(driver, past_hits(driver.random, 300), [driver.forget])
    driver.forget()
    check(driver)


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_without_detail_a_report_is_right_or_says_so(manual_db, seed):
    driver = start(manual_db, 7000 + seed)
    play(driver, past_hits(driver.random, 300), [])
    driver.alter(keep_detail=timedelta(days=30))
    driver.forget()
    check_views(driver, detail=False)
    answers = Counter()
    for _ in range(150):
        try:
            check_reports(driver, 1)
            answers["right"] += 1
        except psycopg.DataError as error:
            answers["expired" if "only totals" in str(error) else str(error)] += 1
    assert answers.keys() == {"right", "expired"}


@pytest.mark.parametrize("seed", SEEDS[::3])
def test_the_worker_changes_no_number(db, seed):
    driver = start(db, 3000 + seed)
    for _ in range(3):
        driver.record(past_hits(driver.random, 150))
        # A fold may give visits other numbers.
        with db.connection.transaction():
            db.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            check(driver)


@pytest.mark.parametrize("seed", SEEDS)
def test_erased_hits_leave_every_count(manual_db, seed):
    driver = start(manual_db, 5000 + seed)
    mishaps = [driver.erase, driver.erase, driver.forget_visitor]
    play_and_check(driver, past_hits(driver.random, 300), mishaps)


@pytest.mark.parametrize("seed", SEEDS[::6])
def test_a_busy_day_in_many_blocks(manual_db, seed):
    driver = start(manual_db, 6000 + seed)
    driver.more_addresses(150)
    ids, pages = [f"id {number}" for number in range(400)], [*PAGES] * 100 + [*RARE_PAGES]
    hits = past_hits(driver.random, 5500, 1, addresses=driver.site.addresses, ids=ids, pages=pages)
    # Each batch is too small for its fold to rewrite the blocks before it.
    for begin, end in pairwise([0, 4000, 5000, 5400, 5480]):
        driver.record(hits[begin:end], ["array", "aggregate"])
        driver.maintain()
    driver.record(hits[end:])
    check(driver)
    driver.forget()
    check(driver)


@pytest.mark.parametrize("seed", SEEDS)
def test_live_numbers(manual_db, seed):
    """Mostly just after the site's midnight, when yesterday's visitors are still active."""
    driver = start(manual_db, 4000 + seed)
    now = datetime.now(UTC).replace(microsecond=0)
    timeout = timedelta(minutes=90)
    zones = sorted(
        zone
        for zone in available_timezones()
        if zone.startswith(("Pacific/", "Asia/", "Atlantic/", "America/", "Africa/"))
    )
    hour = 12 if seed % 4 == 1 else 0
    zone = next(zone for zone in zones if now.astimezone(ZoneInfo(zone)).hour == hour)
    driver.alter(time_zone=zone, visit_timeout=timeout, bucket_timeout=timeout)
    hits = traffic.hits(driver.random, [now - timeout, now - timedelta(minutes=20)], 300)
    # No hit may become active, or cease to be, while the test runs.
    ages = [(now - hit["at"], hit) for hit in hits]
    margin = timedelta(minutes=5)
    steady = [
        hit
        for age, hit in ages
        if age > timedelta(seconds=1) and not timeout - margin < age <= timeout
    ]
    play_and_check(driver, steady)


@pytest.mark.parametrize("calls_a_second", [1, 5])
def test_the_estimate_on_a_crowded_counter(manual_db, calls_a_second):
    driver = Driver(manual_db, Random(1))
    driver.more_addresses(3000)
    addresses = list(driver.site.addresses)
    midnight, reach = datetime(2025, 6, 1, tzinfo=UTC), int(5000 / calls_a_second)
    for count in (9000, 900, 100):
        times = [
            midnight + timedelta(seconds=driver.random.randint(-reach, reach)) for _ in range(count)
        ]
        driver.record_visitors([{"at": at, "ip": driver.random.choice(addresses)} for at in times])
        check_buckets(driver)
        driver.maintain()
    check_buckets(driver)
