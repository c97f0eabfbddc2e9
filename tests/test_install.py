"""Outside the checkout, from each package and from git, footfall installs and counts a hit."""

import os
import shutil

import pytest

from support.cluster import copy_postgres, postgres_folder
from support.fronts import serve
from support.system import ROOT, run

pytestmark = pytest.mark.release


@pytest.fixture
def postgres(scratch):
    return copy_postgres(scratch, extension=False)


@pytest.fixture
def counts_a_hit(new_cluster, postgres, scratch):
    def check(program):
        db = new_cluster(postgres=postgres).create_database()
        token = db.value("SELECT footfall.add_site('example.com')")
        with serve(program, db.url, scratch) as front:
            assert front.beacon(token, url="/installed").outcome == (200, "recorded")
            assert b"sendBeacon" in front.get("/tracker.js").body
            assert b"<script" in front.get("/").body
        assert db.rows("SELECT path, pageviews FROM footfall.page_daily") == [("/installed", 1)]

    assert not list(postgres.rglob("footfall*"))
    return check


def package(pattern):
    (found,) = (ROOT / "target/package").glob(pattern)
    return found


def test_from_the_debs(postgres, counts_a_hit):
    """They are unpacked over a copy of Debian's Postgres, since dpkg would change the system."""
    extension, program = package("postgresql-15-footfall_*.deb"), package("footfall_*.deb")
    for deb in (extension, program):
        run(["dpkg-deb", "--extract", deb, postgres])
    assert "postgresql-15, libc6" in run(["dpkg-deb", "--field", extension, "Depends"])
    unit = (postgres / "lib/systemd/system/footfall.service").read_text()
    assert "ExecStart=/usr/bin/footfall serve" in unit
    counts_a_hit(postgres / "usr/bin/footfall")


def test_from_the_tarball(postgres, counts_a_hit, tmp_path):
    run(["tar", "-xzf", package("footfall-*-pg15-*.tar.gz"), "--strip-components=1"], cwd=tmp_path)
    shutil.copy(tmp_path / "lib/footfall.so", postgres_folder(postgres, "pkglibdir"))
    scripts = postgres_folder(postgres, "sharedir") / "extension"
    shutil.copytree(tmp_path / "extension", scripts, dirs_exist_ok=True)
    counts_a_hit(tmp_path / "bin/footfall")


@pytest.mark.timeout(2400)
def test_from_a_git_url(postgres, counts_a_hit, scratch):
    clone = scratch / "clone"
    run(["git", "clone", f"file://{ROOT}", clone])
    # Only other people's crates are reused; cargo builds ours again for the new path.
    shutil.copytree(ROOT / "target/release", clone / "target/release")
    outside_make = {name: value for name, value in os.environ.items() if "MAKE" not in name}
    run(["make", "install", f"PG_CONFIG={postgres}/bin/pg_config"], cwd=clone, env=outside_make)
    program = shutil.move(clone / "target/release/footfall", scratch)
    shutil.rmtree(clone)
    counts_a_hit(program)
