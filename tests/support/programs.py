"""System programs that some tests need."""

import os
import shutil
import subprocess
import sys

import pytest


def missing(what):
    """Skip on a developer's machine; fail in CI, which installs everything."""
    if os.environ.get("CI"):
        pytest.fail(f"{what} is not installed")
    pytest.skip(f"{what} is not installed")


def require(program):
    return shutil.which(program) or missing(program)


def fresh_python(code, cwd, *options):
    """The words that a new interpreter prints. It has none of this one's settings."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    done = subprocess.run([sys.executable, *options, "-c", code], cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()
