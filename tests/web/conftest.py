"""One database with both fronts, shared by the tests of a file. Each test has its own site."""

import itertools
from types import SimpleNamespace

import pytest

from support.fronts import nginx, postgrest, serve, writer_url
from support.system import server_folder

NUMBERS = itertools.count(1)


@pytest.fixture(scope="module")
def web(cluster, program):
    db = cluster.create_database()
    with (
        server_folder() as folder,
        serve(program, writer_url(db), folder, "--collector-only") as server,
        postgrest(db, folder) as bare,
        nginx(bare, folder) as proxy,
    ):
        yield SimpleNamespace(db=db, serve=server, postgrest=bare, nginx=proxy)
    cluster.drop_database(db)


@pytest.fixture(params=["serve", "nginx"])
def front(web, request):
    return getattr(web, request.param)


class Site:
    def __init__(self, db):
        self.db = db
        self.name = f"site{next(NUMBERS)}.example"
        self.token = db.value("SELECT footfall.add_site(%s)", [self.name])

    def alter(self, settings):
        self.db.execute(f"SELECT footfall.alter_site(%s, {settings})", [self.name])

    def hits(self, columns="path"):
        query = f"SELECT {columns} FROM footfall.hits WHERE site = %s ORDER BY {columns}"
        return (self.db.rows if "," in columns else self.db.column)(query, [self.name])

    def summary(self, column):
        return self.db.value(f"SELECT {column} FROM footfall.summary(%s)", [self.name])

    def bucket_visitors(self):
        query = "SELECT sum(visitors) FROM footfall.visitor_totals WHERE site = %s"
        return self.db.value(query, [self.name]) or 0


@pytest.fixture
def site(web):
    return Site(web.db)
