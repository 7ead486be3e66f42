"""Small graphs, each for one rewrite or one refusal."""

from tests.migrations import cases_1_1
from tests.migrations.case_types import Refusal, Rewrite, unary

POINTWISE = "pad=[0,0,0,0] stride=[1,1] dilation=[1,1]"
UNIT = "multiplier=[1288490189] shift=[31] scale32=True"
BRANCHES = "then_branch=a else_branch=b"


def rescale(before, after, settings=""):
    return unary(f"{before}[64]", f"RESCALE x | Rescale {UNIT} {settings}", f"{after}[64]")


def convolution(type, result, table, bias=2, zero_points=False):
    operands = "zp zp" if zero_points else ""
    return (
        f"const w {type}[2,1,1,3] 1 -2 3 2\nconst b {result}[{bias}] 3 -1\n"
        + f"const zp {type}[1] 0\n" * zero_points
        + unary(f"{type}[1,2,2,3]", f"CONV2D x w b {operands} | {table}", f"{result}[1,2,2,2]")
    )


def dense(type, weight, result):
    call = "FULLY_CONNECTED x w b | FullyConnected"
    return (
        f"{weight}\nconst b {result}[3] 1 -1 2\ninput x {type}[2,3]\nsums {result}[2,3] = {call}\n"
    )


def choice(condition, table, then, otherwise="input v INT32[2]\nr INT32[2] = ABS v", at="block"):
    return f"""
        input c {condition}\ninput x INT32[2]\ninput w INT32[2]
        y INT32[2] = COND_IF c x | CondIf {table}\noutput y
        {at} a\n{then}\noutput r
        {at} b\n{otherwise}\noutput r
    """


_CAPTURING = "input v INT32[2]\nr INT32[2] = MAXIMUM v w"
_NESTED_CAPTURE = """
    input n INT32[]\ninput x INT32[2]\ninput w INT32[2]\ninput c BOOL[]
    first INT32[2] = COND_IF c x | CondIf then_branch=a else_branch=b
    m INT32[], y INT32[2] = WHILE_LOOP n first | WhileLoop cond_branch=test body_branch=body
    output y
    block test\ninput i INT32[]\ninput u INT32[2]\nconst zero INT32[] 0
    go BOOL[] = GREATER i zero\noutput go
    block body\ninput i INT32[]\ninput u INT32[2]\nconst one INT32[] 1\nj INT32[] = SUB i one
    next INT32[2] = COND_IF c u | CondIf then_branch=b else_branch=a\noutput j next
    block a\ninput v INT32[2]\nr INT32[2] = MAXIMUM v w\noutput r
    block b\ninput w INT32[2]\nr INT32[2] = BITWISE_NOT w\noutput r
"""
_COMPUTED_SHAPE = """
    input x INT8[2,6]\nrows SHAPE[1] = DIM x | Axis axis=0\nconst two SHAPE[1] 2
    double SHAPE[1] = MUL_SHAPE rows two\nconst three SHAPE[1] 3
    shape SHAPE[2] = CONCAT_SHAPE double three\ny INT8[4,3] = RESHAPE x shape\noutput y
"""
_INT48_RESCALE = "y INT16[2,3] = RESCALE sums | Rescale multiplier=[20000] shift=[18]\noutput y"
_HALF_CONV = f"Conv2d {POINTWISE} acc_type=FP32"

_TWO_CALLERS = """
    input c BOOL[]\ninput x INT32[4]
    y INT32[2] = COND_IF c c x | CondIf then_branch=a else_branch=b\noutput y
    block a\ninput c BOOL[]\ninput x INT32[4]\nconst start SHAPE[1] 0
    y INT32[2] = COND_IF c x | CondIf then_branch=inner else_branch=inner\noutput y
    block b\ninput c BOOL[]\ninput x INT32[4]\nconst start SHAPE[1] 2
    y INT32[2] = COND_IF c x | CondIf then_branch=inner else_branch=inner\noutput y
    block inner\ninput x INT32[4]\nconst size SHAPE[1] 2\ny INT32[2] = SLICE x start size\noutput y
"""


def in_a_branch(outside, result, inside):
    """One block serves as both branches, and takes all that it needs from its caller."""
    return f"""
        input c BOOL[]\n{outside}
        y {result} = COND_IF c | CondIf then_branch=a else_branch=a\noutput y
        block a\nr {result} = {inside}\noutput r
    """


