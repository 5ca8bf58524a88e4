"""ralph_loop's condition, limits and controls, with real child processes."""

import threading

import pytest

from iosm.testing import Step
from support.children import WAIT_IN_BASH, define, last_said, parent, waiting_pids
from support.model_server import Scripted, text_of
from support.processes import process_state

QUICK = {"model": "mock/mock-1", "sleepMs": 0}


async def start(app, **arguments):
    app.script(Step(calls=[("ralph_loop", QUICK | arguments)]))
    await app.send("Loop.", wait=False)


async def test_it_repeats_the_last_request_in_fresh_saved_sessions_while_the_condition_holds(product):
    append = Scripted(calls=[("bash", {"command": "printf x >>count"})])
    product.server.script += [append, Scripted("first"), append, Scripted("second")]
    async with parent(product, "ralph-loop") as app:
        result = await app.call("ralph_loop", conditionCommand="grep -qs xx count || echo ' TRUE'", **QUICK)
        assert not app.statuses
    assert result.content[0].text == "Iterations: 2. Reason: condition-false.\n\nsecond"
    assert [text_of(each) for each in product.server.requests[2]["messages"][1:]] == ["Task: Call ralph_loop."]
    assert len(list(product.agent_dir.glob("sessions/subagents/*.jsonl"))) == 2


async def test_a_chain_runs_to_the_limit_with_each_steps_model_and_queued_steering(product):
    define(product.agent_dir, "checker")
    product.server.script += [Scripted("made"), Scripted("followed")]
    chain = [
        {"agent": "worker", "task": "make"},
        {"agent": "checker", "task": "check {previous}", "model": "mock/mock-2", "thinking": "high"},
    ]
    async with parent(product, "ralph-loop") as app:
        for command in ("steer dropped", "clear", "steer always", "steer --once first", "follow then this", "status"):
            await app.send(f"/ralph-{command}")
        assert app.notices[-1] == "No loop is running.\nEvery task: always\nNext task: first\nFollow-up: then this"
        result = await app.call("ralph_loop", chain=chain, maxIterations=1, **QUICK)
    assert result.content[0].text.startswith("Iterations: 1. Reason: max-iterations.")
    assert [last_said(each) for each in product.server.requests] == [
        "Task: make\n\nFrom the user: always\n\nFrom the user: first",
        "From the user: then this",
        "Task: check followed\n\nFrom the user: always",
    ]
    assert [product.server.requests[2][key] for key in ("model", "reasoning_effort")] == ["mock-2", "high"]


async def test_steering_reaches_the_running_child_and_is_never_a_command(product):
    product.server.script += [Scripted("working", hold=(hold := threading.Event()))]
    async with parent(product, "ralph-loop") as app:
        await start(app, maxIterations=1)
        await app.until(lambda: product.server.requests)
        await app.send("/ralph-steer /quit now", wait=False)
        await app.until(lambda: "Sent to worker." in app.notices)
        hold.set()
        await app.settle()
    assert last_said(product.server.requests[1]) == "From the user: /quit now"


async def test_pause_resume_and_stop_act_on_the_child(product):
    product.server.script += [WAIT_IN_BASH]
    async with parent(product, "ralph-loop") as app:
        await start(app)
        child, command = await waiting_pids(app)
        for word, stopped in (("pause", True), ("resume", False), ("pause", True)):
            await app.send(f"/ralph-{word}", wait=False)
            await app.until(lambda stopped=stopped: (process_state(child) == "T") == stopped)
        assert app.statuses == {"ralph": "ralph 1/50 paused"}
        await app.send("/ralph-stop")
        assert app.results[0].content[0].text == "Iterations: 1. Reason: aborted."
        assert [process_state(child), process_state(command)] == ["", ""]
        await app.send("/ralph-pause")
        assert app.notices[-1] == "No loop is running."


async def test_escape_between_iterations_reports_the_count(product):
    async with parent(product, "ralph-loop", screen=True) as app:
        await start(app, sleepMs=600_000)
        await app.see("ralph 2/50")
        await app.press("escape")
        assert app.results[0].content[0].text.startswith("Iterations: 1. Reason: aborted.\n\nfinished")


async def test_a_failed_child_ends_the_loop(product):
    product.server.script += [Scripted(error=(400, {}, {"error": {"message": "bad request"}}))]
    async with parent(product, "ralph-loop") as app:
        result = await app.call("ralph_loop", **QUICK)
    assert result.is_error
    assert result.content[0].text.startswith("Iterations: 1. Reason: error.")
    assert "bad request" in result.content[0].text


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"conditionCommand": "touch ran; echo true"}, "Reason: error.\n\nPermission denied"),
        ({"conditionCommand": "echo true enough"}, "Iterations: 0. Reason: condition-false."),
        ({"maxIterations": 0}, "maxIterations"),
        ({"agent": "nobody"}, "- worker: "),
        ({"task": "a", "chain": [{"agent": "worker", "task": "b"}]}, "not both"),
    ],
)
async def test_these_start_no_child(product, monkeypatch, arguments, words):
    monkeypatch.setenv("IOSM_PERMISSION_LEVEL", "minimal")
    async with parent(product, "ralph-loop", "permission") as app:
        assert words in (await app.call("ralph_loop", **QUICK | arguments)).content[0].text
    assert not product.server.requests
    assert not (product.cwd / "ran").exists()
