"""`footfall serve`: batching, limits, faults of the database, and stopping."""

import json
import re
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from support.fronts import Front, serve, writer_url
from support.system import free_port, is_listening, wait_for

SITE = "example.com"
RECORDED = (200, "recorded")
BODY = json.dumps({"site": SITE, "url": "/"})
REQUEST = f"POST /rpc/beacon HTTP/1.1\r\nContent-Length: {len(BODY)}\r\n\r\n{BODY}".encode()


@pytest.fixture
def start(program, db, scratch):
    """Starts a server with the least privileges. Its `metrics()` gives the samples by name."""
    db.execute("SELECT footfall.add_site(%s)", [SITE])
    with ExitStack() as stack:

        def start(*arguments, url=None):
            port = free_port()
            options = ["--collector-only", "--metrics-listen", f"127.0.0.1:{port}", *arguments]
            front = stack.enter_context(serve(program, url or writer_url(db), scratch, *options))
            private = Front(port, front.log_file, front.process)
            front.metrics = lambda: samples(private.get("/metrics").body.decode())
            return front

        yield start


def samples(page):
    return {name: float(value) for name, value in re.findall(r"(?m)^footfall_(\S+) (\S+)$", page)}


def stored(db):
    return db.value("SELECT footfall.pageviews(%s)", [SITE])


def is_blocked(db):
    waiting = "SELECT FROM pg_stat_activity WHERE datname = %s AND wait_event_type = 'Lock'"
    return db.rows(f"{waiting} AND query ~ 'record_beacons|views'", [db.name])


@contextmanager
def stalled(db, front):
    """Holds a first beacon inside the database, so that later ones gather in the queue."""
    with db.connect(autocommit=False) as holder, ThreadPoolExecutor(60) as threads:
        holder.execute("LOCK footfall_store.inbox IN SHARE MODE")
        first = threads.submit(front.beacon, SITE)
        wait_for(lambda: is_blocked(db), "the first beacon to reach the database")
        try:
            yield threads
            assert not first.done()
        finally:
            holder.commit()
    assert first.result().outcome == RECORDED


def wait_for_queue(front, length):
    wait_for(lambda: front.metrics()["queued_beacons"] == length, f"{length} queued beacons")


def test_concurrent_beacons_share_a_call_and_a_bad_one_fails_alone(start, db):
    front = start()
    with stalled(db, front) as threads:
        good = [threads.submit(front.beacon, SITE, props={"k": "\0"}) for _ in range(40)]
        bad = [threads.submit(front.post, "/rpc/beacon", body) for body in [b"\xff\0", b"{}"]]
        bad.append(threads.submit(front.beacon, "nobody.example"))
        wait_for_queue(front, 43)
    assert [answer.result().outcome for answer in good] == [RECORDED] * 40
    reasons = [answer.result().json() for answer in bad]
    assert reasons == ["invalid_json", "missing_site", "unknown_site"]
    assert stored(db) == 41
    assert front.metrics()["batch_seconds_count"] == 2


def test_a_beacon_that_raises_an_error_fails_alone(start, db):
    db.execute("""
        ALTER FUNCTION footfall.record_beacons RENAME TO real_record_beacons;
        CREATE FUNCTION footfall.record_beacons(text[], bytea[], text[], text[], bytea[])
        RETURNS TABLE (request int, status smallint, outcome text) LANGUAGE plpgsql AS $$ BEGIN
            RETURN QUERY SELECT * FROM footfall.real_record_beacons($1, $2, $3, $4, $5);
            IF 'poison' = ANY ($2) THEN RAISE data_exception; END IF;
        END $$""")
    front = start()
    with stalled(db, front) as threads:
        bodies = [BODY.encode()] * 7 + [b"poison"] + [BODY.encode()] * 7
        answers = [threads.submit(front.post, "/rpc/beacon", body) for body in bodies]
        wait_for_queue(front, 15)
    assert [answer.result().status for answer in answers] == [200] * 7 + [400] + [200] * 7
    assert stored(db) == 15


def test_a_full_queue_refuses_at_once(start, db):
    front = start("--queue-size", "3")
    with stalled(db, front) as threads:
        queued = [threads.submit(front.beacon, SITE) for _ in range(3)]
        wait_for_queue(front, 3)
        refused = front.beacon(SITE)
    assert refused.outcome == (503, "queue_full")
    assert int(refused.headers["Retry-After"]) > 0
    assert [answer.result().outcome for answer in queued] == [RECORDED] * 3
    assert stored(db) == 4


