"""`gridworld train`"""

import contextlib
import copy
import dataclasses
import math
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from rich.console import Console
from rich.progress import Progress

from gridworld_env.inspection import why_not_plannable

from .. import experiments, plots
from ..recordings.watchers import Together, Tracer, Update, logging_to
from ..training.agent import Agent
from ..training.saving import load
from ..training.settings import refuse_unknown
from ..training.watching import Watcher
from .inputs import learners
from .inputs.flags import AsJson, InFull, PlotOrFilm, Seed, count, switch, taking, text
from .inputs.task import Task, read_task
from .outputs import files, reports, terminal
from .outputs.tables import counted, show_json
from .outputs.traces import TracePrinter

DEFAULT_AGENT = "q-learning"
DEFAULT_STEPS = 100_000
MOST_TRACED_BY_DEFAULT = 1000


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
    resume: Annotated[Path | None, text("Go on with an agent that was saved.", "FILE")] = None,
    save: Annotated[Path | None, text("Save the agent, even after Ctrl-C.", "FILE")] = None,
    trace: Annotated[
        bool, switch("Print each update; by default, of one episode.", "--trace")
    ] = False,
    log: Annotated[Path | None, text("Write each step to a CSV log, for replay.", "FILE")] = None,
    plot: PlotOrFilm = None,
    figure: files.AgentFigure = None,
    in_full: InFull = False,
    as_json: AsJson = False,
) -> None:
    """Train one agent, print what it learned, and score that against the exact answer."""
    files.check_plot(plot, animated=True)
    files.check_outputs(task, save)
    files.check_outputs(task, log, plot, None if save == resume else save, keep=resume)
    files.check_figure(task, plot, figure, files.AGENT_FIGURES)
    if resume:
        agent = _resumed(resume, task, name, seed, learners.keywords(settings, task))
        task = dataclasses.replace(task, gamma=agent.gamma)
    else:
        cls = learners.agent_class(name or DEFAULT_AGENT)
        settings = learners.with_default_policy(cls, settings)
        agent = cls(task.env, seed=seed or 0, gamma=task.gamma, **learners.keywords(settings, task))
    files.check_agent_figure(agent, figure)
    if steps is None and episodes is None:
        steps, episodes = (MOST_TRACED_BY_DEFAULT, 1) if trace else (DEFAULT_STEPS, None)
    # A twin repeats the run for the camera, so that filming does not change how it is run.
    twin = copy.deepcopy(agent) if plot and files.is_animation(plot) else None

    updates: list[Update] = []
    write: Callable[[Update], None] = updates.append if as_json else TracePrinter()
    watchers: list[Watcher] = [Tracer(agent, write)] if trace else []
    with contextlib.ExitStack() as stack:
        if log:
            watchers.append(stack.enter_context(logging_to(log, agent)))
        if not as_json:
            task.show()
            reports.show_settings(agent, settings.get("policy"))
        interrupted = _learn(agent, steps, episodes, watchers, trace)
    files.save_agent(agent, save)
    if log:
        terminal.note(f"Saved {log}")
    if interrupted:
        terminal.note(f"Interrupted after {counted(agent.steps, 'step')}.")
        raise KeyboardInterrupt

    scores = _scores(agent)
    if as_json:
        traced = {"trace": [update._asdict() for update in updates]} if trace else {}
        show_json(task.as_json() | reports.agent_json(agent) | scores | traced)
    else:
        reports.show_learned(agent, in_full)
        _show_scores(agent, scores)
    if plot and twin:
        files.save_figure(plots.animate_learning(twin, agent.steps - twin.steps), plot)
    elif plot:
        default = "exact" if math.isfinite(scores.get("value_error", math.nan)) else "values"
        files.save_figure(files.draw_agent(agent, figure or default), plot)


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


def _learn(
    agent: Agent, steps: int | None, episodes: int | None, watchers: list[Watcher], tracing: bool
) -> bool:
    """Train under a progress bar. Returns whether Ctrl-C cut it short."""
    console = Console(stderr=True)
    hidden = tracing or not console.is_terminal
    first_step, first_episode = agent.steps, agent.episodes
    bar = Progress(console=console, transient=True, disable=hidden, redirect_stdout=False)
    job = bar.add_task("Training", total=1)

    def look_up(agent: Agent) -> bool:
        taken, finished = agent.steps - first_step, agent.episodes - first_episode
        bar.update(
            job, completed=max(taken / (steps or math.inf), finished / (episodes or math.inf))
        )
        return tracing and terminal.is_unread()

    watcher = Together(watchers) if watchers else None
    every = 500_000 if agent.engine == "compiled" and not watchers else 5000
    try:
        with contextlib.nullcontext() if hidden else bar:
            agent.learn(steps, episodes=episodes, callback=look_up, every=every, watcher=watcher)
    except KeyboardInterrupt:
        return True
    return False


def _scores(agent: Agent) -> dict[str, float]:
    """Exact scores, where the environment has a table."""
    mean = agent.total_return / agent.episodes if agent.episodes else math.nan
    scores = {"mean_episode_return": mean}
    if why_not_plannable(agent.env):
        return scores
    scorer = experiments.Scorer(agent.env, agent.gamma)
    scores["value_error"] = scorer.value_error(
        reports.tables_of(agent)["values"], agent.policy if agent.predicts else None
    )
    if not agent.predicts:
        scores["expected_return"] = scorer.expected_return(agent.policy)
        scores["optimal_return"] = scorer.best_return
        scores["gap"] = scorer.gap(agent.policy)
        scores["regret"] = scorer.regret(agent.visit_counts)
    return scores


def _show_scores(agent: Agent, scores: dict[str, float]) -> None:
    mean = scores["mean_episode_return"]
    returned = f", which returned {mean:.4g} on average" if agent.episodes else ""
    done = f"{counted(agent.steps, 'step')} and {counted(agent.episodes, 'episode')}"
    terminal.heading(f"Trained for {done}{returned}.")
    if "gap" in scores:
        terminal.say(
            f"Exact gap: {round(scores['gap'], 10):z.4g}. The greedy policy returns "
            f"{scores['expected_return']:.4g}, and the optimal one {scores['optimal_return']:.4g}."
        )
    if math.isfinite(scores.get("value_error", math.nan)):
        terminal.say(f"Root mean square error of the values: {scores['value_error']:.4g}")
