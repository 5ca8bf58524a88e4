"""A real git repository with one commit."""

import subprocess

from support.programs import require
from support.trees import write_tree


class Repository:
    def __init__(self, path, files):
        self.path = write_tree(path, files)
        self.git("init", "--initial-branch=main")
        self.git("config", "user.name", "Test")
        self.git("config", "user.email", "test@example.com")
        self.git("add", ".")
        self.git("commit", "--message=First")

    def git(self, *arguments, check=True):
        command = [require("git"), *arguments]
        return subprocess.run(command, cwd=self.path, check=check, capture_output=True, text=True).stdout.strip()
