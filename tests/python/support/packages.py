"""Runs the commands in packaging/."""

import subprocess
import sys

from support.paths import ROOT

PACKAGING = ROOT / "packaging"


def _run(script, arguments):
    command = [sys.executable, PACKAGING / script, *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def verify(*arguments):
    return _run("verify.py", arguments)


def package(*arguments):
    return _run("package.py", arguments)
