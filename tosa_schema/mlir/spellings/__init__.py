"""How each release of LLVM spells each operator, in both directions."""

from tosa_schema.mlir.spellings.decoding import decode
from tosa_schema.mlir.spellings.encoding import encode
from tosa_schema.mlir.spellings.spelled import Constants, Ref, Spelled, Written

__all__ = ["Constants", "Ref", "Spelled", "Written", "decode", "encode"]
