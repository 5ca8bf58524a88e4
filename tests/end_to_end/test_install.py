"""The wheel, installed apart from the checkout, in a project that has packages named like ours."""

import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile

from support.model_server import Scripted

SOURCES = ("agent", "engine", "extensions", "games", "iosm", "widgets")


def test_the_wheel_holds_everything_and_runs_the_main_job(product, tmp_path, pytestconfig):
    root, copy, venv = pytestconfig.rootpath, tmp_path / "copy", tmp_path / "venv"
    for name in SOURCES:
        shutil.copytree(root / name, copy / name, symlinks=True, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(root / name, copy)
    expected = {
        os.path.join("iosm", os.path.relpath(folder, copy).removeprefix("iosm").strip("/"), file)
        for name in SOURCES
        for folder, _, files in os.walk(copy / name)
        for file in files
    }
    subprocess.run([sys.executable, "-m", "build", "--no-isolation", copy], check=True, capture_output=True)
    (wheel,) = copy.glob("dist/*.whl")
    assert {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name} == expected

    # The libraries come from this environment, as a plain path, which leaves out its editable iosm.
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    install = ["--python", venv / "bin/python", "install", "--quiet", "--no-deps", "--no-index", wheel]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    (site,) = venv.glob("lib/*/site-packages")
    (site / "libraries.pth").write_text(sysconfig.get_path("purelib"))

    for name in ("agent", "engine", "widgets"):
        (product.cwd / name).mkdir()
        (product.cwd / name / "__init__.py").write_text("raise SystemExit('the wrong package')\n")
    product.extension("import iosm.api\ndef setup(api): print(iosm.api.__file__)")
    edit = {"path": "agent/__init__.py", "edits": [{"oldText": "wrong", "newText": "user's own"}]}
    product.server.script.append(Scripted(calls=[("edit", edit)]))
    for arguments, answer in ((["-p", "go"], "finished"), (["--demo", "-p"], "Both tests pass"), (["config"], "snake")):
        done = subprocess.run(
            [venv / "bin/iosm", *arguments], cwd=product.cwd, input="", capture_output=True, text=True
        )
        assert (done.returncode, answer in done.stdout) == (0, True), done.stderr
        assert str(site) in done.stderr or arguments[0] != "-p"
    assert "user's own" in (product.cwd / "agent/__init__.py").read_text()
