"""Compiled control flow, variables and errors."""

import numpy as np
import pytest
from support.command import refusal
from support.compiled import RESET, InvokeError, save
from support.models import Graph, const, feed, one_op, out


def called(shapes, compute, dtypes=(np.int32, np.float32, np.float32, np.float32)):
    graph = Graph(inputs=[out(dtype, shape) for dtype, shape in zip(dtypes, shapes, strict=False)])
    graph.outputs = compute(graph, *graph.inputs)
    return graph


def handle(graph, name):
    return graph.op("VAR_HANDLE", [], out("RESOURCE"), container="", shared_name=name)


def read(graph, name):
    return graph.op("READ_VARIABLE", [handle(graph, name)], out(np.float32, [3]))


def assign(graph, name, value):
    graph.op("ASSIGN_VARIABLE", [handle(graph, name), value], [])


def branch(graph, condition, x, on_true, on_false):
    indices = {"then_subgraph_index": on_true, "else_subgraph_index": on_false}
    return graph.op("IF", [condition, x], out(), **indices)


def test_loops_branches_and_variables(workshop, rng):
    """A loop that swaps its variables, branches on an outer value, and updates a resource."""

    def body(graph, counter, a, b, table):
        late = graph.op("LESS", [counter, const(3)], out(np.bool_))
        before = read(graph, "total")
        assign(graph, "total", graph.op("ADD", [before, a]))
        mixed = graph.op("ADD", [branch(graph, late, b, 3, 4), graph.op("SUB", [table, before])])
        return [graph.op("SUB", [counter, const(1)]), mixed, a, table]

    shapes = [(), (3,), (3,), (3,)]
    main, start = Graph(), Graph(outputs=[])
    assign(start, "total", const([0.5, 1.5, 2.5]))
    assign(start, "last", const([0.0, 0.0, 0.0]))
    main.op("CALL_ONCE", [], [], init_subgraph_index=5)
    flag, count, x, y = feed(True), feed(0), feed([0.0] * 3), feed([0.0] * 2)
    main.inputs = [flag, count, x, y]
    last = read(main, "last")
    table = main.op("ADD", [x, x])
    results = [out(np.int32), out(), out(), out()]
    main.op("WHILE", [count, x, last, table], results, cond_subgraph_index=1, body_subgraph_index=2)
    assign(main, "last", results[1])
    main.outputs = [*results, last, read(main, "total"), branch(main, flag, y, 4, 3), x]
    graphs = [
        main,
        called(shapes, lambda g, i, *_: [g.op("GREATER", [i, const(0)], out(np.bool_))]),
        called(shapes, body),
        called([(3,)], lambda g, v: [g.op("MUL", [v, const(0.5)])], [np.float32]),
        called([(3,)], lambda g, v: [v], [np.float32]),
        start,
    ]
    steps = [
        [bool(turns % 2), turns, *(rng.standard_normal(n).astype(np.float32) for n in (3, 2))]
        for turns in (3, 0, 1, 6)
    ]
    workshop.check(graphs, [*steps, RESET, *steps[1:]])


def test_a_seeded_generator_goes_on_until_a_reset(workshop):
    graph = one_op("RANDOM_UNIFORM", [const([2, 3])], out(), seed=3, seed2=4)
    workshop.check(graph, [[], [], RESET, []])


def test_an_op_that_fails_is_named(workshop):
    graph = one_op("GATHER", [const([1.0, np.inf, np.nan, -0.0]), [0, 0, 0]])
    compiled = workshop.check(graph, [[[3, 2, 1]]])
    with pytest.raises(InvokeError, match=r"^node 0 \(GATHER\)$"):
        compiled.run([[[0, 4, 0]]])


def growing_variable():
    graph = Graph()
    x = feed([1.0, 2.0, 3.0])
    assign(graph, "v", x)
    assign(graph, "v", graph.op("CONCATENATION", [x, x]))
    graph.outputs = [x]
    return graph


def unassigned_variable():
    graph = Graph()
    read(graph, "v")
    return graph


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (one_op("WHERE", [[True, False]], out(np.int64)), "(WHERE): tensor 1 't1' has a dynamic"),
        (one_op("RESHAPE", [[1.0, 2.0], [2, 1]]), "(RESHAPE): tensor 2 't2' has a dynamic shape"),
        (one_op("TILE", [["a"], const([2])]), "tensor 0 't0' has a dynamic shape (it holds str"),
        (
            one_op("NEG", [feed(np.ones((1, 1, 3), np.float32), signature=(1, -1, 3))]),
            "tensor 0 't0' has a dynamic shape (axis 1 has no size)",
        ),
        (growing_variable(), "(ASSIGN_VARIABLE): tensor 2 't2' has a dynamic shape"),
        (unassigned_variable(), "(READ_VARIABLE): the variable is read before it is assigned"),
        (one_op("STABLEHLO_ADD", [[1.0], [2.0]]), "STABLEHLO_ADD"),
    ],
)
def test_what_cannot_be_compiled_is_refused(tmp_path, graph, message):
    model = save(graph, tmp_path / "m.tflite")
    assert message in refusal("compile", model, "-o", tmp_path / "out")
    assert not (tmp_path / "out").exists()
