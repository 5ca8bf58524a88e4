"""A module that is put off loads when it is first used, and only its importer holds a stand-in."""

import sys

import pytest

from iosm.deferred import deferred
from support.trees import write_tree


@pytest.fixture
def seldom(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(write_tree(tmp_path, {"seldom/__init__.py": "value = 1", "seldom/part.py": ""}))
    yield
    for name in ("seldom", "seldom.part"):
        sys.modules.pop(name, None)


def test_it_loads_on_first_use(seldom):
    with deferred("seldom"):
        import seldom
    assert "seldom" not in sys.modules
    assert seldom.value == sys.modules["seldom"].value == 1
    assert not hasattr(seldom, "other")


def test_a_use_inside_the_block_gets_the_module_itself(seldom):
    with deferred("seldom"):
        from seldom import part, value
    assert (value, part) == (1, sys.modules["seldom"].part)


def test_a_module_that_is_loaded_already_stays(seldom):
    import seldom

    with deferred("seldom"):
        assert sys.modules["seldom"] is seldom
    assert sys.modules["seldom"] is seldom
