"""Running `footfall import` and `footfall export`, and writing what they read."""

import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from .database import Database
from .fronts import FIREFOX

SITE = "example.com"
START = datetime(2025, 3, 1, 10, tzinfo=UTC)
ALL_DAYS = "'2025-01-01', '2025-12-31'"


def log_line(
    second: int = 0,
    path: str = "/",
    ip: str = "203.0.113.7",
    agent: str = FIREFOX,
    status: int = 200,
) -> str:
    time = (START + timedelta(seconds=second)).strftime("%d/%b/%Y:%H:%M:%S %z")
    return f'{ip} - - [{time}] "GET {path} HTTP/1.1" {status} 512 "-" "{agent}"\n'


def log(hits: Iterable[int], network: str = "198.51.100") -> str:
    """Three hits a second, of 200 visitors."""
    return "".join(log_line(n // 3, f"/page/{n * n % 97}", f"{network}.{n % 200}") for n in hits)


def tally(output: str) -> dict[str, int]:
    """The closing table, without the sum of what was skipped."""
    rows = [line.split() for line in output.splitlines()]
    return {row[0]: int(row[-1]) for row in rows if row[-1].isdigit() and row[0] != "skipped"}


@dataclass
class Transfer:
    program: Path
    db: Database
    folder: Path

    def file(self, content: str | bytes, name: str = "input") -> Path:
        path = self.folder / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def command(self, verb: str, *arguments: object, site: str = SITE) -> list[str]:
        common = ["--database-url", self.db.url, "--site", site]
        return [str(self.program), verb, *common, *map(str, arguments)]

    def attempt(
        self, *arguments: object, verb: str = "import", site: str = SITE, text: str = ""
    ) -> "subprocess.CompletedProcess[str]":
        command = self.command(verb, *arguments, site=site)
        return subprocess.run(command, input=text, capture_output=True, text=True, check=False)

    def run(self, *arguments: object, **options: Any) -> dict[str, int]:
        done = self.attempt(*arguments, **options)
        assert done.returncode == 0, done.stderr
        return tally(done.stdout)

    def refusal(self, *arguments: object, **options: Any) -> str:
        done = self.attempt(*arguments, **options)
        assert done.returncode != 0, done.stdout
        return done.stderr

    def pageviews(self) -> int:
        return int(self.db.value("SELECT footfall.pageviews(%s)", [SITE]))

    def breakdown(self, dimension: str, column: str = "pageviews") -> dict[str | None, int]:
        query = f"SELECT value, {column} FROM footfall.breakdown(%s, %s, {ALL_DAYS}, top => NULL)"
        return dict(self.db.rows(query, [SITE, dimension]))

    def summary(self, columns: str) -> tuple[Any, ...]:
        return self.db.row(f"SELECT {columns} FROM footfall.summary(%s, {ALL_DAYS})", [SITE])
