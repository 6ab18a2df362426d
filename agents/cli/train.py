"""`gridworld train`"""

import contextlib
import copy
import dataclasses
import functools
import math
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from rich.console import Console
from rich.progress import Progress

from gridworld_env import as_mdp
from gridworld_env.inspection import time_limit, why_not_plannable

from .. import plots
from ..learners.presets import tuned
from ..recordings.traces import CONVENTIONS, Together, Tracer, Update, exit_convention
from ..recordings.watching import logging_to
from ..scoring import Scorer
from ..training.agent import Agent
from ..training.loading import load
from ..training.settings import refuse_unknown
from ..training.watching import Watcher
from .inputs import figures, learners
from .inputs.flags import AsJson, InFull, PlotOrFilm, Seed, count, refuse_with, switch, taking, text
from .inputs.task import Task, read_task
from .outputs import files, reports, terminal
from .outputs.tables import counted, show_json
from .outputs.traces import TracePrinter

DEFAULT_AGENT = "q-learning"
DEFAULT_STEPS = 100_000
MOST_TRACED_BY_DEFAULT = 1000
UNREAD, CLOSED_PIPE = "Stopped, as nothing reads the trace,", 141  # The shell's status for that.


@taking(task=read_task, settings=learners.read_settings)
def train(
    task: Task,
    settings: dict[str, str],
    name: Annotated[
        str | None, text(f"One of {learners.NAMES}. The first by default.", "NAME", "--agent")
    ] = None,
    steps: Annotated[int | None, count(f"Steps to take; {DEFAULT_STEPS:,} by default.")] = None,
    episodes: Annotated[int | None, count("Or episodes to finish.")] = None,
    seed: Seed = None,
    is_tuned: learners.Tuned = False,
    resume: Annotated[Path | None, text("Go on with an agent that was saved.", "FILE")] = None,
    save: Annotated[Path | None, text("Save the agent, even after Ctrl-C.", "FILE")] = None,
    trace: Annotated[
        bool, switch("Print each update; by default, of one episode.", "--trace")
    ] = False,
    log: Annotated[Path | None, text("Write each step to a CSV log, for replay.", "FILE")] = None,
    plot: PlotOrFilm = None,
    figure: Annotated[str | None, figures.figure_flag(figures.FIGURES)] = None,
    in_full: InFull = False,
    as_json: AsJson = False,
) -> None:
    """Train one agent, print what it learned, and score that against the exact answer."""
    files.check_plot(plot, animated=True)
    is_update = save and resume and save.resolve() == resume.resolve()
    files.check(
        task,
        {"--save": save, "--log": log, "--plot": plot},
        [*learners.policies(settings).values(), None if is_update else resume],
    )
    figures.check_figure(plot, figure, figures.FIGURES)
    if resume:
        refuse_with("--resume, which keeps the saved settings", {"--tuned": is_tuned})
        agent = _resumed(resume, task, name, seed, learners.keywords(settings, task))
        task = dataclasses.replace(task, gamma=agent.gamma)
    else:
        cls = learners.agent_class(name or DEFAULT_AGENT)
        settings = learners.with_default_policy(cls, settings)
        make = tuned(cls) if is_tuned else cls
        agent = make(
            task.env, seed=seed or 0, gamma=task.gamma, **learners.keywords(settings, task)
        )
    figures.check_agent_figure(agent, plot, figure)
    if steps is None and episodes is None:
        steps, episodes = (MOST_TRACED_BY_DEFAULT, 1) if trace else (DEFAULT_STEPS, None)
    if steps is None and _never_ends(task):
        raise ValueError(f"no episode of {task.name} ends; give --steps or --max-episode-steps")
    # A twin repeats the run for the camera, so that filming does not change how it is run.
    twin = copy.deepcopy(agent) if files.is_animation(plot) else None

    updates: list[Update] = []
    write: Callable[[Update], None] = (
        updates.append if as_json else TracePrinter(agent, CONVENTIONS.get(exit_convention(agent)))
    )
    tracers: list[Watcher] = [Tracer(agent, write)] if trace else []
    run = _Run(agent, steps, episodes, printing=trace and not as_json)
    with files.Outputs() as outputs:
        if not as_json:
            task.show()
            reports.show_settings(agent, learners.policies(settings))
            if is_tuned and tuned(type(agent)).keywords:
                terminal.say(learners.TUNED)
        outputs.write(log, lambda path: run.learn_with_log(tracers, path))
        run.learn(tracers)  # All of it, or what is left after a log that failed.
        outputs.write(save, agent.save)
        if run.cut_by:
            terminal.note(f"{run.cut_by} after {counted(agent.steps, 'step')}.")
        if run.cut_by == UNREAD:
            raise SystemExit(CLOSED_PIPE)

        scores = _scores(agent)
        if as_json:
            extras: dict[str, Any] = {"interrupted": bool(run.cut_by), "tuned": is_tuned}
            extras |= {"trace": [update._asdict() for update in updates]} if trace else {}
            show_json(task.as_json() | reports.agent_json(agent) | scores | extras)
        else:
            reports.show_learned(agent, in_full)
            reports.show_scores(agent, scores)
        if twin is None:
            default = "exact" if math.isfinite(scores.get("value_error", math.nan)) else "values"
            outputs.draw(plot, lambda: figures.draw(figure or default, agent))
        elif not run.cut_by:
            outputs.draw(plot, lambda: plots.animate_learning(twin, agent.steps - twin.steps))
        if run.cut_by:
            raise KeyboardInterrupt


