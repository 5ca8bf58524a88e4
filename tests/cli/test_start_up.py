"""What a start may load, and how it ends."""

import subprocess
import sys

from iosm.agent.base import places
from iosm.cli.dispatch import SUBCOMMANDS
from iosm.front import early_editor, start
from support.product import enter
from support.programs import fresh_python

# No start needs these until the user does something that does.
LATER = {
    *("blessed", "wcwidth", "markdown_it", "pygments", "PIL", "yaml", "json5", "tree_sitter", "regex", "pathspec"),
    *("filelock", "watchfiles", "pyghostty", "mcp", "pygls", "jwt", "rich", "click", "pydantic", "truststore"),
    *("socksio", "idna", "certifi", "shutil", "pickle", "ctypes"),
    *("iosm.agent.shell.classify", "iosm.extensions.features.checkpoint.keeper", "iosm.games.doom"),
}
LISTER = """
    import sys
    def setup(api):
        api.on("{hook}")(lambda event, ctx: (ctx.cwd / "modules").write_text(" ".join(sys.modules)))
"""


def loaded(product):
    return set((product.cwd / "modules").read_text().split())


def test_a_one_shot_run_loads_nothing_that_draws_or_that_it_does_not_use(product):
    product.extension(LISTER.format(hook="session_shutdown"))
    assert product.run("-p", "hi").returncode == 0
    assert "httpx" in loaded(product)
    assert loaded(product) & {*LATER, "numpy", "iosm.engine", "iosm.widgets"} == set()


def test_the_full_screen_loads_no_more_than_it_needs_for_the_first_prompt(product):
    product.extension(LISTER.format(hook="before_agent_start"))
    with product.screen() as screen:
        enter(screen, "hi")
        screen.until("finished")
    assert "numpy" in loaded(product)
    assert loaded(product) & {*LATER, "httpx"} == set()


def test_the_front_loads_next_to_nothing(tmp_path):
    code = "import sys; known = {*sys.modules}; import iosm.cli, iosm.front.start, iosm.front.process; "
    added = set(fresh_python(code + "print(*{*sys.modules} - known)", tmp_path))
    assert "iosm.front.early_editor" in added
    assert added & {"typing", "asyncio", "dataclasses", "argparse", "subprocess", "msgspec", "iosm.agent"} == set()


def test_what_the_front_repeats_to_spare_an_import_is_the_same():
    assert set(SUBCOMMANDS) <= start.PLAIN_WORDS
    assert early_editor.AGENT_DIR_VARIABLE == places.AGENT_DIR_VARIABLE
    assert early_editor.USUAL_AGENT_DIR == places.USUAL_AGENT_DIR


def test_what_a_start_put_off_works_for_an_extension(product):
    product.extension("""
        def setup(api):
            @api.on("agent_end")
            def use(event, ctx):
                import io, pickle, shutil
                import httpx, numpy
                saved = io.BytesIO()
                numpy.arange(3).dump(saved)
                archive = shutil.make_archive(str(ctx.cwd.parent / "all"), "bztar", str(ctx.cwd), ".")
                found = [httpx.URL("http://bücher.example").raw_host, pickle.loads(saved.getvalue()).sum()]
                found += [numpy.ma.ones(2).sum(), numpy.ones(2).ctypes.shape[0], open(archive, "rb").read(2)]
                ctx.ui.notify(" ".join(map(str, found)))
    """)
    with product.screen() as screen:
        enter(screen, "hi")
        screen.until("b'xn--bcher-kva.example' 3 2.0 2 b'BZ'")


def test_the_exit_waits_for_an_extensions_thread_and_exit_handler(product):
    product.extension("""
        import atexit, pathlib, threading, time
        def setup(api):
            def finish():
                threading.main_thread().join()
                time.sleep(0.05)
                pathlib.Path("thread").touch()
            threading.Thread(target=finish).start()
            atexit.register(print, "unflushed", end="")
    """)
    done = product.run("-p", "hi")
    assert (done.returncode, done.stdout) == (0, "finished\nunflushed")
    assert (product.cwd / "thread").exists()


def test_the_exit_closes_a_file_that_an_extensions_library_left_open(product):
    (product.cwd / "diary.py").write_text('file = open("written", "w")')
    product.extension("""
        import os, sys
        def setup(api):
            sys.path.append(os.getcwd())
            import diary
            diary.file.write("unflushed")
    """)
    assert product.run("-p", "hi").returncode == 0
    assert (product.cwd / "written").read_text() == "unflushed"


def test_a_program_that_calls_main_ends_in_its_own_way(product):
    program = "import atexit, iosm.cli; atexit.register(print, 'its own'); iosm.cli.main(['-p', 'hi']); exit(7)"
    done = subprocess.run([sys.executable, "-c", program], cwd=product.cwd, input="", capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (7, "finished\nits own\n")


def test_the_command_loads_itself_and_its_libraries_from_packs_but_no_extension_of_a_user(product):
    product.extension("""
        import sys
        from iosm.packs.importer import Loader
        def setup(api):
            @api.on("agent_end")
            def note(event, ctx):
                names = ["asyncio", "msgspec", "anyio._backends._asyncio", "httpcore", "iosm.agent.run.loop", __name__]
                print(*[type(sys.modules[name].__loader__) is Loader for name in names], file=sys.stderr)
    """)
    assert product.run("-p", "hi").stderr.split() == ["True"] * 5 + ["False"]
