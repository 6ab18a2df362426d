"""Refuses the typed code that would compile, but not to what Python does."""

import operator

import numpy as np
from numba import types
from numba.core import analysis, errors, ir
from numba.core.compiler import StateDict

from .. import subset
from . import substitutes
from .folding import Inlined, constant_in, definition_of, operation_of, read_by, statements
from .object_types import Function, ObjectType

_PLAIN = (types.int64, types.float64, types.boolean)
_COMPARISONS = (operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge)
_BITWISE = (operator.and_, operator.or_, operator.xor)
_ON_ARRAYS = (operator.add, operator.sub, operator.mul, operator.truediv, *_COMPARISONS, *_BITWISE)
_UNSUPPORTED = types.Set | types.DictType | types.Complex | types.MakeFunctionLiteral


def check_before_typing(code: ir.FunctionIR) -> None:
    """Refuse users' code that reads an unset variable, or something outside the allowed subset."""
    unset = _live_on_entry(code)  # Numba would make up their values.
    for statement in statements(code):
        for variable in read_by(statement):
            if variable.name in unset and not variable.is_temp:
                problem = f"`{variable.unversioned_name}` may be read before it is set"
                raise errors.TypingError(problem, loc=statement.loc)
        read = getattr(statement, "value", statement)
        is_outside = isinstance(read, ir.Global | ir.FreeVar) and not _is_rewritten(read.value)
        if is_outside and (objection := subset.objection(read.value, read.name)):
            raise errors.TypingError(objection, loc=statement.loc)


def _live_on_entry(code: ir.FunctionIR) -> set[str]:
    """The variables that some path through the function reads before it sets them."""
    live, assigned = analysis.compute_use_defs(code.blocks)
    for _ in code.blocks:  # No path without a loop is longer than this.
        for label, block in code.blocks.items():
            for following in block.terminator.get_targets():
                live[label] |= live[following] - assigned[label]
    return set(live[min(code.blocks)])


def _is_rewritten(value: object) -> bool:
    """Whether folding put a value there, or Numba, which turns some instructions into calls."""
    return isinstance(value, Inlined) or str(getattr(value, "__module__", "")).startswith("numba.")


def check_typed(state: StateDict, is_users: bool) -> None:
    """Refuse a bad assignment to a field, and in users' code any operation that may mislead."""
    for statement in statements(state.func_ir):
        if isinstance(statement, ir.SetAttr):
            problem = _bad_assignment(state, statement)
        else:
            problem = _bad_statement(state, statement) if is_users else None
        if problem:
            raise errors.TypingError(problem, loc=statement.loc)


def _bad_assignment(state: StateDict, statement: ir.SetAttr) -> str | None:
    """A field keeps its type and an array its memory, where Python would bind a new object."""
    owner, name = state.typemap[statement.target.name], statement.attr
    if not isinstance(owner, ObjectType):
        return None
    given = types.unliteral(state.typemap[statement.value.name])
    if isinstance(given, types.Array):
        update = definition_of(state.func_ir, statement.value)
        if _is(update, "inplace_binop"):  # As in `self.table *= 2`.
            source = definition_of(state.func_ir, update.lhs)
            if _is(source, "getattr") and source.attr == name:
                return None
        return f"`{name}` cannot be replaced by another array: write `self.{name}[:] = ...`"
    field = owner.fields.get(name)
    if not isinstance(field, types.Number | types.Boolean):
        return f"`{name}` can change only if `setup` makes it a number"
    if state.typingctx.unify_pairs(field, given) != field:
        return f"`{name}` starts as {field}, so it cannot be set to {given}"
    return None


def _bad_statement(state: StateDict, statement: ir.Stmt) -> str | None:
    """Only the operations that are known to give Python's result, or else to raise, are allowed."""

    def kind(variable: ir.Var) -> types.Type:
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
            is_ours = isinstance(owner, ObjectType | types.BaseNamedTuple)
            return None if is_ours or name in allowed else f"`.{name}` does not compile"
        case "call":
            return _bad_call(state, expression, [kind(v) for v in expression.list_vars()], result)
    return None


def _bad_call(
    state: StateDict, call: ir.Expr, kinds: list[types.Type], result: types.Type
) -> str | None:
    callee = state.typemap[call.func.name]
    function = constant_in(state.func_ir, call.func)
    is_ours = isinstance(callee, Function) and callee.function.__module__ != substitutes.__name__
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
    if isinstance(callee, types.BoundFunction):
        kinds.append(callee.this)
    if isinstance(result, types.Number) and result not in _PLAIN:
        kinds.append(result)
    return next(filter(None, map(_bad_number, kinds)), None)


def _bad_operation(
    operation: object, operands: tuple[types.Type, ...], exponent: object
) -> str | None:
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


def _bad_number(kind: types.Type) -> str | None:
    if isinstance(_item(kind), types.Number) and _item(kind) not in _PLAIN:
        return f"NumPy has rules of its own for {_item(kind)}; use `int(...)` or `float(...)`"
    return None


def _bad_index(container: types.Type, index: types.Type | None) -> str | None:
    if index is None or not isinstance(container, types.Array):
        return None
    each = index if isinstance(index, types.BaseTuple) else [index]
    if all(isinstance(i, types.Integer | types.SliceType) for i in each):
        return None
    return "only integers and slices compile as indices"


def _fits(given: types.Type, item: types.Type) -> bool:
    is_wide = item == types.float64 or (item == types.int64 and isinstance(given, types.Integer))
    return bool(is_wide or given in (item, types.boolean))


def _item(kind: types.Type) -> types.Type:
    return types.unliteral(getattr(kind, "dtype", kind))


def _is(expression: object, operation: str) -> bool:
    return isinstance(expression, ir.Expr) and expression.op == operation
