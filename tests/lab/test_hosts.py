"""The command's server and the notebook's widget, first alone and then in a real browser."""

import contextlib
import http.client
import json
import os
import re
import socket
import subprocess
import sys
import time
from pathlib import Path
from unittest import mock

import pytest

import gridworld_agents as ga
from gridworld_agents import cli
from gridworld_env import World, load_world

client = pytest.importorskip("websockets.sync.client", reason="the extra `lab` is not installed")
refusals = pytest.importorskip("websockets.exceptions")


@contextlib.contextmanager
def running(*arguments, **options):
    with subprocess.Popen([sys.executable, "-m", *arguments], text=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def host():
    with running("gridworld_agents.cli", "lab", "--no-browser", stdout=subprocess.PIPE) as server:
        yield re.search(r"http://(127\.0\.0\.1:\d+)/", server.stdout.readline())[1]


def fetch(host, path, **headers):
    with contextlib.closing(http.client.HTTPConnection(host, timeout=60)) as connection:
        connection.request("GET", path, headers=headers)
        return connection.getresponse().status


def connect(host, query="", **options):
    options = {"origin": f"http://{host}", "open_timeout": 60} | options
    name, port = host.split(":")
    line = socket.create_connection((name, int(port)))  # Not through any proxy.
    return client.connect(f"ws://{host}/socket?{query}", sock=line, **options)


def ask(page, do, **arguments):
    page.send(json.dumps({"do": do, **arguments}))
    return json.loads(page.recv())["view"]


def test_the_server_answers_only_its_own_page(host):
    assert fetch(host, "/") == fetch(host, "/lab.js", Host="localhost:8000") == 200
    assert fetch(host, "/", Host="example.test") == 403
    assert fetch(host, "/", Origin="http://example.test") == 403
    assert fetch(host, "/../server.py") == 404
    for origin in "http://example.test", "http://127.0.0.1:1", None:
        with pytest.raises(refusals.InvalidStatus, match="403"):
            connect(host, origin=origin)


@pytest.mark.parametrize(
    ("message", "code"),
    [("x" * 200_001, 1009), ("{", 1003), (b"{}", 1003)],
    ids=["long", "broken", "binary"],
)
def test_a_bad_message_closes_the_socket(host, message, code):
    with connect(host) as page:
        page.recv()
        page.send(message)
        with pytest.raises(refusals.ConnectionClosed, match=str(code)):
            page.recv()


def test_a_copied_tab_starts_afresh_and_a_closed_one_waits(host):
    with connect(host) as first:
        key = json.loads(first.recv())["key"]
        ask(first, "show", mode="learn")
        steps = ask(first, "advance", steps=100)["runs"][0]["steps"]
        with connect(host, f"key={key}") as copy:
            assert json.loads(copy.recv())["key"] != key
            assert ask(copy, "look")["mode"] == "build"
    with connect(host, f"key={key}&again") as reloaded:
        reloaded.recv()
        assert ask(reloaded, "look")["runs"][0]["steps"] == steps > 0


def test_the_command_says_why_it_cannot_start(host, capsys, monkeypatch):
    def complaint(*arguments):
        with pytest.raises(SystemExit, match="1"):
            cli.main(["lab", "--no-browser", *arguments])
        return capsys.readouterr().err

    assert "cannot listen on port" in complaint("--port", host.split(":")[1])
    assert "cannot listen on port" in complaint("--port", "70000")
    assert "a built-in world or a world file" in complaint("FrozenLake-v1")
    busy_on_windows = OSError(10048, "Only one usage of each socket address is permitted")
    monkeypatch.setattr(socket, "create_server", mock.Mock(side_effect=busy_on_windows))
    assert "port 8000: Only one usage" in complaint("--port", "8000")
    monkeypatch.delitem(sys.modules, "gridworld_agents.lab.server")
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert 'pip install ".[lab]"' in complaint()


def test_the_widget_holds_the_live_objects():
    class Mine(ga.Sarsa):
        pass

    lab = ga.Lab("cliff", agents=[Mine])
    agent = lab.agent.learn(10)
    lab.world = lab.world.replace(slip=0.1)
    assert (type(agent), lab.agent, lab.rival) == (Mine, agent, None)
    assert agent.env.unwrapped.world == load_world("cliff", slip=0.1)
    lab.choose(ga.DynaQ, planning_steps=3)
    assert lab.agent.planning_steps == 3
    with pytest.raises(TypeError, match="a class of agent"):
        lab.choose(agent)
    lab.close()


# In a browser


@pytest.fixture
def expect(browser):
    from playwright.sync_api import expect

    return expect


@pytest.fixture
def page(window, host):
    """The lab, which must raise no error and fetch nothing from elsewhere."""
    page, faults = window.new_page(), []
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("console", lambda line: line.type == "error" and faults.append(line.text))
    page.on("request", lambda sent: host in sent.url or faults.append(sent.url))
    page.goto(f"http://{host}/")
    page.get_by_text("the start is worth 0.705").wait_for()
    yield page
    assert faults == []


def press(page, *names):
    for name in names:
        page.get_by_role("button", name=name, exact=True).click()


def middle(page, x, y):
    """Of a cell of a 4x3 world, which fills its canvas one way or the other."""
    box = page.locator("canvas").first.bounding_box()
    size = min(box["width"] / 4.2, box["height"] / 3.2, 170)
    across, down = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    return across + (x - 2.5) * size, down - (y - 2) * size


def drag(page, start, end):
    page.mouse.move(*middle(page, *start))
    page.mouse.down()
    page.mouse.move(*middle(page, *end))
    page.mouse.up()


def downloaded(page):
    press(page, "Take it away")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    press(page, "Close")
    return Path(download.value.path()).read_text(encoding="utf-8")


def test_drawing_with_the_mouse_and_the_keyboard(page, expect):
    drag(page, (1, 1), (1, 3))
    expect(page.get_by_text("Backup at (1, 3)")).to_be_visible()
    press(page, "Cliff")
    drag(page, (1, 1), (4, 1))
    press(page, "Wall")
    page.locator("canvas").first.focus()
    for key in "ArrowDown", "Enter", "ArrowRight", "Enter":
        page.keyboard.press(key)
    expect(page.get_by_text("(2, 2) floor, worth")).to_be_attached()
    page.get_by_role("slider", name="Slip").press("Home")
    expect(page.get_by_text("the start is worth 0.880")).to_be_visible()
    assert (
        downloaded(page)
        == World.from_text(" S  .  . +1\n #  .  . -1\n C  C  C  C", slip=0).to_toml()
    )
    for _ in range(5):
        page.keyboard.press("Control+z")
    expect(page.get_by_role("button", name="Undo")).to_be_disabled()
    page.get_by_role("slider", name="Step reward").press("End")
    expect(page.get_by_text("No finite answer")).to_be_visible()


def test_a_files_name_stays_text(page, expect):
    name = "<img src=x onerror=alert(1)>.txt"
    for content, shown in (b"S . +5", "worth 4.900"), (b"S <b>x</b> G", f"{name}: line 1"):
        file = {"name": name, "mimeType": "text/plain", "buffer": content}
        page.locator("input[type=file]").set_input_files(file)
        expect(page.get_by_text(shown)).to_be_visible()
    expect(page.get_by_label("World", exact=True)).to_contain_text(name)
    expect(page.locator("img")).to_have_count(0)


def test_stepping_through_planning(page, expect):
    press(page, "Plan", "Sweep")
    page.mouse.click(*middle(page, 3, 3))
    expect(page.locator("tbody")).to_contain_text("right0.752 = 0.8 × [−0.04 + 1 × 1](4, 3)")
    press(page, "Policy iteration", "All right", "Evaluate")
    expect(page.locator("tr", has_text="policy")).to_contain_text("right")
    page.mouse.click(*middle(page, 3, 3))
    press(page, "Evaluate")
    expect(page.locator("tr", has_text="policy")).to_contain_text("down")
    press(page, "Improve")
    expect(page.get_by_text("changed; values are of policy 1")).to_be_visible()
    expect(page.locator("tr").last).to_be_in_viewport(ratio=0.99)


def test_learning_survives_a_reload_and_stays_in_its_tab(page, window, expect):
    tally = page.locator(".tally")
    press(page, "Learn", "Step")
    expect(page.locator(".update")).to_contain_text("led to")
    epsilon = page.get_by_label("epsilon", exact=True)
    epsilon.fill("5")
    epsilon.press("Enter")
    expect(epsilon).to_have_value("")  # It was refused.
    page.get_by_label("Pace").press("End")
    press(page, "Episode")
    expect(tally).to_contain_text(", 1 episode")
    press(page, "Race", "Run")
    expect(tally).to_contain_text(re.compile(r"\d,\d{3} steps|M steps"))
    page.get_by_label("learning rate").first.fill("0.25")
    page.keyboard.press("Enter")
    press(page, "Stop", "Take it away")
    expect(page.get_by_label("Python")).to_contain_text("agent.learning_rate = 0.25")
    before = tally.inner_text()

    other = window.new_page()
    other.goto(page.url)
    other.get_by_label("World", exact=True).select_option("cliff")
    expect(other.get_by_text("the start is worth −13")).to_be_visible()
    page.reload()
    expect(tally).to_have_text(before)
    expect(page.get_by_label("Rival")).to_have_value("sarsa")


def test_driving_on_a_dark_tablet(page, expect):
    page.set_viewport_size({"width": 768, "height": 1024})
    page.emulate_media(color_scheme="dark")
    press(page, "Drive")
    expect(page.get_by_role("button", name="Move up")).to_be_visible()
    page.get_by_role("slider", name="Slip").click(position={"x": 1, "y": 9})  # Keys go on driving.
    page.keyboard.press("ArrowUp")
    for key in "Up", "Right", "Right", "Right", "Up":
        page.keyboard.press(f"Arrow{key}")
    expect(page.get_by_text("The episode ended with a return of +0.8.")).to_be_visible()
    expect(page.locator(".lab")).to_have_attribute("data-theme", "dark")
    assert page.evaluate("document.documentElement.scrollWidth") == 768


CELLS = [
    "import gridworld_agents as ga\nclass Mine(ga.DynaQ): pass\nlab = ga.Lab(agents=[Mine])\nlab",
    "print('seen', lab.world.settings.slip, lab.agent.steps); lab.agent.learn(40);",
]


@pytest.fixture
def notebook(tmp_path):
    """The address of a notebook in a JupyterLab of its own."""
    pytest.importorskip("jupyterlab", reason="JupyterLab is not installed")
    blank = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    content = {
        "cells": [blank | {"source": source} for source in CELLS],
        "metadata": {"kernelspec": {"name": "python3", "display_name": "Python"}},
        "nbformat": 4,
        "nbformat_minor": 4,
    }
    (tmp_path / "lab.ipynb").write_text(json.dumps(content))
    folders = ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"]
    flags = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", "--log-level=ERROR"]
    flags += ["--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
    flags += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    flags += ["--ServerApp.jpserver_extensions", "jupyter_lsp=False"]  # Its search is slow.
    environment = os.environ | dict.fromkeys(folders, str(tmp_path / "home"))
    with running("jupyterlab", *flags, cwd=tmp_path, env=environment) as server:
        while not list(tmp_path.glob("home/jpserver-*-open.html")):  # Written after the JSON.
            assert server.poll() is None
            time.sleep(0.1)
        info = json.loads(next(tmp_path.glob("home/jpserver-*.json")).read_text())
        yield f"{info['url']}lab/tree/lab.ipynb?token={info['token']}"


def test_the_widget_in_jupyterlab(window, notebook, expect):
    page = window.new_page()
    page.goto(notebook)
    page.get_by_text("| Idle").wait_for()
    cells = page.locator(".jp-Cell .cm-content")
    cells.first.press("Control+Enter")
    expect(page.get_by_text("the start is worth 0.705")).to_be_visible()
    page.get_by_role("slider", name="Slip").press("Home")
    press(page, "Drive")
    expect(page.get_by_label("Agent", exact=True)).to_have_value("Mine")
    for key in "ArrowUp", "ArrowDown", "ArrowUp":  # Keys with which JupyterLab leaves a cell.
        page.keyboard.press(key)
    expect(page.locator(".tally")).to_contain_text("3 steps")
    cells.last.press("Control+Enter")
    expect(page.get_by_text("seen 0.0 3")).to_be_attached()
    expect(page.locator(".tally")).to_contain_text("43 steps")
