"""Keeps a kernel from being copied into each of its callers."""

from typing import Any

from gridworld_env.jit import registrations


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
