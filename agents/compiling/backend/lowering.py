"""Makes the LLVM code of one typed function, and leaves it unoptimised until it is inlined."""

import operator
from typing import Any

import numpy as np
from llvmlite import ir as llvm
from numba import types
from numba.core import cgutils, codegen, ir, lowering
from numba.core.runtime import context as runtime
from numba.core.runtime.nrtdynmod import incref_decref_ty
from numba.core.typing import signature
from numba.np import arrayobj

from .. import subset
from .folding import constant_in, operation_of
from .object_types import SAME, WORD, Function, ObjectType, write

DOUBLE = llvm.DoubleType()
_OVERFLOWING = {operator.add: "sadd", operator.sub: "ssub", operator.mul: "smul"}


class Library(codegen.JITCodeLibrary):  # type: ignore[misc]
    """Code that is only ever linked into other code. Numba would optimise it at every level."""

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.callees: dict[Library, None] = {}  # Direct or not, each after those that it calls.

    def link_into(self, caller: Any) -> None:
        """Only the outermost caller takes in the code, which saves copying it at every level."""
        needed = self.callees | {self: None}
        if isinstance(caller, Library):
            caller.callees |= needed
        else:
            for library in reversed(needed):  # LLVM leaves out what nothing has called so far.
                caller.add_linking_library(library)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class References(runtime.NRTContext):  # type: ignore[misc]
    """Counts references only to arrays that have an owner. For fields, the test folds away."""

    def _call_incref_decref(self, builder: Any, kind: Any, value: Any, name: str) -> None:
        for _, owner in self.get_meminfos(builder, kind, value):
            count = cgutils.get_or_insert_function(builder.module, incref_decref_ty, f"{name}_if")
            if count.is_declaration:
                count.linkage = "linkonce_odr"
                count.attributes.add("alwaysinline")
                body = llvm.IRBuilder(count.append_basic_block())
                with body.if_then(cgutils.is_not_null(body, count.args[0])):
                    real = cgutils.get_or_insert_function(builder.module, incref_decref_ty, name)
                    body.call(real, count.args)
                body.ret_void()
            builder.call(count, [owner])


class Lower(lowering.Lower):  # type: ignore[misc]
    """Adds our own kinds of call, and stops where Python's numbers might act differently."""

    is_checked = counts_from_zero = False

    def lower_inst(self, statement: Any) -> None:
        is_field = isinstance(statement, ir.SetAttr) and isinstance(
            owner := self.typeof(statement.target.name), ObjectType
        )
        if not is_field:
            super().lower_inst(statement)
        elif not isinstance(self.typeof(statement.value.name), types.Array):  # It is the same one.
            value = self.cast(statement.value, owner.fields[statement.attr])
            write(self.builder, owner, self.loadvar(statement.target.name), statement.attr, value)

    def lower_assign(self, kind: Any, statement: Any) -> Any:
        if isinstance(kind, Function) and isinstance(statement.value, ir.Global):
            return self.context.get_dummy_value()
        source = statement.value
        source = source.value if isinstance(source, ir.Expr) and source.op == "cast" else source
        if self.is_checked and isinstance(source, ir.Var) and kind == types.float64:
            self.stop_unless_exact(source)  # In Python it would stay an integer.
        return super().lower_assign(kind, statement)

    def lower_expr(self, kind: Any, expression: Any) -> Any:
        is_marked = expression.op == "getattr" and expression.attr.startswith(SAME)
        if is_marked and not isinstance(owner := self.typeof(expression.value.name), ObjectType):
            if isinstance(kind, Function):
                self.incref(owner, self.loadvar(expression.value.name))
                return self.loadvar(expression.value.name)
            expression.attr = expression.attr.removeprefix(SAME)
        result = super().lower_expr(kind, expression)
        if self.is_checked and expression.op == "unary" and kind == types.int64:
            self.stop_if(self.builder.icmp_signed("==", result, WORD(-(2**63))))
        return result

    def lower_getitem(self, kind: Any, expression: Any, array: Any, index: Any, call: Any) -> Any:
        if not (unsigned := self.unsigned(call)):
            return super().lower_getitem(kind, expression, array, index, call)
        given = [self.cast(*pair) for pair in zip((array, index), call.args, strict=True)]
        item = self.context.get_function(operator.getitem, unsigned)(self.builder, given)
        return self.context.cast(self.builder, item, call.return_type, kind)

    def lower_setitem(self, array: Any, index: Any, item: Any, call: Any) -> Any:
        if not (unsigned := self.unsigned(call)):
            return super().lower_setitem(array, index, item, call)
        given = [self.cast(*pair) for pair in zip((array, index, item), call.args, strict=True)]
        return self.context.get_function(operator.setitem, unsigned)(self.builder, given)

    def unsigned(self, call: Any) -> Any:
        """The signature with an unsigned index, if it may have one: that is not tested for < 0."""
        array, index, *rest = call.args
        if not (self.counts_from_zero and isinstance(array, types.Array)):
            return None
        pair, unsigned_pair = (types.UniTuple(kind, 2) for kind in (types.int64, types.uint64))
        index = {types.int64: types.uint64, pair: unsigned_pair}.get(index)
        return index and signature(call.return_type, array, index, *rest)

    def cast(self, variable: Any, kind: Any) -> Any:
        value, own = self.loadvar(variable.name), self.typeof(variable.name)
        return self.context.cast(self.builder, value, own, kind)

    def stop_if(self, condition: Any) -> None:
        with self.builder.if_then(condition, likely=False):
            self.return_exception(ArithmeticError, ("a result is out of range",))

    def lower_call(self, kind: Any, call: Any) -> Any:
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

    def stop_unless_exact(self, variable: Any) -> None:
        """Stop if it is an integer that no float equals."""
        if self.typeof(variable.name) == types.int64:
            self.stop_unless_below(self.cast(variable, types.float64), 2.0**53)

    def stop_unless_below(self, value: Any, limit: float) -> None:
        size = self.builder.call(self.module.declare_intrinsic("llvm.fabs", [DOUBLE]), [value])
        self.stop_if(self.builder.fcmp_unordered(">=", size, DOUBLE(limit)))

    def call_inlined(self, kind: Any, call: Any, callee: Function) -> Any:
        def given(variable: Any) -> tuple[Any, Any]:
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
                called.arrange(args, keywords, self.default), called.args, strict=True
            )
        ]
        result = called.call(self.context, self.builder, values)
        return self.context.cast(self.builder, result, called.return_type, kind)

    def default(self, value: Any) -> tuple[Any, Any]:
        kind = self.context.typing_context.resolve_value_type(value)
        return kind, self.context.get_constant_generic(self.builder, kind, value)

    def lower_binop(self, kind: Any, expression: Any, operation: Any) -> Any:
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

    def check_operands(self, operation: Any, sides: Any, is_in_place: bool) -> None:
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

    def stop_if_overlapping(self, sides: Any) -> None:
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

    def power(self, base: Any, exponent: Any) -> Any:
        """C's `pow`, as in Python. LLVM would turn it into products or roots, which round apart."""
        kind = llvm.FunctionType(DOUBLE, [DOUBLE, DOUBLE])
        function = cgutils.get_or_insert_function(self.module, kind, "pow")
        for attribute in ("nobuiltin", "readnone", "nounwind"):
            function.attributes.add(attribute)
        result = self.builder.call(function, [base, exponent])
        if self.is_checked:
            self.stop_unless_below(result, float("inf"))
        return result
