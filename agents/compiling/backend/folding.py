"""Works out what is known before a function runs, and drops the branches that this rules out.

It also rewrites what Numba does not know: `super()`, the defaults of named tuples, and calls to
plain Python functions and to `substitutes`.
"""

import contextlib
import operator
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numba import types
from numba.core import consts, ir, ir_utils, postproc

from ..call_graph import MISSING, is_constant, is_inlined, is_tuple_class
from . import substitutes
from .object_types import GENERATOR, Function, ObjectType

if TYPE_CHECKING:
    from .functions import Specialised

LITERAL = ir.Const | ir.Global | ir.FreeVar
_FOLDED = {
    *(operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge),
    *(operator.is_, operator.is_not, operator.contains, operator.not_, operator.neg),
}


class Typed(NamedTuple):
    """A value of which only the type is known."""

    kind: types.Type


class Super(NamedTuple):
    """`super()`: the variable that holds the object, its type, and the position in its MRO."""

    this: ir.Var
    kind: ObjectType
    position: int


class Draw(NamedTuple):
    """A method of a random generator: the variable that holds the generator, and a substitute."""

    this: ir.Var
    function: object


class Inlined:
    """Stands for a Python function among Numba's globals."""

    def __init__(self, kind: Function) -> None:
        self._numba_type_ = kind


class Folder:
    """Constant folding of the Numba IR of one function, for the types of its arguments."""

    def __init__(self, source: "Specialised") -> None:
        self.source, self.code = source, source.state.func_ir

    def run(self) -> object:
        """Rewrite the IR. Returns the value that the function always returns, or `MISSING`."""
        self.refresh()
        while self.prune():
            for label in ir_utils.compute_cfg_from_blocks(self.code.blocks).dead_nodes():
                del self.code.blocks[label]
            self.refresh()
        blocks = self.code.blocks.values()
        ends = [block.terminator for block in blocks]
        results = [self.known(end.value) for end in ends if isinstance(end, ir.Return)]
        for block in blocks:
            for statement in block.find_insts(ir.Assign):
                self.known(statement.target)  # Before its definition is rewritten.
        for block in blocks:
            block.body = [new for statement in block.body for new in self.rewritten(statement)]
        # Numba would try to find a type for the modules and classes that are no longer needed.
        used = {variable.name for each in statements(self.code) for variable in read_by(each)}
        for block in blocks:
            block.body = [each for each in block.body if not _is_idle(each, used)]
        self.refresh()
        postproc.PostProcessor(self.code).run()
        return results[0] if len(results) == 1 and is_constant(results[0]) else MISSING

    def refresh(self) -> None:
        self.definitions = self.code._definitions = ir_utils.build_definitions(self.code.blocks)
        self.code._consts = consts.ConstantInference(self.code)
        self.memo: dict[str, object] = {}

    def known(self, variable: ir.Var) -> object:
        """The value of a variable, or a `Typed`, a `Super`, a `Draw` or `MISSING`."""
        if variable.name not in self.memo:
            self.memo[variable.name] = MISSING
            if len(definitions := self.definitions[variable.name]) == 1:
                self.memo[variable.name] = self.evaluate(definitions[0])
        return self.memo[variable.name]

    def evaluate(self, value: ir.Inst) -> object:
        if isinstance(value, LITERAL):
            return MISSING if value.value is ir.UNDEFINED else value.value
        if isinstance(value, ir.Var):
            return self.known(value)
        if isinstance(value, ir.Arg):
            return _of_type(self.source.args[value.index])
        match getattr(value, "op", None):
            case "cast":
                return self.known(value.value)
            case "getattr":
                return self.attribute(value.value, value.attr)
            case "call" if not value.kws and not value.vararg:
                return self.call(self.known(value.func), value.args)
            case "binop" | "unary" if value.fn in _FOLDED:
                operands = [value.lhs, value.rhs] if value.op == "binop" else [value.value]
                return _operate(value.fn, [self.known(operand) for operand in operands])
        return MISSING

    def attribute(self, variable: ir.Var, name: str) -> object:
        owner = self.known(variable)
        if isinstance(owner, ModuleType | type):
            return getattr(owner, name, MISSING)
        if isinstance(owner, Super):
            name = f"{owner.position}:{name}"
        kind = owner.kind if isinstance(owner, Typed | Super) else None
        if kind == GENERATOR and self.source.is_users and name in substitutes.GENERATOR_METHODS:
            return Draw(variable, substitutes.GENERATOR_METHODS[name])
        if not isinstance(kind, ObjectType):
            return MISSING
        if name in kind.fields:
            return Typed(kind.fields[name])
        if isinstance(member := kind.member(name), property):
            with contextlib.suppress(Exception):  # If this code is live, typing it will say why.
                getter = kind.compiler.specialise(member.fget, (kind,))
                return _of_type(getter.return_type) if getter.result is MISSING else getter.result
        return kind.constant(name)

    def call(self, function: object, variables: list[ir.Var]) -> object:
        args = [self.known(variable) for variable in variables]
        if function is bool and len(args) == 1 and is_constant(args[0]):
            return bool(args[0])
        if function is isinstance and isinstance(args[1], type):
            return _is_instance(args[0], args[1])
        if function is super and not variables:
            method = self.source.function
            cells = dict(zip(method.__code__.co_freevars, method.__closure__ or (), strict=True))
            this = next(self.code.blocks[min(self.code.blocks)].find_insts(ir.Assign)).target
            return self.super(cells["__class__"].cell_contents, this)
        return self.super(args[0], variables[1]) if function is super else MISSING

    def super(self, cls: object, this: ir.Var) -> object:
        kind = getattr(self.known(this), "kind", None)
        if isinstance(kind, ObjectType) and cls in (bases := kind.layout.cls.__mro__):
            return Super(this, kind, bases.index(cls))
        return MISSING

    def prune(self) -> bool:
        """Turn each branch on a constant into a jump. Returns whether there was one."""
        has_pruned = False
        for block in self.code.blocks.values():
            branch = block.terminator
            if isinstance(branch, ir.Branch) and is_constant(value := self.known(branch.cond)):
                block.body[-1] = ir.Jump(branch.truebr if value else branch.falsebr, branch.loc)
                has_pruned = True
        return has_pruned

    def rewritten(self, statement: ir.Stmt) -> list[ir.Stmt]:
        if not isinstance(statement, ir.Assign) or isinstance(statement.value, ir.Arg | ir.Const):
            return [statement]
        expression = statement.value
        value, operation = self.evaluate(expression), getattr(expression, "op", None)
        if isinstance(value, Super | Draw):
            statement.value = value.this
        elif operation == "getattr" and isinstance(owner := self.known(expression.value), Super):
            expression.attr = f"{owner.position}:{expression.attr}"
        elif value is not MISSING and not isinstance(value, Typed):
            name = expression.attr if operation == "getattr" else vars(expression).get("name", "it")
            statement.value = self.constant(name, value, statement.loc)
        elif operation == "call":
            return [*self.completed(expression, statement.target.scope), statement]
        return [statement]

    def completed(self, call: ir.Expr, scope: ir.Scope) -> list[ir.Stmt]:
        """Make `call` use a substitute and defaults. Returns the statements to add before it."""
        added = []

        def variable_for(value: object) -> ir.Var:
            variable = scope.make_temp(call.loc)
            added.append(ir.Assign(self.constant("it", value, call.loc), variable, call.loc))
            return variable

        function = self.known(call.func)
        replacements = substitutes.FOR_USERS if self.source.is_users else substitutes.FOR_ALL
        if isinstance(function, Draw):
            call.func, call.args = variable_for(function.function), [call.func, *call.args]
        elif callable(function) and function in replacements:
            call.func = variable_for(replacements[function])
        elif is_tuple_class(function) and not call.vararg:
            given = {*function._fields[: len(call.args)], *dict(call.kws)}
            defaults = function._field_defaults.items()
            call.kws = [*call.kws, *[(n, variable_for(d)) for n, d in defaults if n not in given]]
        return added

    def constant(self, name: str, value: object, place: ir.Loc) -> ir.Inst:
        if value is None or type(value) in (bool, int, float, str):
            return ir.Const(value, place)
        if is_inlined(value):
            value = Inlined(Function(value, self.source.compiler))
        return ir.Global(name, value, place)


