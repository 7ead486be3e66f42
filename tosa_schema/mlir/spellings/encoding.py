"""A `Spelled` in the spelling of one release."""

from tosa_schema.mlir.spellings.spelled import Constants, Spelled, Written


def encode(spelled: Spelled, release: int, constants: Constants, where: str) -> Written:
    """The name, operands and attributes that mean the same in a release.

    Raises a `MigrationError`, with one `Obstacle` at `where`, if the release lacks the operator
    or a type, or would ignore a parameter. Nothing is then asked of `constants.constant`.
    """
    raise NotImplementedError
