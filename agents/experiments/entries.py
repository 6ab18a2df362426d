"""What a sweep can train: an agent's class, a function, or a Stable-Baselines3 class."""

import functools
import hashlib
import importlib.util
import inspect
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import cloudpickle  # type: ignore[import-untyped]

from ..catalog import AGENTS
from ..training.agent import Agent
from ..training.settings import Default, one_of
from .arguments import as_cell, refuse_empty_or_repeated

AgentSpec = Callable[..., Any] | str
AgentSpecs = AgentSpec | Iterable[AgentSpec] | Mapping[str, AgentSpec]

FROM_THE_SWEEP = ("env", "seed", "steps", "episodes")


@dataclass(frozen=True, eq=False)
class Entry:
    """One item of `agents`, with what a `functools.partial` of it has bound."""

    kind: Literal["agent", "model", "function"]
    call: Any
    args: tuple[Any, ...]
    keywords: dict[str, Any]

    @classmethod
    def of(cls, given: Any) -> "Entry":
        call = (
            AGENTS[one_of(*AGENTS)(given, "an agent's name")] if isinstance(given, str) else given
        )
        args: tuple[Any, ...] = ()
        keywords: dict[str, Any] = {}
        if isinstance(call, functools.partial):
            args, keywords, call = call.args, call.keywords, call.func
        if not keywords.keys() & {"env", "seed"}:
            if not isinstance(call, type):
                if callable(call):
                    return cls("function", call, args, keywords)
            elif issubclass(call, Agent):
                if not args:
                    return cls("agent", call, args, keywords)
            elif hasattr(call, "learn") and hasattr(call, "predict"):
                return cls("model", call, args, keywords)
        raise TypeError(
            "an agent is a subclass of Agent or its name, a function train(env, seed), a "
            "Stable-Baselines3 class, or a functools.partial of one that gives neither the "
            f"environment nor the seed; not {given!r}"
        )

    @property
    def name(self) -> str:
        name = str(getattr(self.call, "__name__", type(self.call).__name__))
        return f"{name} (tuned)" if self.keywords.keys() - self.given.keys() else name

    @property
    def given(self) -> dict[str, Any]:
        """The keywords, without the defaults that `tuned` has added."""
        return {name: v for name, v in self.keywords.items() if not isinstance(v, Default)}

    @functools.cached_property
    def parameters(self) -> dict[str, inspect.Parameter]:
        """The named parameters of outside code, without those that are bound by position."""
        found = inspect.signature(functools.partial(self.call, *self.args)).parameters
        return {n: p for n, p in found.items() if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)}

    @functools.cached_property
    def takes_any_keyword(self) -> bool:
        found = () if self.kind == "agent" else inspect.signature(self.call).parameters.values()
        return any(parameter.kind is parameter.VAR_KEYWORD for parameter in found)

    @functools.cached_property
    def setting_names(self) -> list[str]:
        """`gamma` is always one, since it is also the discount at which a run is scored."""
        if self.kind == "agent":
            return [*self.call.declared_settings(), "gamma", "engine"]
        if self.kind == "model":  # Its `policy` is a kind of network, and ours a way to act.
            names = [name for name in [*self.parameters, "n_envs"] if name != "policy"]
        else:
            names = list(self.parameters)[1:]
        return [n for n in dict.fromkeys([*names, "gamma"]) if n not in FROM_THE_SWEEP]

    def has_on(self, name: str) -> bool:
        """Whether this is an agent that uses the setting even if the sweep does not give it."""
        declared = self.call.declared_settings() if self.kind == "agent" else {}
        if name not in declared:
            return False
        return bool(
            as_cell((declared[name].given | self.keywords).get(name, declared[name].default))
        )


def read_entries(agents: AgentSpecs) -> dict[str, Entry]:
    """Each entry under its label."""
    if isinstance(agents, Mapping):
        labels, entries = list(map(str, agents)), list(map(Entry.of, agents.values()))
    else:
        listed = [agents] if isinstance(agents, str) or not isinstance(agents, Iterable) else agents
        entries = list(map(Entry.of, listed))
        uses = Counter(entry.name for entry in entries)
        labels = [_label(entry, in_full=uses[entry.name] > 1) for entry in entries]
    refuse_empty_or_repeated(labels, "agents")
    return dict(zip(labels, entries, strict=True))


def setting_names(agent: AgentSpec) -> list[str]:
    """The settings that a sweep can give to this item of `agents`."""
    return Entry.of(agent).setting_names


def load_entry(reference: str) -> Any:
    """The function or class that "file.py:name" stands for, in a form that workers can be sent."""
    file, _, name = reference.rpartition(":")
    path = Path(file).expanduser().resolve()
    if path.suffix != ".py" or not name:
        raise ValueError(f"name a Python file and what to run, as mine.py:train, not {reference!r}")
    if not path.is_file():
        raise FileNotFoundError(f"there is no file {file}")
    # Not the file's own name, which may be that of a module in use, such as `random`.
    alias = f"{path.stem.replace('.', '_')}_{hashlib.sha256(bytes(path)).hexdigest()[:8]}"
    spec = importlib.util.spec_from_file_location(alias, path)
    assert spec is not None
    module = sys.modules[alias] = importlib.util.module_from_spec(spec)
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # For the files that it imports.
    try:
        # Not from cached bytecode, which misses an edit made within the same second.
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as error:
        raise ValueError(f"{file} failed on import: {type(error).__name__}: {error}") from error
    cloudpickle.register_pickle_by_value(module)
    if not hasattr(module, name):
        own = [n for n, item in vars(module).items() if getattr(item, "__module__", "") == alias]
        raise ValueError(f"{file} has no {name!r}; it defines {', '.join(own) or 'no function'}")
    return getattr(module, name)


def _label(entry: Entry, in_full: bool) -> str:
    settings = ", ".join(f"{name}={as_cell(value)!r}" for name, value in entry.given.items())
    return entry.name + (f"({settings})" if in_full and settings else "")
