"""COND_IF and WHILE_LOOP. Lists of tensors are compared by position, never by name."""

from collections.abc import Callable, Sequence

from tosa_schema.ir import Block, Value
from tosa_schema.ops.declaration import Call, Code, Operator, Rule, UnknownError
from tosa_schema.ops.rules import list_lengths
from tosa_schema.ops.unknown_size import UNKNOWN_IN_FILE, may_be_equal
from tosa_schema.spec.signatures import Branch
from tosa_schema.text import counted, listed, quoted


def _branch(call: Call, role: str) -> Block:
    if role not in call.node.branches:
        raise UnknownError(role)
    return call.node.branches[role]


def _values(call: Call, what: str) -> Sequence[Value]:
    """The list that messages call `what`, such as "then_graph's inputs"."""
    owner, side = what.split("'s ")
    if owner != "operator":
        branch = _branch(call, owner)
        return branch.inputs if side == "inputs" else branch.outputs
    return call.node.inputs[len(call.node.operands) :] if side == "inputs" else call.node.outputs


def differ(a: Value, b: Value) -> bool:
    """Whether two values differ in what is known of their types and shapes."""
    if a.type != b.type and "UNKNOWN" not in (a.type, b.type):
        return True
    return a.has_shape and b.has_shape and not may_be_equal(a.shape, b.shape)


def _shapes_differ(a: Value, b: Value) -> bool:
    return a.has_shape and b.has_shape and a.shape != b.shape


def _lists_match(code: str, first: str, second: str) -> Rule:
    summary = f"The {first} and the {second} differ in number, type or shape."

    @Code(code, summary, "Make the two lists agree, position by position.").rule()
    def check(call: Call) -> str | None:
        these, those = _values(call, first), _values(call, second)
        if len(these) != len(those):
            return f"the {first} are {counted(len(these), 'tensor')}, the {second} {len(those)}"
        for a, b in zip(these, those, strict=True):
            if differ(a, b) or (call.is_static and _shapes_differ(a, b)):
                return (
                    f"{quoted(a.name)} of the {first} is {a.describe()}, "
                    f"but {quoted(b.name)} of the {second} is {b.describe()}"
                )
        return None

    return check


def _condition_rules(
    prefix: str, what: str, conditions: Callable[[Call], Sequence[Value]]
) -> tuple[Rule, ...]:
    @Code(
        f"{prefix}NotMatchingBool", f"The {what} is not BOOL.", "Use a comparison's result."
    ).rule()
    def is_bool(call: Call) -> str | None:
        for value in conditions(call):
            if value.type not in ("BOOL", "UNKNOWN"):
                return f"the {what} is {value.type}, expected BOOL"
        return None

    not_one = Code(
        f"{prefix}ShapeNotSizeOne",
        f"The {what} is not exactly one element; in 0.41, it is not of rank 0.",
        "Reduce it with REDUCE_ANY or REDUCE_ALL, and RESHAPE it to rank 0.",
    )

    @not_one.rule()
    def is_one_element(call: Call) -> str | None:
        values = conditions(call)
        if len(values) != 1:
            return f"the {what} is {counted(len(values), 'tensor')}, expected 1"
        if values[0].has_shape and not set(values[0].shape) <= {1, UNKNOWN_IN_FILE}:
            return f"the {what} is {listed(values[0].shape)}, expected one element"
        return None

    @not_one.rule(until="0.41")
    def is_scalar(call: Call) -> str | None:
        for value in conditions(call):
            if value.has_shape and set(value.shape) == {1}:
                return f"the {what} is {listed(value.shape)}, expected rank 0"
        return None

    return is_bool, is_one_element, is_scalar


def _branches_exist(*roles: Branch) -> tuple[Rule, ...]:
    @Code(
        "MissingBranch",
        "Control flow names a branch that the file does not have.",
        "Name a block of the same region or, from 0.70, a region.",
    ).rule()
    def exist(call: Call) -> str | None:
        missing = [f"{r} {quoted(call.params[r])}" for r in roles if r not in call.node.branches]
        return f"the file has no {' and no '.join(missing)}" if missing else None

    @Code(
        "BranchIsNotRegion",
        "A branch is a block of its caller's region. Current tools look only for regions.",
        "Move the block into a region of its own, named as the branch.",
        "warning",
    ).rule(since="1.0")
    def are_regions(call: Call) -> str | None:
        for role in roles:
            if _branch(call, role).region != call.params[role]:
                return f"{role} {quoted(call.params[role])} is a block, not a region"
        return None

    return exist, are_regions


_INPUTS, _OUTPUTS = "operator's inputs", "operator's outputs"
OPERATORS = (
    Operator(
        "COND_IF",
        rules=(
            *_branches_exist("then_graph", "else_graph"),
            *_condition_rules("CondIfCond", "condition", lambda call: call.node.inputs[:1]),
            _lists_match("CondIfInputListThenGraphMismatch", _INPUTS, "then_graph's inputs"),
            _lists_match("CondIfInputListElseGraphMismatch", _INPUTS, "else_graph's inputs"),
            _lists_match("CondIfOutputListThenGraphMismatch", _OUTPUTS, "then_graph's outputs"),
            _lists_match("CondIfOutputListElseGraphMismatch", _OUTPUTS, "else_graph's outputs"),
        ),
        level=list_lengths,
        extension="EXT-CONTROLFLOW",
        chapter="control_flow",
    ),
    Operator(
        "WHILE_LOOP",
        rules=(
            *_branches_exist("cond_graph", "body_graph"),
            *_condition_rules(
                "CondGraphOutput",
                "output of cond_graph",
                lambda call: _branch(call, "cond_graph").outputs,
            ),
            _lists_match("InputListOutputListMismatch", _INPUTS, _OUTPUTS),
            _lists_match("InputListCondGraphMismatch", _INPUTS, "cond_graph's inputs"),
            _lists_match("InputListBodyGraphInputMismatch", _INPUTS, "body_graph's inputs"),
            _lists_match("InputListBodyGraphOutputMismatch", _INPUTS, "body_graph's outputs"),
        ),
        level=list_lengths,
        extension="EXT-CONTROLFLOW",
        chapter="control_flow",
    ),
)
