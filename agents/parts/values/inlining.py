"""Says whether a kernel is copied into each of its callers in an agent's machine code."""

from typing import Any, cast

from gridworld_env.jit import Function, kernel, registrations

from ...compiling import compiled_as


def small_kernel(function: Function) -> Function:
    """A kernel that is copied in, where the width of a table is known and its loops unroll."""
    on_its_own, vars(function)["_counts_from_zero"] = kernel(function), True
    return cast(Function, compiled_as(lambda *_: function)(lambda *args: on_its_own(*args)))


def never_inline() -> None:
    """Call this in a kernel. Without it, an agent takes much longer to compile."""


def _register() -> None:
    from numba import extending, types

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.function.attributes.discard("alwaysinline")  # Numba hands it down from a caller.
        builder.function.attributes.add("noinline")
        return context.get_dummy_value()

    extending.type_callable(never_inline)(lambda context: lambda: types.none)
    extending.lower_builtin(never_inline)(generate)


registrations.append(_register)
