"""A throw-away home, project and scripted model for one contender: "iosm" or "pi"."""

import json
import os
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

from benchmarks import peers
from benchmarks.timed_program import TimedProgram

from support.model_server import ModelServer
from support.product import COMMAND

PROGRAMS = {"iosm": [COMMAND], "pi": [peers.NODE, peers.PI / "dist/bundle/cli.js"]}
CONTEXT_WINDOW = 40_000_000  # no session here is ever compacted


class Workspace(ExitStack):
    def __init__(self, contender):
        super().__init__()
        self.contender = contender
        self.root = Path(self.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))).resolve()
        self.server = self.enter_context(ModelServer())
        self.project, agent_dir = self.root / "project", self.root / "home/agent"
        self.project.mkdir()
        self._configure(agent_dir)
        self.environment = {
            "HOME": str(agent_dir.parent),
            "TMPDIR": str(self.root),
            "PATH": os.environ["PATH"],
            "TERM": "xterm-256color",
            "COLORTERM": "truecolor",
            "LANG": "C.UTF-8",
            "IOSM_PERMISSION_LEVEL": "bypassed",
            "PI_SKIP_VERSION_CHECK": "1",
            f"{contender.upper()}_OFFLINE": "1",
            f"{contender.upper()}_CODING_AGENT_DIR": str(agent_dir),
        }

    def _configure(self, agent_dir):
        agent_dir.mkdir(parents=True)
        (agent_dir / "settings.json").write_text(json.dumps({"cacheWarming": "off", "lastChangelogVersion": "99.0.0"}))
        self.server.configure(agent_dir)
        path = agent_dir / "models.json"
        models = json.loads(path.read_text())
        models["providers"]["mock"]["models"][0]["contextWindow"] = CONTEXT_WINDOW
        path.write_text(json.dumps(models))

    def run(self, *arguments):
        command = [*PROGRAMS[self.contender], *arguments]
        return subprocess.check_output(
            command, env=self.environment, cwd=self.project, stdin=subprocess.DEVNULL, text=True
        )

    def open(self, *arguments, columns=120, rows=40):
        command = [*PROGRAMS[self.contender], *arguments]
        return self.enter_context(TimedProgram(command, self.environment, cwd=self.project, columns=columns, rows=rows))
