"""Imports through packs give what Python's own would, whatever happens to the files."""

import os
import shutil

import pytest

from support.programs import fresh_python
from support.trees import write_tree

START = """
import os, sys
sys.path[:1] = [os.path.abspath("first"), os.path.abspath("site")]
from iosm.packs import importer
importer.PACKAGES.add("sample")
importer.install({folder!r})
work = set()
def note(event, arguments):
    if event == "compile" or (event == "open" and "/sample/" in str(arguments[0])):
        work.add(event)
sys.addaudithook(note)
"""
PART = """
import collections, dataclasses, re
WORD = re.compile(r"(a)(?P<rest>[^\\W]+)", re.I)
Point = dataclasses.make_dataclass("Point", [("x", int, {number})], frozen=True)
Pair = collections.namedtuple("Pair", "left right")
def value():
    return Point().x, Pair(1, 2).right, WORD.match("Abé!")["rest"]
"""
USE = """
import sample
number, *rest = sample.part.value()
assert rest == [2, "bé"]
assert sample.part.value.__code__.co_filename == sample.part.__file__
print(number, "found" if work else "packed")
"""


@pytest.fixture
def home(tmp_path):
    files = {"site/sample/__init__.py": "from . import part", "site/sample/part.py": PART.format(number=1)}
    return write_tree(tmp_path / "home", files)


def use(home, *options, folder="packs", code=USE):
    return " ".join(fresh_python(START.format(folder=folder) + code, home, *options))


def packs(home):
    return {path.name: path.read_bytes() for path in (home / "packs").iterdir()}


def test_a_second_start_opens_no_module_and_compiles_nothing(home):
    assert [use(home), use(home)] == ["1 found", "1 packed"]


def test_a_second_start_writes_nothing(home):
    use(home)
    written = (home / "packs/sample").stat().st_ino
    use(home)
    assert (home / "packs/sample").stat().st_ino == written


def edit(home):
    write_tree(home, {"site/sample/part.py": PART.format(number=22)})


def put_a_package_beside_it(home):
    write_tree(home, {"site/sample/part/__init__.py": PART.format(number=22)})


def put_another_earlier_on_the_path(home):
    shutil.copytree(home / "site", home / "first", ignore=shutil.ignore_patterns("__pycache__"))
    write_tree(home, {"first/sample/part.py": PART.format(number=22)})


@pytest.mark.parametrize("change", [edit, put_a_package_beside_it, put_another_earlier_on_the_path])
def test_a_change_to_what_python_would_import_is_followed(home, change):
    use(home)
    change(home)
    assert [use(home), use(home)] == ["22 found", "22 packed"]


def test_a_copy_of_the_folder_imports_its_own_modules(home, tmp_path):
    use(home)
    copy = shutil.copytree(home, tmp_path / "copy")
    edit(copy)
    assert use(copy) == "22 found"


def test_a_module_that_has_gone_is_missed(home):
    use(home)
    (home / "site/sample/part.py").unlink()
    assert use(home, code="try: import sample\nexcept ImportError: print('missed')") == "missed"


def test_a_folder_that_is_named_relatively_is_searched_each_time(home, tmp_path):
    code = "sys.path.insert(0, '')" + USE
    use(home, code=code)
    elsewhere = shutil.copytree(home / "site", tmp_path / "elsewhere", ignore=shutil.ignore_patterns("__pycache__"))
    write_tree(elsewhere, {"sample/part.py": PART.format(number=22)})
    assert use(home, code=f"os.chdir({str(elsewhere)!r}); {code}", folder=str(home / "packs")) == "22 found"


@pytest.mark.parametrize("entry", ["None", "b'/bytes'", "__import__('pathlib').Path('/')"])
def test_an_entry_of_the_path_that_is_no_text_is_passed_over(home, entry):
    assert use(home, code=f"sys.path.insert(0, {entry})" + USE) == "1 found"


@pytest.mark.parametrize("content", [b"", b"\xff junk", b"N", b")\x02NN", b")\x04NNNN", slice(0, -100)])
def test_a_damaged_pack_is_made_again(home, content):
    use(home)
    if isinstance(content, slice):
        content = packs(home)["sample"][content]
    (home / "packs/sample").write_bytes(content)
    assert [use(home), use(home)] == ["1 found", "1 packed"]


@pytest.mark.parametrize(("folder", "options"), [("file/packs", ()), ("packs", ("-B",)), ("packs", ("-O",))])
def test_packs_that_may_not_be_written_are_done_without(home, folder, options):
    write_tree(home, {"file": ""})
    assert use(home, *options, folder=folder) == "1 found"
    assert sorted(os.listdir(home)) == ["file", "site"]


def test_no_text_of_a_user_is_kept(home):
    write_tree(home, {"site/own.py": "import re, sample; re.compile('users-own')"})
    use(home, code="import own, re; re.compile('sk-secret')")
    kept = b"".join(packs(home).values())
    assert [text in kept for text in (b"?P<rest>", b"users-own", b"sk-secret")] == [True, False, False]


def test_a_packed_module_can_be_reloaded_and_read(home):
    code = """
import importlib, inspect, sample
open(sample.part.__file__, "a").write("added = 5")
print(importlib.reload(sample.part).added, inspect.getsource(sample.part.value).split()[1])
"""
    use(home)
    assert use(home, code=code) == "5 value():"


def test_a_lexers_kept_rules_equal_those_that_pygments_and_python_make(home):
    rules = """
import zlib
rules = [rule[0].__self__ for state in lexer._tokens.values() for rule in state]
sample = "async def f(x):  return print(f'{x!r}', 0x1F)  # no"
found = [(each.flags, each.groups, each.groupindex, each.findall(sample)) for each in rules]
print(zlib.crc32(repr(found).encode()), len(rules) > 100)
"""
    usual = fresh_python("from pygments.lexers import PythonLexer; lexer = PythonLexer()" + rules, home)
    ours = "from iosm.widgets.highlight import lexer_for; lexer = lexer_for('python')" + rules
    assert use(home, code=ours) == use(home, code=ours) == " ".join(usual)
    assert b"nonlocal" in packs(home)["lexer-for-python"]
