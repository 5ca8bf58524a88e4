"""pip really installs, but from a wheel made here that stands in for the published one."""

import sys
from shutil import make_archive

import pytest

from iosm.api import text_of
from iosm.testing import launch
from support.trees import write_tree

WHEEL = {
    "pytimeparse2.py": "parse = {'2 days': 172800, '1.1s': 1.1, 'inf': float('inf')}.get",
    "pytimeparse2-1.7.dist-info/METADATA": "Metadata-Version: 2.1\nName: pytimeparse2\nVersion: 1.7\n",
    "pytimeparse2-1.7.dist-info/WHEEL": "Wheel-Version: 1.0\n",
    "pytimeparse2-1.7.dist-info/RECORD": "",
}


@pytest.fixture
def wheel(tmp_path, monkeypatch):
    wheel = tmp_path / "pytimeparse2-1.7-py3-none-any.whl"
    make_archive(tmp_path / "built", "zip", write_tree(tmp_path / "source", WHEEL))
    monkeypatch.setenv("PIP_FIND_LINKS", str((tmp_path / "built.zip").rename(wheel).parent))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield wheel
    sys.modules.pop("pytimeparse2", None)


async def test_the_library_is_installed_privately_on_first_use_and_only_once(wheel):
    async with launch("with-deps", screen=False, offline=False) as app:
        private = app.ctx.agent_dir / "dependencies"
        assert not private.exists()
        assert text_of((await app.call("parse_duration", duration="2 days")).content).endswith(
            " 172800000 milliseconds"
        )
        assert sys.modules["pytimeparse2"].__file__.startswith(str(private))
        wheel.unlink()
        assert text_of((await app.call("parse_duration", duration="1.1s")).content) == "1.1s = 1100 milliseconds"
        for bad in ("soon", "", "inf"):
            result = await app.call("parse_duration", duration=bad)
            assert result.is_error and "is not a duration" in text_of(result.content)


async def test_offline_it_says_what_it_needs():
    async with launch("with-deps", screen=False) as app:
        result = await app.call("parse_duration", duration="5m")
        assert result.is_error and "needs pytimeparse2" in text_of(result.content)
