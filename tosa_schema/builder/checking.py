"""From one call to a node: the operator's declaration infers its outputs and finds its faults."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import cache
from typing import NoReturn

from tosa_schema.builder.arguments import SIGNED, UNSIGNED, constant
from tosa_schema.errors import InputError
from tosa_schema.executor.inputs import as_array
from tosa_schema.ir import Block, Node, Value
from tosa_schema.ir.attributes import element_type, unstorable
from tosa_schema.migrations import DEFAULT_TARGET
from tosa_schema.ops import rules
from tosa_schema.ops.checks import check
from tosa_schema.ops.declaration import Call, Fault, UnknownError
from tosa_schema.ops.registry import exists, operator
from tosa_schema.ops.type_matching import WRONG_ACCUMULATOR_TYPE, WRONG_BIAS_TYPE, match_types
from tosa_schema.ops.unknown_size import UNKNOWN_IN_FILE, for_file
from tosa_schema.report import InvalidGraphError, Location, Needs, Report
from tosa_schema.spec.dtypes import DTYPES, RANGES, zero_point_type
from tosa_schema.spec.signatures import Signature, signature
from tosa_schema.spec.versions import NEWEST, VERSIONS, between, position, traits
from tosa_schema.text import listed
from tosa_schema.validator.locating import diagnose
from tosa_schema.validator.structure import tensor_faults
from tosa_schema.validator.unknown_sizes import INVALID_DIMENSION, is_open, with_unknown_sizes

WRITTEN = tuple(version for version in VERSIONS if between(version, since="0.90"))
"""Between them these have every operator. The migrations lead to the older versions."""
VARIABLE_ACCESS = ("VARIABLE_READ", "VARIABLE_WRITE")

_LEAST, _GREATEST = RANGES["INT32"]
_BOUNDS = ("min_val", "max_val")
_RESULT_TYPES = (rules.WRONG_OUTPUT_TYPE, WRONG_ACCUMULATOR_TYPE)


@cache
def judging_versions(op: str) -> tuple[str, ...]:
    """Those that may take a call, in the order in which they are asked."""
    return tuple(v for v in dict.fromkeys((DEFAULT_TARGET, *WRITTEN)) if exists(op, v))


def refuse(faults: Sequence[Fault], op: str, index: int) -> NoReturn:
    """Warnings count as errors: they are constants that would leave the result undefined."""
    location = Location(operator_index=index, operator=op)
    found = [diagnose(fault.code, location, fault.message) for fault in faults]
    errors = tuple(replace(diagnostic, severity="error") for diagnostic in found)
    lines = [f"{op}: {error.code}: {error.message}. {error.hint}" for error in errors]
    raise InvalidGraphError("\n".join(lines), Report(errors, Needs((), (), None)))


def declaration_faults(tensor: Value, what: str) -> list[Fault]:
    faults = [Fault(code, f"{what} {message}") for code, message in tensor_faults(tensor)]
    if max(tensor.shape, default=0) > _GREATEST:
        message = f"{what} is {listed(tensor.shape)}; a file holds sizes up to {_GREATEST}"
        faults.append(Fault(INVALID_DIMENSION, message))
    return faults


def restated(node: Node, version: str) -> Node | None:
    """A recorded node as another version has it, if it has."""
    if node.version == version or node.op == "VARIABLE":
        return node
    op = "IDENTITY" if node.op in VARIABLE_ACCESS and not exists(node.op, version) else node.op
    carriers = {name: node.operands[name] for name in node.signature.parameters}
    operands = node.inputs[: len(node.inputs) - len(carriers)]
    request = Request(op, operands, node.attributes | carriers, node.outputs, node.branches)
    if not exists(op, version) or request.needs_newer_than(version):
        return None
    outcome = request.attempt(version)
    return outcome if isinstance(outcome, Node) else None


class Request:
    """A call on its way to a node. Outputs may lack their type and shape, which are filled in."""

    def __init__(
        self,
        op: str,
        operands: Sequence[Value],
        parameters: Mapping[str, object],
        outputs: Sequence[Value],
        branches: Mapping[str, Block] | None = None,
    ) -> None:
        self.op, self.operands, self.outputs = op, list(operands), outputs
        self.branches = dict(branches or {})
        self.parameters = {**parameters, **dict.fromkeys(self.branches, "")}

    def signature(self, version: str) -> Signature:
        return self._node(version, [], self.parameters).signature

    def types(self) -> dict[str, str]:
        """The type of each operand and output in the first row that fits what is known."""
        for version in judging_versions(self.op):
            call = _call(self._node(version, self.operands, self.parameters))
            match = match_types(call)
            if match.rows and not match.faults:
                return call.operator.slot_types(match.rows[0])
        return {}

    def node(self, index: int) -> Node:
        """The call as the first version that takes it has it, or else `InvalidGraphError`."""
        self._fill_in_types()
        versions = judging_versions(self.op)
        refusal: list[Fault] = []
        for version in [v for v in versions if not self.needs_newer_than(v)] or versions:
            is_older = position(version) < position(versions[0])
            if is_older and not all(map(_is_of_version, refusal)):
                continue
            if isinstance(outcome := self.attempt(version), Node):
                return outcome
            lifted = _is_of_version if is_older else _is_of_form
            if not refusal or (any(map(lifted, refusal)) and not any(map(lifted, outcome))):
                refusal = outcome
        refuse(refusal, self.op, index)

    def needs_newer_than(self, version: str) -> bool:
        """Whether the version lacks a type, or keeps a parameter in a table that cannot hold it."""
        types = DTYPES.keys() & {tensor.type for tensor in (*self.operands, *self.outputs)}
        if not all(between(version, DTYPES[type].since) for type in types):
            return True
        in_operands = signature(self.op, version).parameters
        attributes = {n: given for n, given in self.parameters.items() if n not in in_operands}
        if any(isinstance(given, Value) and not given.constant for given in attributes.values()):
            return True
        type = element_type(self.operands, self.outputs)
        return bool(attributes and unstorable(self.op, attributes, type, version))

    def attempt(self, version: str) -> Node | list[Fault]:
        mismatches = match_types(_call(self._node(version, self.operands, self.parameters))).faults
        if mismatches:  # the types of the parameters follow from these
            return [Fault(code, message) for code, message, _ in mismatches]
        try:
            node = self._with_parameters_placed(version)
        except InputError as error:
            return [Fault(rules.PARAMETER_OUT_OF_RANGE, str(error))]
        if isinstance(node, Fault):
            return [node]
        call = _call(node)
        faults = check(call)
        if not faults and not all(output.has_shape for output in self.outputs):
            faults = self._infer_shapes(call) or check(_call(node))
            for output in self.outputs if faults else ():
                output.has_shape = False  # the next version infers it anew
        return faults or node

    def _fill_in_types(self) -> None:
        types = self.types()
        if self.op == "IDENTITY":  # the rows know an unsigned tensor only by its signed type
            types["output"] = self.operands[0].type
        for name, output in zip(signature(self.op, NEWEST).outputs, self.outputs, strict=False):
            if output.type == "UNKNOWN":
                output.type = types.get(name, "UNKNOWN")
        if "acc_type" in self.parameters:
            self.parameters["acc_type"] = self.parameters["acc_type"] or types.get("acc_type")

    def _node(self, version: str, inputs: list[Value], attributes: Mapping[str, object]) -> Node:
        node = Node(self.op, version, inputs, self.outputs, attributes)
        node.branches = self.branches
        return node

    def _infer_shapes(self, call: Call) -> list[Fault]:
        try:
            shapes = call.output_shapes()
        except UnknownError:  # inputs of unequal ranks, which the rules find beside any output
            shapes = [self.operands[0].shape] * len(self.outputs)
        for output, shape in zip(self.outputs, shapes, strict=True):
            output.set_shape(for_file(shape))
        if is_open(self.outputs[0]) and any(map(is_open, self.operands)):
            return []
        return declaration_faults(self.outputs[0], "the output")

    def _with_parameters_placed(self, version: str) -> Node | Fault:
        """Each parameter as the operand or attribute that the version makes of it."""
        in_operands, newest = signature(self.op, version).parameters, signature(self.op, NEWEST)
        carriers, attributes = {}, {}
        for name, given in self.parameters.items():
            if name in in_operands:
                carriers[name] = self._typed(name, given)
            elif name in newest.parameters or name in _BOUNDS:
                is_scalar = name in newest.scalars or name in _BOUNDS
                if (items := self._typed(name, given).items()) is None:
                    raise InputError(f"{name} is known only at run time, expected a constant")
                if is_scalar and len(items) != 1:
                    message = f"{name} has {len(items)} values, expected 1"
                    return Fault(rules.WRONG_PARAMETER_LENGTH, message)
                attributes[name] = items[0] if is_scalar else items
            elif isinstance(given, tuple) and not all(_LEAST <= n <= _GREATEST for n in given):
                raise InputError(f"{name} is {listed(given)}, which 32 bits cannot hold")
            else:
                attributes[name] = given
        return self._node(version, self.operands + [carriers[n] for n in in_operands], attributes)

    def _typed(self, name: str, given: object) -> Value:
        type = self._parameter_type(name)
        if not isinstance(given, Value):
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
            return UNSIGNED.get(like.type, like.type) if unsigned else zero_point_type(like.type)
        if name == "multiplier":
            return "INT32" if self.parameters["scale32"] else "INT16"
        if name in ("table", "pad_const", *_BOUNDS):
            return self.operands[0].type
        if name == "row_count" or self.op == "SLICE_SHAPE":
            return "INT32"
        return "INT8" if name == "shift" else "SHAPE"


def _call(node: Node) -> Call:
    """A version without unsigned types keeps their bits in signed ones, which few can read."""
    is_copy = node.op == "IDENTITY" and node.outputs[0].type in ("UNKNOWN", node.inputs[0].type)
    if (is_copy or node.op == "RESCALE") and not traits(node.version).unsigned_types:
        node = node.copy(list(map(_as_signed, node.inputs)), list(map(_as_signed, node.outputs)))
    dynamic = any(UNKNOWN_IN_FILE in tensor.shape for tensor in node.inputs)
    return with_unknown_sizes(Call(operator(node.op, node.version), node), dynamic=dynamic)


def _as_signed(tensor: Value) -> Value:
    signed = copy(tensor)
    signed.type = SIGNED.get(tensor.type, tensor.type)
    return signed


def _is_of_form(fault: Fault) -> bool:
    """Whether a newer version may take the call, with its further rows and ranks."""
    return fault.code in (rules.WRONG_RANK, rules.WRONG_INPUT_TYPE, WRONG_BIAS_TYPE, *_RESULT_TYPES)


def _is_of_version(fault: Fault) -> bool:
    """Whether an older version may take it: FP16 convolved to FP32, and more unsigned pairs."""
    old, new = ({rule.code for rule in operator("RESCALE", v).rules} for v in WRITTEN[:2])
    return fault.code in (*_RESULT_TYPES, *(new - old))
