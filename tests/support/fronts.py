"""The two HTTP fronts: `footfall serve`, and PostgREST behind nginx as pgrx-config/ has them."""

import base64
import hmac
import http.client
import json
import os
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .database import Database
from .system import ROOT, free_port, running, tool, wait_for

CONFIG = ROOT / "pgrx-config"
JWT_SECRET = "a secret for tests that is long enough"
FIREFOX = "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"
CHROME = (
    "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) "
    "Chrome/140.0.0.0 Safari/537.36"
)
Headers = Mapping[str, str]


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def json(self) -> Any:
        return json.loads(self.body)

    @property
    def outcome(self) -> tuple[int, Any]:
        return self.status, self.json()


@dataclass
class Front:
    port: int
    log_file: Path
    process: "subprocess.Popen[bytes]"

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def log(self) -> str:
        return self.log_file.read_text(errors="replace")

    def get(self, path: str, headers: Headers | None = None) -> Answer:
        return self.request("GET", path, None, headers)

    def post(self, path: str, body: object, headers: Headers | None = None) -> Answer:
        """Posts bytes as they are and anything else as JSON, in the manner of sendBeacon."""
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        plain = {"Content-Type": "text/plain;charset=UTF-8"}
        return self.request("POST", path, data, {**plain, **(headers or {})})

    def beacon(self, site: str, headers: Headers | None = None, **fields: object) -> Answer:
        return self.post("/rpc/beacon", {"site": site, "url": "/", **fields}, headers)

    def request(
        self, method: str, path: str, body: bytes | None = None, headers: Headers | None = None
    ) -> Answer:
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as client:
            client.request(method, path, body, {"User-Agent": FIREFOX, **(headers or {})})
            response = client.getresponse()
            return Answer(response.status, response.headers, response.read())


@contextmanager
def serve(
    program: Path, database_url: str, folder: Path, *arguments: str, **variables: str
) -> Iterator[Front]:
    port = free_port()
    log = folder / f"serve-{port}.log"
    command = [str(program), "serve", "--listen", f"127.0.0.1:{port}", *arguments]
    environment = {"DATABASE_URL": database_url, "HOME": str(folder), "RUST_BACKTRACE": "1"}
    with running(command, log, port, env=environment | variables) as process:
        front = Front(port, log, process)
        wait_for(lambda: process.poll() is not None or "listening on" in front.log(), "the server")
        yield front


@contextmanager
def postgrest(db: Database, folder: Path) -> Iterator[Front]:
    """PostgREST alone, with no proxy in front."""
    if not db.rows("SELECT FROM pg_roles WHERE rolname = 'footfall_postgrest'"):
        db.execute((CONFIG / "postgrest.sql").read_text())
    port = free_port()
    log = folder / f"postgrest-{port}.log"
    environment = {
        "PGRST_DB_URI": db.url_for("footfall_postgrest"),
        "PGRST_SERVER_PORT": str(port),
        "PGRST_JWT_SECRET": JWT_SECRET,
    }
    command = [tool("postgrest"), str(CONFIG / "postgrest.conf")]
    with running(command, log, port, env=environment) as process:
        front = Front(port, log, process)
        wait_for(lambda: front.get("/rpc/tracker").status == 200, "PostgREST's schema cache")
        yield front


@contextmanager
def nginx(upstream: Front, folder: Path, changes: Headers | None = None) -> Iterator[Front]:
    """nginx with the shipped file, changed only in its ports and in `changes`."""
    port = free_port()
    site = (CONFIG / "nginx.conf").read_text()
    ports = {"listen 80;": f"listen 127.0.0.1:{port};", ":3000;": f":{upstream.port};"}
    for old, new in {**ports, **(changes or {})}.items():
        assert old in site, old
        site = site.replace(old, new)
    log = folder / f"nginx-{port}.log"
    kinds = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
    temporary = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
    main = folder / f"nginx-{port}.conf"
    # Debian's own nginx.conf turns both logs on, and so does this.
    main.write_text(
        f"daemon off; pid {main}.pid; error_log {log}; events {{}}\n"
        f"http {{ access_log {log}; {temporary}\n{site}}}"
    )
    command = [tool("nginx"), "-e", os.devnull, "-c", str(main)]
    with running(command, log, port) as process:
        yield Front(port, log, process)


def bearer(role: str, secret: str = JWT_SECRET, **claims: object) -> dict[str, str]:
    """The headers of a JSON request under a JWT role."""

    def encoded(data: bytes) -> bytes:
        return base64.urlsafe_b64encode(data).rstrip(b"=")

    parts = [{"alg": "HS256", "typ": "JWT"}, {"role": role, **claims}]
    signed = b".".join(encoded(json.dumps(part).encode()) for part in parts)
    token = signed + b"." + encoded(hmac.digest(secret.encode(), signed, "sha256"))
    return {"Authorization": f"Bearer {token.decode()}", "Content-Type": "application/json"}


def writer_url(db: Database) -> str:
    """The database, for a role with the least that `footfall serve --collector-only` needs."""
    if not db.rows("SELECT FROM pg_roles WHERE rolname = 'collector'"):
        db.execute("CREATE ROLE collector LOGIN IN ROLE footfall_writer")
    return db.url_for("collector")
