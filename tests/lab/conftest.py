import json
import os
import shutil

import pytest

from gridworld_agents.lab import frames, warming
from gridworld_agents.lab.session import Session
from gridworld_env import World, load_world

PATIENCE = 90_000  # Milliseconds. A cold compiler on a busy machine is slow.
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


class Page:
    """Talks to a session as the page does."""

    def __init__(self, world="4x3", **more):
        name = world if isinstance(world, str) else "mine"
        self.session = Session(load_world(world), name, **more)
        self.do("look")

    def reply(self, do, **arguments):
        self.last = json.loads(self.session.answer({"do": do, **arguments}))
        self.view = self.last["view"]
        return self.last

    def do(self, do, **arguments):
        assert self.reply(do, **arguments).get("error") is None
        return self.view

    def train(self, steps):
        end = self.session.runs[0].agent.steps + steps
        while (left := end - min(run.agent.steps for run in self.session.runs)) > 0:
            self.do("advance", steps=min(left, frames.SEEN))  # So that nothing is compiled.
        return self.view["runs"]

    def holds(self, text, **settings):
        return self.session.world == World.from_text(text, **settings)


@pytest.fixture(autouse=True)
def no_warming(monkeypatch):
    monkeypatch.setattr(warming, "warm_planners", lambda: None)


@pytest.fixture
def open_lab():
    return Page


@pytest.fixture
def lab():
    return Page()


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
    names = os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome"
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        pytest.skip("there is no browser: install Chromium, or set CHROMIUM to its path")
    api.expect.set_options(timeout=PATIENCE)
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=[*QUIET, "--disable-gpu"])


@pytest.fixture
def window(browser):
    """A browser on a laptop."""
    context = browser.new_context(viewport={"width": 1366, "height": 768})
    context.set_default_timeout(PATIENCE)
    yield context
    context.close()
