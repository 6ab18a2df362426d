"""Teaches Numba the attributes and methods of `Compilable` objects.

In compiled code an object is a place in a record. Every method is inlined, so the places become
fixed offsets and the classes cost nothing. Numba's own `jitclass` has no inheritance or disk cache,
and counts references on every call.
"""

import operator
from collections.abc import Callable, Mapping, Sequence
from types import FunctionType
from typing import TYPE_CHECKING

import numba
import numpy as np
from llvmlite import ir
from llvmlite.ir import IRBuilder, Value
from numba import extending, types
from numba.core import cgutils, errors
from numba.core.base import BaseContext
from numba.core.datamodel import DataModelManager
from numba.core.typing import Signature, templates
from numba.np.arrayobj import populate_array

from ..call_graph import MISSING, is_constant, is_inlined, is_tuple_class
from ..records import Array, Constant, Hidden, Kind, Layout, width

if TYPE_CHECKING:
    from .functions import Compiler

WORD = ir.IntType(64)
# The record; a constant table with the position of the part in each word; and this object's.
PLACE = ir.LiteralStructType([WORD.as_pointer(), WORD.as_pointer(), WORD])
GENERATOR = numba.typeof(np.random.default_rng(0))
_SIMPLE: dict[Kind, types.Type] = {
    bool: types.boolean,
    int: types.int64,
    float: types.float64,
    np.random.Generator: GENERATOR,
}


class ObjectType(types.Type):  # type: ignore[misc]
    """The Numba type of the objects in one program that have the same layout and kinds of part."""

    def __init__(
        self,
        layout: Layout,
        parts: Mapping[str, "ObjectType | None"],
        compiler: "Compiler",
        name: str,
    ) -> None:
        self.layout, self.compiler = layout, compiler
        self.kinds = dict(layout.fields) | {n: Hidden("its owner") for n in parts if not parts[n]}
        self.fields = {n: t for n, k in self.kinds.items() if (t := parts.get(n) or _type_of(k))}
        self.words, word = {}, 0
        for field, kind in layout.fields:
            self.words[field], word = word, word + width(kind)
        super().__init__(name)

    def member(self, name: str) -> object:
        """What a name stands for, if not a field. `2:name` looks past `__mro__[2]`, as `super`."""
        after, _, name = name.rpartition(":")
        if not after and name in self.kinds:
            kind = self.kinds[name]
            return staticmethod(kind.value) if isinstance(kind, Constant) else kind
        bases = self.layout.cls.__mro__[int(after or -1) + 1 : -1]
        return next((vars(base)[name] for base in bases if name in vars(base)), MISSING)

    def constant(self, name: str) -> object:
        """The value of an attribute that is known while compiling, or else `MISSING`."""
        member = self.member(name)
        if isinstance(member, staticmethod):
            return member.__func__
        is_value = is_constant(member) or type(member) is np.ndarray or is_tuple_class(member)
        return member if is_value and name not in self.kinds else MISSING

    def type_of(self, name: str) -> types.Type:
        """The Numba type of an attribute."""
        if name in self.fields:
            return self.fields[name]
        member, value = self.member(name), self.constant(name)
        if value is not MISSING:
            return Function(value, self.compiler) if is_inlined(value) else _constant_type(value)
        if isinstance(member, FunctionType):
            return Function(member, self.compiler, self)
        if isinstance(member, property):
            return self.compiler.specialise(member.fget, (self,)).return_type
        what = member.what if isinstance(member, Hidden) else f"a {type(member).__name__}"
        what = "not made by `setup`" if member is MISSING else what
        raise errors.TypingError(f"`{name}` is {what}")


def _type_of(kind: Kind) -> types.Type | None:
    if isinstance(kind, Array):
        order = "C" if kind.is_contiguous else "A"
        item = numba.from_dtype(kind.dtype)
        return types.Array(item, len(kind.shape), order, readonly=not kind.is_writable)
    return _SIMPLE.get(kind)


def _constant_type(value: object) -> types.Type:
    kind = numba.typeof(value)
    return kind.copy(readonly=True) if isinstance(kind, types.Array) else kind


class Function(types.Callable):  # type: ignore[misc]
    """The type of one Python function. If it is a method, the value is its object."""

    def __init__(
        self, function: FunctionType, compiler: "Compiler", this: ObjectType | None = None
    ) -> None:
        self.function, self.compiler, self.this = function, compiler, this
        super().__init__(f"{function.__name__}_{id(function):x}_{id(compiler):x}_{this}")

    def get_call_type(
        self, context: object, args: Sequence[types.Type], keywords: Mapping[str, types.Type]
    ) -> Signature:
        bound = () if self.this is None else (self.this,)
        called = self.compiler.specialise(self.function, (*bound, *args), keywords)
        return templates.signature(called.return_type, *args)

    def get_call_signatures(self) -> tuple[list[Signature], bool]:
        return [], True

    def get_impl_key(self, signature: Signature) -> object:
        return self


@extending.register_model(ObjectType)
class _ObjectModel(extending.models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: object, owner: ObjectType) -> None:
        super().__init__(manager, owner, PLACE)


