"""Random graphs give the packets and timestamps that MediaPipe's own scheduler gives."""

import random
import subprocess
from collections import defaultdict

import mediapipe as mp
import pytest
from google.protobuf import text_format
from mediapipe.framework import calculator_pb2
from support.paths import BUILD, FULL

DRIVER = BUILD / "bin" / "graph_driver"
THREADS = [0, 1, 2, 8]  # 0 is the caller's thread.
INPUTS = {"a": int, "b": int, "p": bool, "q": bool}

pytestmark = pytest.mark.skipif(not DRIVER.exists(), reason="the graph is not built")


def random_config(rng):
    """The text of a config in which every stream is an output."""
    types = dict(INPUTS)
    nodes, loops = [], []

    def pick(kind=None):
        names = [name for name in types if kind in (None, types[name])]
        return rng.choice(names[-6:] if rng.random() < 0.5 else names)

    def new_stream(kind):
        types[name := f"s{len(types)}"] = kind
        return name

    for _ in range(rng.randint(3, 25)):
        # A graph that starts with a loopback may never carry a packet.
        calculator = rng.choice(["PassThrough", "Gate", "PreviousLoopback"][: len(nodes) + 1])
        inputs = [pick() for _ in range(rng.randint(1, 3))]
        if calculator == "PreviousLoopback":
            kind = rng.choice([int, bool])
            inputs, outputs = [f"MAIN:{inputs[0]}"], [f"PREV_LOOP:{new_stream(kind)}"]
            loops.append((inputs, kind))
        else:
            control = [f"{rng.choice(['ALLOW', 'DISALLOW'])}:{pick(bool)}"]
            outputs = [new_stream(types[name]) for name in inputs]
            inputs += control if calculator == "Gate" else []
        nodes.append((calculator, inputs, outputs))
    for inputs, kind in loops:
        inputs.append(f"LOOP:{rng.choice([name for name in types if types[name] is kind])}")

    rng.shuffle(nodes)
    lines = [f"max_queue_size: {rng.choice([1, 3, 100])}"]
    lines += [f"input_stream: {[*INPUTS]}", f"output_stream: {[*types][len(INPUTS) :]}"]
    for calculator, inputs, outputs in nodes:
        loop = "input_stream_info { tag_index: 'LOOP' back_edge: true }"
        lines.append(
            f"node {{ calculator: '{calculator}Calculator' input_stream: {inputs} "
            f"output_stream: {outputs} {loop if calculator == 'PreviousLoopback' else ''} }}"
        )
    return "\n".join(lines), types


def random_packets(rng):
    """(stream, time, value), with gaps, and with the streams out of step with each other."""
    queues = {
        name: [
            (name, 10 * step, rng.random() < 0.6 if kind is bool else rng.randrange(10**6))
            for step in range(40)
            if rng.random() < 0.85
        ]
        for name, kind in INPUTS.items()
    }
    order = [name for name, queue in queues.items() for _ in queue]
    rng.shuffle(order)
    return [queues[name].pop(0) for name in order]


def run_mediapipe(config, types, packets):
    graph = mp.CalculatorGraph(graph_config=config)
    results = defaultdict(list)

    def record(name, packet):
        get = mp.packet_getter.get_bool if types[name] is bool else mp.packet_getter.get_int
        results[name].append((packet.timestamp.value, int(get(packet))))

    for name in types.keys() - INPUTS.keys():
        graph.observe_output_stream(name, record)
    graph.start_run()
    for name, time, value in packets:
        create = (
            mp.packet_creator.create_bool if types[name] is bool else mp.packet_creator.create_int
        )
        graph.add_packet_to_input_stream(name, create(value).at(time))
    graph.close()
    return results


def run_lissom(path, packets):
    lines = "".join(f"{name} {time} {value}\n".lower() for name, time, value in packets)
    run = subprocess.run(
        [DRIVER, path, *map(str, THREADS)], input=lines, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    results = {threads: defaultdict(list) for threads in THREADS}
    for threads, name, time, value in map(str.split, run.stdout.splitlines()):
        results[int(threads)][name].append((int(time), int(value)))
    return results


@pytest.mark.parametrize("seed", range(1000 if FULL else 40))
def test_random_graph(seed, tmp_path):
    rng = random.Random(seed)
    text, types = random_config(rng)
    packets = random_packets(rng)
    config = text_format.Parse(text, calculator_pb2.CalculatorGraphConfig())
    path = tmp_path / "graph"
    # Every other config is in binary, as MediaPipe's own message class writes it.
    path.write_bytes(config.SerializeToString() if seed % 2 else text.encode())

    expected = run_mediapipe(config, types, packets)
    assert expected
    for threads, results in run_lissom(path, packets).items():
        assert results == expected, f"with {threads} threads:\n{text}"