REWRITES = {
    "a name that two callers declare, up": Rewrite(
        "0.90", "1.0", _TWO_CALLERS, "COND_IF COND_IF COND_IF SLICE SLICE"
    ),
    "a name that two callers declare, down": Rewrite(
        "0.90", "0.80", _TWO_CALLERS, "COND_IF COND_IF COND_IF SLICE SLICE"
    ),
    "an ARGMAX that skips NaN": Rewrite(
        "0.70",
        "0.80",
        unary("FP32[2,3]", "ARGMAX x | Axis", "INT32[3]"),
        "EQUAL SELECT ARGMAX",
        True,
    ),
    "an ARGMAX that gives the first NaN": Rewrite(
        "1.0",
        "0.90",
        unary("FP32[2,3]", "ARGMAX x | ArgMax nan_mode=PROPAGATE", "INT32[3]"),
        "EQUAL REDUCE_ALL SELECT SELECT ARGMAX",
        True,
    ),
    "a shift by more than the width": Rewrite(
        "0.90",
        "1.0",
        "const n INT8[2] 1 9\n" + unary("INT8[2]", "LOGICAL_RIGHT_SHIFT x n"),
        "CAST BITWISE_AND CAST LOGICAL_RIGHT_SHIFT CAST",
        True,
    ),
    "a captured variable": Rewrite(
        "0.80",
        "1.0",
        in_a_branch("variable v FP32[2] 3", "FP32[2]", "IDENTITY v"),
        "COND_IF IDENTITY",
    ),
    "a captured unsigned tensor": Rewrite(
        "0.70",
        "1.0",
        in_a_branch("input x UINT8[8]", "INT8[8]", f"RESCALE x | Rescale {UNIT} input_zp=130"),
        "COND_IF RESCALE",
    ),
    "captured INT4 weights": Rewrite(
        "0.80",
        "1.0",
        in_a_branch(
            "input x INT8[2,3]\nconst w INT4[1,3] 1 -2\nconst b INT32[1] 5",
            "INT32[2,1]",
            "FULLY_CONNECTED x w b | FullyConnected",
        ),
        "COND_IF RESHAPE CONV2D RESHAPE",
    ),
    "a read that moves up, and passes no write": Rewrite(
        "0.80",
        "1.0",
        "variable v FP32[2] 4\ninput x FP32[2]\ny FP32[2] = ABS old\nold FP32[2] = IDENTITY v\n"
        "v = IDENTITY x\noutput y",
        "IDENTITY ABS IDENTITY",
    ),
    "INT48 into an unsigned result": Rewrite(
        "0.80",
        "1.0",
        dense("INT16", "const w INT8[3,3] 1 2 -3 4", "INT48")
        + _INT48_RESCALE.replace("INT16", "UINT8"),
        "RESHAPE CONV2D RESCALE RESHAPE RESCALE",
    ),
    "a bias of inferred size": Rewrite(
        "0.80",
        "0.70",
        convolution("FP32", "FP32", f"Conv {POINTWISE}").replace(
            "const b FP32[2] 3 -1",
            "input s FP32[]\nb FP32[-1] = RESHAPE s | Reshape new_shape=[-1]",
        ),
        "RESHAPE TILE CONV2D",
    ),
    "accumulator types": Rewrite(
        "0.41", "0.50", convolution("FLOAT", "FLOAT", f"Conv {POINTWISE}"), "CONV2D", True
    ),
    "FP16 in late 0.41": Rewrite(
        "0.50",
        "0.41",
        convolution("FP16", "FP32", f"Conv {POINTWISE} accum_dtype=FP32"),
        "CONV2D",
        True,
    ),
    "rank 0 pad": Rewrite("0.50", "0.60", unary("INT8[]", "PAD x | Pad"), "IDENTITY"),
    "clashing names": Rewrite(
        "0.50",
        "0.60",
        choice("BOOL[]", BRANCHES, "input v INT32[2]\nw INT8[2] = CAST v\nr INT32[2] = CAST w"),
        "COND_IF CAST CAST ABS",
        True,
    ),
    "capture, down": Rewrite(
        "0.60", "0.41", choice("BOOL[]", BRANCHES, _CAPTURING), "COND_IF MAXIMUM ABS"
    ),
    "nested captures in shared branches": Rewrite(
        "0.60",
        "1.0",
        _NESTED_CAPTURE,
        "COND_IF WHILE_LOOP GREATER SUB COND_IF MAXIMUM BITWISE_NOT",
    ),
    "a capture in a block that nothing calls": Rewrite(
        "0.60",
        "1.0",
        choice("BOOL[]", BRANCHES, _CAPTURING)
        + "block idle\n"
        + choice("BOOL[]", BRANCHES, "").partition("block")[0],
        "COND_IF MAXIMUM ABS COND_IF",
    ),
    "regions become blocks": Rewrite(
        "0.70", "0.50", choice("BOOL[]", BRANCHES, _CAPTURING, at="region"), "COND_IF MAXIMUM ABS"
    ),
    "oversized broadcast": Rewrite(
        "0.60", "0.70", unary("FP32[1,2]", "ADD x x", "FP32[3,2]"), "TILE ADD"
    ),
    "inferred sizes, chained": Rewrite(
        "0.70",
        "0.60",
        "y INT8[-1] = RESHAPE t | Reshape new_shape=[-1]\ninput x INT8[6]\n"
        "t INT8[2,-1] = RESHAPE x | Reshape new_shape=[2,-1]\noutput y",
        "RESHAPE RESHAPE",
    ),
    "unsigned flag": Rewrite(
        "0.70", "1.0", rescale("UINT8", "INT16", "input_zp=200"), "RESCALE", True
    ),
    "flag becomes a type": Rewrite(
        "0.80", "0.70", rescale("INT8", "INT8", "output_unsigned=True output_zp=130"), "RESCALE"
    ),
    "unsigned on both sides": Rewrite(
        "0.80", "1.0", rescale("UINT8", "UINT8", "input_zp=3 output_zp=250"), "RESCALE RESCALE"
    ),
    "unsigned from INT32": Rewrite(
        "0.90", "1.0", rescale("INT32", "UINT8", "output_zp=131"), "RESCALE RESCALE"
    ),
    "unsigned 16 on both sides": Rewrite(
        "0.80", "1.0", rescale("UINT16", "UINT16", "input_zp=32768"), "RESCALE RESCALE"
    ),
    "broadcast bias": Rewrite(
        "0.80", "0.70", convolution("INT8", "INT32", f"Conv {POINTWISE}", bias=1), "CONV2D"
    ),
    "broadcast bias from an input": Rewrite(
        "0.80",
        "0.70",
        convolution("FP32", "FP32", f"Conv {POINTWISE}").replace(
            "const b FP32[2] 3 -1", "input b FP32[1]"
        ),
        "TILE CONV2D",
    ),
    "concat of scalars": Rewrite(
        "0.80", "1.0", unary("INT8[]", "CONCAT x x | Axis", "INT8[2]"), "RESHAPE RESHAPE CONCAT"
    ),
    "reshape to rank 0": Rewrite(
        "0.80",
        "1.0",
        unary("INT8[1]", "RESHAPE x | Reshape new_shape=[]", "INT8[]"),
        "RESHAPE",
        True,
    ),
    "out of order, with a variable": Rewrite(
        "0.80",
        "0.90",
        "variable v FP32[2] 4\ninput x FP32[2]\ny FP32[2] = ADD old t\nold FP32[2] = IDENTITY v\n"
        "v = IDENTITY x\nt FP32[2] = ABS x\noutput y",
        "IDENTITY ABS ADD IDENTITY",
    ),
    "shape arithmetic of 0.80": Rewrite(
        "0.80", "0.90", "const a SHAPE[] 3\nb SHAPE[] = ADD a a\noutput b", "ADD_SHAPE"
    ),
    "computed shape, down": Rewrite("0.90", "0.41", _COMPUTED_SHAPE, "RESHAPE"),
    "computed shape, up": Rewrite("0.90", "1.0", _COMPUTED_SHAPE, "RESHAPE"),
    "fully connected, weights an input": Rewrite(
        "0.90",
        "1.0",
        dense("FP32", "input w FP32[3,3]", "FP32") + "output sums",
        "RESHAPE RESHAPE CONV2D RESHAPE",
        True,
    ),
    "fully connected, weights an output too": Rewrite(
        "0.90",
        "1.0",
        dense("INT8", "const w INT8[3,3] 1 2 -3 4", "INT32") + "output sums w",
        "RESHAPE CONV2D RESHAPE",
    ),
    "fully connected to INT48": Rewrite(
        "0.90",
        "1.0",
        dense("INT16", "const w INT8[3,3] 1 2 -3 4", "INT48") + _INT48_RESCALE,
        "RESHAPE CONV2D RESCALE RESHAPE",
        True,
    ),
    "widening convolution": Rewrite(
        "0.90", "1.0", convolution("BF16", "FP32", f"Conv {POINTWISE}"), "CAST CAST CONV2D", True
    ),
    "narrowing convolution": Rewrite(
        "1.0",
        "0.50",
        convolution("FP16", "FP16", _HALF_CONV, zero_points=True),
        "CONV2D CAST RESHAPE ADD",
    ),
    "clamp bounds beyond the type": Rewrite(
        "0.80", "1.0", unary("INT8[64]", "CLAMP x | Clamp min_int=-300 max_int=40"), "CLAMP"
    ),
    "condition of rank 2": Rewrite(
        "1.0",
        "0.41",
        choice(
            "BOOL[1,1]",
            "then_graph=a else_graph=b",
            "input r INT32[2]",
            "input r INT32[2]",
            "region",
        ),
        "RESHAPE COND_IF",
    ),
    "variable operators": Rewrite(
        "1.0",
        "0.80",
        "variable v FP32[2] 4\ninput x FP32[2]\ny FP32[2] = VARIABLE_READ v | VariableRead\n"
        "v = VARIABLE_WRITE x | VariableWrite\noutput y",
        "IDENTITY IDENTITY",
    ),
    "a square": Rewrite("0.80", "1.0", "const n FP32[1] 2\n" + unary("FP32[8]", "POW x n"), "MUL"),
    "the power 0, stretched": Rewrite(
        "0.80",
        "1.0",
        "const n FP32[2,1] 0\n" + unary("FP32[1,4]", "POW x n", "FP32[2,4]"),
        "ABS GREATER SELECT",
    ),
    "a cube, its exponent cast and reshaped": Rewrite(
        "0.80",
        "1.0",
        "const i INT32[] 3\nf FP16[] = CAST i\nn FP16[1] = RESHAPE f | Reshape new_shape=[1]\n"
        + unary("FP16[8]", "POW x n"),
        "CAST MUL MUL CAST",
    ),
    "a shared operand that is also an output": Rewrite(
        "1.0",
        "0.90",
        "const zp INT8[1] 7\n" + unary("INT8[8]", "NEGATE x zp zp | Negate") + "output zp",
        "NEGATE",
    ),
}

