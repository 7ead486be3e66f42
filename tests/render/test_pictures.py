import sys
from xml.etree import ElementTree

import pytest

import tosa_schema as ts
from tests.samples import INVALID, ROOT, tour
from tests.sketch import sketch
from tosa_schema.ir.write import write
from tosa_schema.render.dot import dot
from tosa_schema.render.outline import outline_of
from tosa_schema.render.svg import svg
from tosa_schema.render.words import name as spelt

SVG = "{http://www.w3.org/2000/svg}"


def source(graph):
    return "\n".join(dot([outline_of(graph, ts.Limits())]))


def drawn(graph, kind):
    """The lines of text in each node, edge or cluster of the picture."""
    root = ElementTree.fromstring(svg([outline_of(graph, ts.Limits())]))
    assert {element.tag.removeprefix(SVG) for element in root.iter()} <= {
        *("svg", "g", "title", "text", "path", "polygon", "polyline", "ellipse")
    }
    groups = (group for group in root.iter(f"{SVG}g") if group.get("class") == kind)
    return [[text.text.strip() for text in group.iter(f"{SVG}text")] for group in groups]


def test_shapes_are_on_the_edges_and_branches_in_frames():
    graph = tour("1.0")
    edges = drawn(graph, "edge")
    assert ["INT32[1,6,4,3]"] in edges and ["body_graph"] in edges
    assert sorted(drawn(graph, "cluster")) == [["more"], ["step"]]
    [convolution] = (box for box in drawn(graph, "node") if "sums" in box)
    assert convolution[0] == "CONV2D" and "weight: INT8[3,2,3,2]" in convolution
    assert ["unused", "input 1: FP32[2,3]"] in drawn(graph, "node")


def test_a_fault_is_marked_in_its_box():
    [box] = (box for box in drawn(INVALID, "node") if box[0] == "ADD")
    assert any(line.startswith("error WrongInputType") for line in box)
    assert "penwidth=2" in source(INVALID) and "penwidth" not in source(tour("0.60"))


@pytest.mark.parametrize(
    "name",
    [
        'a"b',
        "{a|b}",
        "a\nb\r\x00",
        "a\\",
        r"\N\G\l",
        "</font><b>",
        "<script>x</script>",
        "&amp; &#0; &",
        "]]> -->",
        "größe 名 \U0001f600 \ufffe",
        "",
        "graph",
    ],
    ids=ascii,
)
def test_names_stay_text(name):
    text = "input x INT16[2]\ny INT16[2] = ADD x x\noutput y\nblock other\ninput z INT8[1]"
    graph = ts.normalize(sketch("0.50", text))
    graph.inputs[0].name = graph.blocks[1].name = name
    graph.outputs[0].name = f"{name}!"
    boxes = drawn(write(graph), "node")
    assert [spelt(name), "input"] in boxes and [spelt(f"{name}!"), "output"] in boxes
    assert drawn(write(graph), "cluster")[0][0] == spelt(name)


def test_a_very_long_name_is_shortened():
    name = "n" * 100_000
    [[title, _], _] = drawn(sketch("1.0", f"input {name} INT8[1]\noutput {name}"), "node")
    assert len(title) == 60


def chain(length, *last):
    steps = (f"t{n + 1} INT32[1] = ABS t{n}" for n in range(length))
    return sketch("0.80", "\n".join(["input t0 INT32[1]", *steps, *last, "output y"]))


def test_only_an_edge_that_is_too_long_to_follow_is_broken():
    assert source(chain(40, "y INT32[1] = ADD t40 t1")).count("from above") == 1
    prepared = "const w INT32[1] 1", "r INT32[1] = ABS w", "y INT32[1] = ADD t40 r"
    assert "from above" not in source(chain(40, *prepared))


def test_a_large_picture_is_laid_out_in_haste():
    assert "nslimit" not in source(tour("1.0"))
    assert "nslimit=0" in source(chain(1000, "y INT32[1] = ABS t1000"))


def test_only_svg_needs_graphviz(monkeypatch):
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    assert source(INVALID).startswith("digraph")
    with pytest.raises(ts.UsageError, match=r"pip install pygraphviz"):
        svg([outline_of(INVALID, ts.Limits())])


def test_the_picture_in_the_manual_is_up_to_date():
    """`tosa-schema show examples/residual.tosa -o docs/residual.svg --force` renews it."""

    def texts(picture):
        return [text.text for text in ElementTree.fromstring(picture).iter(f"{SVG}text")]

    fresh = svg([outline_of(ts.load(ROOT / "examples" / "residual.tosa"), ts.Limits())])
    assert texts((ROOT / "docs" / "residual.svg").read_text()) == texts(fresh)
