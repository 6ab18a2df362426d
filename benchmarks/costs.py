"""Time and memory of commands, and each agent's speed: `python -m benchmarks.costs [PART ...]`.

Each command runs in a new process, and its figures are that whole process's wall-clock time and
peak memory. "Cold" has an empty compile cache. The others are the best of two runs. An agent's
rate is with its default settings, and leaves out compiling. Needs Linux and Git's history.
"""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import gridworld_agents as ga
from gridworld_env import make_env, maze

from .harness import (
    COLUMNS,
    Comparison,
    best_seconds,
    now_and_released,
    print_head,
    print_row,
    release_variables,
)

try:
    from gridworld_agents.planning.kernels import eagerly
except ImportError:  # The release always compiles its planners.
    from contextlib import nullcontext as eagerly

GRIDWORLD = (sys.executable, "-P", "-m", "gridworld_agents.cli")
SIDES = (200, 632)  # The second has ten times the cells.
SIZED_COMMANDS = {
    "solve a maze of 200x200": "solve {maze}",
    "the same, with a figure": "solve {maze} --plot values.png",
    "train on it for 1,000,000 steps, score and save": "train {maze} --steps {steps} --save a.npz",
    "replay a log of 1,000,000 rows": "replay {log} --agent q-learning",
    "compare 1,000 runs of 1,000 steps": "compare --agent q-learning --seeds {runs} --steps 1000",
}
TRAININGS = {
    "4x3, Gymnasium engine": ("4x3", "gymnasium", 20_000),
    "4x3": ("4x3", "compiled", 1_000_000),
    "Taxi": ("Taxi-v4", "compiled", 1_000_000),
    "200x200 maze": ("maze", "compiled", 1_000_000),
}
SHORTER = {
    "DQN": 50,
    "Neural": 5,
    "Dyna": 3,
    "Prioritized": 5,
}  # By how a slow agent's name begins.


def cost(command: str, folder: str, **variables: str) -> tuple[float, float]:
    """The seconds and the megabytes of one run of a `gridworld` command."""
    began = time.perf_counter()
    arguments, environment = [*GRIDWORLD, *command.split()], os.environ | variables
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    process = subprocess.Popen(arguments, cwd=folder, env=environment, **quiet)
    # The kernel's own figure for a child would start from this process's size.
    status, peak = Path(f"/proc/{process.pid}/status"), 0
    while process.poll() is None:
        lines = [line for line in status.read_text().splitlines() if line.startswith("VmHWM")]
        peak = int(lines[0].split()[1]) if lines else peak
        time.sleep(0.005)
    if process.returncode:
        raise RuntimeError(f"gridworld {command} failed: {process.stderr.read()}")
    return time.perf_counter() - began, peak / 1024


def shown(*costs: tuple[float, float]) -> str:
    seconds, megabytes = min(costs)
    return f"{seconds:.2f} s, {megabytes:,.0f} MB"


def warm(command: str, folder: str) -> str:
    return shown(cost(command, folder), cost(command, folder))


def write_maze(side: int, folder: str) -> str:
    name = f"maze-{side}.toml"
    Path(folder, name).write_text(maze(side, side, walls=0.2, gamma=0.99).to_toml())
    return name


def cold(folder: str) -> None:
    print_head(*COLUMNS)
    for command, target in ("compare", 2), ("solve", 4), ("lecture", 4):
        seconds = []
        for variables in {}, release_variables():
            cost("--help", folder, **variables)  # Python's own bytecode is not what is meant.
            cache = tempfile.mkdtemp(dir=folder)
            seconds.append(cost(command, folder, NUMBA_CACHE_DIR=cache, **variables)[0])
        work = f"`gridworld {command}`, cold"
        print_row(*Comparison(work, "the release", *seconds, must_reach=target).cells())


def start_up(folder: str) -> None:
    print_head("command", "cost", "limit")
    print_row("`gridworld --help`", warm("--help", folder), "0.5 s")
    print_row("`gridworld compare`", warm("compare", folder), "5 s")
    for command in ("solve", "train", "thresholds", "lecture"):
        print_row(f"`gridworld {command}`", warm(command, folder), "")
    largest = warm(f"solve {write_maze(1000, folder)}", folder)
    print_row("`gridworld solve`, a maze of 1000x1000", largest, "1,500 MB")


def growth(folder: str) -> None:
    sizes = []
    for side, factor in zip(SIDES, (1, 10), strict=True):
        log, steps = f"log-{factor}.csv", factor * 10**6
        ga.write_log(ga.QLearning("four-rooms", seed=0), Path(folder, log), steps)
        size = {"maze": write_maze(side, folder), "steps": steps, "runs": factor * 1000}
        sizes.append(size | {"log": f"{log} four-rooms"})
    print_head("job", "cost", "at ten times the size")
    for job, command in SIZED_COMMANDS.items():
        print_row(job, *(warm(command.format(**size), folder) for size in sizes))


def rates(names: list[str]) -> dict[str, list[float]]:
    """Millions of steps a second, for those of these agents that exist, in each of `TRAININGS`."""
    envs = {name: make_env(name) for name in ("4x3", "Taxi-v4")}
    envs["maze"] = make_env(maze(200, 200, walls=0.2, gamma=0.99))

    def rate(cls: type[ga.Agent], source: str, engine: str, steps: int) -> float:
        settings = {"policy": "random"} if issubclass(cls, ga.PredictionAgent) else {}
        make = partial(cls, envs[source], seed=0, engine=engine, **settings)
        steps //= next((n for start, n in SHORTER.items() if cls.__name__.startswith(start)), 1)
        with eagerly():
            make().learn(0).learn(steps // 100)
        return steps / best_seconds(lambda: make().learn(steps), 2) / 1e6

    return {
        name: [rate(getattr(ga, name), *training) for training in TRAININGS.values()]
        for name in names
        if hasattr(ga, name)
    }


def agents(_: str) -> None:
    now, released = now_and_released(rates, [cls.__name__ for cls in ga.AGENTS.values()])
    print_head("M steps/s (times the release's)", *TRAININGS)
    for name, row in now.items():
        cells = [f"{rate:.3g}" for rate in row]
        for i, before in enumerate(released.get(name, [])):
            cells[i] += f" ({row[i] / before:.1f}x)"
        print_row(name, *cells)


PARTS = {part.__name__: part for part in (cold, start_up, growth, agents)}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(PARTS):
        sys.exit(f"no part is named {', '.join(unknown)}; choose from {', '.join(PARTS)}")
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[1:] or PARTS:
            PARTS[name](scratch)
