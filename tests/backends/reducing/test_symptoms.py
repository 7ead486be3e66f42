import pytest

from tosa_schema.backends.process import Failure
from tosa_schema.backends.reducing.symptoms import same_failure


def refusal(output, status=1):
    return Failure("refusal", f"exited with {status}", status, output)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("error: 'conv_7' [1,224,224,3] is too wide", "error: 'x' [1,9] is too wide"),
        ("read 57 operators\nerror: no plan", "read 1 operator\nerror: no plan"),
        ("bad pointer 0x7ffe12ab34cd", "bad pointer 0x55d0aa00ff10"),
        ("error: no EXP\nerror: no LOG", "error: no EXP"),
        ("lowering ABS\nlowering EXP\nerror: no plan", "lowering EXP\nerror: no plan"),
        ("Warning: the result may be invalid\nerror: no plan", "error: no plan"),
        (
            "test.mlir:90:8: error: bad tensor<1x8xi8>\n  %88 = tosa.abs %87\n       ^\n"
            "test.mlir:90:8: note: see current operation: %88",
            "test.mlir:3:8: error: bad tensor<1x1xi8>\n  %0 = tosa.abs %arg0\n      ^\n"
            "test.mlir:3:8: note: see current operation: %0 {a}",
        ),
        ("my models/net.py:20:0: error: illegal", "net.py:20:0: error: illegal"),
        ("", ""),
    ],
)
def test_sizes_names_and_logs_may_differ(first, second):
    assert same_failure(refusal(first), refusal(second), {"conv_7", "x"})


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("operation (Resize) could not run", "operation (ReduceMax) could not run"),
        ("error: INT8 is not supported", "error: INT16 is not supported"),
        ("error: no CONV2D", "error: no CONV3D"),
        ("error: 'tosa.add' op is illegal", "error: 'tosa.mul' op is illegal"),
        ("plan.cpp:120: assertion failed", "plan.cpp:340: assertion failed"),
        ("failed with code 17", "failed with code 18"),
        ("bad stride\nerror: compilation failed", "bad kernel\nerror: compilation failed"),
        ("bad stride\nerror: compilation failed", "error: compilation failed"),
        ("error: no EXP\nerror: compilation failed", "error: compilation failed"),
        ("error: no EXP", "error: no EXP\nerror: no input"),
        ("  too wide\n  ^", "  too wide\n  ^\nerror: no plan"),
        ("too wide", ""),
        ("", "too wide"),
    ],
)
def test_another_complaint_is_another_failure(first, second):
    assert not same_failure(refusal(first), refusal(second), {"add", "mul"})


def test_the_ending_counts_and_a_timeout_has_no_message():
    assert not same_failure(refusal("", 1), refusal("", 2))
    late = Failure("timeout", "did not end within 1 s", None, "planning")
    assert same_failure(late, late._replace(output="packing"))
    assert not same_failure(late, refusal("planning"))


@pytest.mark.parametrize(
    ("output", "shown"),
    [
        ("a\nERROR: no plan\nb\nERROR: c\nd\ne\nf", ["ERROR: no plan", "...", "d", "e", "f"]),
        ("ERROR: no plan\nd\ne\nf", ["ERROR: no plan", "d", "e", "f"]),
        ("Warning: cannot cache\na\nb\nc\nERROR: no plan", ["b", "c", "ERROR: no plan"]),
        ("error: no plan\n#0 0x12 f\n#1 0x34 g\n#2 0x56 main", ["error: no plan"]),
        ("FATAL at f():\nshort file\nc\nd\ne\nf", ["FATAL at f():", "short file", "...", *"def"]),
        ("Warning: slow", ["Warning: slow"]),
        ("a" * 500 + "b" * 200, ["a" * 200 + " ... " + "b" * 200]),
    ],
)
def test_the_first_complaint_is_shown_with_the_last_lines(output, shown):
    assert str(refusal(output)).split("\n  | ") == ["exited with 1", *shown]
