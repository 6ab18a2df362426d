"""Works out what is known before a function runs, and drops the branches that this rules out.

It also rewrites what Numba does not know: `super()`, the defaults of named tuples, and calls to
plain Python functions.
"""

import contextlib
import operator
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.core import byteflow, consts, interpreter, ir, ir_utils, postproc

from ..reach import MISSING, is_constant, is_inlined
from . import faithful
from .object_types import SAME, Function, ObjectType

_FOLDED = {
    *(operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge),
    *(operator.is_, operator.is_not, operator.contains, operator.not_, operator.neg),
}


class Typed(NamedTuple):
    """A value of which only the type is known."""

    kind: Any


class Super(NamedTuple):
    """`super()`: the variable that holds the object, its type, and the position in its MRO."""

    this: Any
    kind: ObjectType
    position: int


class Inlined:
    """Stands for a Python function among Numba's globals."""

    def __init__(self, kind: Function) -> None:
        self._numba_type_ = kind


class Folder:
    """Rewrites the Numba IR of `function`, for arguments of these types."""

    def __init__(self, code: Any, function: Any, args: Any, compiler: Any, is_theirs: bool) -> None:
        self.code, self.function, self.args = code, function, args
        self.compiler, self.is_theirs = compiler, is_theirs

    def run(self) -> Any:
        """Rewrite it. Returns the value that it always returns, or `MISSING`."""
        self.refresh()
        while self.prune():
            for label in ir_utils.compute_cfg_from_blocks(self.code.blocks).dead_nodes():
                del self.code.blocks[label]
            self.refresh()
        ends = [block.terminator for block in self.code.blocks.values()]
        results = [self.known(end.value) for end in ends if isinstance(end, ir.Return)]
        for block in self.code.blocks.values():
            for statement in block.find_insts(ir.Assign):
                self.known(statement.target)  # Before its definition is rewritten.
        for block in self.code.blocks.values():
            block.body = [new for statement in block.body for new in self.rewritten(statement)]
        self.drop_unused()
        self.refresh()
        postproc.PostProcessor(self.code).run()
        return results[0] if len(results) == 1 and _is_value(results[0]) else MISSING

    def refresh(self) -> None:
        self.definitions = self.code._definitions = ir_utils.build_definitions(self.code.blocks)
        self.code._consts = consts.ConstantInference(self.code)
        self.memo: dict[str, Any] = {}

    def known(self, variable: Any) -> Any:
        """The value of a variable, or a `Typed`, a `Super` or `MISSING`."""
        if variable.name not in self.memo:
            self.memo[variable.name] = MISSING
            if len(definitions := self.definitions[variable.name]) == 1:
                self.memo[variable.name] = self.evaluate(definitions[0])
        return self.memo[variable.name]

    def evaluate(self, value: Any) -> Any:
        if isinstance(value, ir.Const | ir.Global | ir.FreeVar):
            return MISSING if value.value is ir.UNDEFINED else value.value
        if isinstance(value, ir.Var):
            return self.known(value)
        if isinstance(value, ir.Arg):
            return _of_type(self.args[value.index])
        match getattr(value, "op", None):
            case "cast":
                return self.known(value.value)
            case "getattr":
                return self.attribute(self.known(value.value), value.attr)
            case "call" if not value.kws and not value.vararg:
                return self.call(self.known(value.func), value.args)
            case "binop" | "unary" if value.fn in _FOLDED:
                operands = [value.lhs, value.rhs] if value.op == "binop" else [value.value]
                return _operate(value.fn, [self.known(operand) for operand in operands])
        return MISSING

    def attribute(self, owner: Any, name: str) -> Any:
        if isinstance(owner, ModuleType | type):
            return getattr(owner, name, MISSING)
        if isinstance(owner, Super):
            owner, name = Typed(owner.kind), f"{owner.position}:{name}"
        if not (isinstance(owner, Typed) and isinstance(owner.kind, ObjectType)):
            return MISSING
        if name in owner.kind.fields:
            return Typed(owner.kind.fields[name])
        if isinstance(member := owner.kind.member(name), property):
            with contextlib.suppress(Exception):  # If this code is live, typing it will say why.
                getter = self.compiler.specialise(member.fget, (owner.kind,))
                return _of_type(getter.return_type) if getter.result is MISSING else getter.result
        return owner.kind.constant(name)

    def call(self, function: Any, variables: list[Any]) -> Any:
        args = [self.known(variable) for variable in variables]
        if function is bool and len(args) == 1 and _is_value(args[0]):
            return bool(args[0])
        if function is isinstance and isinstance(args[1], type):
            return _is_instance(*args)
        if function is super:
            if not variables:
                cells = dict(zip(self.function.__code__.co_freevars, self.function.__closure__))  # noqa: B905
                entry = self.code.blocks[min(self.code.blocks)]
                variables = [None, next(entry.find_insts(ir.Assign)).target]
                args = [cells["__class__"].cell_contents, self.known(variables[1])]
            if isinstance(args[-1], Typed) and isinstance(kind := args[-1].kind, ObjectType):
                bases = kind.layout.cls.__mro__
                return (
                    Super(variables[1], kind, bases.index(args[0])) if args[0] in bases else MISSING
                )
        return MISSING

    def prune(self) -> bool:
        branches = [b for b in self.code.blocks.values() if isinstance(b.terminator, ir.Branch)]
        settled = [(b, self.known(b.terminator.cond)) for b in branches]
        settled = [(block, value) for block, value in settled if _is_value(value)]
        for block, value in settled:
            branch = block.terminator
            block.body[-1] = ir.Jump(branch.truebr if value else branch.falsebr, branch.loc)
        return bool(settled)

    def rewritten(self, statement: Any) -> list[Any]:
        if not isinstance(statement, ir.Assign) or isinstance(statement.value, ir.Arg):
            return [statement]
        expression, place = statement.value, statement.loc
        value, operation = self.evaluate(expression), getattr(expression, "op", None)
        if isinstance(value, Super):
            statement.value = value.this
        elif operation == "getattr" and isinstance(owner := self.known(expression.value), Super):
            expression.attr = f"{owner.position}:{expression.attr}"
        elif value is not MISSING and not isinstance(value, Typed):
            name = expression.attr if operation == "getattr" else vars(expression).get("name", "it")
            if not isinstance(expression, ir.Const):
                statement.value = self.constant(name, value, place)
        elif operation == "getattr" and self.is_theirs and expression.attr in faithful.METHOD_NAMES:
            expression.attr = SAME + expression.attr
        elif operation == "call":
            return [*self.completed(expression, statement.target.scope), statement]
        return [statement]

    def completed(self, call: Any, scope: Any) -> list[Any]:
        """Make `call` use a faithful version and defaults. Returns the statements to add."""
        added = []

        def variable_for(name: str, value: Any) -> Any:
            variable = scope.make_temp(call.loc)
            added.append(ir.Assign(self.constant(name, value, call.loc), variable, call.loc))
            return variable

        function = self.known(call.func)
        if (version := faithful.version_of(function, self.is_theirs)) is not function:
            call.func = variable_for(function.__name__, version)
        elif isinstance(function, type) and hasattr(function, "_fields") and not call.vararg:
            given = {*function._fields[: len(call.args)], *dict(call.kws)}
            defaults = getattr(function, "_field_defaults", {}).items()
            call.kws = [
                *call.kws,
                *[(n, variable_for(n, d)) for n, d in defaults if n not in given],
            ]
        return added

    def constant(self, name: str, value: Any, place: Any) -> Any:
        if value is None or type(value) in (bool, int, float, str):
            return ir.Const(value, place)
        if is_inlined(value):
            value = Inlined(Function(value, self.compiler))
        return ir.Global(name, value, place)

    def drop_unused(self) -> None:
        """Numba would try to find a type for the modules and classes that are no longer needed."""
        blocks = self.code.blocks.values()
        used = {v.name for block in blocks for each in block.body for v in read_by(each)}
        for block in blocks:
            block.body = [each for each in block.body if not _is_idle(each, used)]


