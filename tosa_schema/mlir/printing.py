"""One operator as text, in any of the four forms."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

from tosa_schema.mlir.spellings import Ref, Written
from tosa_schema.spec.releases import release_traits

Form: TypeAlias = Literal["generic", "properties", "dictionary", "clauses"]


class Body(NamedTuple):
    """A region of one block."""

    arguments: Sequence[Ref]
    text: str
    """All between the block's label and the closing brace: it begins with a line end, and ends
    with one and the brace's indentation."""


def operator_text(
    written: Written,
    release: int,
    form: Form = "generic",
    bodies: Sequence[Body] = (),
    foreign: Sequence[str] = (),
    new_line: str = "\n",
) -> str:
    """An operator from its name to its types: without `%0 = ` before it, or a location after it.

    It has the nearest form to `form` that the release reads. `foreign` has further attributes,
    each as `key = value`. `new_line` is a line end and the operator's indentation.
    """
    traits, name = release_traits(release), written.name
    if form in ("dictionary", "clauses") and traits.custom_form:
        # The custom forms bind arguments to operands, so both must be as many.
        count = len(written.operands) - (name == "tosa.cond_if")
        is_bound = bool(bodies) and len(bodies[0].arguments) == count
        if name == "tosa.while_loop" and is_bound and count:
            return _loop(written, bodies, foreign, new_line)
        if name == "tosa.cond_if" and traits.bound_branches and is_bound and not foreign:
            return _branches(written, bodies, new_line)
        if name.startswith("tosa.variable") and not foreign:
            return _variable(written)
        if not bodies and _has_plain_form(written, traits.clauses):
            return _custom(written, traits.clauses, foreign)
    in_properties = form != "generic" and traits.properties
    return _generic(written, in_properties, bodies, foreign, new_line)


def _has_plain_form(written: Written, has_clauses: bool) -> bool:
    if written.name == "tosa.yield":
        return bool(written.operands)
    return (written.name != "tosa.const" or has_clauses) and "variable" not in written.name


def _names(refs: Sequence[Ref]) -> str:
    return ", ".join([ref.name for ref in refs])


def _types(refs: Sequence[Ref]) -> str:
    return ", ".join([ref.text for ref in refs])


def _function_type(operands: Sequence[Ref], results: Sequence[Ref]) -> str:
    result = results[0].text if len(results) == 1 else f"({_types(results)})"
    return f"({_types(operands)}) -> {result}"


def _dictionary(entries: Sequence[str]) -> str:
    return f" {{{', '.join(entries)}}}" if entries else ""


def _region(body: Body, new_line: str, has_label: bool = True) -> str:
    arguments = ", ".join([f"{ref.name}: {ref.text}" for ref in body.arguments])
    label = f"{new_line}^bb0({arguments}):" if arguments and has_label else ""
    return f"{{{label}{body.text}}}"


def _generic(
    written: Written,
    in_properties: bool,
    bodies: Sequence[Body],
    foreign: Sequence[str],
    new_line: str,
) -> str:
    own = [f"{name} = {text}" for name, text, _, _ in sorted(written.attributes)]
    properties = f" <{{{', '.join(own)}}}>" if own and in_properties else ""
    regions = f" ({', '.join([_region(body, new_line) for body in bodies])})" if bodies else ""
    rest = _dictionary(foreign if in_properties else [*own, *foreign])
    types = _function_type(written.operands, written.results)
    return f'"{written.name}"({_names(written.operands)}){properties}{regions}{rest} : {types}'


def _custom(written: Written, has_clauses: bool, foreign: Sequence[str]) -> str:
    if has_clauses:
        clauses = "".join([f" {name}{text}" for name, _, _, text in written.attributes])
        attributes = clauses + _dictionary(foreign)
    else:
        own = [f"{name} = {text}" for name, _, text, _ in sorted(written.attributes)]
        attributes = _dictionary([*own, *foreign])
    operands, results = written.operands, written.results
    types = _types(operands) if written.name == "tosa.yield" else _function_type(operands, results)
    return f"{written.name}{' ' * bool(operands)}{_names(operands)}{attributes} : {types}"


def _bindings(arguments: Sequence[Ref], operands: Sequence[Ref]) -> str:
    pairs = zip(arguments, operands, strict=True)
    return ", ".join([f"{argument.name} = {operand.name}" for argument, operand in pairs])


def _loop(written: Written, bodies: Sequence[Body], foreign: Sequence[str], new_line: str) -> str:
    condition, body = bodies
    bindings = _bindings(condition.arguments, written.operands)
    types = _function_type(written.operands, written.results)
    regions = f"{_region(condition, new_line, has_label=False)} do {_region(body, new_line)}"
    rest = f" attributes{_dictionary(foreign)}" if foreign else ""
    return f"{written.name} ({bindings}) : {types} {regions}{rest}"


def _branches(written: Written, bodies: Sequence[Body], new_line: str) -> str:
    condition, *operands = written.operands
    types = _function_type(operands, written.results)
    if operands:
        head = f"({_bindings(bodies[0].arguments, operands)}) : {condition.text} {types}"
    else:
        head = f": {condition.text} {types.removeprefix('() ')}"
    regions = " else ".join([_region(body, new_line) for body in bodies])
    return f"{written.name} {condition.name} {head} {regions}"


def _variable(written: Written) -> str:
    symbol, *others = written.attributes
    head = f"{written.name} {symbol.custom}"
    if written.operands:
        return f"{head}, {written.operands[0].name} : {written.operands[0].text}"
    if written.results:
        return f"{head} : {written.results[0].text}"
    last = others[-1]
    return f"{head} {'=' if last.name == 'initial_value' else ':'} {last.custom}"