def _resumed(
    path: Path, task: Task, name: str | None, seed: int | None, settings: dict[str, Any]
) -> Agent:
    agent = load(path, task.env, engine=settings.pop("engine", "auto"))
    cls, declared = type(agent), agent.declared_settings()
    refuse_unknown(settings, declared, cls.__name__)
    kept = {
        "agent": (cls.__name__, name and learners.agent_class(name).__name__),
        "seed": (agent.seed, seed),
        "gamma": (agent.gamma, task.given.get("gamma")),
    }
    for flag, (saved, asked) in kept.items():
        if asked not in (None, saved):
            raise ValueError(f"{path} was saved with the {flag} {saved}; leave out --{flag}")
    for setting, value in settings.items():
        if declared[setting].fixed:
            raise ValueError(f"{setting} is kept in {path} and cannot change; leave it out")
        setattr(agent, setting, value)
    return agent


def _never_ends(task: Task) -> bool:
    return not (
        time_limit(task.env) or why_not_plannable(task.env) or as_mdp(task.env).terminated.any()
    )


class _Run:
    """Training under a progress bar, to its end or until it is `cut_by` something."""

    def __init__(
        self, agent: Agent, steps: int | None, episodes: int | None, printing: bool
    ) -> None:
        self.agent, self.printing, self.cut_by = agent, printing, ""
        self.first, self.lengths = (agent.steps, agent.episodes), (steps, episodes)

    def learn_with_log(self, watchers: list[Watcher], path: Path) -> None:
        with logging_to(path, self.agent) as logger:
            self.learn([*watchers, logger])

    def learn(self, watchers: list[Watcher]) -> None:
        steps, episodes = left = self._left()
        if self.cut_by or 0 in left:
            return
        console = Console(stderr=True)
        hidden = self.printing or not console.is_terminal
        bar = Progress(console=console, transient=True, disable=hidden, redirect_stdout=False)
        job = bar.add_task("Training", total=1)

        def look_up(_: Agent) -> bool:
            shares = (1 - n / m for n, m in zip(self._left(), self.lengths, strict=True) if m and n)
            bar.update(job, completed=max(shares, default=1))
            if self.printing and terminal.is_unread() and 0 not in self._left():
                self.cut_by = UNREAD
            return bool(self.cut_by)

        options: dict[str, Any] = {
            "watcher": functools.reduce(Together, watchers) if watchers else None
        }
        if self.printing or not hidden:
            is_quick = self.agent.engine == "compiled" and not self.printing
            options |= {"callback": look_up, "every": 500_000 if is_quick else 5000}
        try:
            with contextlib.nullcontext() if hidden else bar:
                self.agent.learn(steps, episodes=episodes, **options)
        except KeyboardInterrupt:
            self.cut_by = "Interrupted"

    def _left(self) -> list[int | None]:
        counts = zip(self.lengths, self.first, (self.agent.steps, self.agent.episodes), strict=True)
        return [None if length is None else length + first - now for length, first, now in counts]


def _scores(agent: Agent) -> dict[str, float]:
    """Exact scores, where the environment has a table."""
    scores = {"mean_episode_return": agent.total_return / (agent.episodes or math.nan)}
    if why_not_plannable(agent.env):
        return scores
    scorer = Scorer(agent.env, agent.gamma)
    scores |= {name: x for name, x in scorer.scores(agent).items() if not math.isnan(x)}
    if not agent.predicts:
        is_exact = not scorer.is_capped(scores["gap"])
        scores["expected_return"] = scorer.best_return - scores["gap"] if is_exact else math.nan
        scores["optimal_return"] = scorer.best_return
    return scores
