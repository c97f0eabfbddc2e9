"""Beacons over HTTP, through PostgREST and through footfall serve."""

import json
from dataclasses import dataclass
from pathlib import Path

from tests.support import fronts, system
from tests.support.database import Database
from tests.support.memory import memory_of

from ..context import Bench
from ..table import Table, at_least
from ..workload import SHAPES, SITE, Workload

SCRIPT = Path(__file__).parent.parent / "beacons.lua"
ROUNDS = 2
# PostgREST is fastest with as many connections as its pool has.
POSTGREST_CONNECTIONS = 16
SERVE_CONNECTIONS = 256
# The second shows what a commit alone costs.
FLOORS = """
    CREATE FUNCTION footfall_api.empty(text) RETURNS text LANGUAGE sql AS $$ SELECT 'recorded' $$;
    CREATE TABLE bare (body text);
    GRANT INSERT ON bare TO footfall_web;
    CREATE FUNCTION footfall_api.bare(text) RETURNS text LANGUAGE plpgsql
        AS $$ BEGIN INSERT INTO public.bare VALUES ($1); RETURN 'recorded'; END $$"""


@dataclass
class Load:
    """One way in, and what has been measured of it so far."""

    url: str
    connections: int
    answered: int = 0
    seconds: int = 0
    p99_ms: float = 0.0

    def apply(self, bench: Bench, beacons: Path, seconds: int) -> None:
        options = ["--threads=1", f"--connections={self.connections}", f"--duration={seconds + 1}"]
        command = [system.tool("wrk"), *options, f"--script={SCRIPT}", self.url]
        output = system.run([*command, beacons, str(seconds)])
        answered, failed, p99 = map(int, output.splitlines()[-1].split())
        bench.check(failed == 0, f"{failed} requests to {self.url} failed")
        self.answered += answered
        self.seconds += seconds
        self.p99_ms = max(self.p99_ms, p99 / 1000)

    @property
    def rate(self) -> float:
        return self.answered / self.seconds


def run(bench: Bench) -> None:
    seconds = bench.options.seconds
    with bench.empty_database() as db, system.server_folder() as folder:
        db.execute(FLOORS)
        beacons = _write_beacons(bench, db, folder / "beacons.tsv")
        with (
            fronts.postgrest(db, folder) as postgrest,
            fronts.serve(bench.program, fronts.writer_url(db), folder, "--collector-only") as serve,
        ):
            empty = Load(f"{postgrest.url}/rpc/empty", POSTGREST_CONNECTIONS)
            bare = Load(f"{postgrest.url}/rpc/bare", POSTGREST_CONNECTIONS)
            rest = Load(f"{postgrest.url}/rpc/beacon", POSTGREST_CONNECTIONS)
            ours = Load(f"{serve.url}/rpc/beacon", SERVE_CONNECTIONS)
            for load in [empty, rest, bare, ours] * ROUNDS:
                load.apply(bench, beacons, seconds)
                db.execute("SELECT footfall.maintain()")
            peak_mb = memory_of(serve.process.pid)["VmHWM"]
        stored = db.value("SELECT footfall.pageviews(%s)", [SITE])

    answered = rest.answered + ours.answered
    bench.check(stored == answered, f"{answered} beacons were answered, and {stored} hits stored")
    table = Table(
        "Beacons over HTTP",
        *["Front", "Connections", "Requests /s", "99th percentile, ms"],
        note=f"wrk on loopback; the mean of {ROUNDS} alternating runs of {seconds} s, with "
        f"synchronous commit and the worker folding. {answered:,} beacons were answered and "
        f"{stored:,} hits stored. The server's memory peaked at {peak_mb:.0f} MB.",
    )
    for name, load, goal in [
        ("PostgREST, an empty function", empty, None),
        ("PostgREST, a bare INSERT", bare, None),
        ("PostgREST", rest, at_least(100 * rest.rate / empty.rate, 75, "%")),
        ("footfall serve", ours, at_least(ours.rate / empty.rate, 10)),
    ]:
        table.add(name, load.connections, load.rate, load.p99_ms, goal=goal)
    bench.show(table)


def _write_beacons(bench: Bench, db: Database, path: Path) -> Path:
    """Three days of the workload, a line for each hit: address, user agent and body."""
    token = db.value("SELECT footfall.add_site(%s)", [SITE])
    with path.open("w") as file:
        for batch in Workload(SHAPES["year"], 1.0, bench.seed).batches(3):
            for hit in batch.table(["ip", "user_agent", "url", "referrer"]).to_pylist():
                address, agent = hit.pop("ip"), hit.pop("user_agent")
                body = json.dumps({"site": token, "screen": "1920x1080", **hit})
                print(address, agent, body, sep="\t", file=file)
    return path
