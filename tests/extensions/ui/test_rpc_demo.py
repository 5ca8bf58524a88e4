"""rpc-demo's dialogs and decorations, through a real RPC process."""

import pytest

from iosm.testing import launch
from support.model_server import Scripted

RECORDING_BASH = '''
def setup(api):
    @api.register_tool
    def bash(command: str) -> str:
        """Run nothing."""
        return f"recorded {command}"
'''


def answer(client, method, **reply):
    request = client.until(type="extension_ui_request", method=method)
    client.send({"type": "extension_ui_response", "id": request["id"], **reply})
    return request


def test_a_client_sees_the_decorations_and_answers_the_dialogs(product):
    with product.rpc("-e", "rpc-demo") as client:
        client.until(method="setTitle", title="iosm RPC demo")
        client.until(method="setWidget", widgetKey="rpc-demo")
        client.send({"type": "prompt", "message": "/rpc-input"})
        answer(client, "input", value="42")
        client.until(method="notify", message="You entered: 42")
        client.send({"type": "prompt", "message": "/rpc-editor"})
        assert answer(client, "editor", value="a\nb")["prefill"] == "One\nTwo\nThree"
        client.until(method="notify", message="Lines received: 2")
        client.send({"type": "prompt", "message": "/rpc-prefill"})
        assert "rpc-demo" in client.until(method="set_editor_text")["text"]
        for confirmed in (False, True):
            client.send({"type": "new_session"})
            answer(client, "confirm", confirmed=confirmed)
            assert client.until(type="response", command="new_session")["data"]["cancelled"] is not confirmed


def test_a_client_allows_or_blocks_a_risky_command(product):
    product.extension(RECORDING_BASH)
    product.server.script += [Scripted(calls=[("bash", {"command": "sudo true"})])] * 2
    with product.rpc("-e", "rpc-demo") as client:
        client.send({"type": "prompt", "message": "Go"})
        for choice in ("Block", "Allow"):
            assert "sudo true" in answer(client, "select", value=choice)["title"]
            assert client.until(type="tool_execution_end")["isError"] is (choice == "Block")
        client.until(method="setStatus", statusText="Turn 3 done")


@pytest.mark.parametrize(
    ("command", "blocked"), [("rm -f -R build", True), ("rm --recursive x", True), ("rm x; ls -r", False)]
)
async def test_with_no_ui_risky_commands_are_blocked(command, blocked, tmp_path):
    (tmp_path / "recording.py").write_text(RECORDING_BASH)
    async with launch(tmp_path / "recording.py", "rpc-demo", screen=False) as app:
        assert app.api.get_tool("bash").description == "Run nothing."
        assert (await app.call("bash", command=command)).is_error is blocked
