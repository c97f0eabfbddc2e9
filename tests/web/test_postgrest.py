"""PostgREST as the whole front end: its roles, and the limits that nginx adds."""

import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.fronts import bearer, nginx, postgrest

AS_JSON = {"Content-Type": "application/json"}
PRIVATE = {"Accept-Profile": "footfall", "Content-Profile": "footfall"}


def test_a_writer_records_and_a_reader_reads(web, site):
    writer, reader = bearer("footfall_writer"), bearer("footfall_reader")
    hit = {"site": site.name, "url": "/a", "ip": "203.0.113.7", "props": {"k": "v"}}
    assert web.nginx.post("/rpc/record_hit", hit, writer).outcome == (200, "recorded")
    batch = {"hits": [hit] * 1000}
    assert web.nginx.post("/rpc/record_hits", batch, writer).json() == ["recorded"] * 1000
    visitor = {"site": site.name, "ip": "203.0.113.7"}
    assert web.nginx.post("/rpc/record_visitor", visitor, writer).json() == "recorded"
    assert web.nginx.post("/rpc/pearson_hash", {"input": "a"}, writer).json() == 56

    daily = web.nginx.get(f"/page_daily?site=eq.{site.name}&select=path,pageviews", reader)
    assert daily.json() == [{"path": "/a", "pageviews": 1001}]
    report = f"/rpc/breakdown?site={site.name}&dimension=path&select=value,visitors"
    assert web.nginx.get(report, reader).json() == [{"value": "/a", "visitors": 1}]
    asked = {"site": site.name, "filters": {"path": "/b"}}
    summary = web.nginx.post("/rpc/summary?select=pageviews", asked, reader)
    assert summary.json() == [{"pageviews": 0}]

    assert web.nginx.get(report, writer).status == 403
    assert web.nginx.post("/rpc/record_hit", hit, reader).status == 403


def test_postgrest_itself_takes_a_beacon_as_json(web, site):
    headers = AS_JSON | {"X-Forwarded-For": "203.0.113.7"}
    assert web.postgrest.beacon(site.name, headers, props={"k": "\0"}).json() == "recorded"
    assert web.postgrest.post("/rpc/bucket", {"site": site.name}, headers).json() == "recorded"
    assert (site.hits("props"), site.bucket_visitors()) == ([{"k": "\ufffd"}], 1)


def test_a_reader_gets_every_view_that_it_is_granted(web, site):
    web.nginx.beacon(site.name, {"X-Forwarded-For": "203.0.113.7"})
    granted = "SELECT has_table_privilege('footfall_reader', %s, 'SELECT')"
    for view in public_views(web.db):
        answer = web.nginx.get(f"/{view}", bearer("footfall_reader"))
        status = 200 if web.db.value(granted, [f"footfall.{view}"]) else 403
        assert answer.status == status, (view, answer.body)


def public_views(db):
    names = db.column("SELECT viewname FROM pg_views WHERE schemaname = 'footfall'")
    assert "page_daily" in names
    return names


def test_the_anonymous_role_reads_nothing_private(web, site):
    for view in public_views(web.db):
        assert web.postgrest.get(f"/{view}", PRIVATE).status == 401, view
        assert web.nginx.get(f"/{view}").status == 401, view
    for call in [f"summary?site={site.name}", f"pageviews?site={site.name}", "beacon_headers"]:
        assert web.postgrest.get(f"/rpc/{call}", PRIVATE).status == 401, call
    assert web.postgrest.get("/sites", {"Accept-Profile": "footfall_store"}).status == 406
    forged = bearer("footfall_reader", secret="another secret that is long enough too")
    assert web.nginx.get("/sites", forged).status == 401
    assert web.nginx.get("/sites", bearer("postgres")).status == 403


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        ("record_hit", {"site": "s", "url": "/", "ip": "192.0.2.1", "at": "2020-01-01"}),
        ("record_hits", {"hits": []}),
        ("record_visitor", {"site": "s", "ip": "192.0.2.1"}),
        (
            "record_beacons",
            {key: [] for key in ["routes", "bodies", "peers", "header_names", "header_values"]},
        ),
    ],
)
def test_the_anonymous_role_cannot_set_an_address_or_a_time(web, function, arguments):
    answer = web.postgrest.post(f"/rpc/{function}", arguments, AS_JSON | PRIVATE)
    assert (answer.status, answer.json()["code"]) == (401, "42501")


def test_an_error_carries_no_backtrace(new_cluster, scratch, monkeypatch):
    monkeypatch.setenv("RUST_BACKTRACE", "full")
    db = new_cluster().create_database()
    db.execute("SELECT footfall.add_site('example.com')")
    with postgrest(db, scratch) as front:
        for call in ["summary?site=nobody", "breakdown?site=example.com&dimension=shoe_size"]:
            answer = front.get(f"/rpc/{call}", bearer("footfall_reader") | PRIVATE)
            assert answer.status == 400
            assert answer.json()["hint"]
            assert answer.json()["details"] is None


def test_nginx_limits_the_rate_of_one_address(web, site, scratch):
    smaller = {"rate=50r/s": "rate=1r/m", "burst=500 ": "burst=9 "}
    with nginx(web.postgrest, scratch, smaller) as proxy, ThreadPoolExecutor(4) as threads:
        statuses = list(threads.map(lambda _: proxy.beacon(site.name).status, range(30)))
        assert proxy.get("/sites", bearer("footfall_reader")).status == 200
    assert sorted(statuses) == [200] * 10 + [429] * 20
    assert site.summary("pageviews") == 10


@pytest.mark.parametrize("rest", ["Host: ", "Host: a\r\nContent-Length: 9\r\n\r\n{"])
def test_nginx_ends_a_slow_request(web, scratch, rest):
    with (
        nginx(web.postgrest, scratch, {"_timeout 10s": "_timeout 200ms"}) as proxy,
        socket.create_connection(("127.0.0.1", proxy.port), timeout=30) as client,
    ):
        client.sendall(f"POST /rpc/beacon HTTP/1.1\r\n{rest}".encode())
        assert client.recv(100) == b""
