"""Compiling in the background, while the lab goes on in plain Python."""

import contextlib
import functools
import threading
from collections.abc import Callable

from gridworld_env import maze
from gridworld_env.jit import why_no_compiler

from ..compiling import Call
from ..planning import policy_steps
from ..planning.kernels import eagerly
from ..scoring import Scorer
from ..training.agent import Agent

NAME = "lab compiler"


def _in_background(job: Callable[[], object]) -> threading.Thread:
    def attempt() -> None:
        with contextlib.suppress(Exception), eagerly():  # The real work will report any fault.
            job()

    thread = threading.Thread(target=attempt, name=NAME, daemon=True)
    thread.start()
    return thread


def is_compiling() -> bool:
    """Numba compiles one thing at a time, so anything else that needed it now would wait."""
    return any(thread.name == NAME for thread in threading.enumerate())


def compile_ahead(agent: Agent) -> threading.Thread | None:
    """The thread that fetches the agent's machine code, unless there is none to wait for."""
    trainer = agent._trainer
    if why_no_compiler() or trainer.choice == "gymnasium" or trainer.compilation.is_refused:
        return None
    with trainer.session(agent, None):
        program = Call(trainer.engine_for(agent)).program
    return None if program.loaded or program.failure else _in_background(program.load)


@functools.cache
def warm_planners() -> threading.Thread:
    return _in_background(_plan)


def _plan() -> None:
    for step_reward, gamma in (-0.04, 1), (-0.04, 0.9), (0, 1):
        world = maze(20, 20, walls=0.2, seed=0, step_reward=step_reward, gamma=gamma)
        scorer = Scorer(world)
        policy, values = next(policy_steps(world))
        scorer.gap(policy)
        scorer.value_error(values, policy)
