"""The JSON and RPC protocols, through the real command."""

import json
import threading

import pytest

from iosm.api import UserError
from iosm.embed import open_agent
from support.model_server import Scripted
from support.product import enter, entries

STORY = [Scripted("Writing.", [("write", {"path": "a.txt", "content": "a\u2028b"})]), Scripted("Written.")]


def test_json_mode_gives_the_header_and_then_events_in_order(product):
    product.server.script += STORY
    lines = [json.loads(line) for line in product.run("--mode", "json", "go").stdout.split("\n")[:-1]]
    message, tool = ["message_start", "message_end"], ["tool_execution_start", "tool_execution_end"]
    assert [line["type"] for line in lines if line["type"] not in ("message_update", "entry_appended")] == [
        *["session", "agent_start", "turn_start", *message, *message, *tool, *message, "turn_end"],
        *["turn_start", *message, "turn_end", "agent_end", "agent_settled"],
    ]
    steps = [line["assistantMessageEvent"] for line in lines if line["type"] == "message_update"]
    assert "".join(step["delta"] for step in steps if step["type"] == "text_delta") == "Writing.Written."


def test_the_commands_of_a_whole_conversation(product):
    with product.rpc() as rpc:
        assert rpc.call("get_state")["model"]["id"] == "mock-1"
        assert rpc.call("prompt", message="one", id="a") == {"disposition": "started"}
        assert rpc.heard[-1]["id"] == "a"
        rpc.until(type="agent_settled")
        assert rpc.call("get_last_assistant_text") == {"text": "finished"}
        assert rpc.call("bash", command="echo hi", id=7)["output"].strip() == "hi"
        assert [m["role"] for m in rpc.call("get_messages")["messages"]] == ["user", "assistant", "bashExecution"]
        assert rpc.call("set_model", provider="mock", modelId="mock-2")["reasoning"]
        rpc.call("set_thinking_level", level="low")
        assert rpc.call("cycle_thinking_level") == {"level": "medium"}
        assert "high" in rpc.call("get_available_thinking_levels")["levels"]
        assert rpc.call("cycle_model")["model"] == rpc.call("get_available_models")["models"][0]
        assert (rpc.call("cycle_thinking_level"), "data" in rpc.heard[-1]) == (None, True)
        for name in ("set_steering_mode", "set_follow_up_mode"):
            rpc.call(name, mode="all")
        for name in ("set_auto_compaction", "set_auto_retry"):
            rpc.call(name, enabled=False)
        rpc.call("set_session_name", name="Named")
        state = rpc.call("get_state")
        assert (state["followUpMode"], state["autoCompactionEnabled"], state["sessionName"]) == ("all", False, "Named")
        assert rpc.call("get_session_stats")["userMessages"] == 1
        assert rpc.call("export_html")["path"].endswith(".html")
        assert rpc.call("clone") == {"cancelled": False}
        (first,) = rpc.call("get_fork_messages")["messages"]
        assert rpc.call("fork", entryId=first["entryId"]) == {"cancelled": False, "text": "one"}
        rpc.call("new_session")
        rpc.call("switch_session", sessionPath=state["sessionFile"])
        assert rpc.call("get_entries", since=first["entryId"])["entries"][0]["parentId"] == first["entryId"]
        assert "doom" in [command["name"] for command in rpc.call("get_commands")["commands"]]
        assert {"reload", "navigate_tree"} <= {action["name"] for action in rpc.call("get_actions")["actions"]}


def test_a_busy_agent_queues_and_aborts(product):
    product.server.script.append(Scripted("So far", hold=threading.Event()))
    with product.rpc() as rpc:
        rpc.call("prompt", message="go")
        rpc.until(type="message_update")
        rpc.send({"type": "prompt", "message": "more"})
        assert "streamingBehavior" in rpc.until(type="response")["error"]
        assert rpc.call("steer", message="left") == rpc.call("follow_up", message="later") == {"disposition": "queued"}
        assert rpc.call("clear_queue") == {"steering": ["left"], "followUp": ["later"]}
        rpc.call("abort")
        assert {"type": "agent_settled", "aborted": True} in rpc.heard


@pytest.mark.parametrize(
    ("step", "under_way", "reason", "results"),
    [
        (Scripted("So far", hold=threading.Event()), "message_update", "aborted", []),
        (Scripted(calls=[("bash", {"command": "echo on; sleep 600"})]), "tool_execution_update", "toolUse", ["bash"]),
    ],
    ids=["in a reply", "in a call"],
)
def test_a_stopped_turn_still_ends(product, step, under_way, reason, results):
    product.server.script += [STORY[0], step]
    with product.rpc() as rpc:
        rpc.call("prompt", message="go")
        rpc.until(type="turn_end")
        rpc.until(type=under_way)
        rpc.call("abort")
    turns = [line for line in rpc.heard if line["type"] in ("turn_start", "turn_end", "agent_end")]
    assert [line["type"] for line in turns] == [*["turn_start", "turn_end"] * 2, "agent_end"]
    assert turns[3]["message"]["stopReason"] == reason
    assert [result["toolName"] for result in turns[3]["toolResults"]] == results


