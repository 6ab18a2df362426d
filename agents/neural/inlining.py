"""Keeps a kernel from being copied into each of its callers."""

from typing import Any

from numba import extending, types


@extending.intrinsic  # type: ignore[untyped-decorator]
def never_inline(_: Any) -> Any:
    """Call this in a kernel. Without it, an agent takes much longer to compile."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.function.attributes.discard("alwaysinline")  # Numba hands it down from a caller.
        builder.function.attributes.add("noinline")
        return context.get_dummy_value()

    return types.none(), generate
