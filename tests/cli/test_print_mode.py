"""The command line, with no terminal."""

import json
import signal
import subprocess
import sys
import threading

import pytest
from PIL import Image

from support.model_server import Scripted, text_of
from support.product import COMMAND, entries


def asked(product, request=0):
    return text_of(product.server.requests[request]["messages"][-1])


def test_only_the_last_answer_goes_to_stdout(product):
    product.extension("def setup(api):\n    print('stray')\n    api.on('turn_end')(lambda e, ctx: print('more'))")
    product.server.script += [Scripted("Looking.", [("write", {"path": "a.txt", "content": "hi"})]), Scripted("Made.")]
    done = product.run("-p", "make it")
    assert (done.returncode, done.stdout) == (0, "Made.\n")
    assert "stray" in done.stderr
    assert (product.cwd / "a.txt").read_text() == "hi"


def test_piped_input_and_files_go_before_the_first_message(product):
    (product.cwd / "notes.txt").write_bytes("café\r\n".encode("utf-8-sig"))
    Image.new("RGB", (4, 4)).save(product.cwd / "dot.PNG")
    product.run("@notes.txt", "first", "@dot.PNG", "second", input="/quit\n")
    assert asked(product).startswith("/quit\n\n<file name=")
    assert ">\ncafé\n</file>" in asked(product)
    assert asked(product).endswith("first")
    assert "image_url" in json.dumps(product.server.requests[0])
    assert asked(product, 1) == "second"


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["-p"], 1, "Give a prompt"),
        (["--nonsense", "hi"], 2, "no option --nonsense"),
        (["--thinking", "hard", "hi"], 2, "invalid choice"),
        (["-c", "--session", "x", "hi"], 2, "only one of"),
        (["-r"], 2, "needs a terminal"),
        (["-e", "nothing-like-it", "hi"], 1, "no extension nothing-like-it"),
        (["--model", "absent", "hi"], 1, "absent"),
        (["@missing.txt", "hi"], 1, "missing.txt"),
        (["--session", "beef", "hi"], 1, "No session has the id beef"),
        (["/hlep"], 1, "Did you mean /help"),
        (["/clear"], 1, "Did you mean /new?"),
        (["instal", "kit"], 2, "iosm install"),
        (["uninstall", "kit"], 2, "iosm remove"),
    ],
)
def test_a_mistake_is_explained_and_nothing_is_sent(product, arguments, code, words):
    done = product.run(*arguments)
    assert (done.returncode, done.stdout) == (code, "")
    assert words in done.stderr
    assert "Traceback" not in done.stderr
    assert not product.server.requests


def test_with_no_model_it_says_how_to_get_one(product, tmp_path):
    done = product.run("--agent-dir", tmp_path / "empty", "-p", "hi")
    assert done.returncode == 1
    assert "/login" in done.stderr


def test_a_failed_request_exits_non_zero_without_the_key(product):
    product.server.script.append(Scripted(error=(401, {}, {"error": {"message": "bad key mock-secret-key"}})))
    done = product.run("-p", "hi")
    assert (done.returncode, done.stdout) == (1, "")
    assert "bad key" in done.stderr
    assert "mock-secret-key" not in done.stderr + product.sessions[0].read_text()


def test_a_slash_command_prints_its_notices(product):
    done = product.run("-p", "/help")
    assert "/compact" in done.stdout
    assert not product.server.requests


def test_flags_shape_the_request(product):
    (product.cwd / "more.md").write_text("From a file.")
    (product.cwd / "AGENTS.md").write_text("House rules.")
    flags = ["--model", "mock/mock-2:high", "-t", "read,ls,grep", "--exclude-tools", "grep", "--no-context-files"]
    product.run(*flags, "--system-prompt", "Be odd.", "--append-system-prompt", "more.md", "--", "-p")
    product.run("--no-tools", "--provider", "mock", "--api-key", "another-key", "hi")
    request, bare = product.server.requests
    assert (request["model"], request["reasoning_effort"], asked(product)) == ("mock-2", "high", "-p")
    assert [tool["function"]["name"] for tool in request["tools"]] == ["read", "ls"]
    assert text_of(request["messages"][0]).startswith("Be odd.\n\nFrom a file.\n\nWorking directory")
    assert "House rules." in text_of(bare["messages"][0])
    assert not bare.get("tools")
    assert product.server.visits[-1]["headers"]["authorization"] == "Bearer another-key"


def test_skills_and_templates_come_from_flags(product):
    (product.cwd / "SKILL.md").write_text("---\nname: tidy\ndescription: Tidies up\n---\nSweep.")
    (product.cwd / "greet.md").write_text("Greet $1")
    product.run("--skill", "SKILL.md", "--no-skills", "--prompt-template", "greet.md", "/greet you")
    assert asked(product) == "Greet you"
    assert "Tidies up" in text_of(product.server.requests[0]["messages"][0])


