"""Headless Chromium, installed with apt-get if it is missing and the tests run as root."""

import os
import shutil
import subprocess

import pytest

from evalgit.base.files import locked

_QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def find_chromium(environment):
    def on_path():
        names = ("chromium", "chromium-browser", "google-chrome")
        return next(filter(None, (shutil.which(n, path=environment["PATH"]) for n in names)), None)

    if os.geteuid() == 0 and os.path.isdir("/etc/apt"):
        # Look under the lock too: another worker's install may be half done.
        with locked("/etc/apt"):
            if not on_path():
                quiet = {**environment, "DEBIAN_FRONTEND": "noninteractive"}
                for words in (["update"], ["install", "-y", "--no-install-recommends", "chromium"]):
                    apt = ["apt-get", "-q", "-o", "DPkg::Lock::Timeout=300", *words]
                    subprocess.run(apt, env=quiet, check=True)
    return on_path() or pytest.fail("the dashboard's tests need chromium on PATH")


@pytest.fixture(scope="module")
def chromium(outer_environment, tmp_path_factory):
    """One for a module, since Playwright keeps an event loop running while it lives."""
    from playwright.sync_api import sync_playwright

    environment = {"HOME": str(tmp_path_factory.mktemp("browser")), "PATH": "/usr/bin:/bin"}
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=find_chromium(outer_environment), args=_QUIET, env=environment
        )
        yield browser
        browser.close()


@pytest.fixture
def visit(chromium):
    """Opens a file offline. Any other request, script error or policy breach fails the test."""
    context = chromium.new_context(offline=True, viewport={"width": 1120, "height": 760})
    faults = []

    def open_page(path):
        page, address = context.new_page(), path.as_uri()
        page.on("request", lambda request: request.url == address or faults.append(request.url))
        page.on("pageerror", faults.append)
        page.on("console", lambda message: faults.append(message.text))
        page.goto(address)
        return page

    yield open_page
    context.close()
    assert not faults
