"""`gridworld exercise`"""

from pathlib import Path
from typing import Annotated

from ..teaching import exercises
from ..training.settings import one_of
from .inputs.flags import OUTPUT, Seed, refuse_with, switch, taking, text
from .inputs.task import Task, read_task
from .outputs import files, terminal

NEED_A_MAP = "wind", "legend", "cliff_reward", "env_arg"


@taking(task=read_task)
def exercise(
    task: Task,
    kind: Annotated[
        str | None, text(f"{', '.join(exercises.KINDS)}; by default, each seed's own.", "NAME")
    ] = None,
    seed: Seed = None,
    answers: Annotated[bool, switch("Add the worked solution.", "--answers", OUTPUT)] = False,
    form: Annotated[
        str | None, text("Print markdown, the default, or latex.", "TYPE", "--format", panel=OUTPUT)
    ] = None,
    out: Annotated[Path | None, text("Write a .md or .tex file.", "FILE", panel=OUTPUT)] = None,
) -> None:
    """Write a problem to do by hand, different for each seed.

    Without WORLD, the seed also draws a small gridworld with round numbers.
    """
    if kind is not None:
        one_of(*exercises.KINDS)(kind, "--kind")
    if form is not None:
        one_of(*exercises.FORMATS)(form, "--format")
    if out and exercises.format_of(out) != form:
        refuse_with(f"a {out.suffix} file", {f"--format {form}": form})
    files.check(task, {"--out": out})
    task.warn_unused("episodes are a few steps long", "max_episode_steps", "exploring_starts")
    if "world" in task.given:
        made = exercises.exercise(task.env, kind, seed=seed or 0, gamma=task.gamma)
    else:
        flags = {"--" + name.replace("_", "-"): task.given.get(name) for name in NEED_A_MAP}
        refuse_with("the map that the seed draws; give a WORLD", flags)
        rules = {name: value for name, value in task.given.items() if name != "max_episode_steps"}
        made = exercises.exercise(kind=kind, seed=seed or 0, **rules)
    if made.kind.endswith("iteration"):
        task.warn_unused("planning uses the mean rewards", "reward_noise")
    if made.kind == "counted-model":
        task.warn_unused("counting needs no discount", "gamma")
    if out is None:
        terminal.show(made.text(form or "markdown", answers=answers).rstrip())
    with files.Outputs() as outputs:
        outputs.write(out, lambda path: made.save(path, answers=answers))
