"""Between 0.70 and 0.80."""

from math import prod

from tosa_schema.codec.arrays import byte_count
from tosa_schema.migrations.change import Change
from tosa_schema.migrations.draft import Draft, DraftOperator
from tosa_schema.migrations.editing import (
    CONVOLUTIONS,
    Links,
    drop_unused,
    is_whole,
    refuse_kinds,
    refuse_tensors,
)
from tosa_schema.migrations.emitter import Emitter
from tosa_schema.migrations.expressions import tile
from tosa_schema.migrations.needs import UP_TO_RANK_4, addition, only_check, require
from tosa_schema.migrations.rewrites import unsigned
from tosa_schema.migrations.rewrites.argmax import RestartArgmaxAtNan
from tosa_schema.migrations.rewrites.shapes import (
    NO_CONCAT_OF_SCALARS,
    give_concat_inputs_rank_one,
    resolve_inferred_sizes,
)
from tosa_schema.migrations.rewrites.stamps import drop_0_80_1_fields

_REDUCTIONS = (
    "REDUCE_ALL", "REDUCE_ANY", "REDUCE_MAX", "REDUCE_MIN", "REDUCE_PRODUCT", "REDUCE_SUM",
)  # fmt: skip
_UNSIGNED_PAIRS = ({"UINT8", "INT8"}, {"UINT8", "INT16"}, {"UINT16", "INT16"})
_UNSIGNED_CONSTANT = addition(
    lambda op: op.output().type in unsigned.SIGNED, "an unsigned constant"
)


def _has_new_pair(op: DraftOperator) -> bool:
    """Whether a RESCALE is between types that 0.80 allows and 0.70 does not."""
    source, result = op.input(0).type, op.output().type
    pair = {source, result}
    integers = {"INT8", "INT16", "INT32", *unsigned.SIGNED}
    if pair == {"UINT16", "INT32"} or source not in {*integers, "INT48"} or result not in integers:
        return False
    return not pair.isdisjoint(unsigned.SIGNED) and pair not in _UNSIGNED_PAIRS


_NEW_PAIR = addition(_has_new_pair, "a RESCALE from {0.type} to {output.type}")


class AddUnsignedFlags(Change):
    """RESCALE gets `input_unsigned` and `output_unsigned`, and takes more pairs of types.

    Up, each UINT side gets its flag and keeps its type, the only form that all of Arm's 0.80
    models agree on. Down, a flagged signed tensor becomes UINT if all that touch it see it as
    unsigned. Anything else is refused, as are pairs other than UINT8 with INT8 or INT16, and
    UINT16 with INT16.
    """

    def up(self, draft: Draft) -> None:
        require(draft, draft.having("Rescale"), _NEW_PAIR)
        require(draft, draft.operators("CONST"), _UNSIGNED_CONSTANT)
        unsigned.flag_unsigned_types(draft)

    def down(self, draft: Draft) -> None:
        unsigned.restore_unsigned_types(draft)
        require(draft, draft.operators("CONST"), _UNSIGNED_CONSTANT)
        for op in draft.having("Rescale"):
            for flag, tensor in unsigned.sides(op):
                if op.take(flag) and tensor.type not in unsigned.SIGNED and not op.refused:
                    draft.refuse(op, f"{flag} on an {tensor.type} tensor that cannot be retyped")
        require(draft, draft.having("Rescale"), _NEW_PAIR)


