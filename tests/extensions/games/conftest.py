from importlib.util import find_spec

import pytest

from iosm.games import find_wad
from support.programs import missing


@pytest.fixture
def wad(tmp_path):
    if not find_spec("cydoomgeneric"):
        missing("cydoomgeneric")
    return find_wad("", tmp_path, tmp_path) or missing("freedoom")
