import pytest

from iosm.testing import launch
from support.trees import write_tree


async def system_prompt(app):
    await app.send("Hello")
    return app.requests[-1].system


async def test_pirate_starts_off_and_toggles():
    async with launch("pirate", screen=False) as app:
        for on in (False, True, False):
            assert ("like a pirate" in await system_prompt(app)) == on
            await app.send("/pirate")


async def test_rule_files_are_listed_but_not_included(tmp_path):
    async with launch("claude-rules", cwd=tmp_path, screen=False) as app:
        plain = await system_prompt(app)
        assert "has rules" not in plain
        write_tree(tmp_path / ".claude/rules", {"a.md": "Body", "web/B.MD": "Body", "c.txt": "", "d.md/e": ""})
        await app.send("/reload")
        added = (await system_prompt(app)).removeprefix(plain)
        assert added.endswith("it.\n- .claude/rules/a.md\n- .claude/rules/web/B.MD") and "Body" not in added


@pytest.mark.parametrize("screen", [True, False])
async def test_the_header_is_added_once_and_the_final_length_shows(screen):
    async with launch("system-prompt-header", "pirate", settings={"systemPromptHeader": "Top"}, screen=screen) as app:
        await app.send("/pirate")
        await app.send("First")
        prompt = await system_prompt(app)
        assert prompt.startswith("Top\n\nYou are iosm")
        if screen:
            await app.see(f"System: {len(prompt)} chars")
