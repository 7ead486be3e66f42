"""What 1.0 changed about convolutions."""

from collections import defaultdict
from functools import partial

from tosa_schema.migrations.change import Change
from tosa_schema.migrations.draft import Draft, DraftBlock, DraftOperator, DraftTensor
from tosa_schema.migrations.editing import (
    ACCUMULATORS,
    CONVOLUTIONS,
    HALVES,
    Links,
    drop_unused,
    is_sound,
    undeclare,
)
from tosa_schema.migrations.emitter import Emitter, plays_role
from tosa_schema.migrations.expressions import apply, cast, constant, reshape
from tosa_schema.migrations.needs import Unmet, each, error_if, meets, require, specialize_if
from tosa_schema.migrations.rewrites.shapes import shape_value
from tosa_schema.spec.tensors import Shape

_AS_IMAGE = {"pad": (0, 0, 0, 0), "stride": (1, 1), "dilation": (1, 1)}


def _as_image(matrix: Shape) -> Shape:
    return (matrix[0], 1, 1, matrix[1])


def _is_too_open(matrix: DraftTensor) -> bool:
    """Whether no RESHAPE could make an image of it, as only one size can be left to infer."""
    return matrix.is_unranked or matrix.dims == (-1, -1)


def _product_shape(op: DraftOperator) -> Shape:
    """The shape of a FULLY_CONNECTED's result, as far as its operands tell."""
    return tuple(matrix.dims[0] if matrix.rank == 2 else -1 for matrix in map(op.input, (0, 1)))


def _agree(one: Shape, other: Shape) -> bool:
    """Whether two shapes can be equal once all their sizes are known."""
    pairs = zip(one, other, strict=True)
    return len(one) == len(other) and all(a == b or -1 in (a, b) for a, b in pairs)


_MATRICES = (
    error_if(
        lambda op: 4 in (op.input(0).rank, op.input(1).rank, op.output().rank),
        "an operand of rank 4",
    ),
    specialize_if(
        lambda op: _is_too_open(op.input(0)) or _is_too_open(op.input(1)),
        "an operand of which no size is known",
    ),
)
_BIAS_VECTOR = (
    specialize_if(
        lambda op: op.input(2).is_unsized, "a bias of unknown length, added after narrowing"
    ),
    error_if(lambda op: op.input(2).rank != 1 or op.input(2).size < 1, "a bias of shape {2.sizes}"),
)


