"""The tables and figures of the Stable-Baselines3 benchmark."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

import gridworld_agents as ga

from .harness import print_head, print_row
from .intervals import interval, rounded


def report(alike: pd.DataFrame, best: pd.DataFrame, folder: Path) -> None:
    by = ["algorithm", "agent"]
    print_table(pd.DataFrame({name: finals(alike, name, by) for name in ("gap", "regret")}))
    table = finals(best, "scaled_gap", ["agent", "world"]).unstack(sort=False)
    seconds = best[best["step"] == best["step"].max()].groupby("agent", observed=True)
    for title, column in {"through `step`": "seconds", "compiled": "compiled_seconds"}.items():
        table[f"seconds {title}"] = seconds[column].mean().dropna().map(rounded)
    print_table(table.fillna(""))
    folder.mkdir(parents=True, exist_ok=True)
    draw(alike, "algorithm", [("gap", "step"), ("regret", "step")], folder / "sb3-alike.png")
    draw(best, "world", [("scaled_gap", "step"), ("scaled_gap", "seconds")], folder / "sb3.png")


def finals(runs: pd.DataFrame, measure: str, by: list[str]) -> pd.Series:
    return ga.summarize(runs, measure, by=by).set_index(by).apply(interval, axis=1)


def print_table(table: pd.DataFrame) -> None:
    table = table.reset_index()
    print_head(*table)
    for row in table.to_numpy():
        print_row(*row)


def draw(runs: pd.DataFrame, by: str, rows: list[tuple[str, str]], path: Path) -> None:
    """A column for each value of `by`, and a row for each pair of a y and an x."""
    columns = runs.groupby(by, sort=False, observed=True)
    figure = Figure((4.5 * len(columns) + 1.5, 7), layout="constrained")
    panels = figure.subplots(len(rows), len(columns), squeeze=False)
    for (title, part), column in zip(columns, panels.T, strict=True):
        for (y, x), ax in zip(rows, column, strict=True):
            ga.plots.learning_curves(part.drop(columns=by), y, x, ax, by="agent", title=title)
            if x == "seconds":
                ax.set(xscale="log", xlabel="CPU seconds, all through step")
            (legend := ax.get_legend()).remove()
    labels = [text.get_text() for text in legend.get_texts()]
    figure.legend(legend.legend_handles, labels, loc="outside upper center", ncols=len(labels))
    figure.savefig(path, dpi=100)
