"""What follows from the names that a user's class defines. Nothing here reads its code."""

import functools
from collections.abc import Callable, Collection, Iterator
from typing import Generic, TypeVar

from gridworld_env.jit import is_ours

THEIRS_TO_DEFINE = "policy", "values", "rng"  # In any form, such as an array.
Value = TypeVar("Value")


def for_each_class(function: Callable[[type], Value]) -> Callable[[type], Value]:
    """Works the answer out once for each class."""
    return functools.cache(function)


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


@for_each_class
def has_own_methods(cls: type) -> bool:
    """Whether an agent of this class may run code that a user wrote."""
    return any(hasattr(member, "__get__") for _, member in members(cls, of_users=True))


@for_each_class
def knows_chances(cls: type) -> bool:
    """Whether `chance_of` describes the class's `act`, and not one that has been overridden."""
    return issubclass(definer(cls, "chance_of"), definer(cls, "act"))


def refuse_clashes(agent: object, before: dict[str, object], settings: Collection[str]) -> None:
    """Refuse a name of ours that a user's class, or its `setup`, has given another meaning.

    `before` holds the agent's attributes as they were before `setup`.
    """
    cls = type(agent)
    ours, theirs = dict(members(cls, of_users=False)), dict(members(cls, of_users=True))
    methods = {name for name, member in ours.items() if is_method(member)}
    values = {name for name, member in theirs.items() if not hasattr(member, "__get__")}
    replaced = {name for name, value in before.items() if vars(agent).get(name) is not value}
    clashes = methods & (values | vars(agent).keys() - before.keys())
    clashes |= replaced | (before.keys() & theirs.keys())
    if clashes := (clashes - {*settings} | methods & {*settings}) - {*THEIRS_TO_DEFINE}:
        raise name_clash(cls, min(clashes))


def name_clash(cls: type, name: str) -> TypeError:
    return TypeError(f"the base of {cls.__name__} keeps {name!r} itself; use another name")
