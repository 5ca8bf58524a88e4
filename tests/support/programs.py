"""System programs that some tests need."""

import os
import shutil

import pytest


def missing(what):
    """Skip on a developer's machine; fail in CI, which installs everything."""
    if os.environ.get("CI"):
        pytest.fail(f"{what} is not installed")
    pytest.skip(f"{what} is not installed")


def require(program):
    return shutil.which(program) or missing(program)
