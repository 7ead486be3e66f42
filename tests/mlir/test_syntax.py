"""MLIR text becomes a tree with exact spans, or an error that names its place."""

import pickle
import random

import pytest

from tosa_schema.errors import LimitError, TosaError
from tosa_schema.limits import Limits
from tosa_schema.mlir.syntax import (
    Keyword,
    Number,
    Symbol,
    TextError,
    Unit,
    looks_like_mlir,
    parse,
    quote,
    string_bytes,
    symbol_name,
    unquote,
    value_name,
)

T = "tensor<2xi8>"
FUNCTION = f"""\
#name = loc("a // b")
!t = type {T}
module attributes {{x.y}} {{
  func private @"f g"(%a: !t {{x.name = "in"}} loc(#name)) -> ({T} {{x.name = "out"}}) {{
    %0 = tosa.reverse %a {{axis = 0 : i32}} : ({T}) -> {T} loc(#late) // why
    %one = tosa.reverse %0 {{axis = 0 : i32}} : ({T}) -> {T}
    %2 = "tosa.const"() <{{value = dense<[1, 2]> : {T}}}> : () -> {T}
    %three = "tosa.const"() <{{value = dense<[1, 2]> : {T}}}> : () -> {T}
    return %one : {T}
  }}
}}
#late = loc(callsite(#name at "f.py":3:1))
{{-# dialect_resources: {{ builtin: {{ w.0: "0x0400000001" }} }} #-}}
"""
MIXED = f"""\
func.func @main(%a: {T}, %c: tensor<i1>) {{
  %e = tensor.empty() : {T}
  %0 = linalg.map {{ arith.addi }}
      ins(%a, %a : {T}, {T})
      outs(%e : {T})
  memref.global constant @g : memref<2xi8> = dense<[1, 2]> {{tosa.note}}
  affine.for %i loc("i") = max #m(%e) to 4 {{
    %1:2 = scf.if %c -> ({T}, i1) {{ %2 = tosa.abs %a : ({T}) -> {T} scf.yield %2, %c : {T}, i1 }}
    else {{ scf.yield %0#0, %c : {T}, i1 }} loc("x")
    affine.if affine_set<(d0) : (d0 - 1 >= 0)>(%i) {{ vector.print str "}} tosa.abs %a" }}
  }}
  %p = pdl.operation "tosa.abs"(%e : !pdl.value) {{"k" = %c}}
  cf.cond_br %c, ^next(%a : {T}),
     ^next(%0 : {T})
^next(%b: {T}):
  return
}}
"""


def operations(text):
    return [operation for split in parse(text).splits for operation in split.walk()]


def value(text):
    return operations(f'"x.y"() {{k = {text}}} : () -> ()')[0].attributes["k"]


@pytest.mark.parametrize(
    ("form", "text"),
    [
        ("generic", '"tosa.x"(%a, %b#1) {axis = 0, mode = M}'),
        ("properties", '"tosa.x"(%a, %b#1) <{axis = 0}> {mode = M}'),
        ("custom", "tosa.x %a,%b#1 // note\n {axis=0, mode = M}"),
        ("clauses", "tosa.x %a#0, %b#1 axis(0) mode<M>"),
    ],
)
def test_the_four_forms_come_out_alike(form, text):
    (operation,) = operations(f"%r:2 = {text} : (tensor<?x3xf32>, tensor<*xi1>) -> ({T}, i8)")
    assert (operation.name, operation.form) == ("tosa.x", form)
    assert (operation.results, operation.operands) == (["%r", "%r#1"], ["%a", "%b#1"])
    assert operation.attributes == {"axis": Number("0"), "mode": Keyword("M")}
    types = [(each.shape, each.element.name) for each in operation.operand_types]
    assert types == [((None, 3), "f32"), (None, "i1")]


@pytest.mark.parametrize("text", [FUNCTION, "\ufeff" + FUNCTION.replace("\n", "\r\n")])
def test_spans_are_exact_also_where_a_text_repeats(text):
    document = parse(text)
    (split,) = document.splits
    _, _, first, second, _, constant, _ = split.walk()
    assert text[slice(*first.location)] == " loc(#late)"
    assert split.location(first.location) == 'loc(callsite("a // b" at "f.py":3:1))'
    assert (second.operands, second.location) == (["%0"], None)
    assert text[second.types_start : second.end] == f": ({T}) -> {T}"
    assert document.position(second.entries["axis"].value_span.start) == (6, 36)
    assert text[slice(*constant.name_span)] == '"tosa.const"'
    assert constant.attributes["value"].payload.start == text.rindex("[1, 2]")
    assert constant.entries["value"].value_span == constant.attributes["value"].span
    assert text[slice(*split.resources["w.0"])] == '"0x0400000001"'
    assert text[slice(*split.aliases["!t"].keyword)] == "type "


