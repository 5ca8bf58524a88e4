"""A real sshd on loopback, with throw-away keys, and an `ssh` that knows it as `box` and no other host."""

import getpass
import os
import shlex
import shutil
import socket
import subprocess
import time
from contextlib import suppress

from support.programs import missing, require


class Sshd:
    def __init__(self, folder):
        self.folder, self.log, self.home, self.bin = folder, folder / "log", folder / "home", folder / "bin"
        self.target = f"{getpass.getuser()}@box"
        self._program = shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin") or missing("sshd")
        self.home.mkdir()
        self.bin.mkdir()
        (self.bin / "ssh").write_text(
            f'#!/bin/sh\nexec {shlex.join([require("ssh"), "-F", f"{folder}/client"])} "$@"\n'
        )
        (self.bin / "ssh").chmod(0o755)
        for key in ("host", "user"):
            subprocess.run([require("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True)
        (folder / "known").write_text(f"box {(folder / 'host.pub').read_text()}")
        with suppress(OSError):  # only root needs it
            os.makedirs("/run/sshd", 0o755, exist_ok=True)

    def __enter__(self):
        for _ in range(5):  # another test may take the port first
            if self._start():
                return self
        raise AssertionError(f"sshd did not start:\n{self.log.read_text()}")

    def __exit__(self, *_):
        self._process.terminate()
        self._process.wait()

    @property
    def logins(self):
        return self.log.read_text().count("Accepted publickey")

    def _start(self):
        folder = self.folder
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        (folder / "server").write_text(
            f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nAuthorizedKeysFile {folder}/user.pub\n"
            "PidFile none\nStrictModes no\nUsePAM no\nPermitUserRC no\nAuthenticationMethods publickey\n"
            f"SetEnv HOME={self.home} WHERE=remote\n"
        )
        (folder / "client").write_text(
            f"HostName 127.0.0.1\nPort {port}\nHostKeyAlias box\nIdentityFile {folder}/user\nIdentitiesOnly yes\n"
            f"IdentityAgent none\nUserKnownHostsFile {folder}/known\nGlobalKnownHostsFile /dev/null\n"
            "KexAlgorithms curve25519-sha256\n"
        )
        with self.log.open("w") as log:
            self._process = subprocess.Popen([self._program, "-D", "-e", "-f", folder / "server"], stderr=log)
        while self._process.poll() is None and "Server listening" not in self.log.read_text():
            time.sleep(0.01)
        return self._process.poll() is None