def statements(code: ir.FunctionIR) -> Iterator[ir.Stmt]:
    """The statements of all blocks."""
    return (statement for block in code.blocks.values() for statement in block.body)


def definition_of(code: ir.FunctionIR, variable: ir.Var) -> ir.Inst:
    """The one expression that a variable is set to, or None."""
    return ir_utils.guard(ir_utils.get_definition, code, variable)


def constant_in(code: ir.FunctionIR, variable: ir.Var) -> object:
    """The constant that a variable holds after folding, or None."""
    definition = definition_of(code, variable)
    return definition.value if isinstance(definition, LITERAL) else None


def operation_of(expression: ir.Expr) -> object:
    """The operator of `a + b` or of `a += b`."""
    return expression.immutable_fn if expression.op == "inplace_binop" else expression.fn


def read_by(statement: ir.Stmt) -> list[ir.Var]:
    """The variables that a statement reads."""
    if not isinstance(statement, ir.Assign):
        return list(statement.list_vars())
    if isinstance(statement.value, ir.Expr):
        return list(statement.value.list_vars())
    return [statement.value] if isinstance(statement.value, ir.Var) else []


def _is_idle(statement: ir.Stmt, used: set[str]) -> bool:
    is_unused = isinstance(statement, ir.Assign) and statement.target.name not in used
    return is_unused and isinstance(statement.value, LITERAL)


def _of_type(kind: types.Type) -> Typed | None:
    return None if kind == types.none else Typed(kind)


def _operate(operation: Callable[..., object], operands: list[object]) -> object:
    if operation in (operator.is_, operator.is_not):
        if not any(operand is None for operand in operands) or any(map(_may_be_none, operands)):
            return MISSING
    elif not all(map(is_constant, operands)):
        return MISSING
    try:
        return operation(*operands)
    except (TypeError, ValueError):
        return MISSING


def _may_be_none(value: object) -> bool:
    return value is MISSING or (isinstance(value, Typed) and isinstance(value.kind, types.Optional))


def _is_instance(value: object, cls: type) -> object:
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
