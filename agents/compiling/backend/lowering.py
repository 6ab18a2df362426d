"""Makes the LLVM code of one typed function, and leaves it unoptimised until it is inlined."""

import inspect
import operator
from collections.abc import Callable, Iterable, Mapping
from types import FunctionType
from typing import TypeVar

import numpy as np
from llvmlite import ir as llvm
from llvmlite.ir import Value
from numba import types
from numba.core import cgutils, codegen, errors, ir, lowering
from numba.core.typing import Signature
from numba.np import arrayobj

from .. import subset
from .folding import constant_in, operation_of
from .object_types import WORD, Function, ObjectType, write

Argument = TypeVar("Argument")
DOUBLE = llvm.DoubleType()
_OVERFLOWING: dict[object, str] = {operator.add: "sadd", operator.sub: "ssub", operator.mul: "smul"}
_UNSIGNED = {
    types.int64: types.uint64,
    types.UniTuple(types.int64, 2): types.UniTuple(types.uint64, 2),
}


def arrange(
    function: FunctionType,
    args: Iterable[Argument],
    keywords: Mapping[str, Argument],
    default: Callable[[object], Argument],
) -> list[Argument]:
    """The arguments of a call, in the order of the function's parameters."""
    signature = inspect.signature(function, follow_wrapped=False)
    if any(p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD) for p in signature.parameters.values()):
        raise errors.TypingError("a function with *args or **keywords does not compile")
    given = signature.bind(*args, **keywords).arguments
    return [given[n] if n in given else default(p.default) for n, p in signature.parameters.items()]


