"""How each release of LLVM spells each operator, in both directions."""

from typing import TYPE_CHECKING

from tosa_schema.lazy import exports

__all__ = ["ConstantPool", "Ref", "Spelled", "Written", "decode", "encode"]

if TYPE_CHECKING:
    from tosa_schema.mlir.spellings.decoding import decode
    from tosa_schema.mlir.spellings.encoding import encode
    from tosa_schema.mlir.spellings.spelled import ConstantPool, Ref, Spelled, Written
else:
    __getattr__, __dir__ = exports(
        __name__,
        {"decoding": "decode", "encoding": "encode", "spelled": "ConstantPool Ref Spelled Written"},
    )
