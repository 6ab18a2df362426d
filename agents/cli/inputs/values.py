"""The values that are typed after a flag."""

import ast
from collections.abc import Iterable
from typing import Any

SCHEDULES = {
    name.lower(): name
    for name in ("Linear", "Exponential", "StepDecay", "VisitDecay", "HorizonDecay")
}


def read_values(typed: str) -> list[Any]:
    """The values between commas: numbers, fractions, true, false, lists, schedules or words."""
    typed = typed.strip()
    try:
        tree = ast.parse(typed, mode="eval").body
    except (SyntaxError, ValueError):
        return [typed]
    if isinstance(tree, ast.Tuple) and not typed.startswith("("):
        return [_value(node, typed) for node in tree.elts]
    return [_value(tree, typed)]


def read_value(typed: str) -> Any:
    """One value, which is a list if there are commas."""
    values = read_values(typed)
    return values[0] if len(values) == 1 else values


def read_pairs(flag: str, pairs: Iterable[str] | None) -> dict[str, str]:
    """The text after each NAME=, by name."""
    read: dict[str, str] = {}
    for pair in pairs or ():
        name, equals, value = pair.partition("=")
        if not (name and equals):
            raise ValueError(f"{flag} takes NAME=VALUE, not {pair!r}")
        if read.setdefault(name.strip().replace("-", "_"), value) != value:
            raise ValueError(f"{flag} gives {name} twice")
    return read


def merged(flag: str, pairs: dict[str, Any], named: dict[str, Any]) -> dict[str, Any]:
    """The `pairs` of a flag, and the settings that were given by flags of their own."""
    if twice := pairs.keys() & named.keys():
        name = min(twice)
        raise ValueError(f"give --{name.replace('_', '-')} or {flag} {name}=..., not both")
    return pairs | named


def _value(node: ast.expr, typed: str) -> Any:
    match node:
        case ast.Call():
            return _schedule(node, typed)
        case ast.List():
            return [_value(item, typed) for item in node.elts]
        case ast.BinOp(op=ast.Div()):
            above, below = _value(node.left, typed), _value(node.right, typed)
            if isinstance(above, int | float) and isinstance(below, int | float) and below:
                return above / below
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        word = ast.get_source_segment(typed, node) or typed
        return {"true": True, "false": False}.get(word.lower(), word)


def _schedule(call: ast.Call, typed: str) -> Any:
    from ...parts import schedules  # Only the commands that train have any use for them.

    name = ast.unparse(call.func)
    if name.lower() not in SCHEDULES:
        known = ", ".join(SCHEDULES.values())
        raise ValueError(f"there is no schedule {name!r}; choose from {known}")
    keywords = {str(keyword.arg): _value(keyword.value, typed) for keyword in call.keywords}
    schedule = getattr(schedules, SCHEDULES[name.lower()])
    return schedule(*(_value(value, typed) for value in call.args), **keywords)
