"""Refuses the typed code that would compile, but not to what Python does."""

import operator
from collections.abc import Iterator
from typing import Any

import numpy as np
from numba import types
from numba.core import analysis, errors, ir, ir_utils

from .. import subset
from .folding import Inlined, constant_in, operation_of, read_by
from .object_types import SAME, Function, ObjectType

_PLAIN = (types.int64, types.float64, types.boolean)
_COMPARISONS = (operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge)
_BITWISE = (operator.and_, operator.or_, operator.xor)
_ON_ARRAYS = (operator.add, operator.sub, operator.mul, operator.truediv, *_COMPARISONS, *_BITWISE)
_UNSUPPORTED = types.Set | types.DictType | types.Complex | types.MakeFunctionLiteral


def check_assignments(state: Any) -> None:
    """A field keeps its type and an array its memory, where Python would bind a new object."""
    for statement in _statements(state.func_ir):
        if isinstance(statement, ir.SetAttr):
            owner, name = state.typemap[statement.target.name], statement.attr
            if isinstance(owner, ObjectType) and (problem := _bad_assignment(state, statement)):
                raise errors.TypingError(f"`{name}` {problem}", loc=statement.loc)


def _bad_assignment(state: Any, statement: Any) -> str | None:
    owner, name = state.typemap[statement.target.name], statement.attr
    given = types.unliteral(state.typemap[statement.value.name])
    if isinstance(given, types.Array):
        update = _definition(state, statement.value)
        source = _definition(state, update.lhs) if _is(update, "inplace_binop") else None
        if source and _is(source, "getattr") and source.attr == name:  # As in `self.table *= 2`.
            return None
        return f"cannot be replaced by another array: write `self.{name}[:] = ...`"
    field = owner.fields.get(name)
    if not isinstance(field, types.Number | types.Boolean):
        return "can change only if `setup` makes it a number"
    if state.typingctx.unify_pairs(field, given) != field and {field, given} != _WORDS:
        return f"starts as {field}, so it cannot be set to {given}"
    return None


_WORDS = {types.int64, types.uint64}


def check_before_typing(code: Any) -> None:
    """Python raises on a variable that has not been set, where Numba makes up a value."""
    for statement, unset in _unset_variables(code):
        if unset:
            raise errors.TypingError(
                f"`{unset[0]}` may be read before it is set", loc=statement.loc
            )
        read = vars(statement).get("value")
        is_outside = isinstance(read, ir.Global | ir.FreeVar) and not _is_rewritten(read.value)
        if is_outside and (problem := subset.objection(read.value, read.name)):
            raise errors.TypingError(problem, loc=statement.loc)


def _unset_variables(code: Any) -> Iterator[tuple[Any, list[str]]]:
    """Each statement, with the variables that it reads and that some path to it does not set."""
    blocks, graph = code.blocks, ir_utils.compute_cfg_from_blocks(code.blocks)
    sets = analysis.compute_use_defs(blocks).defmap
    before: dict[int, set[str]] = dict.fromkeys(blocks, set().union(*sets.values())) | {
        min(blocks): set()
    }
    previous = None
    while previous != (previous := dict(before)):
        for label in blocks:
            for source, _ in graph.predecessors(label):
                before[label] = before[label] & (before[source] | sets[source])
    for label, block in blocks.items():
        known = before[label] | sets[label]
        for statement in block.body:
            read = (v for v in read_by(statement) if v.name not in known and not v.is_temp)
            yield statement, [variable.unversioned_name for variable in read]


def _is_rewritten(value: Any) -> bool:
    """Whether folding put it there, or Numba, which turns some instructions into calls."""
    return isinstance(value, Inlined) or str(getattr(value, "__module__", "")).startswith("numba.")


def check_users_code(state: Any) -> None:
    """Allow only the operations that are known to give Python's result, or else to raise."""
    for statement in _statements(state.func_ir):
        if problem := _problem(state, statement):
            raise errors.TypingError(problem, loc=statement.loc)