class RemoveFullyConnected(Change):
    """FULLY_CONNECTED is gone.

    Up, it becomes a 1x1 CONV2D between RESHAPEs. RESHAPE takes neither INT4 nor INT48, so constant
    weights are declared anew, and an INT48 result stays at rank 4 until after its RESCALE. INT4
    weights that are not constant, any other use of an INT48 result, and a matrix of which no size
    is known are refused. Down, a CONV2D that was made in this way becomes FULLY_CONNECTED again,
    unless its RESHAPEs read or write a variable.
    """

    def up(self, draft: Draft) -> None:
        operators = require(draft, draft.operators("FULLY_CONNECTED"), *_MATRICES)
        if not operators:
            return
        links = Links(draft)
        by_weight: dict[tuple[DraftBlock, DraftTensor], list[DraftOperator]] = defaultdict(list)
        products = {op: _product_shape(op) for op in operators}
        for op in operators:
            if (x := op.input(0)).rank == 2:
                Emitter(draft, op).feed(0, reshape(x, _as_image(x.dims), "input_nhwc"))
            by_weight[op.block, op.input(1)].append(op)
        for (_, weight), users in by_weight.items():
            if weight.rank == 2:
                self._reshape_weight(draft, weight, users, links)
        for op in operators:
            self._reshape_result(draft, op, products[op], links)
            op.kind = "CONV2D"
            op.set_table("Conv", **_AS_IMAGE, **(op.attrs or {}))
            draft.note("FULLY_CONNECTED became CONV2D")

    def _reshape_weight(
        self, draft: Draft, weight: DraftTensor, users: list[DraftOperator], links: Links
    ) -> None:
        first, is_constant, image = users[0], links.is_constant(weight), _as_image(weight.dims)
        if is_constant and len(links.users[weight]) == len(users) and weight not in links.outputs:
            weight.shape = image
        elif is_constant:
            draft.reserve(len(data := weight.data or b""))
            first.inputs[1] = Emitter(draft, first).store("weight_ohwi", weight.type, image, data)
        elif weight.type == "INT4":
            for op in users:
                draft.refuse(op, "INT4 weights that are not constant")
        else:
            for op in users:  # a variable may change between them
                Emitter(draft, op).feed(1, reshape(weight, image, "weight_ohwi"))
            return
        for op in users:
            op.inputs[1] = first.inputs[1]

    def _reshape_result(
        self, draft: Draft, op: DraftOperator, product: Shape, links: Links
    ) -> None:
        def shape_of(matrix: DraftTensor) -> Shape:
            return product if _is_too_open(matrix) else matrix.dims

        result, last = op.output(), [op]
        if len(shape_of(result)) != 2:
            return
        if result.type == "INT48":
            last = links.users[result]
            if result.is_unranked:
                draft.refuse_unknown(op, "an INT48 result of unknown rank")
                return
            if (
                result in links.outputs
                or result.is_variable
                or any(user.kind != "RESCALE" or len(shape_of(user.output())) != 2 for user in last)
            ):
                draft.refuse(op, "an INT48 result that goes anywhere but into RESCALE")
                return
            result.shape = _as_image(result.dims)
        for producer in last:
            if (shape := shape_of(matrix := producer.output())) == (-1, -1):
                draft.refuse_unknown(op, "a result of which no size is known")
                return
            emit, name = Emitter(draft, producer), producer.outputs[0]
            image = emit.divert(emit.declare("nhwc", matrix.type, _as_image(shape)))
            emit.follow(name, reshape(image, shape))

    def down(self, draft: Draft) -> None:
        convolutions = draft.operators("CONV2D")
        if not (operators := [op for op in convolutions if plays_role(op.input(0), "input_nhwc")]):
            return
        links = Links(draft)
        removed = [one for op in operators for one in self._restore(draft, op, links)]
        gone = {t for op in removed for t in (op.input(0), op.output()) if t.rank == 4}
        shapes = [op.input(1) for op in removed]
        for op in removed:
            op.drop()
        undeclare(draft, gone)
        drop_unused(draft, shapes)

    def _restore(self, draft: Draft, op: DraftOperator, links: Links) -> list[DraftOperator]:
        """Make `op` FULLY_CONNECTED if it has the form that `up` gives; return the RESHAPEs."""
        weight, result = op.input(1), op.output()
        last = links.users[result] if result.type == "INT48" else [op]
        before = [self._reshape_at(links, op.input(i), into_image=True) for i in (0, 1)]
        after = [self._reshape_at(links, other.output(), into_image=False) for other in last]
        own_weight = links.is_constant(weight) and links.is_private(weight)
        if (
            not (before[0] and (before[1] or own_weight) and all(after))
            or any(op[field] != value for field, value in _AS_IMAGE.items())
            or any(tensor.dims[1:-1] != (1, 1) for tensor in (weight, result))
            or any(other is not op and other.kind != "RESCALE" for other in last)
            or result in links.outputs
            or result.is_variable
            or op["local_bound"]
        ):
            return []
        for index, into in enumerate(before):
            if into:
                op.inputs[index] = into.inputs[0]
        for other, out_of in zip(last, after, strict=True):
            if out_of:
                other.outputs[0] = out_of.outputs[0]
        for tensor in [weight] * own_weight + [result] * (result.type == "INT48"):
            tensor.shape = tensor.dims[::3]
        op.kind = "FULLY_CONNECTED"
        op.set_table("FullyConnected", input_zp=op["input_zp"], weight_zp=op["weight_zp"])
        draft.note("CONV2D became FULLY_CONNECTED again")
        return [*filter(None, before + after)]

    def _reshape_at(
        self, links: Links, image: DraftTensor, *, into_image: bool
    ) -> DraftOperator | None:
        """The sound RESHAPE between a matrix and `image`, which nothing else uses."""
        if not links.is_private(image):
            return None
        producer, user = links.producers[image][0], links.users[image][0]
        op = producer if into_image else user
        matrix = op.input(0) if into_image else op.output()
        sound = (
            (op.kind, len(op.inputs), len(op.outputs)) == ("RESHAPE", 2, 1)
            and producer.block is user.block
            and plays_role(op.input(1), "shape")
            and image.type not in ("INT4", "INT48")
            and matrix.rank == 2
            and (image.type, image.dims) == (matrix.type, _as_image(matrix.dims))
            and not _is_too_open(matrix)
            and not matrix.is_variable  # without the RESHAPE, it is accessed at another time
            and is_sound(image, op.block)
            and shape_value(links, op.input(1)) == op.output().dims
        )
        return op if sound and not op.refused else None


def _widens(op: DraftOperator) -> bool:
    return op.input(0).type == op.input(1).type in HALVES and op.output().type == "FP32"


def _narrows(op: DraftOperator) -> bool:
    return op.input(0).type == op.output().type in HALVES and op["acc_type"] == "FP32"


def _has_wrong_accumulator(op: DraftOperator) -> bool:
    is_row = op.output().type in ACCUMULATORS.get(op.input(0).type, ())
    return is_row and op["acc_type"] != op.output().type and not _narrows(op)


