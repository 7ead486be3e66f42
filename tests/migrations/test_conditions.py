"""Conditions of rewrites that ordinary graphs meet from one side only."""

import struct
from contextlib import nullcontext

import pytest

import tosa_schema as ts
from tests.migrations.cases import POINTWISE, REWRITES, unary
from tests.migrations.cases_1_1 import SCALED_E5, convolution, product
from tests.migrations.test_unknown_sizes import dynamic
from tests.powers import EDGES, assert_close, demanded, power_of
from tests.sketch import blocks_of, kinds, operator, sketch
from tosa_schema.migrations.draft import DraftTensor
from tosa_schema.migrations.rewrites.powers import fits_power

_SHAPE = "input x INT8[1]\noutput x\nconst a SHAPE{} 2\n"
_NEGATE = "const zp INT8[1] 0\n" + unary("INT8[2]", "NEGATE x z zp | Negate")
_ABS = unary("INT32[2]", "ABS x")
REFUSED = [
    ("0.80", "0.90", _SHAPE.format("[2]") + "s SHAPE[2] = REVERSE a | Axis", "are reversed"),
    ("0.80", "0.90", _SHAPE.format("[1,1]"), "or above rank 1"),
    ("0.80", "0.90", _SHAPE.format("[1]") + "s SHAPE[1] = ADD a a", "above rank 0"),
    ("0.80", "0.90", _SHAPE.format("[]") + "s SHAPE[] = MUL a a | Mul shift=1", "does not suit"),
    ("0.80", "0.90", _SHAPE.format("[]") + "s SHAPE[] = MUL a a", "does not suit"),
    ("0.90", "0.80", _SHAPE.format("[1]") + "s SHAPE[1] = ADD a a", "an operand of type SHAPE"),
    ("0.90", "0.80", _SHAPE.format("[1]") + "s SHAPE[2] = CONCAT_SHAPE a x", "is not a shape"),
    ("0.90", "0.80", _SHAPE.format("[1]") + "s SHAPE[2] = DIM x | Axis", r"not of shape \[1\]"),
    ("1.0", "0.90", "input z INT8[-1]\n" + _NEGATE, "known only at run time"),
    ("1.0", "0.90", "input z INT8[2]\n" + _NEGATE, "wrong type or shape"),
    ("1.0", "0.90", "z INT8[-1] = CONST | Const\n" + _NEGATE, "wrong type or shape"),
    ("1.0", "0.90", "z INT8[1] = CONST | Const\n" + _NEGATE, "too little data"),
    ("0.90", "1.0", _ABS + "region a\nregion a", "another region has the same name"),
    ("0.90", "1.0", _ABS + "block a\nblock a", "another block has the same name"),
]


@pytest.mark.parametrize(("source", "target", "text", "reason"), REFUSED)
def test_a_refusal_gives_its_own_reason(source, target, text, reason):
    with pytest.raises(ts.MigrationError, match=reason):
        ts.migrate(sketch(source, text), target, verify=False)


@pytest.mark.parametrize(("shape", "fits"), [("1", True), ("3", False), ("1,2", False)])
def test_a_bias_that_is_added_afterwards_has_one_entry_or_one_for_each_channel(shape, fits):
    text = REWRITES["1.1: block-scaled weights narrowed"].text
    graph = sketch("1.1", text.replace("bias FP16[2]", f"bias FP16[{shape}]"))
    with nullcontext() if fits else pytest.raises(ts.MigrationError, match="a bias of shape"):
        assert ts.validate(ts.migrate(graph)).ok


def test_a_name_that_is_used_but_not_declared_is_not_invented():
    text = unary("INT8[2]", "NEGATE x | Negate") + "z INT8[2] = IDENTITY y/input1_zp"
    migrated = ts.migrate(sketch("0.80", text))
    assert "y/input1_zp" not in {tensor.name for tensor in blocks_of(migrated)[0].tensors}
    assert not ts.validate(migrated).ok


def test_one_input_of_unknown_rank_may_be_the_scalar_of_a_concat():
    graph = dynamic("0.80", unary("INT8[]", "CONCAT x absent | Axis axis=0", "INT8[-1]"), "x")
    with pytest.raises(ts.MigrationError, match="rank may be 0"):
        ts.migrate(graph, verify=False)