def constant_in(code: Any, variable: Any) -> Any:
    """The constant that a variable holds after folding, or None."""
    definition = ir_utils.guard(ir_utils.get_definition, code, variable)
    return definition.value if isinstance(definition, ir.Const | ir.Global | ir.FreeVar) else None


def operation_of(expression: Any) -> Any:
    """The operator of `a + b` or of `a += b`."""
    return expression.immutable_fn if expression.op == "inplace_binop" else expression.fn


def read_by(statement: Any) -> list[Any]:
    """The variables that a statement reads."""
    if not isinstance(statement, ir.Assign):
        return list(statement.list_vars())
    if isinstance(statement.value, ir.Expr):
        return list(statement.value.list_vars())
    return [statement.value] if isinstance(statement.value, ir.Var) else []


def _is_idle(statement: Any, used: set[str]) -> bool:
    is_unused = isinstance(statement, ir.Assign) and statement.target.name not in used
    return is_unused and isinstance(statement.value, ir.Const | ir.Global | ir.FreeVar)


def _of_type(kind: Any) -> Any:
    return None if kind == types.none else Typed(kind)


def _is_value(value: Any) -> bool:
    return not isinstance(value, Typed | Super) and is_constant(value)


def _operate(operation: Any, operands: list[Any]) -> Any:
    if operation in (operator.is_, operator.is_not):
        if not any(operand is None for operand in operands) or any(map(_may_be_none, operands)):
            return MISSING
    elif not all(map(_is_value, operands)):
        return MISSING
    try:
        return operation(*operands)
    except (TypeError, ValueError):
        return MISSING


def _may_be_none(value: Any) -> bool:
    return value is MISSING or (isinstance(value, Typed) and isinstance(value.kind, types.Optional))


def _is_instance(value: Any, cls: type) -> Any:
    if not isinstance(value, Typed):
        return MISSING if value is MISSING else isinstance(value, cls)
    if isinstance(value.kind, ObjectType):
        return issubclass(value.kind.layout.cls, cls)
    if isinstance(value.kind, types.Array):
        return issubclass(np.ndarray, cls)
    # A number may be Python's or NumPy's, which only some classes tell apart.
    is_number = isinstance(value.kind, types.Number | types.Boolean)
    is_about_numbers = cls.__module__ in ("builtins", "numbers", "numpy") and cls is not np.ndarray
    return False if is_number and not is_about_numbers else MISSING


def _trace_super(runner: Any, state: Any, step: Any) -> None:
    """From Python 3.12, `super().name` is one instruction, which Numba does not know."""
    this, cls, function = state.pop(), state.pop(), state.pop()
    proxy, result = state.make_temp(), state.make_temp()
    pushed = [result, state.make_null()] if step.arg & 1 else [result]
    for item in reversed(pushed) if byteflow.PYVERSION == (3, 12) else pushed:
        state.push(item)
    state.append(step, names=(function, cls, this, proxy, result))


def _interpret_super(self: Any, step: Any, names: tuple[str, ...]) -> None:
    function, cls, this, proxy, result = names
    self.store(
        ir.Expr.call(self.get(function), [self.get(cls), self.get(this)], (), self.loc), proxy
    )
    self.store(ir.Expr.getattr(self.get(proxy), self.code_names[step.arg >> 2], self.loc), result)


byteflow.TraceRunner.op_LOAD_SUPER_ATTR = _trace_super
interpreter.Interpreter.op_LOAD_SUPER_ATTR = _interpret_super
