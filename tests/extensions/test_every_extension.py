"""What holds for all the bundled extensions."""

import shutil

import pytest

from iosm.host.discovery import bundled
from iosm.testing import launch


def offered(app):
    return {command.name for command in app.ctx.actions.commands()}, set(app.api.get_active_tools())


@pytest.mark.parametrize("name", bundled())
async def test_it_loads_alike_by_name_by_path_and_as_a_copy(name, tmp_path, monkeypatch):
    monkeypatch.setenv("IOSM_PERMISSION_LEVEL", "low")
    source, copy = bundled()[name], tmp_path / "extensions" / bundled()[name].name
    copy.parent.mkdir()
    (shutil.copytree if source.is_dir() else shutil.copy)(source, copy)
    seen = []
    for given, options in ((name, {}), (source, {"screen": False}), (name, {"agent_dir": tmp_path})):
        async with launch(given, **options) as app:
            await app.send("hello")
            assert (await app.ctx.actions.reload())["extensions"] == [name]
            assert [event for event in app.events if type(event).__name__ == "ExtensionError"] == []
            seen.append(offered(app))
    assert seen[0] == seen[2]
    assert seen[1][0] <= seen[0][0]


async def test_they_all_load_together(monkeypatch):
    monkeypatch.setenv("IOSM_PERMISSION_LEVEL", "low")
    async with launch(*bundled(), script=["All here."]) as app:
        await app.send("hello")
        await app.see("All here.")
        assert [event for event in app.events if type(event).__name__ == "ExtensionError"] == []
