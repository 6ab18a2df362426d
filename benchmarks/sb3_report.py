"""The tables and the figure of the Stable-Baselines3 benchmark."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import gridworld_agents as ga
from gridworld_agents import NeuralQLearning
from gridworld_agents.experiments import Scorer
from gridworld_env.sources import make_env

DRAWN = ("NeuralQLearning", "NeuralReinforce", "QLearning", "ModelBased")
GAP_TICKS = (0, 0.05, 0.1, 0.3, 1, 3, 10)
TIE = 1e-9


def final_gaps(runs: pd.DataFrame, steps: dict[str, int]) -> str:
    summary = ga.summarize(runs, "gap", by=["agent", "world"])
    seconds = ga.summarize(runs, "seconds", by=["agent", "world"])["mean"]
    columns = {}
    for world, rows in summary.assign(seconds=seconds).set_index("agent").groupby("world"):
        columns[f"{_short(world)}, {steps[world]:,} steps"] = rows.apply(_interval, axis=1)
        columns[f"seconds on {_short(world)}"] = rows["seconds"].map(_figure)
    heading = f"Exact gap, as the mean of {summary['seeds'].max()} seeds (95% bootstrap interval):"
    return _table(heading, pd.DataFrame(columns).reset_index())


def times_to_match(theirs: pd.DataFrame, neural: pd.DataFrame) -> str:
    """We match a peer at the checkpoint from which our mean gap stays at or below its last one."""
    curves, rows = _mean_curves(neural), []
    for (world, peer), curve in _mean_curves(theirs).items():
        gap, seconds = curve.iloc[-1]
        reached = _stays_within(curve, gap)["seconds"]
        row = {"world": _short(world), "peer": peer, "its gap": _figure(gap)}
        row["its seconds (there since)"] = f"{_figure(seconds)} ({_figure(reached)})"
        for agent in neural["agent"].unique():
            match = _stays_within(curves[world, agent], gap)
            row[agent] = f"not by {neural['step'][neural['world'] == world].max():,} steps"
            if match is not None:
                ratios = f"{seconds / match['seconds']:,.0f}x ({reached / match['seconds']:,.0f}x)"
                row[agent] = f"{match.name:,} steps, {_figure(match['seconds'])} s: {ratios}"
        rows.append(row)
    heading = (
        "Time until our mean gap stays at or below the peer's final one, and how many times less "
        "that is than the peer's whole run (than the peer took to settle at that gap):"
    )
    return _table(heading, pd.DataFrame(rows))


def q_errors(theirs: pd.DataFrame, steps: dict[str, int], seeds: range) -> str:
    columns = {}
    for world, length in steps.items():
        finals = theirs[(theirs["world"] == world) & (theirs["step"] == length)].dropna(subset="q")
        tables = list(finals[["agent", "seed", "q"]].itertuples(index=False))
        for cls in NeuralQLearning, ga.QLearning:
            tables += [(cls.__name__, s, cls(world, seed=s).learn(length).q) for s in seeds]
        scorer, frame = Scorer(world), pd.DataFrame(tables, columns=["agent", "seed", "q"])
        grid = make_env(world).unwrapped.world
        floor = ~(grid.walls | grid.exits).ravel()
        errors = np.array(frame.pop("q").tolist())[:, floor] - scorer.solution.q[floor]
        frame = frame.assign(step=length, error=np.sqrt(np.mean(errors**2, axis=(1, 2))))
        summary = ga.summarize(frame, "error").set_index("agent")
        columns[_short(world)] = summary.apply(_interval, axis=1)
    heading = "Root mean square error of the final q-values, over all floor cells and actions:"
    return _table(heading, pd.DataFrame(columns).reset_index())


def peer_wins(theirs: pd.DataFrame, ours: pd.DataFrame) -> str:
    our_curves, lines = _mean_curves(ours), []
    for (world, peer), curve in _mean_curves(theirs).items():
        beaten = [
            agent
            for (where, agent), own in our_curves.items()
            if where == world and own["gap"].iloc[-1] > curve["gap"].iloc[-1] + TIE
        ]
        if beaten:
            lines.append(f"- {_short(world)}: {peer} beats {', '.join(beaten)}")
    heading = "Where a peer has the lower mean gap at equal steps:"
    return "\n".join([heading, "", *(lines or ["- nowhere"])])


def draw(theirs: pd.DataFrame, ours: pd.DataFrame, path: Path) -> None:
    """Gap against steps and against seconds, with a column for each world."""
    worlds = pd.concat([ours, theirs]).groupby("world", sort=False)
    figure = Figure((5 * len(worlds) + 2, 8), layout="constrained")
    panels = figure.subplots(2, len(worlds), squeeze=False)
    for (world, runs), column in zip(worlds, panels.T, strict=True):
        for x, ax in zip(("step", "seconds"), column, strict=True):
            ga.plots.learning_curves(runs, "gap", x, ax, by="agent", title=_short(world))
            ax.set_xscale("log")
            ax.set_yscale("symlog", linthresh=0.1)
            ax.set_yticks(GAP_TICKS, map(str, GAP_TICKS))
            ax.set_ylim(-0.005, 1.2 * runs["gap"].max())
            if ax is not panels[0, -1]:
                ax.get_legend().remove()
    path.parent.mkdir(parents=True, exist_ok=True)
    ga.plots.save(figure, path)


def _mean_curves(runs: pd.DataFrame) -> dict[tuple[str, str], pd.DataFrame]:
    """The mean gap and seconds at each step, by world and agent."""
    return {
        (world, agent): group.groupby("step")[["gap", "seconds"]].mean()
        for world, of_world in runs.groupby("world", sort=False)
        for agent, group in of_world.groupby("agent", sort=False)
    }


def _stays_within(curve: pd.DataFrame, gap: float) -> pd.Series | None:
    worst_from_here = curve["gap"][::-1].cummax()[::-1]
    within = curve[worst_from_here <= gap + TIE]
    return within.iloc[0] if len(within) else None


def _short(world: str) -> str:
    return world.removeprefix("GridWorld-").removesuffix("-v0")


def _figure(number: float) -> str:
    return np.format_float_positional(round(number, 6) + 0.0, 2, fractional=False, trim="-")


def _interval(row: pd.Series) -> str:
    return f"{_figure(row['mean'])} ({_figure(row['mean_low'])} to {_figure(row['mean_high'])})"


def _table(heading: str, frame: pd.DataFrame) -> str:
    rows = [frame.columns, ["---"] * frame.shape[1], *frame.to_numpy()]
    return "\n".join([heading, "", *(f"| {' | '.join(row)} |" for row in rows)])
