"""Facts about TOSA, as tables: versions, element types, and where operators keep their operands."""
