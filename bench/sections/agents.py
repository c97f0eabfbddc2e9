"""How far browsers, systems and bots agree with ua-parser and a public list of crawlers."""

import json
import tarfile
from collections import Counter
from typing import Any

import ua_parser

from tests.support.system import run as run_command

from ..context import Bench
from ..table import Table, at_least

# Intoli's sample of one day's real visits, and Martin Monperrus's list of crawlers.
BROWSERS = ("user-agents@2.1.198", "dist/user-agents.json")
CRAWLERS = ("crawler-user-agents@1.60.0", "crawler-user-agents.json")

# ua-parser tells editions apart, where footfall gives the everyday name.
EDITIONS = ["Mobile", "iOS", "Android", "WebView", "UI/WKWebView", "Touch", "Mini"]
EVERYDAY = {
    "Google": "Google App",
    "Mac OS X": "macOS",
    "Chrome OS": "ChromeOS",
    "Ubuntu": "Linux",
    "Fedora": "Linux",
    "Other": None,
}

RECORD = """
SELECT footfall.record_hit('example.com', '/' || number, user_agent => agent)
FROM unnest(%s::text[]) WITH ORDINALITY AS agents (agent, number)"""
READ = "SELECT substr(path, 2)::int - 1, browser, browser_version, os FROM footfall.hits"


def run(bench: Bench) -> None:
    visits = Counter(visit["userAgent"] for visit in _download(bench, *BROWSERS))
    agents = list(visits)
    crawlers = [agent for kind in _download(bench, *CRAWLERS) for agent in kind["instances"]]
    with bench.empty_database() as db:
        db.execute("SELECT footfall.add_site('example.com')")
        db.execute(RECORD, [agents])
        ours = {agents[number]: found for number, *found in db.rows(READ)}
        caught = db.column(RECORD, [crawlers]).count("bot")

    theirs = {agent: _by_ua_parser(agent) for agent in agents}
    note = f"The browsers are those of {visits.total():,} visits."
    table = Table("User agents", "Agreement on", "User agents", "Of those, differing", note=note)
    for index, name in enumerate(["browser", "browser_version", "os"]):
        alike = [agent for agent in ours if ours[agent][index] == theirs[agent][index]]
        share = 100 * sum(visits[agent] for agent in alike) / visits.total()
        table.add(
            name, len(agents), len(agents) - len(alike), goal=at_least(share, 99, "% of visits")
        )
    table.add("a browser is no bot", len(agents), len(agents) - len(ours))
    table.add("a crawler is a bot", len(crawlers), len(crawlers) - caught)
    bench.show(table)


def _by_ua_parser(agent: str) -> list[str | None]:
    found = ua_parser.parse(agent).with_defaults()
    browser = " ".join(word for word in found.user_agent.family.split() if word not in EDITIONS)
    system = found.os.family
    return [EVERYDAY.get(browser, browser), found.user_agent.major, EVERYDAY.get(system, system)]


def _download(bench: Bench, package: str, path: str) -> Any:
    archive = bench.folder / f"{package.replace('@', '-')}.tgz"
    if not archive.exists():
        run_command(["npm", "pack", "--silent", package], cwd=bench.folder)
    with tarfile.open(archive) as files:
        member = files.extractfile(f"package/{path}")
        assert member is not None
        return json.load(member)
