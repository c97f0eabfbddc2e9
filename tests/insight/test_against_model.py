"""Each report of docs/insight.md equals the slow model's, in any order of calls and folds."""

import os
from datetime import datetime
from random import Random

import pytest

from model import traffic
from model.check_insight import check_insight
from model.check_reports import check_reports
from model.check_views import check_views
from model.notes import NotedDriver, with_payments
from model.vocabulary import MOMENTS, ZONES

SEEDS = range(int(os.environ.get("FOOTFALL_SEEDS", 3)))
IDS = [*traffic.IDS, *(f"user {number}" for number in range(15))]


def play(db, seed, mishaps):
    random = Random(seed)
    driver = NotedDriver(db, random, IDS)
    driver.alter(
        time_zone=ZONES[seed % len(ZONES)], identity=["daily", "pearson", "daily"][seed % 3]
    )
    moments = [datetime.fromisoformat(moment) for moment in random.sample(MOMENTS, 2)]
    hits = with_payments(random, traffic.hits(random, moments, 450, ids=IDS))
    random.shuffle(hits)
    for start in range(0, len(hits), 15):
        with driver.transaction(commit=random.random() < 0.9):
            driver.record(hits[start : start + 15], ways=["array"])
            for hit in random.choices(hits, k=12):
                driver.note_near(hit)
        if random.random() < 0.3:
            driver.maintain()
        if mishaps and random.random() < 0.2:
            getattr(driver, random.choice(mishaps))()
    for step in [lambda: None, driver.maintain, driver.forget]:
        step()
        check_insight(driver)
        check_reports(driver, 10)
    # Notes are not hits.
    check_views(driver)
    assert db.rows("SELECT * FROM footfall.check_integrity(%s)", [driver.name]) == []


@pytest.mark.parametrize("seed", SEEDS)
def test_any_order_of_hits_notes_and_folds(manual_db, seed):
    play(manual_db, seed, [])


@pytest.mark.parametrize("seed", SEEDS)
def test_forgetting_and_erasing(manual_db, seed):
    play(manual_db, 1000 + seed, ["forget", "erase", "forget_visitor"])
