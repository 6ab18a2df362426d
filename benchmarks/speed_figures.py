"""The CPU time of figures and animations, written to files."""

import tempfile
import time
from pathlib import Path

from matplotlib import pyplot

import gridworld_agents as ga
from gridworld_agents import plots
from gridworld_env import maze


def seconds(work, *arguments):
    """The best of three, which leaves out loading and compiling."""
    times = []
    for _ in range(3):
        began = time.process_time()
        work(*arguments)
        times.append(time.process_time() - began)
        pyplot.close("all")
    return min(times)


def main():
    pyplot.switch_backend("agg")
    sources = {name: name for name in ("4x3", "four-rooms", "gambler", "blackjack")}
    sources |= {f"maze {size}": maze(size, size, seed=0) for size in (31, 301)}
    with tempfile.TemporaryDirectory() as folder:

        def figure(best):
            plots.save(plots.values(best), Path(folder, "a.png"))

        def film(source):
            plots.animate_value_iteration(source, sweeps=10).save(Path(folder, "a.gif"))

        print(f"{'':12}{'values, PNG':>14}{'11 frames, GIF':>16}")
        for name, source in sources.items():
            still = seconds(figure, ga.value_iteration(source))
            print(f"{name:12}{still:12.2f} s{seconds(film, source):14.2f} s")


if __name__ == "__main__":
    main()
