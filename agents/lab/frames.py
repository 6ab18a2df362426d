"""As much training as fits between two pictures."""

import time

from ..scoring import Scorer
from .runs import Run

FRAME_SECONDS = 0.025
SEEN = 16  # The last steps of a frame are watched, so that there is an update to show.


def abreast(runs: list[Run], steps: int, scorer: Scorer) -> None:
    """Take up to `steps` steps each. A race is step for step, so whoever is behind goes next."""
    deadline = time.perf_counter() + FRAME_SECONDS
    end = min(run.agent.steps for run in runs) + steps
    while (run := min(runs, key=lambda run: run.agent.steps)).agent.steps < end:
        at, ahead = run.agent.steps, max(each.agent.steps for each in runs)
        unseen = steps > SEEN and at < end - SEEN
        goal = end - SEEN if unseen else end
        run.advance((min(goal, ahead) if ahead > at else goal) - at, scorer, unseen=unseen)
        late = time.perf_counter() - deadline
        if late > 2 * FRAME_SECONDS:
            return
        if late > 0 and unseen:
            end = min(end, max(each.agent.steps for each in runs) + SEEN)


def to_episodes(runs: list[Run], episodes: list[int], steps: int, scorer: Scorer) -> bool:
    """Take up to `steps` steps each, and say whether each has finished its count of episodes."""
    for run, last in zip(runs, episodes, strict=True):
        agent, deadline = run.agent, time.perf_counter() + FRAME_SECONDS
        end = agent.steps + steps
        while agent.steps < end and agent.episodes < last and time.perf_counter() < deadline:
            run.advance(end - agent.steps, scorer, episodes=1)
    return all(run.agent.episodes >= last for run, last in zip(runs, episodes, strict=True))