@pytest.mark.parametrize(
    "form",
    [
        '"tosa.const"() <{{value = {}}}>',
        "tosa.const_shape {{values = {}}}",
        "tosa.const values({})",
    ],
)
def test_constants_that_differ_only_in_their_numbers_have_their_own_spans(form):
    payloads = ["[1, 2]", "[-100, 0xFF]", "7", "[1, 2]"]
    literals = [f"dense<{payload}> : {T}" for payload in payloads]
    lines = [
        f"%c{i * 50} = {form.format(one)} : () -> {T} loc(#l{i})" for i, one in enumerate(literals)
    ]
    text = "\n".join(lines)
    for index, operation in enumerate(parse(text).splits[0].operations):
        ((name, entry),) = operation.entries.items()
        assert operation.attributes[name].text == entry.value.text == payloads[index]
        assert text[slice(*entry.value_span)] == text[slice(*entry.value.span)] == literals[index]
        assert text[slice(*entry.span)].startswith(name)
        assert text[operation.types_start : operation.body_end] == f": () -> {T}"
        assert text[slice(*operation.span)] == lines[index]


@pytest.mark.parametrize(
    ("name", "key"), [("builtin.func", "type"), ("func.func", "function_type")]
)
def test_a_function_is_the_same_in_generic_and_custom_form(name, key):
    generic = f""""{name}"() ({{ ^bb0(%a: {T}): "std.return"(%a) : ({T}) -> () }})
      {{sym_name = "f g", sym_visibility = "private", {key} = ({T}) -> {T},
       arg_attrs = [{{x.name = "in"}}], res_attrs = [{{x.name = "out"}}]}} : () -> ()"""
    for text in (generic, FUNCTION):
        (function,) = parse(text).splits[0].functions
        (argument,) = function.arguments
        assert (function.name, function.visibility) == ("f g", "private")
        assert (argument.name, argument.type.shape) == ("%a", (2,))
        assert argument.attributes == {"x.name": "in"}
        assert function.result_attributes == [{"x.name": "out"}]
        assert function.body.blocks[0].operations[-1].kind == "func.return"


def test_values():
    assert value('[true, unit, -1.5e+3, "a\\22\\n", @a::@b, {k}]') == (
        True,
        Unit(),
        Number("-1.5e+3"),
        'a"\n',
        Symbol("a::b"),
        {"k": Unit()},
    )
    assert value("array<i64: 1, 2>") == value("[:i64 1, 2]")
    assert value("array<i64>").items == ()
    assert value("#tosa.pad_quant<input_zp = -3>").fields == {"input_zp": Number("-3")}
    assert value("#tosa.nan_mode<IGNORE>").body == "IGNORE"
    assert value("affine_map<(d0) -> (d0)>").body == "(d0) -> (d0)"
    assert value("tensor<2x!quant.uniform<i8<-7:7>:f32, 0.5>>").element.body == "i8<-7:7>:f32, 0.5"


@pytest.mark.parametrize(
    ("text", "payload"),
    [
        (f"dense<> : {T}", ""),
        (f'dense< "0x0102" > : {T}', '"0x0102"'),
        (f"dense<[1, // a > b\n 2]> : {T}", "[1, // a > b\n 2]"),
        (f"dense<{T} : [1 : i8, 2 : i8]>", "[1 : i8, 2 : i8]"),
        (f'dense_resource<"a>b"> : {T}', '"a>b"'),
        (f"sparse<[[1]], [2]> : {T}", "[[1]], [2]"),
    ],
)
def test_a_literal_keeps_its_payload(text, payload):
    assert (value(text).text, value(text).type.text) == (payload, T)


def test_control_flow_binds_the_arguments_of_its_regions():
    body = f"tosa.yield %x : {T}"
    loop, _, _, branch, _, _, old, _, _ = operations(f"""
      %0 = tosa.while_loop (%x = %a) : ({T}) -> {T} {{ {body} }} do {{ ^bb0(%y: {T}): {body} }}
      %1 = tosa.cond_if %c (%x = %0) : tensor<i1> ({T}) -> {T} {{ {body} }} else {{ {body} }}
      %2 = tosa.cond_if %c -> ({T}) {{ {body} }} else {{ {body} }} {{x.note}}""")
    arguments = [region.blocks[0].arguments[0] for region in (*loop.regions, *branch.regions)]
    assert [(each.name, each.type.text) for each in arguments] == [
        (name, T) for name in ("%x", "%y", "%x", "%x")
    ]
    assert (loop.operands, branch.operands, old.operands) == (["%a"], ["%c", "%0"], ["%c"])
    assert old.attributes == {"x.note": Unit()}


def test_variables():
    declared, read, write = operations(f"""tosa.variable @v = dense<1> : {T}
      %0 = tosa.variable.read @v : {T}
      tosa.variable_write @v, %0 : {T}""")
    assert list(declared.attributes) == ["sym_name", "initial_value", "type"]
    assert read.attributes == write.attributes == {"name": "v"}
    assert (read.result_types, write.operands) == (write.operand_types, ["%0"])


