"""Measures footfall beside its peers, checks that their answers agree, and prints Markdown."""

import argparse
import importlib
import os
import pkgutil
import re
import secrets
import sys
import zlib
from contextlib import ExitStack
from pathlib import Path
from types import ModuleType

from tests.support.cluster import staged_postgres
from tests.support.system import ROOT

from . import sections
from .context import Bench
from .pgbench import VISITORS
from .workload import SHAPES


def find_sections() -> dict[str, ModuleType]:
    names = [module.name for module in pkgutil.iter_modules(sections.__path__)]
    # The sections that load come first, so that those that read find the data there.
    names.sort(key=lambda name: {"rows": 0, "load": 1}.get(name, 2))
    return {name: importlib.import_module(f"{sections.__name__}.{name}") for name in names}


def parse_options(known: dict[str, ModuleType]) -> argparse.Namespace:
    listing = (f"  {name:12}{(each.__doc__ or '').splitlines()[0]}" for name, each in known.items())
    parser = argparse.ArgumentParser(
        prog="python -m bench",
        description=__doc__,
        epilog="\n".join(["sections:", *listing]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("sections", nargs="*", help="default: all that are not marked opt-in")
    add("--shapes", nargs="+", choices=SHAPES, default=[s for s in SHAPES if s != "growth"])
    add("--only", type=re.compile, default="", help="only reports whose names match this pattern")
    add("--scale", type=float, default=1.0, help="a factor on the number of hits")
    add("--seed", type=int, default=1)
    add("--fresh-seed", dest="seed", action="store_const", const=secrets.randbits(32))
    add("--seconds", type=int, default=5, help="the length of each run under load")
    add("--timeout", type=float, default=10, help="seconds after which `everything` drops a case")
    add("--soak-minutes", type=float, default=30)
    add(
        "--soak-visitors",
        choices=list(VISITORS),
        default="returning",
        help="whose hits the soak sends",
    )
    add("--umami-days", type=int, default=30, help="days that Umami's reports hold; 0 for none")
    add("--no-reload", action="store_true", help="keep hits that an earlier build recorded")
    add("--cache", type=lambda path: Path(path).resolve(), help="where databases are kept")
    options = parser.parse_args()
    if unknown := set(options.sections) - known.keys():
        parser.error(f"no section {', '.join(sorted(unknown))}; there are {', '.join(known)}")
    postgres = staged_postgres()
    default_cache = f"bench-{postgres.name}-{zlib.crc32(bytes(ROOT)):x}"
    options.cache = options.cache or postgres.parent / default_cache
    return options


def describe(bench: Bench) -> str:
    models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    postgres = bench.cluster.admin.value("SHOW server_version")
    clickhouse = str(bench.clickhouse_session.query("SELECT version()", "TSV")).strip()
    return (
        f"{os.cpu_count()} cores of {models[0] if models else 'an unnamed processor'}; "
        f"Postgres {postgres}; ClickHouse {clickhouse}; scale {bench.scale:g}; seed {bench.seed}.\n"
    )


def main() -> int:
    known = find_sections()
    options = parse_options(known)
    default = [name for name, section in known.items() if not getattr(section, "OPT_IN", False)]
    with ExitStack() as stack:
        bench = Bench(options, stack)
        bench.progress(f"databases are kept in {bench.folder}")
        print(describe(bench))
        for name in options.sections or default:
            bench.progress(name)
            known[name].run(bench)
        bench.progress("done")
    for heading, lines in [("Missed targets", bench.missed), ("Wrong answers", bench.wrong)]:
        print(f"### {heading}\n\n" + ("\n".join(f"- {line}" for line in lines) or "None.") + "\n")
    return 1 if bench.wrong else 0


if __name__ == "__main__":
    sys.exit(main())
