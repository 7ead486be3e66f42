"""Facts about TOSA, as tables: versions, element types, and where operators keep their operands.

`versions` lists the versions in order, each with the traits that it changes. `dtypes` has a row for
each element type, with its width, range, packing and first version. `signatures` names the operands
and parameters of each operator.
"""
