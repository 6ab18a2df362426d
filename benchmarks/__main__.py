"""Measure our speed beside the peers': `python -m benchmarks [NAME ...]`."""

import argparse
import importlib

from .harness import HEADER

NAMES = ("environment", "vector", "learning", "sweeps", "planning")

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(NAMES)}; default all")
names = parser.parse_args().names or NAMES
if unknown := set(names) - set(NAMES):
    parser.error(f"no benchmark is named {', '.join(unknown)}; choose from {', '.join(NAMES)}")

print(HEADER)
for name in names:
    for comparison in importlib.import_module(f"benchmarks.speed_{name}").measure():
        print(comparison.row(), flush=True)