def test_an_rfft_gets_a_table_in_the_second_layout_of_0_80():
    graph = sketch("0.70", "input x FP32[1,2,2]\na FP32[1,2,2], b FP32[1,2,2] = RFFT2D x\noutput a")
    assert operator(ts.migrate(graph, "0.80.1"), "RFFT2D").attribute.local_bound is False
    assert operator(ts.migrate(graph, "0.80.0"), "RFFT2D").attribute is None


@pytest.mark.parametrize(
    ("result", "fitting", "others"),
    [
        (-1, [(-1, -1), (1, 1), (3, 3), (3, 1), (-1, 3)], [(2, 3), (0, 0), (0, 1)]),
        (3, [(3, 3), (1, 3), (-1, 3), (-1, 1)], [(1, 1), (2, 3), (2, -1)]),
        (1, [(1, 1), (-1, 1)], [(3, 1)]),
        (0, [], [(0, 0), (-1, -1)]),
    ],
)
def test_only_a_power_whose_sizes_can_broadcast_is_rewritten(result, fitting, others):
    for pair in fitting + others:
        operands = [DraftTensor("t", "FP32", (size,)) for size in (*pair, result)]
        assert fits_power(*operands) == (pair in fitting), pair


@pytest.mark.parametrize("version", ["0.80", "0.90"])
@pytest.mark.parametrize(
    ("bases", "exponents"),
    [
        *[(None, [0, other]) for other in (-1.5, 1.5)],
        *[([0, other], None) for other in (0.5, 2)],
        *[([1, other], None) for other in (0.5, 2)],
    ],
)
def test_a_constant_on_the_border_of_a_shorter_form_of_pow(version, bases, exponents):
    old, inputs = power_of(version, "FP32", bases, exponents)
    got = ts.run(ts.migrate(old, verify=False), inputs)["z"]
    assert_close(got, demanded(version, "FP32", bases or EDGES, exponents or EDGES))


def test_the_condition_of_a_loop_becomes_a_scalar():
    text = """
        input n INT32[1]
        y INT32[1] = WHILE_LOOP n | WhileLoop cond_graph=test body_graph=body\noutput y
        region test\ninput i INT32[1]\nconst nine INT32[1] 9\ngo BOOL[1] = GREATER nine i\noutput go
        region body\ninput i INT32[1]\nj INT32[1] = ADD i i\noutput j
    """
    migrated = ts.migrate(sketch("1.0", text), "0.80", verify=False)
    assert kinds(migrated) == ["WHILE_LOOP", "GREATER", "RESHAPE", "ADD"]
    assert ts.validate(migrated).ok
    assert ts.run(migrated, {"n": [3]})["y"].tolist() == [12]


@pytest.mark.parametrize(("type", "value"), [("FP32", 2.5), ("INT8", -3)])
def test_the_padding_value_becomes_the_attribute_for_its_type(type, value):
    text = f"const p SHAPE[2] 1 0\nconst v {type}[1] {value}\n"
    graph = sketch("1.0", text + unary(f"{type}[1]", "PAD x p v | Pad", f"{type}[2]"))
    migrated = ts.migrate(graph, "0.90", verify=False)
    assert ts.run(migrated, {"x": [7]})["y"].tolist() == [value, 7]
    table = operator(migrated, "PAD").attribute
    stored = table.pad_const_int, *struct.unpack("<f", table.pad_const_fp)
    assert stored == ((0, value) if type == "FP32" else (value, 0))


@pytest.mark.parametrize("between", ["", "= CUSTOM | Custom operator_name=log domain_name=test"])
def test_a_shape_is_declared_before_the_result_that_follows_it(between):
    text = f"const s SHAPE[1] 2\n{between}\n" + unary("INT8[1]", "TILE x s | Tile", "INT8[2]")
    (block,) = blocks_of(ts.migrate(sketch("1.0", text), "0.90"))
    assert [tensor.name for tensor in block.tensors] == ["x", "s", "y"]


@pytest.mark.parametrize(("start", "is_aligned"), [("0 0", True), ("1 32", True), ("0 16", False)])
def test_a_block_scaled_constant_is_sliced_only_between_blocks(start, is_aligned):
    type = "BS32_FP8UE8M0_FP4E2M1"
    text = f"""
        const c {type}[2,64] 1 2\nconst start SHAPE[2] {start}\nconst size SHAPE[2] 1 32
        s {type}[1,32] = SLICE c start size | Slice\ny FP32[1,32] = CAST s | Cast\noutput y
    """
    with nullcontext() if is_aligned else pytest.raises(ts.MigrationError, match="SLICE"):
        assert ts.validate(ts.migrate(sketch("1.1", text), verify=is_aligned)).ok


