"""`iosm-link`, as real processes."""

import subprocess
import threading

import pytest

from support.model_server import Scripted, text_of
from support.product import COMMAND, RpcClient, entries

LINK = f"{COMMAND}-link"


@pytest.fixture
def run(product):
    def command(*arguments, cwd=product.cwd):
        return subprocess.run([LINK, *arguments], cwd=cwd, input="", capture_output=True, text=True, timeout=120)

    return command


@pytest.fixture
def linked(product):
    def start(name):
        client = RpcClient([LINK, name, "--mode", "rpc", "-a"], product.cwd)
        client.until(method="setStatus", statusKey="link")
        return client

    return start


def test_a_role_asks_another_process_and_survives_its_death(product, linked):
    server, ask = product.server, Scripted(calls=[("link_prompt", {"to": "reviewer", "prompt": "Look at this"})])
    server.script = [ask, Scripted("APPROVE"), ask, Scripted("Half a", hold=threading.Event())]
    with linked("builder") as builder, linked("reviewer") as reviewer:
        builder.call("prompt", message="Get two reviews")
        assert builder.until(type="tool_execution_end")["result"]["content"][0]["text"] == "APPROVE"
        review = server.requests[1]
        assert "You judge changes" in text_of(review["messages"][0])
        assert not {"edit", "write"} & {tool["function"]["name"] for tool in review["tools"]}

        reviewer.until(type="agent_settled")
        reviewer.until(type="message_update")
        reviewer.process.kill()
        ended = builder.until(type="tool_execution_end")
        assert ended["isError"] and ended["result"]["content"][0]["text"] == "reviewer left before it answered."
        builder.until(type="agent_settled")
        reviewer.process.wait()
        with linked("reviewer") as again:
            assert again.heard[-1]["statusText"] == "link reviewer"


def test_a_name_resumes_its_session(product, run, tmp_path):
    assert run("--list").stdout == "There are no named sessions.\n"
    assert run("--resolve", "notes").returncode == 2
    assert run("notes", "-p", "first").stdout == run("Notes", "-p", "second").stdout == "finished\n"
    (session,) = product.sessions
    assert sum(entry["type"] == "message" for entry in entries(session)) == 4
    assert run("--resolve", "notes").stdout == f"{session}\n"
    assert run("--list").stdout.startswith("notes  ")
    assert not (product.cwd / ".iosm").exists()  # the project is not trusted

    assert run("--resolve", "notes", cwd=tmp_path).returncode == 2
    assert run("-g", "notes", "-p", "third", cwd=tmp_path).returncode == 0
    assert f"Working directory: {product.cwd}" in text_of(product.server.requests[-1]["messages"][0])
    product.run("--name", "notes", "-p", "a twin")
    twins = run("--resolve", "notes")
    assert twins.returncode == 1 and "2 sessions are named notes" in twins.stderr


@pytest.mark.parametrize("arguments", [[], ["x", "-c"], ["x", "--session=a"], ["x", "--link-name", "y"]])
def test_it_needs_a_name_and_no_other_choice_of_session(product, run, arguments):
    refused = run(*arguments)
    assert refused.returncode == 2 and "iosm-link" in refused.stderr
    assert not product.sessions
