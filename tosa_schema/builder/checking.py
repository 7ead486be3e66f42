"""From one call to a step: the validator's declarations infer its outputs and find its faults."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NoReturn

import numpy as np

from tosa_schema import ir
from tosa_schema.builder.arguments import constant
from tosa_schema.builder.program import NEW, OLD, Form, Scope, Step, Tensor
from tosa_schema.errors import InputError
from tosa_schema.executor.inputs import as_array
from tosa_schema.migrations.unsigned import SIGNED, UNSIGNED
from tosa_schema.ops.checks import Fault, check
from tosa_schema.ops.declaration import Call, UnknownError
from tosa_schema.ops.registry import exists, operator
from tosa_schema.ops.rules import PARAMETER_OUT_OF_RANGE, WRONG_PARAMETER_LENGTH
from tosa_schema.ops.type_matching import match_types
from tosa_schema.report import InvalidGraphError, Location, Needs, Report
from tosa_schema.spec.dtypes import ALL_FLOATS, RANGES
from tosa_schema.spec.signatures import signature
from tosa_schema.text import listed
from tosa_schema.validator.locating import diagnose
from tosa_schema.validator.structure import INVALID_DIMENSION, tensor_faults

_LEAST, _GREATEST = RANGES["INT32"]
_BOUNDS = ("min_val", "max_val")


def refuse(faults: Sequence[Fault], op: str, index: int) -> NoReturn:
    """Warnings count as errors: they are constants that would leave the result undefined."""
    location = Location(operator_index=index, operator=op)
    found = [diagnose(fault.code, location, fault.message) for fault in faults]
    errors = tuple(replace(diagnostic, severity="error") for diagnostic in found)
    lines = [f"{op}: {error.code}: {error.message}. {error.hint}" for error in errors]
    raise InvalidGraphError("\n".join(lines), Report(errors, Needs((), (), None)))


def declaration_faults(tensor: Tensor, what: str) -> list[Fault]:
    faults = [Fault(code, f"{what} {message}") for code, message in tensor_faults(tensor)]
    if max(tensor.shape, default=0) > _GREATEST:
        message = f"{what} is {listed(tensor.shape)}; a file holds sizes up to {_GREATEST}"
        faults.append(Fault(INVALID_DIMENSION, message))
    return faults


class Draft:
    """A call on its way to a step. Outputs may lack their type and shape, which are filled in."""

    def __init__(
        self,
        op: str,
        operands: Sequence[Tensor],
        parameters: Mapping[str, Any],
        outputs: Sequence[Tensor],
        branches: Mapping[str, Scope] | None = None,
    ) -> None:
        self.op = op
        self.operands = list(operands)
        self.parameters = dict(parameters)
        self.outputs = tuple(outputs)
        self.branches = dict(branches or {})
        self.versions = [version for version in (NEW, OLD) if exists(op, version)]

    def types(self) -> dict[str, str]:
        """The type of each operand and output in the first row that fits what is known."""
        for version in self.versions:
            call = self._call(version, self.operands, self.parameters)
            match = match_types(call)
            if match.rows and not match.faults:
                columns = zip(call.operator.columns, match.rows[0].types, strict=True)
                fixed = {slot: types[0] for slot, types in call.operator.fixed_types.items()}
                return fixed | {slot: type for slots, type in columns for slot in slots.split()}
        return {}

    def step(self, index: int) -> Step:
        """Raises `InvalidGraphError` unless 1.0 or 0.90 takes the call."""
        self._fill_in_types()
        forms: dict[str, Form] = {}
        refusal: list[Fault] = []
        for version in self.versions:
            if version == OLD and (self._is_new() or not all(map(_is_of_version, refusal))):
                break
            form, faults = self._form(version)
            if form:
                forms[version] = form
            elif not refusal or not any(map(_is_of_version, faults)):
                refusal = faults
        if not forms:
            refuse(refusal, self.op, index)
        return Step(forms, self.outputs, self.branches)

    def evaluate(self, step: Step) -> Tensor:
        """The value of a shape operator, whose operands are all known."""
        call = self._call(OLD, self.operands, step.form.attributes)
        assert call.operator.kernel
        arrays = [tensor.array() for tensor in self.operands if tensor.type == "SHAPE"]
        return Tensor.holding(np.asarray(call.operator.kernel(call, *arrays)), "SHAPE")

    def _is_new(self) -> bool:
        """Whether the call needs something for which 0.90 has no field."""
        parameters, in_operands = self.parameters, signature(self.op, OLD).parameters
        ignores_nan = parameters.get("nan_mode") == "IGNORE" and self.operands[0].type in ALL_FLOATS
        at_run_time = any(
            isinstance(given, Tensor) and not given.constant and name not in in_operands
            for name, given in parameters.items()
        )
        inexact = parameters.get("rounding_mode") == "INEXACT_ROUND"
        return NEW in self.versions and (ignores_nan or at_run_time or inexact)

    def _is_plain_copy(self) -> bool:
        return self.op == "IDENTITY" and self.outputs[0].type in ("UNKNOWN", self.operands[0].type)

    def _fill_in_types(self) -> None:
        types = self.types()
        if self.op == "IDENTITY":  # the rows know an unsigned tensor only by its signed twin
            types["output"] = self.operands[0].type
        for name, output in zip(signature(self.op, NEW).outputs, self.outputs, strict=False):
            if output.type == "UNKNOWN":
                output.type = types.get(name, "UNKNOWN")
        if "acc_type" in self.parameters:
            self.parameters["acc_type"] = self.parameters["acc_type"] or types.get("acc_type")

    def _call(self, version: str, inputs: Sequence[Tensor], attributes: Mapping[str, Any]) -> Call:
        def seen(tensors: Sequence[Tensor]) -> list[Tensor]:
            # 1.0 keeps unsigned values in signed types. Other operators would misread them.
            if version == NEW and (self.op == "RESCALE" or self._is_plain_copy()):
                return [_as_signed(tensor) for tensor in tensors]
            return list(tensors)

        names = dict.fromkeys(self.branches, "")
        node = ir.Node(self.op, version, seen(inputs), seen(self.outputs), {**attributes, **names})
        for role, scope in self.branches.items():
            block = node.branches[role] = ir.Block("", "")
            block.inputs, block.outputs = tuple(scope.inputs), tuple(scope.outputs)
        return Call(operator(self.op, version), node)

    def _form(self, version: str) -> tuple[Form | None, list[Fault]]:
        mismatches = match_types(self._call(version, self.operands, self.parameters)).faults
        if mismatches:  # the types of the parameters follow from these
            return None, [Fault(code, message) for code, _, message in mismatches]
        try:
            form = self._place_parameters(version)
        except InputError as error:
            return None, [Fault(PARAMETER_OUT_OF_RANGE, str(error))]
        except _LengthError as error:
            return None, [Fault(WRONG_PARAMETER_LENGTH, str(error))]
        call = self._call(version, form.inputs, form.attributes)
        faults = check(call)
        if not faults and not all(output.has_shape for output in self.outputs):
            faults = self._infer_shapes(call) or check(
                self._call(version, form.inputs, form.attributes)
            )
        return None if faults else form, faults

    def _infer_shapes(self, call: Call) -> list[Fault]:
        assert call.operator.infer
        try:
            shape = call.operator.infer(call)
        except UnknownError:  # inputs of unequal ranks, which the rules find beside any output
            shape = self.operands[0].shape
        for output in self.outputs:
            output.shape = output.declared_shape = shape
            output.has_shape = True
        return declaration_faults(self.outputs[0], "the output")

    def _place_parameters(self, version: str) -> Form:
        """Each parameter as the operand or attribute that the version makes of it."""
        in_operands = signature(self.op, version).parameters
        newest = signature(self.op, NEW)
        values = dict(self.parameters)
        for name, given in self.parameters.items():
            if name in newest.parameters or name in _BOUNDS:
                values[name] = self._typed(name, given)
                if name not in in_operands:
                    values[name] = _items(name, values[name], newest.scalars | set(_BOUNDS))
            elif isinstance(given, tuple) and not all(_LEAST <= n <= _GREATEST for n in given):
                raise InputError(f"{name} is {listed(given)}, which 32 bits cannot hold")
        operands = [values.pop(name) for name in in_operands]
        return Form(self.op, (*self.operands, *operands), values)

    def _typed(self, name: str, given: Any) -> Tensor:
        type = self._parameter_type(name)
        if not isinstance(given, Tensor):
            return constant(name, as_array(name, given).ravel(), type)
        if given.constant and (given.type != type or len(given.shape) != 1):
            return constant(name, as_array(name, given.array()).ravel(), type)
        if type == "SHAPE" and not given.constant:
            raise InputError(f"{name} is a tensor, expected integers or a shape")
        return given

    def _parameter_type(self, name: str) -> str:
        side = name.removesuffix("_zp")
        if side != name:
            like = self.outputs[0] if side == "output" else self.operands[side in ("weight", "b")]
            unsigned = self.parameters.get(f"{side}_unsigned")
            return UNSIGNED.get(like.type, like.type) if unsigned else like.type
        if name == "multiplier":
            return "INT32" if self.parameters["scale32"] else "INT16"
        if name in ("table", "pad_const", *_BOUNDS):
            return self.operands[0].type
        return "INT8" if name == "shift" else "SHAPE"


class _LengthError(Exception):
    """A parameter that is one number has several."""


def _items(name: str, tensor: Tensor, scalars: frozenset[str]) -> Any:
    if (items := tensor.items()) is None:
        raise InputError(f"{name} is known only at run time, expected a constant")
    if name in scalars and len(items) != 1:
        raise _LengthError(f"{name} has {len(items)} values, expected 1")
    return items[0] if name in scalars else items


def _as_signed(tensor: Tensor) -> Tensor:
    if tensor.type not in SIGNED:
        return tensor
    signed = tensor.twin()
    signed.type = SIGNED[tensor.type]
    return signed


def _is_of_version(fault: Fault) -> bool:
    """Whether 0.90 may take what 1.0 refuses: FP16 convolved to FP32, and more unsigned pairs."""
    name = fault.code.name
    return name in ("WrongOutputType", "WrongAccumulatorType") or name.endswith("Unsigned")
