"""The names that converters give the inputs and outputs of a function."""

from collections.abc import Mapping, Sequence

from tosa_schema.mlir.syntax import Function, Value

_OWN_KEY = "tosa.tensor_name"
_KEYS = (
    _OWN_KEY,
    "tf_saved_model.index_path",
    "tf._user_specified_name",
    "ml_program.identifier",
    "iree.identifier",
)


def input_names(function: Function) -> list[str | None]:
    """The name of each argument, if it has one."""
    return _names(function, "inputs", [argument.attributes for argument in function.arguments])


def output_names(function: Function) -> list[str | None]:
    """The name of each result, if it has one."""
    return _names(function, "outputs", function.result_attributes)


def has_tensor_names(function: Function) -> bool:
    """Whether it names its results in TOSA's own way, which came with the tools of 1.0."""
    return any(_OWN_KEY in attributes for attributes in function.result_attributes)


def _names(
    function: Function, side: str, attributes: Sequence[Mapping[str, Value]]
) -> list[str | None]:
    entry = function.operation.attributes.get("tf.entry_function")
    listing = entry.get(side) if isinstance(entry, Mapping) else None
    names = listing.split(",") if isinstance(listing, str) else []
    if len(names) != len(attributes):
        names = [""] * len(attributes)
    found = [
        next((text for key in _KEYS if (text := _text(own.get(key)))), name.strip())
        for own, name in zip(attributes, names, strict=True)
    ]
    return [storable(name) or None for name in found]


def _text(value: object) -> str:
    parts = value if isinstance(value, tuple) else (value,)
    return ".".join(part for part in parts if isinstance(part, str))


def storable(text: str) -> str:
    """A string of MLIR may hold any bytes, and one of a graph only UTF-8."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()