class Library(codegen.JITCodeLibrary):  # type: ignore[misc]
    """Code that is only ever linked into other code. Numba would optimise it at every level."""

    def __init__(self, *args: object) -> None:
        super().__init__(*args)
        self.callees: dict[Library, None] = {}  # Direct or not, each after those that it calls.

    def link_into(self, caller: codegen.CodeLibrary) -> None:
        """Only the outermost caller takes in the code, which saves copying it at every level."""
        needed = self.callees | {self: None}
        if isinstance(caller, Library):
            caller.callees |= needed
        else:
            for library in reversed(needed):  # LLVM leaves out what nothing has called so far.
                caller.add_linking_library(library)

    def _optimize_functions(self, module: llvm.Module) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class Lower(lowering.Lower):  # type: ignore[misc]
    """Adds our own kinds of call, and stops where Python's numbers might act differently."""

    is_checked = _counts_from_zero = False

    def lower_inst(self, statement: ir.Stmt) -> None:
        is_field = isinstance(statement, ir.SetAttr) and isinstance(
            owner := self.typeof(statement.target.name), ObjectType
        )
        if not is_field:
            super().lower_inst(statement)
        elif not isinstance(self.typeof(statement.value.name), types.Array):  # It is the same one.
            value = self.cast(statement.value, owner.fields[statement.attr])
            write(self.builder, owner, self.loadvar(statement.target.name), statement.attr, value)

    def lower_assign(self, kind: types.Type, statement: ir.Assign) -> Value:
        if isinstance(kind, Function) and isinstance(statement.value, ir.Global):
            return self.context.get_dummy_value()
        source = statement.value
        source = source.value if isinstance(source, ir.Expr) and source.op == "cast" else source
        if self.is_checked and isinstance(source, ir.Var) and kind == types.float64:
            self.stop_unless_exact(source)  # In Python it would stay an integer.
        return super().lower_assign(kind, statement)

    def lower_expr(self, kind: types.Type, expression: ir.Expr) -> Value:
        result = super().lower_expr(kind, expression)
        if self.is_checked and expression.op == "unary" and kind == types.int64:
            self.stop_if(self.builder.icmp_signed("==", result, WORD(-(2**63))))
        return result

    def lower_getitem(self, *args: object) -> Value:
        return super().lower_getitem(*args[:-1], self.unsigned(args[-1]))

    def lower_setitem(self, *args: object) -> Value:
        return super().lower_setitem(*args[:-1], self.unsigned(args[-1]))

    def unsigned(self, call: Signature) -> Signature:
        """The signature with an unsigned index, if it may have one: that is not tested for < 0."""
        array, index, *rest = call.args
        if self._counts_from_zero and isinstance(array, types.Array):
            return call.replace(args=(array, _UNSIGNED.get(index, index), *rest))
        return call

    def cast(self, variable: ir.Var, kind: types.Type) -> Value:
        value, own = self.loadvar(variable.name), self.typeof(variable.name)
        return self.context.cast(self.builder, value, own, kind)

    def stop_if(self, condition: Value) -> None:
        with self.builder.if_then(condition, likely=False):
            self.return_exception(ArithmeticError, ("a result is out of range",))

    def lower_call(self, kind: types.Type, call: ir.Expr) -> Value:
        callee = self.typeof(call.func.name)
        if isinstance(callee, Function):
            return self.call_inlined(kind, call, callee)
        function = constant_in(self.func_ir, call.func) if self.is_checked and call.args else None
        given = self.typeof(call.args[0].name) if function is not None else None
        if isinstance(given, types.Float) and subset.is_among(function, subset.TO_INTEGER):
            self.stop_unless_below(self.cast(call.args[0], types.float64), 2.0**63)
        if function is not np.int64 and subset.is_among(function, subset.TO_INTEGER):
            self.stop_unless_exact(call.args[0])
        result = super().lower_call(kind, call)
        if kind == types.float64 and subset.is_among(function, subset.ROUNDED):
            self.stop_unless_below(result, float("inf"))
        if kind == types.int64 and function is abs:
            self.stop_if(self.builder.icmp_signed("<", result, WORD(0)))
        return result

    def stop_unless_exact(self, variable: ir.Var) -> None:
        """Stop if the variable holds an integer that no float equals."""
        if self.typeof(variable.name) == types.int64:
            self.stop_unless_below(self.cast(variable, types.float64), 2.0**53)

    def stop_unless_below(self, value: Value, limit: float) -> None:
        size = self.builder.call(self.module.declare_intrinsic("llvm.fabs", [DOUBLE]), [value])
        self.stop_if(self.builder.fcmp_unordered(">=", size, DOUBLE(limit)))

    def call_inlined(self, kind: types.Type, call: ir.Expr, callee: Function) -> Value:
        def given(variable: ir.Var) -> tuple[types.Type, Value]:
            return self.typeof(variable.name), self.loadvar(variable.name)

        args = [(callee.this, self.loadvar(call.func.name))] if callee.this else []
        args += map(given, call.args)
        if call.vararg:
            kinds, values = given(call.vararg)
            args += zip(kinds, cgutils.unpack_tuple(self.builder, values), strict=True)
        keywords = {name: given(variable) for name, variable in call.kws}
        named = {name: own for name, (own, _) in keywords.items()}
        called = callee.compiler.specialise(callee.function, [own for own, _ in args], named)
        values = [
            self.context.cast(self.builder, value, own, wanted)
            for (own, value), wanted in zip(
                arrange(called.function, args, keywords, self.default), called.args, strict=True
            )
        ]
        result = called.call(self.context, self.builder, values)
        return self.context.cast(self.builder, result, called.return_type, kind)

    def default(self, value: object) -> tuple[types.Type, Value]:
        kind = self.context.typing_context.resolve_value_type(value)
        return kind, self.context.get_constant_generic(self.builder, kind, value)

    def lower_binop(self, kind: types.Type, expression: ir.Expr, operation: object) -> Value:
        builder, sides = self.builder, (expression.lhs, expression.rhs)
        result = self.fndesc.calltypes[expression].return_type
        operation_meant = operation_of(expression)
        if operation_meant is operator.pow and result == types.float64:
            value = self.power(*(self.cast(side, result) for side in sides))
        elif self.is_checked and result == types.int64 and operation_meant in _OVERFLOWING:
            method = getattr(builder, f"{_OVERFLOWING[operation_meant]}_with_overflow")
            pair = method(*(self.cast(side, result) for side in sides))
            self.stop_if(builder.extract_value(pair, 1))
            value = builder.extract_value(pair, 0)
        else:
            if self.is_checked:
                self.check_operands(operation_meant, sides, expression.op == "inplace_binop")
            return super().lower_binop(kind, expression, operation)
        return self.context.cast(builder, value, result, kind)

    def check_operands(
        self, operation: object, sides: tuple[ir.Var, ir.Var], is_in_place: bool
    ) -> None:
        kinds = [types.unliteral(self.typeof(side.name)) for side in sides]
        if types.float64 in kinds or operation is operator.truediv:  # Python may not round first.
            for side in sides:
                self.stop_unless_exact(side)
        if all(isinstance(kind, types.Array) for kind in kinds) and is_in_place:
            self.stop_if_overlapping(sides)
        if not all(kind in (types.int64, types.boolean) for kind in kinds):
            return
        left, right = (self.cast(side, types.float64) for side in sides)
        if operation in (operator.pow, operator.lshift, operator.rshift):
            self.stop_if(
                self.builder.icmp_unsigned(">", self.cast(sides[1], types.int64), WORD(63))
            )
        if operation is operator.pow:
            self.stop_unless_below(self.power(left, right), 2.0**62)
        elif operation is operator.lshift:
            self.stop_unless_below(self.builder.fmul(left, self.power(DOUBLE(2), right)), 2.0**62)
        elif operation in (operator.floordiv, operator.mod):
            self.stop_unless_below(left, 2.0**63)

    def stop_if_overlapping(self, sides: Iterable[ir.Var]) -> None:
        """NumPy works out `a[1:] += a[:-1]` from a copy, and Numba does not."""
        context, builder, ends = self.context, self.builder, []
        for side in sides:
            kind = self.typeof(side.name)
            array = context.make_array(kind)(context, builder, self.loadvar(side.name))
            shape, strides = (
                cgutils.unpack_tuple(builder, x) for x in (array.shape, array.strides)
            )
            ends += arrayobj.get_array_memory_extents(
                context, builder, kind, array, shape, strides, array.data
            )
        self.stop_if(arrayobj.extents_may_overlap(context, builder, *ends))

    def power(self, base: Value, exponent: Value) -> Value:
        """C's `pow`, as in Python. LLVM would turn it into products or roots, which round apart."""
        kind = llvm.FunctionType(DOUBLE, [DOUBLE, DOUBLE])
        function = cgutils.get_or_insert_function(self.module, kind, "pow")
        for attribute in ("nobuiltin", "readnone", "nounwind"):
            function.attributes.add(attribute)
        result = self.builder.call(function, [base, exponent])
        if self.is_checked:
            self.stop_unless_below(result, float("inf"))
        return result
