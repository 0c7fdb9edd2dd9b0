"""A pid namespace of the test's own, so that modes that take every JVM see no other."""

import contextlib
import os
import signal
import subprocess

from support import running


class Namespace:
    def __init__(self, stack, outer=None):
        command = [*(outer.prefix if outer else ()), "unshare", "-p", "-f", "--mount-proc", "--kill-child"]
        # The shell reaps the orphans.
        process = stack.enter_context(running.started([*command, "sh", "-c", "echo ready; sleep 3600; true"]))
        self.stack, self.init = stack, running.descend(process.pid, 2 if outer else 1)
        self.prefix = ("nsenter", "-t", str(self.init), "-p", "-m")
        stack.callback(self.end)

    def end(self):
        with contextlib.suppress(ProcessLookupError):
            os.kill(self.init, signal.SIGKILL)

    def start(self, command):
        """Gives its pid outside, and those in each namespace on the way in."""
        process = self.stack.enter_context(running.started([*self.prefix, *command]))
        with open(f"/proc/{running.descend(process.pid)}/status", encoding="utf-8") as status:
            return next([int(pid) for pid in line.split()[1:]] for line in status if line.startswith("NSpid"))

    def run(self, command):
        return subprocess.run(
            [*self.prefix, *command], check=True, capture_output=True, timeout=running.PATIENCE
        )