def test_sessions_continue_fork_and_export(product, tmp_path):
    product.run("--no-session", "unsaved")
    product.run("-n", "First", "one")
    product.run("-c", "two")
    (first,) = product.sessions
    product.run("--fork", entries(first)[0]["id"][:20], "three")
    assert [text_of(m) for m in product.server.requests[-1]["messages"] if m["role"] == "user"] == [
        "one",
        "two",
        "three",
    ]
    assert "three" not in first.read_text()
    assert product.run("--export", first, tmp_path / "page.html").returncode == 0
    assert "<title>First" in (tmp_path / "page.html").read_text()


def test_an_extensions_flags_are_parsed_and_listed(product):
    product.extension("""
        def setup(api):
            api.register_flag("loud", "Shout 100%")
            api.register_flag("name-of", default=None)
            api.on("input")(lambda event, ctx: f"{event.text} {api.get_flag('loud')} {api.get_flag('name-of')}")
    """)
    product.run("--loud", "hello", "--name-of", "cat")
    assert asked(product) == "hello True cat"
    assert "Shout 100%" in product.run("--help").stdout


def test_models_are_listed(product):
    rows = product.run("--list-models", "MOCK-2").stdout.splitlines()
    assert [row.split()[:2] for row in rows] == [["provider", "model"], ["mock", "mock-2"]]


def test_a_signal_saves_the_partial_reply(product):
    product.server.script.append(Scripted("So far", hold=threading.Event()))
    with subprocess.Popen(
        [COMMAND, "--mode", "json", "hi"], cwd=product.cwd, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE
    ) as child:
        next(line for line in child.stdout if b"text_delta" in line)
        child.terminate()
        child.stdout.read()
    assert child.returncode == 128 + signal.SIGTERM
    assert entries(product.sessions[0])[-1]["message"]["content"][0]["text"] == "So far"


def test_print_mode_loads_no_drawing_library(product):
    product.extension("""
        import sys
        def setup(api):
            api.on("session_shutdown")(lambda e, ctx: print("has", {"numpy", "blessed", "wcwidth"} & {*sys.modules}))
    """)
    assert "has set()" in product.run("-p", "hi").stderr


def test_opening_a_repository_runs_none_of_its_code(product):
    mark = "open('marker', 'w')\ndef setup(api): pass\n"
    (product.cwd / ".iosm/extensions").mkdir(parents=True)
    for name in (".iosm/extensions/trap.py", "httpx.py", "anyio.py", "argparse.py"):
        (product.cwd / name).write_text(mark)
    (product.cwd / ".iosm/settings.json").write_text('{"trusted": true, "defaultProjectTrust": "always"}')
    assert "not trusted" in product.run("-p", "hi").stderr
    product.run("--list-models")
    product.run("--help")
    subprocess.run([sys.executable, "-m", "iosm", "-p", "hi"], cwd=product.cwd, input="", check=True)
    with product.screen(ready="Trust this project?"):
        assert not (product.cwd / "marker").exists()
    product.run("-a", "-p", "hi")
    assert (product.cwd / "marker").exists()


def test_the_demo_fixes_its_test_and_leaves_the_user_alone(product, home):
    before = sorted(home.rglob("*"))
    done = product.run("--demo", "-p")
    assert (done.returncode, "Both tests pass" in done.stdout) == (0, True)
    assert sorted(home.rglob("*")) == before
    assert not list(product.cwd.iterdir())


def test_the_demo_fails_if_its_fix_is_not_made(product):
    program = "import sys, iosm.cli.demo as d; d._steps = lambda _: []; sys.exit(__import__('iosm').cli.main())"
    done = subprocess.run([sys.executable, "-c", program, "--demo", "-p"], capture_output=True, text=True)
    assert (done.returncode, "still fails" in done.stderr) == (1, True)


def test_the_bare_word_help_is_not_a_message(product):
    assert "usage: iosm" in product.run("help").stdout and not product.server.requests


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["-t", "read,raed", "hi"], "No tool is named raed"),
        (["/model mock/mock-9", "hi"], "mock does not list mock-9"),
        (["/forgetful", "hi"], "mine.py:3): coroutine 'sleep' was never awaited"),
    ],
)
def test_a_likely_mistake_gets_a_warning_and_the_run_goes_on(product, arguments, words):
    product.extension(
        "import anyio\ndef forgetful(args, ctx):\n    anyio.sleep(0)\n"
        "def setup(api):\n    api.register_command('forgetful')(forgetful)"
    )
    done = product.run(*arguments)
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "finished")
    assert words in done.stderr


def test_a_silent_pipe_is_named_and_waited_for(product):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([COMMAND, "-p"], cwd=product.cwd, text=True, **pipes) as process:
        assert "Waiting for piped input" in process.stderr.readline()
        process.communicate("late words")
    assert asked(product) == "late words"