def _problem(state: Any, statement: Any) -> str | None:
    def kind(variable: Any) -> Any:
        found = types.unliteral(state.typemap[variable.name])
        return found.type if isinstance(found, types.Optional) else found

    if isinstance(statement, ir.SetItem | ir.StaticSetItem):
        index = statement.index if isinstance(statement, ir.SetItem) else statement.index_var
        target, given = kind(statement.target), _item(kind(statement.value))
        if isinstance(target, types.Array) and not _fits(given, target.dtype):
            return f"{given} does not fit in an array of {target.dtype}"
        return _bad_index(target, index and kind(index))
    if not isinstance(statement, ir.Assign):
        return None
    expression, result = statement.value, kind(statement.target)
    if isinstance(state.typemap[statement.target.name], _UNSUPPORTED):
        return "sets, dicts, complex numbers and functions as values do not compile"
    match getattr(expression, "op", None):
        case "getitem" | "static_getitem":
            index = expression.index if expression.op == "getitem" else expression.index_var
            return _bad_index(kind(expression.value), index and kind(index))
        case "binop" | "inplace_binop":
            operation = operation_of(expression)
            operands = kind(expression.lhs), kind(expression.rhs)
            exponent = constant_in(state.func_ir, expression.rhs)
            is_in_place = expression.op == "inplace_binop" and isinstance(operands[0], types.Array)
            if is_in_place and not _fits(_item(operands[1]), operands[0].dtype):
                return f"{_item(operands[1])} does not fit in an array of {operands[0].dtype}"
            if is_in_place and operation is operator.truediv and result.dtype != types.float64:
                return f"a quotient does not fit in an array of {result.dtype}"
            return _bad_operation(operation, operands, exponent)
        case "unary":
            if kind(expression.value) == types.boolean and expression.fn is not operator.not_:
                return "`~` and `-` do different things to Python's and NumPy's booleans"
            return _bad_number(kind(expression.value))
        case "getattr":
            owner, name = kind(expression.value), expression.attr
            allowed = subset.ARRAY_ATTRIBUTES if isinstance(owner, types.Array) else ()
            allowed = subset.LIST_ATTRIBUTES if isinstance(owner, types.List) else allowed
            is_ours = isinstance(owner, ObjectType | types.BaseNamedTuple) or name.startswith(SAME)
            return None if is_ours or name in allowed else f"`.{name}` does not compile"
        case "call":
            return _bad_call(state, expression, [kind(v) for v in expression.list_vars()], result)
    return None


def _bad_call(state: Any, call: Any, kinds: list[Any], result: Any) -> str | None:
    callee = state.typemap[call.func.name]
    function = constant_in(state.func_ir, call.func)
    is_ours = isinstance(callee, Function) and "faithful" not in callee.function.__module__
    if is_ours or isinstance(callee, types.NamedTupleClass):
        return None
    if subset.is_among(function, (np.int64, np.float64)):
        return (
            None if result in _PLAIN and types.uint64 not in kinds else "this is not a plain number"
        )
    if subset.is_among(function, (bool, len, range, enumerate, zip)):
        return None
    if function is isinstance or (function is round and len(call.args) + len(call.kws) > 1):
        return f"this use of `{function.__name__}` does not compile"
    if isinstance(callee, types.BoundFunction | Function) and callee.this is not None:
        kinds.append(callee.this)
    if isinstance(result, types.Number) and result not in _PLAIN:
        kinds.append(result)
    return next(filter(None, map(_bad_number, kinds)), None)


def _bad_operation(operation: Any, operands: tuple[Any, Any], exponent: Any) -> str | None:
    left, right = operands
    if operation in (operator.is_, operator.is_not):
        return None if types.none in operands else "`is` compiles only with None"
    is_exact = operation in _COMPARISONS and all(isinstance(o, types.Integer) for o in operands)
    if not is_exact and (problem := _bad_number(left) or _bad_number(right)):
        return problem
    if _item(left) == _item(right) == types.boolean and operation not in _COMPARISONS + _BITWISE:
        return "arithmetic on two booleans differs between Python and NumPy; use `int(...)`"
    is_square = operation is operator.pow and type(exponent) is int and exponent == 2
    if any(isinstance(o, types.Array) for o in operands) and operation not in _ON_ARRAYS:
        return None if is_square else "on arrays, only + - * /, squares and comparisons compile"
    is_negative = type(exponent) is int and exponent < 0
    if operation is operator.pow and left != types.float64 and is_negative:
        return "an integer to a negative power does not compile; use `1 / n` or `float(n)`"
    return None


def _bad_number(kind: Any) -> str | None:
    if isinstance(_item(kind), types.Number) and _item(kind) not in _PLAIN:
        return f"NumPy has rules of its own for {_item(kind)}; use `int(...)` or `float(...)`"
    return None


def _bad_index(container: Any, index: Any) -> str | None:
    if index is None or not isinstance(container, types.Array):
        return None
    each = index if isinstance(index, types.BaseTuple) else [index]
    if all(isinstance(i, types.Integer | types.SliceType) for i in each):
        return None
    return "only integers and slices compile as indices"


def _fits(given: Any, item: Any) -> bool:
    is_wide = item == types.float64 or (item == types.int64 and isinstance(given, types.Integer))
    return bool(is_wide or given in (item, types.boolean))


def _item(kind: Any) -> Any:
    return types.unliteral(getattr(kind, "dtype", kind))


def _is(expression: Any, operation: str) -> bool:
    return isinstance(expression, ir.Expr) and expression.op == operation


def _definition(state: Any, variable: Any) -> Any:
    return ir_utils.guard(ir_utils.get_definition, state.func_ir, variable)


def _statements(code: Any) -> Iterator[Any]:
    return (statement for block in code.blocks.values() for statement in block.body)
