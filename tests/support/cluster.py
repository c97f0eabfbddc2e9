"""A private Postgres cluster on a free loopback port."""

import itertools
import os
import re
import shutil
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

import psycopg

from .database import Database
from .system import ROOT, free_port, run, unprivileged, wait_for

Settings = Mapping[str, object]


def staged_postgres(major: int | str = "current") -> Path:
    """The copy of Postgres, with the extension in it, that scripts/stage made."""
    named = os.environ.get("FOOTFALL_POSTGRES") if major == "current" else None
    home = Path(named) if named else ROOT / f"target/postgres/{major}"
    if not (home / "bin/postgres").exists():
        raise FileNotFoundError(f"no Postgres is staged in {home}; run make stage")
    return home.resolve()


def copy_postgres(folder: Path, extension: bool) -> Path:
    """A further copy of the staged Postgres, for a test that installs files into it."""
    left_out = shutil.ignore_patterns(
        "bitcode", *[] if extension else ["footfall.*", "footfall--*"]
    )
    return shutil.copytree(staged_postgres(), folder / "postgres", symlinks=True, ignore=left_out)


def postgres_folder(postgres: Path, kind: str) -> Path:
    """Where a copy of Postgres keeps one kind of file: `pkglibdir` or `sharedir`."""
    return Path(run([postgres / "bin/pg_config", f"--{kind}"]).strip())


class Cluster:
    """Lives in `folder`, which must come from `server_folder` or `hand_over`.

    As a context manager it is made if need be, started, and stopped at the end.
    """

    def __init__(
        self, folder: Path, settings: Settings | None = None, postgres: Path | None = None
    ) -> None:
        self.folder = folder
        self.data = folder / "data"
        self.log_file = folder / "postgres.log"
        self.bin = (postgres or staged_postgres()) / "bin"
        self.port = free_port()
        self.settings = dict(settings or {})
        self.admin = Database(self.port, "postgres")
        self._databases = {"postgres": self.admin}
        self._numbers = itertools.count(1)
        self._postmaster: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        if not (self.data / "PG_VERSION").exists():
            self.initdb()
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def run(self, program: str, *arguments: str | Path) -> str:
        """Runs one of Postgres's programs, aimed at this cluster, as the user that owns it."""
        options = unprivileged() | {"cwd": self.folder, "env": self.environment()}
        return run([self.bin / program, *arguments], **options)

    def environment(self) -> dict[str, str]:
        # The caller's PG variables could lead a program to some other server.
        kept = {name: value for name, value in os.environ.items() if not name.startswith("PG")}
        aim = {"PGHOST": "127.0.0.1", "PGPORT": str(self.port), "PGUSER": "postgres"}
        return kept | aim | {"HOME": str(self.folder), "LC_ALL": "C"}

    def initdb(self, options: Sequence[str] = ()) -> None:
        """Checksums are on because Postgres 18 has them on, and pg_upgrade wants both alike."""
        fixed = "--username=postgres --auth=trust --encoding=UTF8 --locale=C --no-sync"
        self.run("initdb", *fixed.split(), "--data-checksums", *options, self.data)

    def start(self) -> None:
        own = self.settings | {"port": self.port}
        lines = [f"{name} = '{value}'\n" for name, value in own.items()]
        common = (ROOT / "pgrx-config/postgresql.conf").read_text()
        (self.data / "postgresql.conf").write_text(common + "".join(lines))
        with self.log_file.open("ab") as log:
            self._postmaster = subprocess.Popen(
                [self.bin / "postgres", "-D", self.data],
                stdout=log,
                stderr=log,
                env=self.environment(),
                **unprivileged(),
            )
        self.wait_until_ready()

    def wait_until_ready(self) -> None:
        """Returns once connections are accepted, as after a backend's crash."""
        self.disconnect()
        wait_for(self._accepts_connections, "Postgres to accept connections", 120)

    def _accepts_connections(self) -> bool:
        if self._postmaster is None or self._postmaster.poll() is not None:
            raise RuntimeError(f"Postgres is not running:\n{self.log()[-4000:]}")
        try:
            psycopg.connect(self.admin.url).close()
        except psycopg.OperationalError:
            return False
        return True

    def disconnect(self) -> None:
        for database in self._databases.values():
            database.close()

    def stop(self) -> None:
        """A fast shutdown, which ends connections and writes a checkpoint."""
        self._end(signal.SIGINT)

    def restart(self) -> None:
        self.stop()
        self.start()

    def kill(self) -> None:
        """kill -9 of the postmaster. Returns once its children have noticed and left."""
        children = self.children()
        self._end(signal.SIGKILL)
        wait_for(lambda: not any(map(_is_alive, children)), "the backends to exit")

    def _end(self, how: signal.Signals) -> None:
        if self._postmaster is not None:
            self._postmaster.send_signal(how)
            self._postmaster.wait()
            self._postmaster = None
        self.disconnect()

    def children(self) -> list[int]:
        """The process ids of all backends and workers."""
        assert self._postmaster is not None
        pid = self._postmaster.pid
        return [int(n) for n in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]

    def log(self) -> str:
        return self.log_file.read_text(errors="replace")

    def crashes(self) -> list[str]:
        """The log's lines about processes that died."""
        return re.findall(r".*(?:was terminated by signal|PANIC:).*", self.log())

    def database(self, name: str) -> Database:
        """A handle on a database that exists."""
        return self._databases.setdefault(name, Database(self.port, name))

    def create_database(self, name: str | None = None, extension: bool = True) -> Database:
        name = name or f"test_{next(self._numbers)}"
        self.admin.execute(f'CREATE DATABASE "{name}" STRATEGY file_copy')
        database = self.database(name)
        if extension:
            database.execute("CREATE EXTENSION footfall")
        return database

    def drop_database(self, database: Database) -> None:
        self._databases.pop(database.name, database).close()
        self.admin.execute(f'DROP DATABASE IF EXISTS "{database.name}" WITH (FORCE)')


def _is_alive(pid: int) -> bool:
    # An orphan stays a zombie where process 1 reaps nothing, as in many containers.
    with suppress(FileNotFoundError, ProcessLookupError):
        return "State:\tZ" not in Path(f"/proc/{pid}/status").read_text()
    return False
