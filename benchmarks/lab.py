"""How soon the lab redraws after an edit and answers Stop, and how fast it trains, in Chromium."""

import shutil
import statistics
import subprocess
import sys

from playwright.sync_api import Page, sync_playwright

from gridworld_env import maze

EDITS = 40
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
# From moving a slider to the frame after the one that draws its answer.
EDIT = """async () => {
  const slider = document.querySelector("input[type=range][aria-label=Slip]");
  const answer = [...document.querySelectorAll(".board:not([hidden]) .summary")].at(-1);
  const began = performance.now();
  slider.valueAsNumber = 1 + (slider.valueAsNumber % 20);
  slider.dispatchEvent(new Event("input"));
  await new Promise((done) => new MutationObserver(done).observe(answer, { childList: true }));
  await new Promise((done) => setTimeout(done));
  return performance.now() - began;
}"""
STOP = """async () => {
  const began = performance.now();
  document.querySelector("button[title=Stop]").click();
  while (!document.querySelector("button[title=Run]")) await new Promise(requestAnimationFrame);
  return performance.now() - began;
}"""


def time_edits(page: Page, title: str) -> None:
    times = [page.evaluate(EDIT) for _ in range(EDITS)]
    print(f"{title}: median {statistics.median(times):.0f} ms, worst {max(times):.0f} ms")


def measure(page: Page) -> None:
    page.get_by_text("the start is worth").wait_for()
    world = maze(20, 20, walls=0.2, seed=1, slip=0.2).to_toml().encode()
    file = {"name": "field.toml", "mimeType": "text/plain", "buffer": world}
    page.locator("input[type=file]").set_input_files(file)
    page.get_by_role("option", name="field.toml").wait_for(state="attached")
    time_edits(page, "An edit of a 20x20 world, just after starting")
    page.get_by_role("button", name="Learn").click()
    page.get_by_label("Pace").press("End")
    page.get_by_role("button", name="Run").click()
    page.get_by_text("M steps/s").wait_for()
    page.wait_for_timeout(3000)
    print("Q-learning at full speed:", page.locator(".pace output").inner_text())
    time_edits(page, "An edit at full speed")
    print(f"Stop: {page.evaluate(STOP):.0f} ms")
    page.get_by_role("button", name="Build").click()
    page.get_by_text("Backup at").wait_for()
    time_edits(page, "An edit with nothing running")


def main() -> None:
    command = [sys.executable, "-m", "gridworld_agents.cli", "lab", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            with sync_playwright() as tools:
                browser = tools.chromium.launch(
                    executable_path=shutil.which("chromium"), args=QUIET
                )
                page = browser.new_page(viewport={"width": 1366, "height": 768})
                page.set_default_timeout(120_000)
                page.goto(server.stdout.readline().split()[-1])
                measure(page)
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
