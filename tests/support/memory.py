"""How much memory server processes take."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from .cluster import Cluster

MEMORY_LIMIT_MB = 256


def memory_of(pid: int) -> dict[str, float]:
    """The kernel's memory figures for a process in MB, by their names in /proc/PID/status."""
    status = Path(f"/proc/{pid}/status").read_text()
    return {name: int(kb) / 1024 for name, kb in re.findall(r"(\w+):\s+(\d+) kB", status)}


def peak_private_mb(pid: int) -> float:
    """A process's own memory at its highest so far, without shared buffers and program text."""
    now = memory_of(pid)
    return max(now["RssAnon"], now["VmHWM"] - now["RssShmem"] - now["RssFile"])


@dataclass
class Peak:
    mb: float = 0.0


@contextmanager
def peak_memory(cluster: Cluster) -> Iterator[Peak]:
    """Follows the largest of the backends and workers that start inside the block."""
    earlier = set(cluster.children())
    peak = Peak()
    done = threading.Event()

    def sample() -> None:
        for pid in set(cluster.children()) - earlier:
            # A process may end at any moment.
            with suppress(OSError, KeyError):
                if b"autovacuum" not in Path(f"/proc/{pid}/cmdline").read_bytes():
                    peak.mb = max(peak.mb, peak_private_mb(pid))

    def watch() -> None:
        while not done.wait(0.05):
            sample()

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield peak
    finally:
        done.set()
        watcher.join()
        sample()
