"""All that the page draws, as numbers and text. static/view.js describes the same shapes."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from gridworld_env import BUILT_INS, World

from ..planning import NoFiniteValueError, Solution, backup, evaluate_policy, value_iteration
from ..planning.arrays import Flags, Floats, Integers
from ..planning.errors import REMEDY
from ..scoring import Scorer
from . import editing, forms
from .runs import Run
from .stepping import Planner, backup_at, ties

if TYPE_CHECKING:
    from .session import Session

INFINITE = 1e300  # JSON has no infinity, and no planner gives a finite value this large.

View = dict[str, Any]


def view(session: "Session") -> View:
    world, mode, cell = session.world, session.mode, session.cell
    best, messages = solved(session.scorer, world)
    shown: View = {
        "mode": mode,
        "cell": cell,
        "world": _world(world) | {"name": session.name},
        "builtIns": list(BUILT_INS),
        "isBuiltIn": session.name in BUILT_INS and editing.built_in(session.name) == world,
        "limits": {"side": editing.LONGEST_SIDE, "bytes": editing.MOST_FILE_BYTES},
        "canUndo": bool(session.past),
        "canRedo": bool(session.future),
        "messages": messages,
        "exact": _exact(world, best) if best else {},
    }
    values = best.values if best else None
    if mode == "plan":
        shown["plan"], values = _plan(session.planner, best), session.planner.values
    if mode in ("learn", "drive"):
        shown["agents"] = {name: cls.__name__ for name, cls in session.agents.items()}
        shown["runs"] = [_run(session, run, best) for run in session.runs]
        if session.runs[0].agent.predicts:
            shown["exact"] = _evaluated(world, session.runs[0].agent.policy)
    elif values is not None:
        state = int(world.starts.argmax()) if cell is None else cell
        if not (world.walls | world.cliffs).flat[state]:
            shown["backup"] = {"state": state, "sums": backup_at(world, values, state)}
    return shown


def solved(scorer: Scorer, world: World) -> tuple[Solution | None, list[str]]:
    """The exact answer if there is one, and what a person should know about the world."""
    messages = []
    if not world.cells_of("start").any():
        messages.append("No start: episodes begin on any floor cell.")
    if not world.exits.any():
        messages.append("No exit: only the time limit ends an episode.")
    try:
        best = scorer.solution or value_iteration(world)
    except NoFiniteValueError as error:
        cause = str(error).removesuffix(REMEDY).split(": ", 1)[-1]
        return None, [f"No finite answer: {cause}Lower γ.", *messages]
    except ValueError as error:
        return None, [f"No answer: {error}.", *messages]
    if np.isinf(best.values).any():
        messages.insert(0, "Cells worth −∞ may pay forever. Give them a way out, or lower γ.")
    return best, messages


def explain(error: Exception) -> str:
    """Our own messages are sentences. Anything else needs its kind to make sense."""
    return str(error) if isinstance(error, ValueError) else f"{type(error).__name__}: {error}"


def plain(value: Any) -> Any:
    """`value` as JSON can hold it. NaN, which stands for unknown, becomes null."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, np.ndarray) and value.dtype.kind == "f":
        limited = value.astype(float).clip(-INFINITE, INFINITE).astype(object)
        limited[np.isnan(value)] = None
        return limited.tolist()
    if isinstance(value, float | np.floating):
        return None if math.isnan(value) else max(-INFINITE, min(INFINITE, float(value)))
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def _world(world: World) -> View:
    tiles, settings = editing.tiles_of(world), world.settings
    return {
        "width": world.width,
        "height": world.height,
        "kinds": [tile.kind for tile in tiles],
        "rewards": np.where(
            world.paying | world.cells_of("jump"), world.cell_rewards, np.nan
        ).ravel(),
        "jumps": [
            [world.state(cell), world.state(target)]
            for cell, targets in world.jumps.items()
            for target in targets[:8]
        ],
        "wind": settings.wind,
        "actions": [
            {"name": name, "arrow": arrow, "move": move}
            for name, arrow, move in zip(world.action_names, world.arrows, world.moves, strict=True)
        ],
        "exitsAct": settings.reward_timing == "state",
        "step_reward": settings.step_reward,
        "slip": sum(settings.turn_chances[1:]),
        "gamma": settings.gamma,
    }