def test_sigterm_finishes_what_was_accepted(start, db):
    front = start()
    with connected(front) as idle:
        idle.sendall(b"GET /healthz HTTP/1.1\r\n\r\n")
        assert idle.recv(1000).startswith(b"HTTP/1.1 200")
        with stalled(db, front) as threads:
            queued = [threads.submit(front.beacon, SITE) for _ in range(10)]
            with connected(front) as leaving:
                leaving.sendall(REQUEST)
            wait_for_queue(front, 11)
            front.process.terminate()
            wait_for(lambda: not is_listening(front.port), "the port to close")
        assert front.process.wait(20) == 0
    assert [answer.result().outcome for answer in queued] == [RECORDED] * 10
    assert stored(db) == 12


def test_several_instances_store_as_many_hits_as_they_answer(start, db):
    fronts = [start(), start()]

    def send(number):
        return fronts[number % 2].beacon(SITE, {"X-Forwarded-For": f"192.0.2.{number % 25}"})

    with ThreadPoolExecutor(16) as threads:
        assert {answer.outcome for answer in threads.map(send, range(300))} == {RECORDED}
    assert db.row("SELECT pageviews, visitors FROM footfall.summary(%s)", [SITE]) == (300, 25)


def test_it_outlives_the_database(program, new_cluster, scratch):
    cluster = new_cluster()
    db = cluster.create_database()
    db.execute("SELECT footfall.add_site(%s, public_counts => true)", [SITE])
    cluster.stop()
    with serve(program, db.url, scratch, "--collector-only") as front:
        for round in (1, 2):
            away = front.beacon(SITE)
            assert away.outcome == (503, "database_unavailable")
            assert away.headers["Retry-After"]
            assert front.get("/healthz").status == 503
            assert front.get(f"/rpc/views?site={SITE}").status == 503
            assert front.get("/tracker.js").status == 200
            cluster.start()
            wait_for(lambda: front.get("/healthz").status == 200, "the server to reconnect")
            assert front.beacon(SITE).outcome == RECORDED
            assert front.get(f"/rpc/views?site={SITE}").json()["pageviews"] == round
            cluster.stop()


def test_a_dropped_connection_costs_no_beacon(start, db):
    front = start()
    ending = "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity"
    assert db.rows(f"{ending} WHERE usename = 'collector' AND datname = %s", [db.name])
    time.sleep(0.3)
    assert front.beacon(SITE).outcome == RECORDED


def test_a_batch_or_a_count_that_hangs_is_refused_and_cancelled(start, db):
    db.execute("SELECT footfall.alter_site(%s, public_counts => true)", [SITE])
    front = start()
    with db.connect(autocommit=False) as holder, ThreadPoolExecutor() as threads:
        holder.execute("LOCK footfall_store.inbox")
        count = threads.submit(front.get, f"/rpc/views?site={SITE}")
        assert front.beacon(SITE).outcome == (503, "database_unavailable")
        assert count.result().status == 503
        wait_for(lambda: not is_blocked(db), "both to be cancelled")
    wait_for(lambda: front.beacon(SITE).status == 200, "a beacon to be recorded")
    assert stored(db) == 1


def test_it_names_a_missing_extension_and_a_missing_grant(program, new_db, scratch):
    db = new_db(extension=False)
    db.execute("CREATE ROLE serve_without_grant LOGIN")
    with serve(program, db.url_for("serve_without_grant"), scratch, "--collector-only") as front:
        assert "CREATE EXTENSION footfall" in front.log()
        db.execute("CREATE EXTENSION footfall; SELECT footfall.add_site('example.com')")
        wait_for(lambda: "GRANT footfall_writer" in front.log(), "the missing grant to be named")
        assert front.beacon(SITE).status == 503
        db.execute("GRANT footfall_writer TO serve_without_grant")
        wait_for(lambda: front.beacon(SITE).status == 200, "a beacon to be recorded")
    assert stored(db) == 1


def test_it_prompts_upkeep_when_idle(start, db):
    db.set("footfall.auto_upkeep", "off")
    front = start("--upkeep-interval", "1")
    assert front.beacon(SITE).outcome == RECORDED
    wait_for(lambda: db.value("SELECT backlog FROM footfall.status") == 0, "upkeep")
    assert stored(db) == 1


def test_metrics_are_on_their_own_address_only(start, db):
    front = start(url=db.url)
    front.beacon(SITE)
    front.beacon(SITE, {"User-Agent": "GPTBot"})
    metrics = front.metrics()
    assert metrics['beacons_total{outcome="recorded"}'] == 1
    assert metrics['beacons_total{outcome="bot"}'] == 1
    assert metrics["database_up"] == 1
    assert metrics["size_bytes"] > 0
    assert front.get("/metrics").status == 404
    assert front.get("/").status == 404


