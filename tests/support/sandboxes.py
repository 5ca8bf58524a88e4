"""A project for the sandbox extension, with its two policy files."""

import json
from contextlib import asynccontextmanager

from iosm.testing import launch


class Box:
    def __init__(self, folder):
        self.project, self.agent_dir = folder / "project", folder / "agent"
        self.user_file = self.agent_dir / "extensions" / "sandbox.json"
        self.project_file = self.project / ".iosm" / "sandbox.json"
        for file in (self.user_file, self.project_file):
            file.parent.mkdir(parents=True)

    def put(self, name, text="kept"):
        path = self.project / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    @asynccontextmanager
    async def launch(self, *others, user=None, project=None, screen=False, **options):
        for file, policy in ((self.user_file, user), (self.project_file, project)):
            if policy is not None:
                file.write_text(policy if isinstance(policy, str) else json.dumps(policy))
        async with launch(
            "sandbox", *others, cwd=self.project, agent_dir=self.agent_dir, screen=screen, **options
        ) as app:
            yield app
