"""Holds the fixtures that all the tests share."""

import gc
import uuid
from itertools import count

import pytest
from hypothesis import HealthCheck, settings

from support import harness
from support.journals import postgres_alone
from support.lamp_shop import LampShop
from support.sites import Site

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_collection_finish():
    gc.freeze()  # Otherwise each full collection goes through every module and every test again.


@pytest.fixture(scope="session")
def shared_stack():
    with harness.started() as running:
        yield running


@pytest.fixture
def stack(shared_stack):
    """Gives the shared stack with its stand-in model reset. The test fails if the stand-in rejected a request."""
    shared_stack.model.reset()
    yield shared_stack
    assert shared_stack.model.rejected == []


@pytest.fixture(scope="session")
def server():
    """Gives the settings of a Postgres server that has no stack, for the tests of the journal."""
    with postgres_alone() as settings:
        yield settings


@pytest.fixture
def site():
    with Site() as server:
        yield server


@pytest.fixture
def foreign():
    """Gives a second loopback site, which plays an origin that the policy does not allow."""
    with Site() as server:
        yield server


@pytest.fixture
def visit(stack, site):
    """Gives a function that opens a session of the browser service on a page with the given HTML."""
    tabs = []

    def open_tab(html, **settings):
        site.pages["/"] = html
        tabs.append(harness.Tab(stack.browser, f"{site.url}/", [site.url], **settings))
        return tabs[-1]

    yield open_tab
    for tab in tabs:
        tab.close()


@pytest.fixture(scope="module")
def load(shared_stack):
    """Gives a function that loads HTML in a session which the tests share, since opening one takes longer."""
    with Site() as site:
        site.pages["/"] = "start"
        tab, numbers = harness.Tab(shared_stack.browser, f"{site.url}/", [site.url]), count()

        def load_page(page_html):
            path = f"/{next(numbers)}"
            site.pages[path] = page_html
            assert tab.act(goto=path)["outcome"] == "done"
            return tab

        yield load_page
        tab.close()


@pytest.fixture
def database(stack):
    """Gives the URL of a new, empty database. It is dropped afterwards, since Postgres keeps visiting each one."""
    name = f"test_{uuid.uuid4().hex[:8]}"
    stack.sql("postgres", f"CREATE DATABASE {name}")
    yield stack.settings.database_url("postgres", name)
    stack.sql("postgres", f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def shop(stack, database, tmp_path):
    """Gives the lamp shop, registered as a target with its witness."""
    with LampShop(stack, database, tmp_path) as running:
        added = running.register()
        assert added.returncode == 0, added.stderr
        yield running
        stack.agent.delete(f"/v1/targets/{running.name}")


@pytest.fixture(scope="module")
def ungated(shared_stack):
    """Gives a Chromium with no gate. It lasts for one module only, since Playwright holds the event loop meanwhile.

    For the same reason, the shared stack is started first: its set-up needs that loop.
    """
    with harness.bare_chromium() as browser:
        yield browser


@pytest.fixture
def page(ungated):
    with ungated.new_context(viewport={"width": 1280, "height": 720}) as context:
        yield context.new_page()
