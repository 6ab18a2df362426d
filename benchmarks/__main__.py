"""Measure everything, beside the peers: `python -m benchmarks [NAME ...]`."""

import argparse
import importlib
import subprocess
import sys

from .harness import COLUMNS, print_head, print_row

# Each of these is in speed_NAME.py, and adds rows to one table.
RATIOS = ("environment", "mdps", "vector", "learning", "neural", "sweeps", "planning")
# Each of these prints its own tables.
REPORTS = (
    *("costs", "speed_recordings", "speed_figures", "lab"),
    *("quality", "sb3", "known_results", "cartpole"),
)
NAMES = RATIOS + REPORTS

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(NAMES)}")
    names = parser.parse_args().names or NAMES
    if unknown := set(names) - set(NAMES):
        parser.error(f"no benchmark is named {', '.join(unknown)}; choose from {', '.join(NAMES)}")

    if ratios := [name for name in names if name in RATIOS]:
        print_head(*COLUMNS)
    for name in ratios:
        for comparison in importlib.import_module(f"benchmarks.speed_{name}").measure():
            print_row(*comparison.cells())
    for name in names:
        if name in REPORTS:
            print(flush=True)
            subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