def test_it_prints_the_script_tag_once_there_is_a_site(start, db):
    db.execute("SELECT footfall.remove_site(%s)", [SITE])
    front = start(url=db.url)
    wait_for(lambda: "no site yet" in front.log(), "the advice")
    assert "<script" not in front.log()
    token = db.value("SELECT footfall.add_site(%s)", [SITE])
    tag = f'<script defer src="{front.url}/tracker.js" data-site="{token}"></script>'
    assert wait_for(lambda: tag in front.log(), "the script tag")


def test_the_environment_completes_the_url(program, db, scratch):
    url = urlsplit(db.url)
    bare = url._replace(netloc=url.netloc.removesuffix(f":{url.port}")).geturl()
    variables = {"PGPORT": str(url.port), "FOOTFALL_COLLECTOR_ONLY": "1"}
    with serve(program, bare, scratch, **variables) as front:
        assert [front.get(path).status for path in ["/healthz", "/"]] == [200, 404]


def connected(front):
    return socket.create_connection(("127.0.0.1", front.port), timeout=30)


def first_line(front, request):
    with connected(front) as client:
        # The answer may come, and the connection close, before all is sent.
        with suppress(ConnectionError):
            client.sendall(request)
        return client.recv(12)


def test_malformed_and_oversized_requests_are_refused(start, db):
    front = start()
    post = b"POST /rpc/beacon HTTP/1.1\r\n"
    chunked = post + b"Transfer-Encoding: chunked\r\n\r\n"
    for request, status in [
        (b"\x16\x03\x01 not http\r\n\r\n", b"400"),
        (post + b"Content-Length: minus one\r\n\r\n", b"400"),
        (chunked + b"zz\r\n", b"400"),
        (post + b"Content-Length: 99999999999\r\n\r\n", b"413"),
        (chunked + (b"1000\r\n" + b"a" * 0x1000 + b"\r\n") * 20, b"413"),
        (post + b"Padding: " + b"a" * 200_000, b"431"),
    ]:
        assert first_line(front, request) == b"HTTP/1.1 " + status
    in_chunks = chunked + b"%x\r\n%s\r\n0\r\n\r\n" % (len(BODY), BODY.encode())
    assert first_line(front, in_chunks) == b"HTTP/1.1 200"
    assert stored(db) == 1


def test_slow_requests_are_closed_and_idle_connections_kept(start, db):
    front = start("--request-timeout", "1")
    with connected(front) as idle, connected(front) as silent, connected(front) as trickling:
        idle.sendall(REQUEST)
        assert idle.recv(1000).endswith(b'"recorded"')
        trickling.sendall(b"POST /rpc/beacon HTTP/1.1\r\nContent-Length: 60000\r\n\r\n")

        def refuses_a_byte():
            with suppress(ConnectionError):
                return not trickling.send(b" ")
            return True

        wait_for(refuses_a_byte, "the slow request to be cut off")
        assert silent.recv(1) == b""
        idle.sendall(REQUEST)
        assert idle.recv(1000).endswith(b'"recorded"')
    assert stored(db) == 2


def test_idle_connections_do_not_take_every_slot(start, db):
    front = start("--max-connections", "4")
    with ExitStack() as stack:
        for _ in range(10):
            client = stack.enter_context(connected(front))
            client.sendall(REQUEST)
            assert client.recv(1000).endswith(b'"recorded"')


@pytest.mark.parametrize(
    ("clients", "rest"),
    [
        (200, b"Content-Length: 65000\r\n\r\n" + b" " * 64_000),
        (10, b"Transfer-Encoding: chunked\r\n\r\n" + b"1\r\n \r\n" * 30_000),
    ],
    ids=["whole", "in tiny chunks"],
)
def test_unfinished_requests_take_bounded_memory(start, clients, rest):
    front = start()
    status = Path(f"/proc/{front.process.pid}/status")

    def peak_kib():
        return int(re.search(r"VmHWM:\s+(\d+)", status.read_text())[1])

    before = peak_kib()
    head = b"POST /rpc/beacon HTTP/1.1\r\nPadding: " + b"a" * 60_000
    with ExitStack() as stack:
        for _ in range(clients):
            client = stack.enter_context(connected(front))
            client.sendall(head + b"\r\n" + rest)
        assert front.beacon(SITE).outcome == RECORDED
        # The head, the read buffer and the body: 64 KiB each, and as much again left by doubling.
        assert peak_kib() - before < 6000 + clients * 3 * 128