_ZP = "const zp INT8[1] 0\n"
REFUSALS = [
    Refusal("0.50", "0.41", unary("FP32[2]", "CAST x", "FP16[2]"), "CAST from FP32 to FP16"),
    Refusal(
        "0.60",
        "0.41",
        "input x FP32[1,2,2]\na FP32[1,2,2], b FP32[1,2,2] = RFFT2D x\noutput a b",
        "the operator RFFT2D",
    ),
    Refusal("0.60", "0.50", unary("INT8[2]", "CUSTOM x | Custom identifier=f"), "CustomAttribute"),
    Refusal("0.60", "0.50", unary("INT8[1,1,1,1,2]", "REVERSE x | Axis"), "rank 5"),
    Refusal(
        "0.70", "0.60", unary("INT8[1,1,1,1,2]", "ARGMAX x | Axis", "INT32[1,1,1,2]"), "rank 5"
    ),
    Refusal("0.80", "0.70", unary("INT8[1,1,1,1,2]", "REDUCE_MAX x | Axis"), "rank 5"),
    Refusal("0.80", "0.41", unary("FP32[2]", "ERF x"), "the operator ERF"),
    Refusal("0.80", "0.70", "variable x FP32[2] 1\ny FP32[2] = IDENTITY x\noutput y", "a variable"),
    Refusal("0.80", "0.70", rescale("UINT8", "INT32"), "RESCALE from UINT8 to INT32"),
    Refusal("0.80", "1.0", rescale("UINT16", "UINT16"), "an unsigned RESCALE"),
    Refusal("0.90", "0.80", unary("INT48[2]", "IDENTITY x"), "IDENTITY on INT48"),
    Refusal(
        "0.90", "0.80", "input s SHAPE[1]\n" + unary("INT8[2]", "TILE x s"), "only at run time"
    ),
    Refusal("0.90", "1.0", unary("INT8[2]", "DIM x | Axis", "SHAPE[1]"), "input or output"),
    Refusal(
        "0.90", "1.0", dense("INT8", "input w INT4[3,3]", "INT32") + "output sums", "INT4 weights"
    ),
    Refusal(
        "0.90", "1.0", dense("INT16", "input w INT8[3,3]", "INT48") + "output sums", "INT48 result"
    ),
    Refusal("1.0", "0.90", unary("FP32[2]", "SIN x | Sin"), "the operator SIN"),
    Refusal("1.0", "0.41", unary("FP32[2]", "CAST x | Cast", "FP8E5M2[2]"), "FP8E5M2"),
    Refusal("1.0", "0.90", unary("FP32[2]", "MAXIMUM x x | Maximum nan_mode=IGNORE"), "IGNORE"),
    Refusal(
        "1.0",
        "0.90",
        "input zp INT8[1]\n" + unary("INT8[2]", "NEGATE x zp zp | Negate"),
        "only at run time",
    ),
    Refusal(
        "1.0",
        "0.90",
        f"{_ZP}const m INT32[1] 1073741824\nconst s INT8[1] 30\n"
        + unary(
            "INT8[2]", "RESCALE x m s zp zp | Rescale scale32=True rounding_mode=INEXACT_ROUND"
        ),
        "INEXACT_ROUND",
    ),
]

