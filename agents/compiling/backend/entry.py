"""Joins a program's functions into one, which calls `run` on the record at an address."""

import functools
import itertools
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils, errors, registry

from ..objects import CompileError
from ..records import Part, Plan
from .functions import Compiler
from .object_types import PLACE, WORD, ObjectType

_numbers = itertools.count()


def type_of_run(program: Any) -> Any:
    """The Numba type of a function of a record's address and the two arguments of `run`."""
    compiler = Compiler(program.digest[:16], program.is_theirs, program.checks_all)
    root = _root_type(program.plan, compiler)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        record = builder.inttoptr(args[0], WORD.as_pointer())
        function = _on_record(context, builder.module, program, specialised())
        given = types.CPointer(types.int64), types.int64, types.int64
        status, _ = context.call_conv.call_function(
            builder, function, types.none, given, [record, *args[1:]]
        )
        with cgutils.if_unlikely(builder, status.is_error):
            context.call_conv.return_status_propagate(builder, status)
        return context.get_dummy_value()

    def specialised() -> Any:
        Compiler.active = compiler
        try:
            run = compiler.specialise(root.member("run"), (root, types.int64, types.int64))
            _ = run.lowered
        except errors.NumbaError as error:
            raise CompileError(str(error)) from None
        return run

    @extending.intrinsic  # type: ignore[untyped-decorator]
    def run(_: Any, address: Any, first: Any, second: Any) -> Any:
        specialised()
        return types.none(types.int64, types.int64, types.int64), generate

    context = registry.cpu_target.typing_context
    context.refresh()
    compiler.entry = run  # Numba's reference to it is weak.
    return context.resolve_value_type(run)


def _on_record(context: Any, module: Any, program: Any, run: Any) -> Any:
    """A function that tells LLVM that no array overlaps the record, so fields stay in registers."""
    given = types.CPointer(types.int64), types.int64, types.int64
    kind = context.call_conv.get_function_type(types.none, given)
    function = ir.Function(module, kind, f"run_{program.digest[:16]}")
    function.linkage = "internal"
    function.attributes.add("noinline")
    record, first, second = context.call_conv.get_arguments(function)
    record.add_attribute("noalias")
    builder = ir.IRBuilder(function.append_basic_block())
    links = _links(program.plan)
    table = cgutils.global_constant(module, "links", ir.ArrayType(WORD, len(links))(links))
    start = builder.gep(table, [WORD(0), WORD(1)])
    place = cgutils.make_anonymous_struct(builder, [record, start, WORD(0)], PLACE)
    run.call(context, builder, [place, first, second])
    context.call_conv.return_native_none(builder)
    return function


def _links(plan: Plan) -> list[int]:
    """The size of a record, and then, for each word that stands for a part, where that starts."""
    links = [0] * plan.size
    for position, layout in enumerate(plan.layouts):
        for name, kind in layout.fields:
            if isinstance(kind, Part):
                links[plan.words[position, name]] = plan.starts[kind.position]
    return [plan.size, *links]


def _root_type(plan: Plan, compiler: Compiler) -> Any:
    """Objects that are alike get one type, so that a variable can hold either."""
    known: dict[Any, ObjectType] = {}
    begun: set[int] = set()

    @functools.cache
    def type_at(position: int) -> Any:
        layout = plan.layouts[position]
        begun.add(position)
        links = {name: kind.position for name, kind in layout.fields if isinstance(kind, Part)}
        parts = {name: None if at in begun else type_at(at) for name, at in links.items()}
        begun.remove(position)
        key = layout.cls, tuple((name, parts.get(name, kind)) for name, kind in layout.fields)
        if key not in known:
            name = f"{layout.cls.__name__}_{next(_numbers)}"
            known[key] = ObjectType(layout, parts, compiler, name)
        return known[key]

    return type_at(0)
