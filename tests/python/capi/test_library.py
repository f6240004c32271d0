"""libtensorflowlite_c as a file: what it exports, what it needs, and plain C programs on it."""

import ctypes
import platform
import re
import subprocess

import pytest
from support.paths import BUILD, MODELS, ROOT

LIBRARY = BUILD / "lib" / "libtensorflowlite_c.so"
CLIENT_SYMBOLS = ROOT.parent / "shared" / "notes" / "tflite-c-symbols.txt"


def output_of(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def exports():
    return set(output_of("nm", "-D", "--defined-only", "--format=just-symbols", LIBRARY).split())


def declarations():
    """Each function in the headers, with the text before its name."""
    text = "".join(path.read_text() for path in (ROOT / "include" / "tensorflow").rglob("*.h"))
    pattern = r"^TFL_CAPI_EXPORT\s+(__typeof__\(\w+\)|[\w *]+?)\s+((?:TfLite|Lissom)\w+)[(;]"
    return {name: result for result, name in re.findall(pattern, text, re.MULTILINE)}


def test_exports_exactly_what_the_headers_declare():
    assert exports() == set(declarations())


@pytest.mark.skipif(not CLIENT_SYMBOLS.exists(), reason="no list of the symbols that clients bind")
def test_exports_what_real_clients_bind():
    wanted = re.findall(r"^\w+", CLIENT_SYMBOLS.read_text(), re.MULTILINE)
    assert len(wanted) > 100
    elsewhere = re.compile(r"^TFL|CoreMl|_New$")
    assert {name for name in wanted if not elsewhere.search(name)} <= exports()


def test_needs_only_the_language_runtimes():
    needed = re.findall(r"\(NEEDED\).*\[(.+?)\.so", output_of("readelf", "-d", LIBRARY))
    runtimes = r"lib(c|m|dl|pthread|gcc_s|stdc\+\+|c\+\+(abi)?)|ld-linux.*|.*san\b.*"
    assert "libc" in needed
    assert [name for name in needed if not re.fullmatch(runtimes, name)] == []


def test_segments_suit_16_kb_pages():
    alignments = re.findall(r"LOAD .* (0x\w+)$", output_of("readelf", "-lW", LIBRARY), re.MULTILINE)
    assert set(alignments) == {"0x4000"}


def test_every_function_takes_null_arguments_in_silence(capfd):
    library = ctypes.CDLL(str(LIBRARY))
    refused = set()
    for name, result in declarations().items():
        # These return a struct, or succeed and allocate.
        if re.search(r"Default$|Clone$|(?<!Model)(?<!Interpreter)Create", name):
            continue
        status = getattr(library, name)(*[None] * 10)
        if result == "TfLiteStatus":
            refused.add((name, status))
    assert {name for name, status in refused if status != 1} == {"TfLiteTensorCopy"}
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("program", ["capi_example", "capi_example_static"])
def test_a_c_program_runs_the_attention_model(program):
    model = MODELS / "face_landmark_with_attention.tflite"
    done = subprocess.run([BUILD / "bin" / program, model], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    sizes = [int(size) for size in re.findall(r"(\d+) values", done.stdout)]
    assert sizes == [1404, 160, 142, 142, 10, 10, 1]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="relies on x86-64's calling convention")
def test_xnnpack_defaults_fit_the_smallest_release_of_the_struct():
    # The address for a struct result is passed like a first argument.
    memory = ctypes.create_string_buffer(b"\xa5" * 64, 64)
    ctypes.CDLL(str(LIBRARY)).TfLiteXNNPackDelegateOptionsDefault(memory)
    assert memory.raw == bytes(24) + b"\xa5" * 40