_TYPES_OF_1_0 = (
    error_if(_widens, "an FP32 output for {0.type} operands"),
    error_if(_has_wrong_accumulator, "acc_type {op[acc_type]} with an {output.type} output"),
)


def add_bias_after_narrowing(draft: Draft, op: DraftOperator, zero_dims: Shape) -> None:
    """Make conv(x, weight, bias) into CAST(conv(x, weight, 0) in FP32) + bias."""
    emit, bias, result = Emitter(draft, op), op.input(2), op.output()
    dims = (1,) * (4 if op.kind == "CONV3D" else 3) + bias.dims
    wide = emit.divert(emit.declare_like("fp32", result, "FP32"))
    total = apply("ADD", cast(wide, result.type, "narrowed"), reshape(bias, dims, "bias"))
    emit.follow(result.name or "", total)
    emit.feed(2, constant("zero_bias", "FP32", (0,), zero_dims))


class SeparateAccumulatorFromOutput(Change):
    """A convolution names its `acc_type`, and FP16 or BF16 inputs give an output of that type.

    Up, `acc_type` is the old output type, and FP16 or BF16 operands of an FP32 convolution are
    CAST to FP32. Down, a convolution that accumulates in FP32 and narrows becomes one to FP32
    without bias, a CAST and an ADD, since 1.0 adds the bias after narrowing.
    """

    def up(self, draft: Draft) -> None:
        for op in draft.operators(*CONVOLUTIONS):
            op["acc_type"] = op.output().type
            if _widens(op):
                for index, role in enumerate(("input_fp32", "weight_fp32")):
                    Emitter(draft, op).feed(index, cast(op.input(index), "FP32", role))
                draft.note("the operands of a convolution are now CAST to FP32")

    def down(self, draft: Draft) -> None:
        widened = []
        for op in require(draft, draft.operators(*CONVOLUTIONS), *_TYPES_OF_1_0):
            if _narrows(op) and meets(draft, op, *_BIAS_VECTOR):
                add_bias_after_narrowing(draft, op, op.input(2).dims)
                draft.note("a narrowing convolution became one to FP32, a CAST and an ADD")
            elif not op.refused and plays_role(op.input(0), "input_fp32"):
                widened.append(op)
            op.take("acc_type")
        if widened:
            links = Links(draft)
            drop_unused(draft, [t for op in widened for t in self._skip_casts(op, links)])

    def _skip_casts(self, op: DraftOperator, links: Links) -> list[DraftTensor]:
        """Undo the CASTs of `up`; return their results."""
        wide = [op.input(0), op.input(1)]
        casts = [*filter(None, map(links.producer, wide))]
        forms = {(c.kind, len(c.inputs), c.input(0).type, c.output().type) for c in casts}
        if (
            len(casts) < 2
            or forms not in ({("CAST", 1, half, "FP32")} for half in HALVES)
            or any(c.input(0).dims != c.output().dims or c.input(0).is_variable for c in casts)
        ):
            return []
        op.inputs[:2] = [c.inputs[0] for c in casts]
        return wide


class DropOutputShape(Change):
    """TRANSPOSE_CONV2D loses `output_shape`.

    It had to equal the declared output shape, which it is set to on the way down.
    """

    def up(self, draft: Draft) -> None:
        need = partial(self._states_its_shape, draft.is_dynamic)
        for op in require(draft, draft.operators("TRANSPOSE_CONV2D"), need):
            op.take("output_shape")

    @each("TRANSPOSE_CONV2D")
    def down(self, draft: Draft, op: DraftOperator) -> None:
        op["output_shape"] = _image_dims(op.output())

    def _states_its_shape(self, is_dynamic: bool, op: DraftOperator) -> Unmet | None:
        stated = op["output_shape"] or ()
        declared, computed = _image_dims(op.output()), self._computed(op)
        fits = _agree(stated, declared) and _agree(stated, computed)
        if (fits if is_dynamic else stated == declared) or not _agree(declared, computed):
            return None
        return Unmet("fault", f"an output_shape of {list(stated)}, unlike the output")

    def _computed(self, op: DraftOperator) -> Shape:
        """With -1 for a size that is unknown, and empty if the operands give no shape."""
        source, weight = _image_dims(op.input(0)), _image_dims(op.input(1))
        stride, pad = op["stride"] or (), op["out_pad"] or ()
        if tuple(map(len, (source, weight, stride, pad))) != (4, 4, 2, 4):
            return ()
        height, width = (
            -1 if -1 in (size, kernel) else (size - 1) * step + kernel + sum(margins)
            for size, kernel, step, margins in zip(
                source[1:3], weight[1:3], stride, (pad[:2], pad[2:]), strict=True
            )
        )
        return (source[0], height, width, weight[0])


def _image_dims(image: DraftTensor) -> Shape:
    return (-1,) * 4 if image.is_unranked else image.dims
