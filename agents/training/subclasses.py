"""What follows from the names that a user's class defines. Nothing here reads its code."""

import functools
from collections.abc import Callable, Collection, Iterator
from typing import Generic, TypeVar

from gridworld_env.jit import is_ours

from ..parts.part import saved_attributes

THEIRS_TO_DEFINE = "policy", "values", "rng"  # In any form, such as an array.
Value = TypeVar("Value")


class Computed(Generic[Value]):
    """A read-only property. Unlike `property`, it lets a saved agent keep an attribute so named."""

    def __init__(self, getter: Callable[..., Value]) -> None:
        self.getter, self.__doc__ = getter, getter.__doc__

    def __get__(self, agent: object, owner: type) -> Value:
        return self if agent is None else self.getter(agent)  # type: ignore[return-value]


def is_users(thing: object) -> bool:
    """Whether a class or function is not one of this project's or Python's."""
    module = getattr(thing, "__module__", None) or ""
    return module not in ("builtins", "typing") and not is_ours(module)


def is_method(member: object) -> bool:
    """Whether a member of a class is a method or a property, and so not a plain value."""
    return hasattr(member, "__get__") and not isinstance(member, staticmethod)


def definer(cls: type, name: str) -> type:
    """The nearest class that defines `name` for `cls`."""
    return next(base for base in cls.__mro__ if name in vars(base))


def members(cls: type, *, of_users: bool) -> Iterator[tuple[str, object]]:
    """What the users' classes among `cls` and its bases define, or else what ours do."""
    bases = (base for base in cls.__mro__[::-1] if is_users(base) == of_users)
    return ((n, m) for base in bases for n, m in vars(base).items() if not n.startswith("__"))


def has_own_methods(cls: type) -> bool:
    """Whether an agent of this class may run code that a user wrote."""
    return any(hasattr(member, "__get__") for _, member in members(cls, of_users=True))


def knows_chances(cls: type) -> bool:
    """Whether `chance_of` describes the class's `act`, and not one that has been overridden."""
    return issubclass(definer(cls, "chance_of"), definer(cls, "act"))


def our_methods(cls: type) -> frozenset[str]:
    """The methods and properties of our bases of `cls`, which no plain value may hide."""
    return _methods_of(tuple(base for base in cls.__mro__[::-1] if not is_users(base)))


@functools.cache
def _methods_of(bases: tuple[type, ...]) -> frozenset[str]:
    ours = {name: member for base in bases for name, member in vars(base).items()}
    public = (name for name in ours if not name.startswith("_") and name not in THEIRS_TO_DEFINE)
    return frozenset(name for name in public if is_method(ours[name]))


def refuse_clashes(agent: object, before: dict[str, object], settings: Collection[str]) -> None:
    """Refuse a name of ours that a user's class, or its `setup`, has given another meaning.

    `before` holds the agent's attributes as they were before `setup`.
    """
    cls = agent.__class__
    theirs = dict(members(cls, of_users=True))
    values = {name for name, member in theirs.items() if not hasattr(member, "__get__")}
    replaced = {name for name, value in before.items() if vars(agent).get(name) is not value}
    taken = replaced | theirs.keys() & {*before, *saved_attributes(cls)}
    if clashes := taken - {*settings, *THEIRS_TO_DEFINE} | values & our_methods(cls):
        raise name_clash(cls, min(clashes))


def name_clash(cls: type, name: str) -> TypeError:
    return TypeError(f"the base of {cls.__name__} keeps {name!r} itself; use another name")