@pytest.mark.parametrize(("names", "fits"), [("a b", True), ("a a", False)])
def test_two_tensors_of_one_variable_need_the_second_layout_of_0_80(names, fits):
    text = "variable v FP32[1] 1\nvariable w FP32[1] 1\ny FP32[1] = ADD v w\noutput y"
    fields = (graph := sketch("0.90", text)).model_dump()
    tensors = fields["regions"][0]["blocks"][0]["tensors"]
    for tensor, name in zip(tensors, names.split(), strict=False):
        tensor["variable_name"] = name
    refusal = pytest.raises(ts.MigrationError, match=r"cannot stand in.*0\.80\.1\S* is the oldest")
    with nullcontext() if fits else refusal:
        ts.migrate(type(graph).model_validate(fields), "0.80.0", verify=False)


@pytest.mark.parametrize(("written", "meant"), [(-128, 128), (-1, 255), (0, 0), (127, 127)])
def test_the_zero_point_of_an_unsigned_type_is_no_bit_pattern(written, meant):
    text = f"const m INT32[1] 1073741824\nconst s INT8[1] 30\nconst zp INT8[1] {written}\n"
    call = "RESCALE x m s zp zero | Rescale scale32=True rounding_mode=SINGLE_ROUND"
    text += "const zero INT8[1] 0\n" + unary("INT8[1]", call + " input_unsigned=True")
    migrated = ts.migrate(sketch("1.0", text), "0.80", verify=False)
    assert operator(migrated, "RESCALE").attribute.input_zp == meant


def test_a_nan_among_block_scaled_weights_fits_fp16():
    text = convolution("FP16", SCALED_E5, "FP16", "FP16", weights="1 nan")
    assert kinds(ts.migrate(sketch("1.1", text), "1.0", verify=False)) == ["CAST", "CONV2D"]


def test_a_product_of_the_highest_rank_is_brought_to_rank_3():
    batch = "1," * 30
    text = product("MATMUL", f"FP32[{batch}3,4]", "FP32[4,5]", f"FP32[{batch}3,5]")
    new = ts.migrate(sketch("1.1", text), "1.0", verify=False)
    assert kinds(new) == ["RESHAPE", "RESHAPE", "MATMUL", "RESHAPE"]


def test_one_channel_keeps_one_scale():
    scales = "scale32=True per_channel=True multiplier=[1073741824,7] shift=[30,31]"
    old = sketch("0.90", unary("INT32[2,1]", f"RESCALE x | Rescale {scales}", "INT8[2,1]"))
    assert ts.validate(ts.migrate(old, verify=False)).ok


def test_a_form_that_reads_a_variable_returns():
    text = """variable v FP32[3] 1\ny INT32[] = ARGMAX v | ArgMax axis=0 nan_mode=PROPAGATE
        output y"""
    old = ts.migrate(sketch("1.0", text), "0.80", verify=False)
    assert len(kinds(old)) > 2
    assert kinds(ts.migrate(old, "1.0", verify=False)) == ["ARGMAX"]


def test_one_bias_may_serve_all_channels_of_a_narrowing_convolution():
    text = REWRITES["narrowing convolution"].text.replace("b FP16[2]", "b FP16[1]")
    assert "b FP16[1]" in text
    assert kinds(ts.migrate(sketch("1.0", text), "0.50", verify=False))[-1] == "ADD"


def test_surplus_data_is_not_lost_with_the_shape_of_a_scalar():
    text = "const s SHAPE[1] 1\n" + unary("INT8[1]", "RESHAPE x s", "INT8[]")
    fields = (graph := sketch("0.90", text)).model_dump()
    fields["regions"][0]["blocks"][0]["tensors"][0]["data"] += bytes(range(1, 33))
    with pytest.raises(ts.MigrationError, match="data"):
        ts.migrate(type(graph).model_validate(fields), "1.0", verify=False)