@extending.register_model(Function)
class _FunctionModel(extending.models.ProxyModel):  # type: ignore[misc]
    def __init__(self, manager: DataModelManager, function: Function) -> None:
        super().__init__(manager, function)
        self._proxied_model = model = manager.lookup(function.this or types.none)
        self.traverse = lambda builder: [(model.fe_type, lambda value: value)]
        self.traverse_types = lambda: [model.fe_type]


@extending.infer_getattr
class _Attributes(templates.AttributeTemplate):  # type: ignore[misc]
    key = ObjectType

    def generic_resolve(self, owner: ObjectType, name: str) -> types.Type:
        return owner.type_of(name)


def _define_operator(operation: object, method: str, arity: int) -> None:
    @templates.infer_global(operation)
    class Operator(templates.AbstractTemplate):  # type: ignore[misc]
        def generic(self, args: Sequence[types.Type], keywords: object) -> Signature | None:
            if isinstance(args[0], ObjectType):
                args = tuple(map(types.unliteral, args))
                result = args[0].type_of(method).get_call_type(self.context, args[1:], {})
                return templates.signature(result.return_type, *args)
            return None

    @extending.lower_builtin(operation, ObjectType, *[types.Any] * (arity - 1))  # type: ignore[untyped-decorator]
    def call(
        context: BaseContext, builder: IRBuilder, signature: Signature, args: list[Value]
    ) -> Value:
        owner = signature.args[0]
        called = owner.compiler.specialise(owner.member(method), signature.args)
        return called.call(context, builder, args)


_define_operator(operator.getitem, "__getitem__", 2)
_define_operator(operator.setitem, "__setitem__", 3)
_define_operator(len, "__len__", 1)


def _word(
    builder: IRBuilder, owner: ObjectType, place: Value, name: str, table: int, extra: int = 0
) -> Value:
    position = builder.add(builder.extract_value(place, 2), WORD(owner.words[name] + extra))
    return builder.gep(builder.extract_value(place, table), [position], inbounds=True)


@extending.lower_getattr_generic(ObjectType)  # type: ignore[untyped-decorator]
def _read(
    context: BaseContext, builder: IRBuilder, owner: ObjectType, place: Value, name: str
) -> Value:
    field = owner.type_of(name)
    if name not in owner.fields:
        if isinstance(member := owner.member(name), property):
            return owner.compiler.specialise(member.fget, (owner,)).call(context, builder, [place])
        if isinstance(field, Function):
            return place if field.this else context.get_dummy_value()
        return context.get_constant_generic(builder, field, owner.constant(name))
    if isinstance(field, ObjectType):
        return builder.insert_value(place, builder.load(_word(builder, owner, place, name, 1)), 2)

    def load(kind: ir.Type, extra: int = 0) -> Value:
        address = _word(builder, owner, place, name, 0, extra)
        value = builder.load(builder.bitcast(address, kind.as_pointer()))
        if isinstance(field, types.Array):  # Its items change, but not its address or its shape.
            value.set_metadata("invariant.load", builder.module.add_metadata([]))
        return value

    if isinstance(form := owner.kinds[name], Array):
        return _array(context, builder, field, form, load)
    if field == GENERATOR:
        return _generator(context, builder, load(WORD.as_pointer()))
    if field == types.boolean:
        return builder.trunc(load(WORD), ir.IntType(1))
    return load(context.get_value_type(field))


def _array(
    context: BaseContext,
    builder: IRBuilder,
    field: types.Array,
    kind: Array,
    load: Callable[..., Value],
) -> Value:
    """An array with no owner: the caller keeps it alive, so nothing counts references to it."""
    array, item = context.make_array(field)(context, builder), WORD(kind.dtype.itemsize)
    shape = [WORD(size) if size else load(WORD, 1 + i) for i, size in enumerate(kind.shape)]
    strides = [item]
    for size in reversed(shape[1:]):
        strides.insert(0, builder.mul(strides[0], size, flags=["nsw"]))
    if not kind.is_contiguous:
        strides = [load(WORD, 1 + len(shape) + i) for i in range(len(shape))]
    populate_array(array, load(array.data.type), shape, strides, item, meminfo=None)
    return array._getvalue()


def _generator(context: BaseContext, builder: IRBuilder, bitgen: Value) -> Value:
    """Numba's form of a generator, from NumPy's `bitgen_t`."""
    generator = cgutils.create_struct_proxy(GENERATOR)(context, builder)
    bits_type = types.NumPyRandomBitGeneratorType("bit_generator")
    bits = cgutils.create_struct_proxy(bits_type)(context, builder)
    for i, name in enumerate(
        ["state", "fnptr_next_uint64", "fnptr_next_uint32", "fnptr_next_double"]
    ):
        setattr(bits, name, builder.load(builder.gep(bitgen, [WORD(i)])))
    generator.bit_generator = bits._getvalue()
    return generator._getvalue()


def write(builder: IRBuilder, owner: ObjectType, place: Value, name: str, value: Value) -> None:
    """Store a number in a field."""
    if owner.fields[name] == types.boolean:
        value = builder.zext(value, WORD)
    address = _word(builder, owner, place, name, 0)
    builder.store(value, builder.bitcast(address, value.type.as_pointer()))
