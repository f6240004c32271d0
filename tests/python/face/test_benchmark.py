"""The benchmark counts, checks and reports correctly. Nothing here depends on a time."""

import subprocess
import sys
from xml.etree import ElementTree

import pytest
from support.paths import FULL, MODELS, ROOT

from bench.arithmetic import workload
from bench.report import Report, beside


def test_multiply_adds_match_the_count_from_xnnpacks_graph():
    assert workload(MODELS / "face_landmark.tflite") == (pytest.approx(35.0e6, rel=0.002), False)


def test_ratios_and_checks():
    assert [beside(3.0, 1.5), beside(None, 1.5)] == ["3.00 (2.00x)", "-"]
    report = Report()
    for name, difference in (("close", 0.1), ("far", 0.3), ("undefined", float("nan"))):
        report.check(name, difference, 0.2)
    assert [failure.split(":")[0] for failure in report.failures] == ["far", "undefined"]


@pytest.mark.skipif(not FULL, reason="a long sweep")
def test_a_whole_run(tmp_path):
    tables, chart = tmp_path / "tables.md", tmp_path / "chart.svg"
    options = ["--threads=1", "--seconds=0", f"--markdown={tables}", f"--chart={chart}"]
    command = [sys.executable, "-m", "bench", "hand_recrop", *options]
    output = subprocess.check_output(command, cwd=ROOT, text=True)
    assert output == tables.read_text()
    assert output.count("| hand_recrop ") == 4
    assert "hand_recrop" in "".join(ElementTree.parse(chart).getroot().itertext())
