"""`gridworld grade`"""

from pathlib import Path
from typing import Annotated

import typer

from .. import grading
from .inputs import learners
from .inputs.flags import AsJson, taking, text
from .inputs.task import Task, read_task
from .inputs.values import read_value
from .outputs import terminal
from .outputs.tables import show_json


@taking(task=read_task)
def grade(
    log: Annotated[Path, typer.Argument(help="The transitions that your code learned from.")],
    table: Annotated[Path, typer.Argument(help="What it learned: CSV, JSON or NPY.")],
    task: Task,
    name: Annotated[str, text("The rule that it should follow.", "NAME", "--agent")] = "q-learning",
    learning_rate: Annotated[str | None, text("Its step size: a number, or 1/n.", "X")] = None,
    initial_value: Annotated[float | None, text("What its table started at.", "X")] = None,
    epsilon: Annotated[str | None, text("For Expected SARSA: ε.", "X")] = None,
    temperature: Annotated[str | None, text("Or the softmax's temperature.", "X")] = None,
    visits: Annotated[str | None, text("For Monte Carlo: every or first.", "WHICH")] = None,
    as_json: AsJson = False,
) -> None:
    """Say whether a table is what a rule gives on a log, and if not, why. Status 0 is a pass."""
    task.warn_unused("the log says what happened", *learners.DYNAMICS)
    typed = {"learning_rate": learning_rate, "epsilon": epsilon, "temperature": temperature}
    settings = {name: read_value(value) for name, value in typed.items() if value is not None}
    settings |= {"initial_value": initial_value, "visits": visits}
    rule = learners.agent_class(name)
    report = grading.grade(log, table, rule, env=task.env, gamma=task.gamma, **settings)
    if as_json:
        show_json(task.as_json() | report.as_json())
    else:
        task.show()
        terminal.heading("PASSED" if report.passed else "FAILED")
        for paragraph in report.diagnosis.splitlines():
            terminal.say(paragraph)
    if not report.passed:
        raise SystemExit(1)
