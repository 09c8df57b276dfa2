import os
import shutil

import pytest
from hypothesis import settings

from tests.support.commands import Runner
from tests.support.projects import Project
from tests.support.sites import Site

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("seeded")


SLOW_FIXTURES = {"run", "chromium"}


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="leave out the tests that start a process or a browser")


def pytest_collection_modifyitems(config, items):
    if config.getoption("--quick"):
        slow = {item for item in items if SLOW_FIXTURES & set(item.fixturenames) or item.get_closest_marker("slow")}
        config.hook.pytest_deselected(items=list(slow))
        items[:] = [item for item in items if item not in slow]


def program(purpose, *names):
    """The path of a program that some tests need. Without it they skip, except in CI."""
    found = next(filter(None, map(shutil.which, names)), None)
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {purpose}: install {names[-1]}")
    return found


@pytest.fixture
def serve():
    sites = []

    def start(routes, **how):
        sites.append(Site(routes, **how))
        return sites[-1]

    yield start
    for site in sites:
        site.close()


@pytest.fixture
def run(tmp_path):
    runner = Runner(tmp_path)
    yield runner
    runner.close()


@pytest.fixture
def project(run):
    return Project(run)


@pytest.fixture(scope="session")
def chromium():
    return program(
        "Chromium", os.environ.get("WEBCRAWL_BROWSER", "chromium"), "chromium-browser", "google-chrome", "chromium"
    )


@pytest.fixture
def browser(chromium):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
        launched = playwright.chromium.launch(executable_path=chromium, args=flags)
        yield launched
        launched.close()


@pytest.fixture
def offline(browser):
    """Opens a file in Chromium with the network off, and gives the tab."""
    context = browser.new_context(offline=True)

    def open_file(path):
        tab = context.new_page()
        tab.goto(path.as_uri())
        return tab

    return open_file
