"""A virtual machine under QEMU's software emulation, driven through its console."""

import base64
import contextlib
import gzip
import os
import re
import select
import shlex
import subprocess
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

from support import jdks, running
from vm import images

# Without cx16=off some kernels fail to boot now and then. The architected signing algorithm is slow to emulate.
MACHINES = {
    "x86_64": (["-M", "q35", "-cpu", "max,cx16=off"], "ttyS0"),
    "aarch64": (["-M", "virt", "-cpu", "max,pauth-impdef=on"], "ttyAMA0"),
}
PATIENCE = 420  # seconds for one command
KERNEL_LINE = re.compile(r"\[ *\d+\.\d+\].*\n")  # which may come in the middle of any other
TROUBLE = re.compile(r"Kernel panic|BUG:|Oops|Internal error:|general protection fault")


class GuestLost(AssertionError):
    pass


def quote(command):
    return shlex.join(map(str, command))


class Guest:
    slowness = 8

    def __init__(self, qemu):
        self.qemu, self.loss, self.unread = qemu, None, ""
        self.read_until("guest is up\n")

    def read_until(self, ending):
        """QEMU exits with 0 after a panic, so the console is what tells."""
        deadline = time.monotonic() + PATIENCE
        while not self.loss and ending not in (text := KERNEL_LINE.sub("", self.unread)):
            if not select.select([self.qemu.stdout], [], [], max(deadline - time.monotonic(), 0))[0]:
                self.loss = f"the guest hangs: {self.unread[-2000:]}"
            elif not (block := os.read(self.qemu.stdout.fileno(), 1 << 16)):
                self.loss = f"the guest has stopped: {self.unread[-4000:]}"
            else:
                self.unread += block.decode(errors="replace").replace("\r", "")
        if not self.loss and TROUBLE.search("".join(KERNEL_LINE.findall(self.unread))):
            self.loss = f"the kernel is in trouble: {self.unread[-4000:]}"
        if self.loss:
            raise GuestLost(self.loss)
        text, _, self.unread = text.partition(ending)
        return text

    def type(self, text):
        if not self.loss:
            self.qemu.stdin.write(text.encode())
            self.qemu.stdin.flush()

    def shell(self, script):
        """Gives its standard output. What else it prints, and the shell's own messages, come before the answer."""
        self.type(f"{{ {script}; }} </dev/null >/answer; ")
        self.type("echo start of answer; gzip </answer | base64; echo end of answer\n")
        answer = self.read_until("end of answer\n").rpartition("start of answer\n")[2]
        return gzip.decompress(base64.b64decode(answer))

    def run(self, command, outputs=()):
        for output in outputs:
            self.shell(quote(["mkdir", "-p", output.parent]))
        status = int(self.shell(f"{quote(command)} >/stdout 2>/stderr; echo $?"))
        for output in outputs:
            output.write_bytes(self.shell(f"{quote(['cat', output])} 2>/dev/null"))
        return subprocess.CompletedProcess(
            command, status, self.shell("cat /stdout").decode(), self.shell("cat /stderr").decode()
        )

    def launch(self, command):
        """Gives the pid and what it has printed, once it is ready or has ended."""
        pid = int(self.shell(f"cd $(mktemp -d); touch log; {quote(command)} >log 2>errors & echo $!"))
        log = self.shell(f"until grep -qx ready log || ! kill -0 {pid}; do sleep 1; done; cat log")
        return pid, log.decode().splitlines()

    @contextlib.contextmanager
    def started(self, command):
        pid, lines = self.launch(command)
        # On rare occasions an emulated JVM crashes as it boots. With no hotwalk running, that tells nothing of it.
        has_crashed = "ready" not in lines and any(
            "A fatal error has been detected" in line for line in lines
        )
        if has_crashed and b"hotwalk" not in self.shell("cat /proc/[0-9]*/comm 2>/dev/null; true"):
            print("# a JVM crashed before it was profiled, and is started again", flush=True)
            pid, lines = self.launch(command)
        try:
            assert "ready" in lines, f"{command} ended early: {lines} {self.shell('cat errors')}"
            yield SimpleNamespace(pid=pid, preamble=lines[: lines.index("ready")])
        finally:
            self.shell(f"kill -9 {pid} 2>/dev/null; wait {pid} 2>/dev/null")


@contextlib.contextmanager
def booted(kernel):
    """For as long as this lasts, tests run in the guest."""
    options, console = MACHINES[kernel.arch]
    with tempfile.TemporaryDirectory() as directory:
        command = [
            f"qemu-system-{kernel.arch}",
            *options,
            "-accel",
            "tcg",
            "-smp",
            "2",
            "-m",
            "4096",
            "-nic",
            "none",
            "-no-reboot",
        ]
        command += ["-display", "none", "-monitor", "none", "-serial", "stdio", "-kernel", kernel.image]
        command += [
            "-initrd",
            images.write_initramfs(kernel.arch, directory),
            "-append",
            f"console={console} quiet panic=-1 printk.time=1 maxcpus=1",
        ]
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=Path(directory)
        ) as qemu:
            try:
                running.machine, jdks.in_guest = Guest(qemu), images.guest_jdks(kernel.arch)
                yield running.machine
            finally:
                qemu.kill()
                running.machine, jdks.in_guest = running.Host(), {}
