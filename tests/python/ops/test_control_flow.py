"""IF, WHILE, CALL_ONCE and variables."""

import numpy as np
import pytest
from support.arrays import random_array, seeded
from support.models import STRING, Graph, as_array, build_model, const, feed, one_op, out
from support.runners import Lissom, LissomError, check_model, check_model_fails

LOOP = {"cond_subgraph_index": 1, "body_subgraph_index": 2}
BRANCHES = {"then_subgraph_index": 1, "else_subgraph_index": 2}


def called(like, compute):
    """A graph with inputs of the types of `like`, and the outputs of compute(graph, *inputs)."""
    graph = Graph(inputs=[out(as_array(x).dtype, np.shape(x)) for x in like])
    graph.outputs = compute(graph, *graph.inputs)
    return graph


def loop(variables, step):
    """Counts variables[0] down to zero, while step(graph, counter, *rest) updates the rest."""

    def body(graph, counter, *rest):
        return [graph.op("SUB", [counter, const(1)]), *step(graph, counter, *rest)]

    return [
        one_op("WHILE", variables, [out(as_array(x).dtype) for x in variables], **LOOP),
        called(variables, lambda g, i, *_: [g.op("GREATER", [i, const(0)], out(np.bool_))]),
        called(variables, body),
    ]


def branch(arguments, on_true, on_false, dtype=np.float32):
    main = one_op("IF", [True, *arguments], out(dtype), **BRANCHES)
    return [main, called(arguments, on_true), called(arguments, on_false)]


def check_counts(graphs, rest, **checks):
    check_model(graphs, steps=[[count, *rest] for count in (3, 0, 1, 6)], **checks)