def _arrows(chosen: Flags) -> Integers:
    """For each state, a bit for each action that is chosen."""
    return np.asarray(chosen @ (1 << np.arange(chosen.shape[1])))


def _likeliest(world: World, policy: Any) -> Flags:
    policy = np.asarray(policy)
    if policy.ndim == 1:
        return np.asarray(policy[:, None] == np.arange(len(world.moves)))
    return np.asarray(policy == policy.max(axis=1, keepdims=True))


def _exact(world: World, best: Solution) -> View:
    # Where moves are free, not every choice among the ties is optimal. `policy` always is.
    chosen = _likeliest(world, best.policy) if best.ties_may_idle else best.optimal_actions
    arrows = _arrows(chosen) * np.isfinite(best.values)
    return {"values": best.values, "q": best.q, "arrows": arrows, "start": best.start_value}


def _evaluated(world: World, policy: Any) -> View:
    try:
        values = evaluate_policy(world, policy)
    except NoFiniteValueError:
        return {}
    return {"values": values, "arrows": _arrows(_likeliest(world, policy))}


def _plan(planner: Planner, best: Solution | None) -> View:
    world, values = planner.world, planner.values
    shown = {"method": planner.name, "count": planner.count, "done": planner.is_done}
    layer: View = {"values": values}
    if values is not None:
        layer["q"], _ = backup(world.mdp, values, world.gamma)
    if planner.policy is not None:
        layer["arrows"] = _arrows(_likeliest(world, planner.policy))
    else:
        chosen = ties(layer["q"])
        layer["arrows"] = _arrows(chosen) * ~chosen.all(axis=1)
    if best and values is not None and np.isfinite(best.values).all():
        shown["distance"] = abs(values - best.values).max()
    return shown | planner.progress() | {"layer": layer}


def _run(session: "Session", run: Run, best: Solution | None) -> View:
    agent, driver, witness = run.agent, run.driver, run.witness
    shown = {
        "agent": next((name for name, cls in session.agents.items() if cls is run.cls), ""),
        "title": run.cls.__name__,
        "fields": forms.fields(agent, run.given),
        "predicts": agent.predicts,
        "makesUpdates": agent.makes_updates,
        "drivable": run.is_drivable,
        "compiling": run.is_compiling,
        "steps": agent.steps,
        "episodes": agent.episodes,
        "total": driver.total if driver else None,
        "step": witness.step and witness.step._asdict(),
        "scouts": bool(agent.settings.get("scouting")),
        "scouted": witness.is_scouted,
        "update": witness.update,
        "ascent": witness.ascent,
        "changes": run.changes,
        "curve": np.array(run.curve),
    }
    if session.mode == "drive":
        shown["at"] = run.seat().state
    else:
        shown["at"] = agent.state if agent.steps and not driver else None
    try:
        return shown | {"score": run.score(session.scorer), "layer": _learned(run, best)}
    except Exception as error:  # A user's class may raise anything, and the lab goes on.
        return shown | {"score": None, "layer": {}, "fault": explain(error)}


def _learned(run: Run, best: Solution | None) -> View:
    """What the agent knows. Entries that it has never touched are left unknown."""
    agent, world = run.agent, run.world
    known = agent.visit_counts > 0
    layer: View = {}
    q: Floats | None = getattr(agent, "q", None)
    if q is not None and np.shape(q) == known.shape:
        known = known | (q != run.first_q)
        layer["q"] = np.where(known, q, np.nan)
    seen = known.any(axis=1)
    if (values := getattr(agent, "values", None)) is not None:
        layer["values"] = np.where(seen, values, np.nan)
    chosen = _likeliest(world, agent.policy)
    layer["arrows"] = _arrows(chosen) * (seen | agent.predicts)
    if best and not agent.predicts:
        wrong = _wrong(world, best, chosen) & world.floor.ravel()
        layer["wrong"] = np.flatnonzero(wrong & seen)
        layer["unseen"] = (world.floor.ravel() & ~seen).sum()
    return layer


def _wrong(world: World, best: Solution, chosen: Flags) -> Flags:
    wrong = (chosen & ~best.optimal_actions).any(axis=1)
    if best.ties_may_idle:  # Tied moves are wrong too, if together they never get out.
        mended = np.where(wrong, best.policy, chosen.argmax(axis=1))
        wrong |= ~np.isclose(evaluate_policy(world, mended), best.values)
    return np.asarray(wrong)
