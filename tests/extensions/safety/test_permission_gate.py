import pytest

from iosm.testing import Step, launch


def record_bash(app):
    """Nothing is run."""
    ran = []

    @app.api.register_tool
    def bash(command: str) -> str:
        ran.append(command)
        return "recorded"

    return ran


async def test_with_no_ui_risky_commands_are_blocked_and_others_pass():
    risky = ["rm -r a", "rm -rf a", "RM -Rf a", "rm -f -r a", "rm a --recursive", "rm \\\n -fr a", "ls; /bin/rm -r a"]
    risky += ["sudo ls", "ls && SUDO ls", "chmod -R 0777 a", "chown 777 a"]
    harmless = ["rm --force a", "rm a; ls -r", "chmod 644 a", "echo sudoku 777", "docker run --rm image ls -r"]
    async with launch("permission-gate", screen=False) as app:
        ran = record_bash(app)
        for command in risky:
            assert (await app.call("bash", command=command)).is_error, command
        for command in harmless:
            await app.call("bash", command=command)
        assert ran == harmless


@pytest.mark.parametrize("answer", ["Yes", "No", None])
async def test_only_yes_lets_it_through(answer):
    async with launch("permission-gate", script=[Step(calls=[("bash", {"command": "rm -rf build"})])]) as app:
        ran = record_bash(app)
        await app.send("Clean up")
        await app.see("Run this risky command?")
        app.terminal.advance(1)
        await (app.choose(answer) if answer else app.press("escape"))
        assert ran == ["rm -rf build"] * (answer == "Yes")
        assert app.results[0].is_error == (answer != "Yes")
