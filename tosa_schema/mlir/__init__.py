"""TOSA as MLIR text: reading every release of LLVM, and writing for any."""
