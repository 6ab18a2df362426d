"""Teaches Numba the attributes and methods of `Compilable` objects.

In compiled code an object is a pointer to a tuple of its fields, on the stack. Every method is
inlined, so the fields end up in registers and the classes cost nothing. Numba's own `jitclass`
has no inheritance or disk cache, and counts references on every call.
"""

import functools
import hashlib
import inspect
from collections.abc import Callable
from types import FunctionType
from typing import Any

import numba
import numpy as np
from numba import extending, types
from numba.core import cgutils, errors
from numba.core.typing import templates

from .constants import is_constant
from .functions import inlined
from .objects import CompileError, Layout

_EXAMPLES = {bool: True, int: 0, float: 0.0, np.random.Generator: np.random.default_rng(0)}
_BY_NAME: dict[str, "ObjectType"] = {}


class ObjectType(types.Type):  # type: ignore[misc]
    """The Numba type of all objects with one layout."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.fields = {name: _field_type(kind) for name, kind in layout.fields}
        self.parts = [field for field in self.fields.values() if isinstance(field, ObjectType)]
        self.storage = types.Tuple([getattr(f, "storage", f) for f in self.fields.values()])
        # The name goes into cache keys and symbols, so it must tell all layouts apart.
        digest = hashlib.sha256(repr(layout).encode()).hexdigest()[:16]
        super().__init__(f"{layout.cls.__name__}_{digest}")
        _BY_NAME[self.name] = self

    def with_parts(self) -> list["ObjectType"]:
        return [self, *(inner for part in self.parts for inner in part.with_parts())]

    def constant(self, name: str) -> Any:
        """A constant of the instance or else an attribute of the class; else `NotImplemented`."""
        of_class = inspect.getattr_static(self.layout.cls, name, NotImplemented)
        value = dict(self.layout.constants).get(name, of_class)
        return value.__func__ if isinstance(value, staticmethod) else value

    def is_method(self, name: str) -> bool:
        of_class = inspect.getattr_static(self.layout.cls, name, None)
        return isinstance(of_class, FunctionType) and name not in dict(self.layout.constants)

    def check_assignment(self, name: str, given: Any, context: Any) -> None:
        field = self.fields.get(name)
        if not isinstance(field, types.Array | types.Number | types.Boolean):
            raise errors.TypingError(f"`{name}` can change only if `setup` makes it a number")
        if context.unify_pairs(field, given) != field:
            raise errors.TypingError(f"`{name}` starts as {field}, so it cannot be set to {given}")

    def compiled(self, name: str) -> Any:
        return types.Dispatcher(inlined(self.constant(name), self.layout.frozen))


def _field_type(kind: Any) -> Any:
    if isinstance(kind, Layout):
        return ObjectType(kind)
    if isinstance(kind, type):
        return numba.typeof(_EXAMPLES[kind])
    dtype, dimensions, contiguous, writeable = kind
    order = "C" if contiguous else "A"
    return types.Array(numba.from_dtype(dtype), dimensions, order, readonly=not writeable)


@extending.register_model(ObjectType)
class _ObjectModel(extending.models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, owner: ObjectType) -> None:
        pointer = manager.lookup(owner.storage).get_value_type().as_pointer()
        super().__init__(manager, owner, pointer)


@extending.infer_getattr
class _Attributes(templates.AttributeTemplate):  # type: ignore[misc]
    key = ObjectType

    def generic_resolve(self, owner: ObjectType, name: str) -> Any:
        if name in owner.fields:
            return owner.fields[name]
        if owner.is_method(name):
            return _bound_method(owner, name)
        value = owner.constant(name)
        if isinstance(value, FunctionType):
            return owner.compiled(name)
        if is_constant(value):
            return numba.typeof(value)
        raise errors.TypingError(f"`{name}` is not a number, an array or a method")


@functools.cache
def _bound_method(owner: ObjectType, name: str) -> Any:
    method = owner.compiled(name)

    class Call(templates.AbstractTemplate):  # type: ignore[misc]
        key = (owner, name)

        def generic(self, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
            args = (owner, *map(types.unliteral, args))
            try:
                return method.get_call_type(self.context, args, keywords).as_method()
            except (errors.NumbaError, errors.UnsupportedBytecodeError) as error:
                failed = owner.constant(name).__qualname__
                raise CompileError(f"Numba cannot compile {failed}:\n{error}") from None

    @extending.lower_builtin(Call.key, types.VarArg(types.Any))  # type: ignore[untyped-decorator]
    def call(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.get_function(method, signature)(builder, args)

    return types.BoundFunction(Call, owner)


def _address(builder: Any, owner: ObjectType, pointer: Any, name: str) -> Any:
    return cgutils.gep_inbounds(builder, pointer, 0, list(owner.fields).index(name))


@extending.lower_getattr_generic(ObjectType)  # type: ignore[untyped-decorator]
def _read(context: Any, builder: Any, owner: ObjectType, pointer: Any, name: str) -> Any:
    if name not in owner.fields:
        value = owner.constant(name)
        if isinstance(value, FunctionType):
            return context.get_dummy_value()
        return context.get_constant_generic(builder, numba.typeof(value), value)
    field, address = owner.fields[name], _address(builder, owner, pointer, name)
    if isinstance(field, ObjectType):
        return address
    if isinstance(field, types.Number | types.Boolean):
        return builder.load(address)
    # The caller keeps arrays and generators alive, so their reference counts can be dropped.
    borrowed = context.make_helper(builder, field, builder.load(address))
    borrowed.meminfo = borrowed.meminfo.type(None)
    return borrowed._getvalue()


@extending.lower_setattr_generic(ObjectType)  # type: ignore[untyped-decorator]
def _write(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    (owner, field), (pointer, value) = signature.args, args
    if isinstance(field, types.Array):
        # `self.table *= 2` assigns the same array back, which needs no work.
        old = context.make_helper(builder, field, _read(context, builder, owner, pointer, name))
        new = context.make_helper(builder, field, value)
        moved = builder.icmp_unsigned("!=", old.data, new.data)
        resized = builder.icmp_unsigned("!=", old.nitems, new.nitems)
        with builder.if_then(builder.or_(moved, resized), likely=False):
            message = f"compiled code cannot replace an array: write `self.{name}[:] = ...`"
            context.call_conv.return_user_exc(builder, CompileError, (message,))
        return
    builder.store(value, _address(builder, owner, pointer, name))


@extending.intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def _assemble(_: Any, type_name: Any, values: Any) -> Any:
    """In compiled code, the object of the named type that has these values in its fields."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return cgutils.alloca_once_value(builder, args[1])

    return _BY_NAME[type_name.literal_value](type_name, values), generate


@extending.intrinsic  # type: ignore[untyped-decorator]
def _disassemble(_: Any, owner: ObjectType) -> Any:
    """In compiled code, the values in an object's fields."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = builder.load(args[0])
        context.nrt.incref(builder, owner.storage, values)
        return values

    return owner.storage(owner), generate


def entry_for(type_name: str) -> Callable[..., Any]:
    """A function for Numba that calls `run` on an object given, and returned, as its values."""

    def entry(values: Any, first: int, second: int) -> Any:
        thing = _assemble(type_name, values)
        thing.run(first, second)
        return _disassemble(thing)

    entry.__name__ = type_name
    return entry
