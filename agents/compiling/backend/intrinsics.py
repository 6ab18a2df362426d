"""What compiled code can do that Python has no way to say."""

from llvmlite import ir
from numba import extending, types

from .object_types import WORD, ObjectType


@extending.intrinsic  # type: ignore[untyped-decorator]
def folded_product(_: object, a: types.Type, b: types.Type) -> object:
    """One multiplication to 128 bits, with its two halves joined by exclusive or."""

    def generate(
        context: object, builder: ir.IRBuilder, signature: object, args: list[ir.Value]
    ) -> ir.Value:
        product = builder.mul(*(builder.zext(factor, ir.IntType(128)) for factor in args))
        return builder.trunc(builder.xor(product, builder.lshr(product, product.type(64))), WORD)

    return types.uint64(types.uint64, types.uint64), generate


@extending.intrinsic  # type: ignore[untyped-decorator]
def in_record(_: object, owner: ObjectType, number: types.Type) -> object:
    """The same object, that many records further on."""

    def generate(
        context: object, builder: ir.IRBuilder, signature: object, args: list[ir.Value]
    ) -> ir.Value:
        record, links = (builder.extract_value(args[0], i) for i in (0, 1))
        size = builder.load(builder.gep(links, [WORD(-1)]))
        moved = builder.gep(record, [builder.mul(size, args[1])], inbounds=True)
        return builder.insert_value(args[0], moved, 0)

    return owner(owner, types.int64), generate