@seeded(3)
def test_if_takes_either_branch_at_any_size(rng):
    graphs = branch(
        [[0.0], [0.0]], lambda g, a, b: [g.op("ADD", [a, b])], lambda g, a, b: [g.op("MUL", [a, b])]
    )
    steps = [[bool(i % 2), *random_array(rng, (2, 1 + i // 2, 3))] for i in range(6)]
    check_model(graphs, steps=steps)


@pytest.mark.parametrize("x", [[1.0, 2.0], ["a", "bcd"]])
def test_if_branches_differ_in_shape(x):
    graphs = branch(
        [x], lambda g, a: [g.op("TILE", [a, const([3])])], lambda g, a: [a], as_array(x).dtype
    )
    check_model(graphs, steps=[[condition, x] for condition in (True, False, True)])


def test_one_graph_serves_calls_of_different_shapes():
    main = Graph()
    condition = feed(True)
    same = {"then_subgraph_index": 1, "else_subgraph_index": 1}
    main.outputs = [main.op("IF", [condition, x], out(), **same) for x in ([1.0], [2.0, 3.0])]
    negate = called([[0.0]], lambda g, x: [g.op("NEG", [x])])
    check_model([main, negate], steps=[main.feeds()] * 2, expected=[[[-1.0], [-2.0, -3.0]]] * 2)


def test_while_indexes_an_invariant(rng):
    def step(graph, counter, total, table):
        return [graph.op("ADD", [total, graph.op("GATHER", [table, counter])]), table]

    rest = [random_array(rng, (4,)), random_array(rng, (7, 4))]
    check_counts(loop([0, *rest], step), rest)


def test_while_grows_a_tensor():
    def step(graph, counter, seen):
        return [graph.op("CONCATENATION", [seen, graph.op("RESHAPE", [counter, const([1])])])]

    check_counts(loop([0, [9]], step), [[9]])


def test_while_with_a_shape_that_depends_on_values():
    def step(graph, counter, _):
        return [graph.op("RANGE", [const(-2), counter, const(1)])]

    check_counts(loop([0, [9]], step), [[9]])


def test_while_carries_strings():
    words = ["a", "", "bcd"]
    check_counts(loop([0, words], lambda g, _, x: [g.op("TILE", [x, const([2])])]), [words])


def test_while_swaps_its_variables():
    def step(graph, _, a, b):
        return [graph.op("ADD", [a, b]), a]

    fibonacci = [[0, 3, 2], [0, 1, 0], [0, 1, 1], [0, 13, 8]]
    check_counts(loop([0, 1, 0], step), [1, 0], expected=fibonacci)


def test_if_inside_while():
    def step(graph, counter, x):
        late = graph.op("LESS", [counter, const(3)], out(np.bool_))
        return [graph.op("IF", [late, x], out(), then_subgraph_index=3, else_subgraph_index=4)]

    double = called([[1.0]], lambda g, x: [g.op("ADD", [x, x])])
    widen = called([[1.0]], lambda g, x: [g.op("PAD", [x, const([[1, 0]])])])
    check_counts([*loop([0, [1.0]], step), double, widen], [[1.0]])


def test_an_error_in_a_loop_names_its_place_and_leaves_the_interpreter_usable():
    graphs = loop([0, 0.0], lambda g, i, _: [g.op("GATHER", [const([1.0, 2.0, 3.0]), i])])
    interpreter = Lissom(build_model(*graphs))
    with pytest.raises(LissomError, match=r"WHILE.*subgraph 2.*GATHER.*index 3 is out of range"):
        interpreter.run([3, 0.0])
    assert interpreter.run([2, 0.0]) == [0, 2.0]


def test_bad_calls_are_refused():
    def same(_, x):
        return [x]

    check_model_fails("subgraph index 1 is out of range", branch([1.0], same, same)[0])
    check_model_fails("subgraph 0 calls itself", one_op("IF", [True], []))
    check_model_fails("has 1 inputs and 2 outputs", branch([1.0], same, lambda g, x: [x, x]))
    check_model_fails("would be int32", branch([1.0], same, lambda g, x: [const(1)]))
    check_model_fails("not int32", loop([1, 1.0], lambda g, i, x: [i]))
    main, _, body = loop([1], lambda g, i: [])
    check_model_fails("not one bool", [main, called([1], same), body])


def handle(graph, name):
    return graph.op("VAR_HANDLE", [], out("RESOURCE"), container="", shared_name=name)


def streaming(initial, state, update):
    """Each run reads the variable as `state`, and assigns and returns update(graph, state)."""
    main, start = Graph(), Graph(outputs=[])
    start.op("ASSIGN_VARIABLE", [handle(start, "other"), const(0.0)], [])
    start.op("ASSIGN_VARIABLE", [handle(start, "state"), const(initial)], [])
    main.op("CALL_ONCE", [], [], init_subgraph_index=1)
    variable = handle(main, "state")
    main.outputs = [update(main, main.op("READ_VARIABLE", [variable], state))]
    main.op("ASSIGN_VARIABLE", [variable, *main.outputs], [])
    return [main, start]


def append(graph, state):
    return graph.op("CONCATENATION", [state, [1.0]])


def test_a_variable_keeps_its_value(rng):
    graphs = streaming([1.0, 2.0], out(shape=[2]), lambda g, x: g.op("ADD", [x, [0.0, 0.0]]))
    check_model(graphs, steps=[[random_array(rng, (2,))] for _ in range(4)])


def test_a_variable_of_unknown_shape_grows():
    check_model(
        streaming([5.0], out(), append),
        steps=[[[6.0]], [[7.0]]],
        expected=[[[5.0, 6.0]], [[5.0, 6.0, 7.0]]],
    )
    graphs = streaming([5.0], out(shape=[1], signature=[-1]), append)
    check_model(graphs, steps=[[[6.0]], [[7.0]]], expected=[[[5.0, 6.0]], [[5.0, 6.0, 7.0]]])


def test_a_variable_holds_strings():
    graphs = streaming(["a"], out(STRING), lambda g, x: g.op("CONCATENATION", [x, ["b"]]))
    check_model(graphs, steps=[[["bc"]], [[""]]], expected=[[["a", "bc"]], [["a", "bc", ""]]])


def test_numbered_variables():
    graph = Graph()
    graph.op("ASSIGN_VARIABLE", [const([7]), [1.0, 2.0]], [])
    graph.op("ASSIGN_VARIABLE", [const([3]), [3.0]], [])
    graph.op("READ_VARIABLE", [const([7])], out())
    check_model(graph)


def test_bad_variable_use_is_refused():
    check_model_fails(
        r"shape \[2\], but the model declares \[1\]", streaming([1.0, 2.0], out(shape=[1]), append)
    )
    check_model_fails("'state' holds int32, not float32", streaming([1], out(), append))
    graph = Graph()
    graph.op("READ_VARIABLE", [handle(graph, "early")], out())
    check_model_fails("'early' is read before it is assigned", graph)