LOST_FAULTS = [
    Refusal(
        "0.80", "0.90", unary("INT8[1]", "RESHAPE x | Reshape new_shape=[1]", "INT8[]"), "rank 0"
    ),
    Refusal("0.41", "0.50", choice("BOOL[1]", BRANCHES, "input r INT32[2]"), "not of rank 0"),
    Refusal("0.60", "0.50", unary("INT8[]", "PAD x | Pad"), "input of rank 0"),
    Refusal("0.70", "0.80", unary("INT8[]", "CONCAT x x | Axis", "INT8[2]"), "input of rank 0"),
    Refusal("0.80", "0.90", unary("INT48[2]", "IDENTITY x"), "IDENTITY on INT48"),
    Refusal(
        "0.50",
        "0.60",
        convolution("INT8", "INT32", f"Conv {POINTWISE} accum_dtype=INT48"),
        "accum_dtype INT48",
    ),
    Refusal("0.50", "0.60", choice("BOOL[]", BRANCHES, _CAPTURING), "only in a caller"),
    Refusal("0.60", "0.70", unary("INT8[2]", "MUL x x | Mul shift=2", "INT32[2]"), "shift of 2"),
    Refusal("0.70", "0.60", unary("FP32[1]", "ADD x x", "FP32[3]"), "larger than the broadcast"),
    Refusal("0.70", "0.80", rescale("UINT8", "UINT8"), "UINT8 to UINT8"),
    Refusal("0.70", "0.80", convolution("INT8", "INT32", f"Conv {POINTWISE}", 1), "bias of length"),
    Refusal("0.90", "1.0", unary("UINT8[2]", "IDENTITY x"), "type UINT8"),
    Refusal("0.90", "1.0", unary("INT8[2]", "NEGATE x | Negate output_zp=300"), "cannot hold"),
    Refusal("0.90", "1.0", unary("INT8[2]", "NEGATE x | Axis"), "AxisAttribute"),
    Refusal(
        "0.90",
        "1.0",
        unary("INT8[2]", "CLAMP x | Clamp min_int=300 max_int=200"),
        "below the lower",
    ),
    Refusal("1.0", "0.90", unary("INT32[2]", "MAXIMUM x x | Maximum"), "nan_mode UNKNOWN"),
    Refusal("1.0", "0.90", _ZP + unary("INT16[2]", "NEGATE x zp zp | Negate"), "wrong type"),
    Refusal(
        "1.0", "0.90", convolution("FP16", "FP32", _HALF_CONV, zero_points=True), "an FP32 output"
    ),
]

REWRITES |= cases_1_1.REWRITES
REFUSALS += cases_1_1.REFUSALS
LOST_FAULTS += cases_1_1.LOST_FAULTS
