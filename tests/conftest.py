"""Fixtures for the tests from outside. docs/development.md describes them."""

import os
from contextlib import ExitStack
from pathlib import Path

import pytest

from support.cluster import Cluster
from support.system import ROOT, server_folder, tool
from support.transfer import Transfer

# No test cuts the power, and a killed process loses nothing that it has written.
NO_WAITING_FOR_DISK = {"fsync": "off"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if {"program", "browser"} & set(item.fixturenames):
            item.add_marker("client")


@pytest.fixture(scope="session")
def cluster():
    """The cluster that tests share. One that stops it or changes its settings takes new_cluster."""
    with server_folder() as folder, Cluster(folder, NO_WAITING_FOR_DISK) as shared:
        yield shared


@pytest.fixture
def new_cluster():
    """Starts clusters of the test's own: new_cluster({"max_worker_processes": 0})."""
    with ExitStack() as stack:

        def make(settings=None, postgres=None, start=True):
            folder = stack.enter_context(server_folder())
            own = Cluster(folder, NO_WAITING_FOR_DISK | (settings or {}), postgres)
            stack.callback(own.stop)
            if start:
                own.initdb()
                own.start()
            return own

        yield make


@pytest.fixture
def new_db(cluster):
    """Makes databases in the shared cluster, and fails the test if a server process crashed."""
    earlier = len(cluster.crashes())
    made = []

    def make(extension=True):
        made.append(cluster.create_database(extension=extension))
        return made[-1]

    yield make
    crashes = cluster.crashes()[earlier:]
    if crashes:
        cluster.wait_until_ready()
    for database in made:
        cluster.drop_database(database)
    assert not crashes, cluster.log()[-4000:]


@pytest.fixture
def db(new_db):
    """A fresh database with the extension, under default settings."""
    return new_db()


@pytest.fixture
def manual_db(new_db):
    """A fresh database in which nothing is folded until the test calls maintain()."""
    database = new_db()
    database.set("footfall.auto_upkeep", "off")
    return database


@pytest.fixture
def scratch():
    """A folder that the servers can read and write."""
    with server_folder() as folder:
        yield folder


@pytest.fixture(scope="session")
def program():
    """The path of the built footfall program."""
    path = Path(os.environ.get("FOOTFALL_PROGRAM", ROOT / "target/debug/footfall"))
    assert path.exists(), f"{path} is not built; run make program"
    return path


@pytest.fixture(scope="session")
def browser():
    """Headless Chromium. Each test opens a context of its own in it."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=tool("chromium"))


@pytest.fixture
def transfer(program, db, tmp_path):
    """Imports into, and exports from, a database with the site example.com."""
    db.execute("SELECT footfall.add_site('example.com')")
    return Transfer(program, db, tmp_path)