def test_entries_that_iosm_has_no_use_for_are_sent_whole(product):
    prompt = {"role": "system", "content": "Be brief.", "sections": {"cwd": "/"}}
    lines = [
        {"type": "session", "version": 3, "id": "theirs"},
        {"type": "message", "id": "a", "parentId": None, "message": prompt},
        {"type": "bookmark", "id": "b", "parentId": "a", "line": 7},
    ]
    (product.cwd / "theirs.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    with product.rpc("--session", "theirs.jsonl") as rpc:
        assert rpc.call("get_entries")["entries"][:2] == lines[1:]
        (root,) = rpc.call("get_tree")["tree"]
        assert [root["entry"], root["children"][0]["entry"]] == lines[1:]


@pytest.mark.parametrize(("saved", "used", "warned"), [(" All ", "all", False), ("al", "one-at-a-time", True)])
def test_a_choice_in_the_settings_is_read_in_any_case_or_named(product, saved, used, warned):
    path = product.agent_dir / "settings.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"steeringMode": saved}))
    done = product.run("--mode", "rpc", input='{"type": "get_state"}')
    assert f'"steeringMode":"{used}"' in done.stdout
    assert (f"{path}: steeringMode must be one of one-at-a-time, all, not 'al'" in done.stdout + done.stderr) == warned


@pytest.mark.parametrize("ending", [b"", b"\r"])
def test_bad_lines_get_errors_and_the_next_one_works(product, ending):
    with product.rpc() as rpc:
        for line in (b"{oops", b"[]", b"{}", b'{"type": "\xff"}', b"[" * 100_000):
            rpc.send(line + ending)
            assert rpc.until(type="response").items() >= {"command": "parse", "success": False}.items()
        for command, words in (({"type": "dance"}, "Unknown command"), ({"type": "prompt", "message": 5}, "message")):
            rpc.send(command)
            assert words in rpc.until(type="response")["error"]
        rpc.send(ending)
        rpc.send('\ufeff{"type": "set_session_name", "name": "a\u2028b"}'.encode() + ending)
        assert rpc.until(type="response")["success"]


def test_the_tree_of_a_long_session_is_sent_whole(product):
    lines = [{"type": "session", "version": 3, "id": "long"}]
    lines += [
        {"type": "custom", "customType": "n", "id": f"e{n}", "parentId": (n and f"e{n - 1}") or None}
        for n in range(5000)
    ]
    lines.append({"type": "custom", "customType": "n", "id": "side", "parentId": "e4998"})
    (product.cwd / "long.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    done = product.run("--mode", "rpc", "--session", "long.jsonl", input='{"type": "get_tree"}')
    (line,) = [line for line in done.stdout.split("\n") if "get_tree" in line]
    assert line.count('"entry"') == 5001
    assert line.count("[") == line.count("]")
    assert '"children":[]},{"entry":{"type":"custom"' in line


def test_dialogs_status_and_widgets_reach_the_client(product):
    product.extension("""
        def setup(api):
            @api.register_command("ask")
            async def ask(args, ctx):
                ctx.ui.set_status("key", "busy")
                ctx.ui.set_widget("key", ["a line"], "belowEditor")
                answers = [
                    await ctx.ui.select("Pick", ["a", "b"]),
                    await ctx.ui.confirm("Sure", "Really?"),
                    await ctx.ui.input("Name"),
                    await ctx.ui.editor("Edit", "draft"),
                    await ctx.ui.confirm("Late", timeout=0.01),
                    await ctx.ui.custom(lambda done: 1 / 0),
                ]
                ctx.ui.notify(repr(answers))
    """)
    answers = {"select": {"value": "b"}, "confirm": {"confirmed": True}, "input": {"cancelled": True}}
    with product.rpc() as rpc:
        rpc.send({"type": "prompt", "message": "/ask"})
        rpc.until(method="setStatus", statusKey="key", statusText="busy")
        rpc.until(method="setWidget", widgetLines=["a line"], widgetPlacement="belowEditor")
        for method, answer in (answers | {"editor": {"value": "final"}}).items():
            rpc.send({"type": "extension_ui_response", "id": rpc.until(method=method)["id"], **answer})
        assert rpc.until(method="notify")["message"] == "['b', True, None, 'final', False, None]"
        assert rpc.until(type="response")["data"] == {"disposition": "handled"}


def test_a_client_that_goes_away_ends_the_run(product):
    product.server.script.append(Scripted("So far", hold=threading.Event()))
    with product.rpc() as rpc:
        rpc.call("prompt", message="go")
        rpc.until(type="message_update")
    assert entries(product.sessions[0])[-1]["message"]["stopReason"] == "aborted"


async def test_a_program_gets_an_error_for_a_failed_run(product):
    product.server.script.append(Scripted(error=(400, {}, {"error": {"message": "no good"}})))
    async with open_agent(cwd=product.cwd) as agent:
        with pytest.raises(UserError, match="no good"):
            await agent.prompt("go")


async def test_every_mode_writes_the_same_session(product):
    def through_rpc():
        with product.rpc() as rpc:
            rpc.call("prompt", message="go")
            rpc.until(type="agent_settled")

    def through_the_screen():
        with product.screen() as screen:
            enter(screen, "go")
            screen.until(lambda: "Written." in screen.text and "esc stops" not in screen.text)

    async def through_python():
        async with open_agent(cwd=product.cwd) as agent:
            assert await agent.prompt("go") == "Written."

    def steady(value):
        if not isinstance(value, dict):
            return [steady(each) for each in value] if isinstance(value, list) else value
        return {k: steady(v) for k, v in value.items() if k not in ("id", "parentId", "timestamp", "durationMs")}

    written = []
    headless = (lambda: product.run("-p", "go"), lambda: product.run("--mode", "json", "go"), through_rpc)
    for mode in (*headless, through_the_screen, through_python):
        product.server.script[:], product.server.requests[:] = STORY, []
        (product.cwd / "a.txt").unlink(missing_ok=True)
        if (running := mode()) and mode is through_python:
            await running
        written.append(steady([entry for entry in entries(product.sessions[-1]) if entry["type"] != "custom"]))
    assert len(product.sessions) == 5
    assert len([entry for entry in written[0] if entry["type"] == "message"]) == 4
    assert written == [written[0]] * 5
