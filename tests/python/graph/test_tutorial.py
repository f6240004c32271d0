"""The tutorial's commands work against an installed Lissom, and its listings are the example's."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.paths import BUILD, ROOT

EXAMPLE = ROOT / "examples" / "custom_graph"
BLOCKS = re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/graph-tutorial.md").read_text(), re.S)


def test_listings_are_taken_from_the_example():
    sources = [" ".join(path.read_text().split()) for path in EXAMPLE.iterdir() if path.is_file()]
    listings = [text for language, text in BLOCKS if language not in ("sh", "text")]
    assert listings
    for listing in listings:
        assert any(" ".join(listing.split()) in source for source in sources), listing


@pytest.mark.skipif(not (BUILD / "lib/liblissom_graph.a").exists(), reason="the graph is not built")
def test_commands_print_what_the_tutorial_shows(tmp_path):
    prefix = tmp_path / "prefix"
    subprocess.run(
        ["cmake", "--install", BUILD, "--prefix", prefix], check=True, capture_output=True
    )
    shutil.copytree(EXAMPLE, tmp_path / "app")
    cache = dict(re.findall(r"^(\w+):\w+=(.*)$", (BUILD / "CMakeCache.txt").read_text(), re.M))
    environment = os.environ | {
        "PREFIX": str(prefix),
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        # A sanitizer build's libraries link only with the same compiler and flags.
        "CXX": cache["CMAKE_CXX_COMPILER"],
        "CXXFLAGS": cache["CMAKE_CXX_FLAGS"],
    }
    (commands,) = (text for language, text in BLOCKS if language == "sh")
    (expected,) = (text for language, text in BLOCKS if language == "text")
    run = subprocess.run(
        ["sh", "-ec", commands],
        cwd=tmp_path / "app",
        env=environment,
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout + run.stderr
    assert run.stdout.endswith(expected)
