"""Joins a program's functions into one, which calls `run` on the record at an address."""

import functools
import itertools
from typing import TYPE_CHECKING

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils, errors, registry
from numba.core.base import BaseContext

from gridworld_env.jit import CompileError

from ..records import Part, Plan
from .functions import Compiler, Specialised
from .object_types import PLACE, WORD, ObjectType

if TYPE_CHECKING:
    from ..call import Program

_ARGUMENTS = types.int64, types.int64
_ON_RECORD = types.none, (types.CPointer(types.int64), *_ARGUMENTS)
_numbers = itertools.count()


def type_of_run(program: "Program") -> types.Type:
    """The Numba type of a function of a record's address and the two arguments of `run`."""
    context = registry.cpu_target.typing_context
    compiler = Compiler(program)
    root = _root_type(program.plan, compiler)
    try:
        run = compiler.specialise(root.member("run"), (root, *_ARGUMENTS))
        _ = run.lowered
    except errors.NumbaError as error:
        raise CompileError(str(error)) from None

    def generate(
        context: BaseContext, builder: ir.IRBuilder, signature: object, args: list[ir.Value]
    ) -> ir.Value:
        record = builder.inttoptr(args[0], WORD.as_pointer())
        function = _on_record(context, builder.module, program, run)
        calls = context.call_conv
        status, _ = calls.call_function(builder, function, *_ON_RECORD, [record, *args[1:]])
        with cgutils.if_unlikely(builder, status.is_error):
            calls.return_status_propagate(builder, status)
        return context.get_dummy_value()

    signature = types.none(types.int64, *_ARGUMENTS)
    entry = extending.intrinsic(lambda _, address, first, second: (signature, generate))
    context.refresh()
    return context.resolve_value_type(entry)


def _on_record(
    context: BaseContext, module: ir.Module, program: "Program", run: Specialised
) -> ir.Function:
    """A function that tells LLVM that no array overlaps the record, so fields stay in registers."""
    kind = context.call_conv.get_function_type(*_ON_RECORD)
    function = ir.Function(module, kind, f"run_{program.name}")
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


def _root_type(plan: Plan, compiler: Compiler) -> ObjectType:
    """The first object's type. Objects that are alike share one, so a variable can hold either."""
    known: dict[object, ObjectType] = {}
    begun: set[int] = set()

    @functools.cache
    def type_at(position: int) -> ObjectType:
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