class BroadcastBias(Change):
    """A bias of length 1 serves all output channels.

    Down, a constant is repeated and any other bias is tiled, which INT48 cannot be.
    """

    def up(self, draft: Draft) -> None:
        for op, channels in self._broadcasting(draft):
            draft.refuse_fault(op, f"a bias of length 1 for {channels} channels")

    def down(self, draft: Draft) -> None:
        for op in self._biased(draft):
            length, channels = op.input(2).dims, _channels(op)
            if (length == (1,) and channels == -1) or (length == (-1,) and channels != 1):
                draft.refuse_unknown(op, "a bias that may have to be repeated for each channel")
        if not (operators := self._broadcasting(draft)):
            return
        links, replaced = Links(draft), []
        for op, channels in operators:
            emit, bias = Emitter(draft, op), op.input(2)
            if links.is_constant(bias) and is_whole(bias, draft.source) and bias.type != "INT4":
                one = bytes((bias.data or b"")[: byte_count(bias.type, 1, draft.source)])
                draft.reserve(len(one) * channels)
                op.inputs[2] = emit.store("bias", bias.type, (channels,), one * channels)
                replaced.append(bias)
            elif bias.type == "INT48":
                draft.refuse(op, "an INT48 bias of length 1 that is not a constant")
            else:
                emit.feed(2, tile(bias, (channels,), "bias"))
            draft.note("a bias of length 1 was repeated for each channel")
        drop_unused(draft, replaced)

    def _broadcasting(self, draft: Draft) -> list[tuple[DraftOperator, int]]:
        single = [op for op in self._biased(draft) if op.input(2).dims == (1,)]
        return [(op, channels) for op in single if (channels := _channels(op)) > 1]

    def _biased(self, draft: Draft) -> list[DraftOperator]:
        operators = draft.operators(*CONVOLUTIONS, "FULLY_CONNECTED")
        if any(-1 in op.input(2).dims for op in operators):
            resolve_inferred_sizes(draft)
        return operators


def _channels(op: DraftOperator) -> int:
    """The result's channels, by its declaration or else by the weights; -1 if neither tells."""
    if -1 not in (declared := op.output().dims[-1:]):
        return sum(declared)
    weight = op.input(1).dims
    factors = weight[2:] if op.kind == "DEPTHWISE_CONV2D" else weight[:1]
    return -1 if -1 in factors else prod(factors)


class AddShapesAndVariables(Change):
    """ERF, DIM, the type SHAPE, variables and unranked tensors are new.

    Down, each is refused.
    """

    def down(self, draft: Draft) -> None:
        refuse_kinds(draft, "ERF", "DIM")
        features = dict.fromkeys(draft.variables(), "a variable")
        features |= dict.fromkeys(draft.tensors_of("SHAPE"), "the type SHAPE")
        refuse_tensors(draft, features)
        unranked = [t for t in draft.tensors() if t.is_unranked and t not in features]
        refuse_tensors(draft, dict.fromkeys(unranked, "an unranked tensor"), unknown=True)
        for tensor in draft.tensors():
            tensor.extra.clear()


class LiftRankLimits(Change):
    """Reductions may exceed rank 4, and CONCAT takes inputs of rank 0.

    Down, a higher rank is refused, and CONCAT's inputs are reshaped to [1].
    """

    up = only_check("CONCAT", NO_CONCAT_OF_SCALARS)

    def down(self, draft: Draft) -> None:
        require(draft, draft.operators(*_REDUCTIONS), UP_TO_RANK_4)
        give_concat_inputs_rank_one(draft)


class AddLocalBound(Change):
    """0.80.1 adds `local_bound` and `variable_name`, and renames the fields of CUSTOM.

    `identifier` and `config` become `operator_name` and `domain_name`. Down, `local_bound` is
    dropped: it changes the error that is allowed, not the result. A graph is stamped 0.80.0,
    which all 0.80 tools read, unless it has `local_bound` on floats, or a variable that is named
    otherwise than its tensor.
    """

    def up(self, draft: Draft) -> None:
        for op in draft.having("Custom"):
            op["operator_name"], op["domain_name"] = op.take("identifier"), op.take("config")

    def down(self, draft: Draft) -> None:
        drop_0_80_1_fields(draft)
        for op in draft.having("Custom"):
            op["identifier"], op["config"] = op.take("operator_name"), op.take("domain_name")


CHANGES = (
    AddUnsignedFlags(),
    BroadcastBias(),
    LiftRankLimits(),
    RestartArgmaxAtNan(),
    AddShapesAndVariables(),
    AddLocalBound(),
)
