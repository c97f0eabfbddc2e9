"""Single hits from pgbench, the same for footfall and for what it is compared with."""

import re
from dataclasses import dataclass

from tests.support.database import Database

from . import umami
from .context import Bench
from .question import literal
from .vocabulary import CLIENTS, COUNTRIES
from .workload import SITE


def _pick(values: list[str], index: str) -> str:
    return f"(ARRAY[{', '.join(map(literal, values))}])[{index}]"


# How the next hit's visitor is chosen.
VISITORS = {
    # The same million, again and again.
    "returning": "\\set person random(1, 1000000)",
    # A million who come and go: from 8 clients, each has 3.2 hits on average.
    "passing": "\\set turn :turn + 1\n\\set person random(1, 1000000) + :turn * 5 / 2",
}
# A visitor keeps one user agent and country.
_VARIABLES = r"""
\set page random_zipfian(1, 20000, 1.1)
\set writer random_zipfian(1, 3000, 1.1)
\set high :person / 65536
\set middle :person / 256 % 256
\set low :person % 256
\set agent 1 + :person % 200
\set place 1 + :person / 200 % 120
"""
_PATH = "'/blog/notes-on-topic-' || :page"
_REFERRER_HOST = "'writer' || :writer || '.example.net'"
_COUNTRY = _pick(COUNTRIES, ":place")
_ARGUMENTS = f"""'{SITE}', 'https://{SITE}' || {_PATH}, 'https://' || {_REFERRER_HOST},
    '48.' || :high || '.' || :middle || '.' || :low,
    {_pick(CLIENTS["user_agent"].to_pylist(), ":agent")}"""

BARE_TABLE = """CREATE TABLE bare (site text, url text, referrer text, ip text, user_agent text,
    country text, at timestamptz DEFAULT now())"""
BARE_INSERT = f"INSERT INTO bare VALUES ({_ARGUMENTS}, {_COUNTRY})"
RECORD_HIT = f"SELECT footfall.record_hit({_ARGUMENTS}, country => {_COUNTRY})"
UMAMI_INSERT = umami.insert_from(f"""
    SELECT now() AS at, :person::bigint AS person, :person::bigint AS visit, 1 AS is_first,
        '{SITE}' AS site, {_PATH} AS path, NULL AS query, {_REFERRER_HOST} AS source,
        NULL AS utm_source, NULL AS utm_medium, NULL AS utm_campaign,
        'Chrome' AS browser, 'Windows' AS os, 'desktop' AS device, {_COUNTRY} AS country""")


@dataclass(frozen=True)
class Run:
    transactions: int
    per_second: float
    latency_ms: float


def run(
    bench: Bench,
    db: Database,
    statement: str,
    seconds: float,
    *options: str,
    visitors: str = "returning",
) -> Run:
    """Repeats `statement`, a transaction each time, by default from 8 clients."""
    script = bench.folder / "pgbench.sql"
    script.write_text(f"{VISITORS[visitors]}{_VARIABLES}{statement};\n")
    script.chmod(0o644)
    fixed = f"--no-vacuum --protocol=prepared --client=8 --jobs=2 --time={seconds:.0f} -Dturn=0"
    output = bench.cluster.run("pgbench", *fixed.split(), *options, f"--file={script}", db.name)

    def find(pattern: str) -> float:
        return float(re.findall(pattern + r" ([\d.]+)", output)[0])

    return Run(int(find("actually processed:")), find("tps ="), find("latency average ="))


def for_one_hit(statement: str) -> str:
    """The statement with a value in place of each of pgbench's variables."""
    return re.sub(r"(?<!:):[a-z]+", "1", statement)