def test_unknown_custom_forms_are_skipped_with_their_values_and_regions():
    assert [(each.name, *each.operands) for each in operations(MIXED)] == [
        ("func.func",),
        ("tensor.empty",),
        ("linalg.map", "%a", "%e"),
        ("memref.global",),
        ("affine.for", "%e"),
        ("scf.if", "%c"),
        ("tosa.abs", "%a"),
        ("scf.yield", "%2", "%c"),
        ("scf.yield", "%0", "%c"),
        ("affine.if", "%i"),
        ("vector.print",),
        ("pdl.operation", "%e", "%c"),
        ("cf.cond_br", "%c", "%a", "%0"),
        ("return",),
    ]


def test_splits_have_their_own_aliases_and_a_rule_of_dashes_is_no_split():
    part = "!e = {}\n// ----------\n%0 = tosa.abs %a : (tensor<!e>) -> tensor<!e>\n"
    splits = parse(part.format("i8") + "// -----\r\n" + part.format("f32")).splits
    assert len(parse("// RUN: opt --split-input-file\n" + part.format("i8")).splits) == 2
    assert [each.operations[0].result_types[0].element.name for each in splits] == ["i8", "f32"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("module {\n  module {}", "1:8: this '{' is not closed"),
        ('\ufeff"x.y"() {k = "a\n"}', "1:14: this string is not closed"),
        ('"x.y"() {k, k} : () -> ()', "1:13: the attribute 'k' is given twice"),
        ("%0 = tosa.abs %a : (i8, i8) -> i8", "1:6: 'tosa.abs' has 1 operands, but types for 2"),
        ("%0 = tosa.abs %a : (i8) -> ()", "1:6: 'tosa.abs' has 1 results, but types for 0"),
        ("%0 = tosa.abs %a : (tensor<2xint>) -> i8", "1:30: expected a type, found 'int'"),
        ("%0 = tosa.abs %a : (!t) -> i8", "1:21: the alias !t is not defined"),
        ("%0 = tosa.abs %a", "1:17: expected ':', but the text ends"),
        ("x.y %a :\n%0 = tosa.abs %a : (i8) -> i8", "2:6: the operation before this one"),
        ("module {\n  ...\n}", "2:3: expected an operation, found '...'"),
        (f"!t = tensor<{'9' * 5000}xi8>", "1:13: this size does not fit"),
    ],
    ids=lambda text: text[:30],
)
def test_an_error_names_its_place(text, message):
    with pytest.raises(TextError) as caught:
        parse(text)
    assert str(pickle.loads(pickle.dumps(caught.value))).startswith(message)


@pytest.mark.parametrize(
    "text",
    [
        "module {" * 5000,
        "x.y { x.y " * 5000,
        "#a = " + "[" * 5000,
        "!a = " + "(" * 5000,
        "%0:99999999999 = x.y",
        "#a0 = 1\n" + "".join(f"#a{n + 1} = [#a{n}, #a{n}]\n" for n in range(40)),
    ],
    ids=lambda text: text[:10],
)
@pytest.mark.parametrize("nesting", [64, 10**6])
def test_limits(text, nesting):
    with pytest.raises(LimitError):
        parse(text, Limits(nesting=nesting))


def test_a_location_that_holds_itself_is_none():
    (split,) = parse("module {} loc(#a)\n#a = loc(fused[#a, #a])").splits
    assert split.location(split.operations[0].location) is None


def test_damaged_text_raises_only_our_errors():
    generator, refused = random.Random(0), 0
    for _ in range(1000):
        text = generator.choice([FUNCTION, MIXED])
        at = generator.randrange(len(text))
        patch = generator.choice(["", *'"<>(){}[]%#!^@:=,-0\\\0²'])
        try:
            parse(text[:at] + patch + text[at + generator.choice([0, 1, 9, 9999]) :])
        except TosaError:
            refused += 1
    assert refused > 500


def test_any_bytes_survive_quoting():
    data = bytes(range(256)) + "é // -----".encode()
    literal = quote(data)
    assert literal.isascii()
    assert literal.isprintable()
    assert "// -----" not in literal
    assert string_bytes(value(literal)) == data
    assert quote(unquote(literal)) == literal


@pytest.mark.parametrize("hint", ["", "a", "0", "0a", "a b/é", "$", '"'])
def test_names_are_legal(hint):
    (call,) = operations(f"{value_name(hint)} = call {symbol_name(hint)}() : () -> i8")
    assert (call.results, call.attributes["callee"]) == ([value_name(hint)], Symbol(hint))


def test_mlir_is_told_from_other_text():
    assert all(
        map(looks_like_mlir, [FUNCTION, MIXED, "\ufeff// RUN: x\n\nmodule {", '"module"() ('])
    )
    assert not any(
        map(looks_like_mlir, ["", '// c\n{"version": 1}', "# Title", "module docs", "%PDF-1"])
    )
