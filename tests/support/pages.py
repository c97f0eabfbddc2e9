"""The dashboard's pages in Chromium, and what users do on them."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from playwright.sync_api import Browser, ConsoleMessage, Locator, Page, expect

from .dashboard import User
from .fronts import Front

expect.set_options(timeout=20_000)
MARKUP = "<img src=x onerror=alert(1)>"


@contextmanager
def watched_pages(browser: Browser, front: Front) -> Iterator[Callable[..., Page]]:
    """Opens pages, and fails the test if one throws, breaks its policy or loads from elsewhere."""
    faults: list[object] = []

    def note(message: ConsoleMessage) -> None:
        if message.type == "error" and "Failed to load resource" not in message.text:
            faults.append(message.text)

    def open_page(user: User | None = None, **options: Any) -> Page:
        page = stack.enter_context(browser.new_context(base_url=front.url, **options)).new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog.message))
        page.on("console", note)
        page.on(
            "request",
            lambda sent: None if sent.url.startswith(front.url) else faults.append(sent.url),
        )
        if user:
            name, value = user.cookie.split("=")
            page.context.add_cookies([{"name": name, "value": value, "url": front.url}])
        return page

    with ExitStack() as stack:
        yield open_page
    assert not faults


def press(scope: Page | Locator, name: str, role: Any = "button") -> None:
    scope.get_by_role(role, name=name, exact=True).click()


def fill(scope: Page | Locator, fields: dict[str, str]) -> None:
    for label, text in fields.items():
        scope.get_by_label(label, exact=True).fill(text)


def stat(page: Page, label: str) -> Locator:
    return page.locator(".stat", has=page.get_by_text(label, exact=True)).locator("strong")


def column(scope: Page | Locator, table: str, number: int) -> Locator:
    return scope.get_by_role("table", name=table, exact=True).locator(f"td:nth-child({number})")