@pytest.mark.parametrize(("multipliers", "shifts"), [(2, 1), (1, 2)])
def test_a_surplus_in_either_vector_of_a_rescale_stays_a_fault(multipliers, shifts):
    call = "RESCALE x m s zi zo | Rescale scale32=True rounding_mode=SINGLE_ROUND"
    text = f"""const m INT32[{multipliers}] 1073741824\nconst s INT8[{shifts}] 30
        const zi INT32[1] 0\nconst zo INT8[1] 0\n{unary("INT32[2]", call, "INT8[2]")}"""
    with pytest.raises(ts.MigrationError, match="more multipliers or shifts than channels"):
        ts.migrate(sketch("1.0", text), "0.90", verify=False)


def test_an_exponent_with_too_little_data_is_not_known():
    text = "const n FP32[2] 2\n" + unary("FP32[2]", "POW x n", "FP32[2]")
    fields = (graph := sketch("0.80", text)).model_dump()
    constant = fields["regions"][0]["blocks"][0]["tensors"][0]
    constant["data"] = constant["data"][:4]
    assert not ts.validate(ts.migrate(type(graph).model_validate(fields), verify=False)).ok


@pytest.mark.parametrize(("shape", "can_differ"), [("[1,3]", False), ("[2,3]", True)])
def test_a_search_among_one_element_cannot_rank_nan(shape, can_differ):
    old = sketch("0.80", unary(f"FP32{shape}", "ARGMAX x | Axis axis=0", "INT32[3]"))
    call = "ARGMAX x | ArgMax axis=0 nan_mode=PROPAGATE"
    plain = sketch("1.0", unary(f"FP32{shape}", call, "INT32[3]"))
    assert ts.verify(old, plain).proved != can_differ


def test_a_bias_of_inferred_size_is_repeated_beside_one_of_known_size():
    text = REWRITES["a bias of inferred size"].text
    text += f"\nconst known FP32[2] 1\nz FP32[1,2,2,2] = CONV2D x w known | Conv {POINTWISE}"
    old = ts.migrate(sketch("0.80", text + "\noutput z"), "0.70", verify=False)
    assert kinds(old) == ["RESHAPE", "TILE", "CONV2D", "CONV2D"]
    assert ts.validate(old).ok


@pytest.mark.parametrize(
    ("result", "call", "moves_blocks"),
    [
        ("{same}[2,2,32]", "IDENTITY c | Identity", True),
        ("{other}[2,2,32]", "IDENTITY c | Identity", False),
        ("FP32[2,2,32]", "IDENTITY c | Identity", False),
        ("{same}[2,2,32]", "TRANSPOSE c | Transpose perms=[1,0,2]", True),
        ("{same}[2,32,32]", "TRANSPOSE e | Transpose perms=[0,2,1]", False),
        ("{same}[4,2,32]", "CONCAT c c | Concat axis=0", True),
        ("{same}[4,2,32]", "CONCAT c d | Concat axis=0", False),
        ("{same}[2,2,32]", "ABS c | Abs", False),
    ],
)
def test_blocks_are_moved_as_fp32_only_within_one_type(result, call, moves_blocks):
    same, other = SCALED_E5, "BS32_FP8UE8M0_FP8E4M3"
    text = f"""const c {same}[2,2,32] 1 2\nconst d {other}[2,2,32] 1 2
        const e {same}[2,32,32] 1 2
        t {result.format(same=same, other=other)} = {call}
        y FP16[{result.partition("[")[2]} = CAST t | Cast\noutput y"""
    with nullcontext() if moves_blocks else pytest.raises(ts.MigrationError, match=call.split()[0]):
        assert ts.validate(ts.migrate(sketch("1.1", text), "1.0", verify=False)).ok


@pytest.mark.parametrize(
    ("weights", "copies"),
    [("const w FP32[2,2] 1 2 3 4", 0), ("const w FP32[2,2] 1 2 3 4\noutput w", 1)],
)
def test_dense_layers_go_on_sharing_their_weights(weights, copies):
    text = f"""{weights}\nconst b FP32[2] 0\ninput x FP32[1,2]
        h FP32[1,2] = FULLY_CONNECTED x w b | FullyConnected
        y FP32[1,2] = FULLY_CONNECTED h w b | FullyConnected\noutput y"""
    new = ts.migrate(sketch("0.90", text), "1.0", verify=False)
    assert ts.run(new, {"x": [[1, 1]]})["y"].tolist() == [[17, 37]]
    data = struct.pack("<4f", 1, 2, 3, 4)
    assert sum(tensor.data == data for tensor in blocks_of(new)[0].tensors) == 1 + copies
