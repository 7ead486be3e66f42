"""New operators in MLIR text get the quantized types that LLVM demands."""

import pytest

import tosa_schema as ts
from tosa_schema.legalizing.driver import read_request
from tosa_schema.legalizing.text.functions import legalize_text
from tosa_schema.limits import DEFAULT_LIMITS

HALVES, QUARTERS = "!quant.uniform<i32:f32, 0.5>", "!quant.uniform<i32:f32, 0.25>"
HIGH = "2x1x1x1x1x1x2x"


def clamp(result):
    return f"""func.func @main(%x: tensor<4x{HALVES}>) -> tensor<4x{result}> {{
      %0 = tosa.clamp %x {{min_val = 1 : i32, max_val = 40 : i32}}
        : (tensor<4x{HALVES}>) -> tensor<4x{result}>
      return %0 : tensor<4x{result}>
    }}"""


def at_rank_7(op, more=""):
    flat, high = f"tensor<4x{HALVES}>", f"tensor<{HIGH}{HALVES}>"
    return f"""func.func @main(%x: {flat}) -> {flat} {{
      %up = tosa.const_shape {{values = dense<[2, 1, 1, 1, 1, 1, 2]> : tensor<7xindex>}}
        : () -> !tosa.shape<7>
      %down = tosa.const_shape {{values = dense<4> : tensor<1xindex>}} : () -> !tosa.shape<1>
      %c = "tosa.const"() <{{values = dense<3> : tensor<{HIGH}i32>}}> : () -> {high}
      %shift = "tosa.const"() <{{values = dense<0> : tensor<1xi8>}}> : () -> tensor<1xi8>
      %0 = tosa.reshape %x, %up : ({flat}, !tosa.shape<7>) -> {high}
      %1 = tosa.{op} %0, %c{more and ", %shift"} : ({high}, {high}{more}) -> {high}
      %2 = tosa.reshape %1, %down : ({high}, !tosa.shape<1>) -> {flat}
      return %2 : {flat}
    }}"""


def legalized(text):
    request = read_request(None, "TOSA-1.0+INT+8k", None, None, DEFAULT_LIMITS)
    return legalize_text(text.encode(), request, None, "in.mlir").respelled.text


@pytest.mark.parametrize(
    "text", [clamp(HALVES), at_rank_7("add"), at_rank_7("mul", ", tensor<1xi8>")]
)
def test_new_operators_and_their_constants_share_the_old_type(text):
    new = legalized(text)
    results = [line.rpartition("->")[2] for line in new.splitlines() if "->" in line]
    assert new != text
    assert sum(HALVES in result for result in results) >= 3
    assert not any("xi32>" in result for result in results)


def test_a_change_of_scale_is_refused():
    with pytest.raises(ts.MigrationError, match="would have to change a quantized type"):
        legalized(clamp(QUARTERS))
