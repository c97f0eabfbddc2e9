"""Ports, programs, folders and processes."""

import os
import pwd
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

ROOT = Path(__file__).resolve().parents[2]
T = TypeVar("T")


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def wait_for(check: Callable[[], T | None], what: str = "a condition", seconds: float = 60) -> T:
    """Polls until `check` gives something true, and returns that."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(0.02)
    return result


def tool(name: str) -> str:
    """The path of a program that scripts/setup installs."""
    folders = [os.environ["PATH"], "/usr/sbin", str(ROOT / "target/tools")]
    found = shutil.which(name, path=os.pathsep.join(folders))
    if found is None:
        raise FileNotFoundError(f"{name} is not installed; run scripts/setup test")
    return found


def unprivileged() -> dict[str, Any]:
    """Arguments for subprocess that give up root, as Postgres and PgBouncer insist."""
    if os.geteuid() != 0:
        return {}
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": [], "cwd": "/"}


def hand_over(path: Path) -> Path:
    """Gives a file or folder to the user that servers run as."""
    if user := unprivileged():
        os.chown(path, user["user"], user["group"])
    return path


@contextmanager
def server_folder() -> Iterator[Path]:
    """A temporary folder that servers can read and write, which pytest's tmp_path is not."""
    with tempfile.TemporaryDirectory(prefix="footfall-") as folder:
        yield hand_over(Path(folder))


def run(command: Sequence[str | Path], **options: Any) -> str:
    """Runs a command to its end and returns its output; a failure shows what it printed."""
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    if done.returncode != 0:
        raise RuntimeError(f"{command} exited with {done.returncode}:\n{done.stdout}{done.stderr}")
    return str(done.stdout)


@contextmanager
def running(
    command: Sequence[str | Path], log: Path, port: int | None = None, **options: Any
) -> Iterator["subprocess.Popen[bytes]"]:
    """Runs a server for the length of a `with` block, which starts once `port` is open."""
    with log.open("ab") as output:
        process = subprocess.Popen(command, stdout=output, stderr=subprocess.STDOUT, **options)
    try:
        if port is not None:
            wait_for(lambda: process.poll() is not None or is_listening(port), f"port {port}")
            if process.poll() is not None:
                raise RuntimeError(f"{command} exited:\n{log.read_text()}")
        yield process
    finally:
        process.terminate()
        try:
            process.wait(15)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
