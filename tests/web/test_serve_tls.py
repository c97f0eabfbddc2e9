"""TLS from the program to Postgres follows libpq's sslmode."""

import pytest

from support.cluster import Cluster
from support.fronts import serve
from support.system import hand_over, run, server_folder


def certificate(folder, name, subject, *options):
    files = ["-keyout", folder / f"{name}.key", "-out", folder / f"{name}.crt"]
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    run(["openssl", "req", "-x509", *key, "-subj", f"/CN={subject}", *files, *options])
    hand_over(folder / f"{name}.key")


@pytest.fixture(scope="module")
def secure():
    """A cluster whose certificate is for localhost. Each of its roles has one way in."""
    with server_folder() as folder:
        certificate(folder, "root", "root")
        certificate(folder, "other", "other")
        signed = ["-CA", folder / "root.crt", "-CAkey", folder / "root.key"]
        signed += ["-addext", "basicConstraints=CA:FALSE"]
        certificate(folder, "server", "db", *signed, "-addext", "subjectAltName=DNS:localhost")
        certificate(folder, "client", "by_certificate", *signed)
        (folder / "hba.conf").write_text(
            "host all postgres 127.0.0.1/32 trust\n"
            "hostssl all encrypted 127.0.0.1/32 scram-sha-256\n"
            "hostnossl all plain 127.0.0.1/32 scram-sha-256\n"
            "hostssl all by_certificate 127.0.0.1/32 cert\n"
        )
        settings = {
            "ssl": "on",
            "ssl_cert_file": folder / "server.crt",
            "ssl_key_file": folder / "server.key",
            "ssl_ca_file": folder / "root.crt",
            "hba_file": folder / "hba.conf",
        }
        with Cluster(folder, settings) as cluster:
            cluster.admin.execute(
                "CREATE EXTENSION footfall; SELECT footfall.add_site('a.example')"
            )
            for role in ["encrypted", "plain", "by_certificate"]:
                cluster.admin.execute(f"CREATE USER {role} PASSWORD 'pw' IN ROLE footfall_writer")
            yield cluster


@pytest.mark.parametrize(
    ("role", "host", "parameters", "fault"),
    [
        ("encrypted", "localhost", "", None),
        ("plain", "localhost", "", None),
        ("encrypted", "localhost", "sslmode=allow", None),
        ("encrypted", "localhost", "sslmode=disable", "no encryption"),
        ("encrypted", "127.0.0.1", "sslmode=require&channel_binding=require", None),
        ("plain", "localhost", "sslmode=require", "SSL encryption"),
        ("encrypted", "localhost", "sslmode=require&sslrootcert=other.crt", "UnknownIssuer"),
        ("encrypted", "127.0.0.1", "sslmode=verify-ca&sslrootcert=root.crt", None),
        ("encrypted", "127.0.0.1", "sslmode=verify-full&sslrootcert=root.crt", "not valid for"),
        ("encrypted", "localhost", "sslmode=verify-full&sslrootcert=root.crt", None),
        ("encrypted", "localhost", "sslmode=verify-full&sslrootcert=server.crt", None),
        ("encrypted", "localhost", "sslrootcert=system", "UnknownIssuer"),
        ("by_certificate", "localhost", "sslcert=client.crt&sslkey=client.key", None),
    ],
)
def test_sslmode(program, secure, monkeypatch, role, host, parameters, fault):
    monkeypatch.chdir(secure.folder)
    url = f"postgres://{role}:pw@{host}:{secure.port}/postgres?{parameters}"
    with serve(program, url, secure.folder, "--collector-only") as front:
        assert front.beacon("a.example").status == (503 if fault else 200), front.log()
        assert (fault or "listening") in front.log()


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ("sslmode=sometimes", 'unknown sslmode "sometimes"'),
        ("sslmode=verify-full", "needs root certificates"),
        ("sslmode=verify-ca sslrootcert=/missing.crt", "/missing.crt"),
        ("colour=blue", "colour"),
    ],
)
def test_a_faulty_connection_string_is_named(program, scratch, parameters, cause):
    url = f"host=localhost password=hidden {parameters}"
    with pytest.raises(RuntimeError, match=cause) as failure:
        run([program, "serve"], env={"DATABASE_URL": url, "HOME": str(scratch)}, timeout=30)
    assert "hidden" not in str(failure.value)
