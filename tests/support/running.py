"""Starts workloads and profiles them."""

import contextlib
import ctypes
import json
import os
import re
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from support import jdks
from support.paths import CLASSES, HOTWALK

PATIENCE = 120  # seconds

# Under sudo, hotwalk would run commands as a user who cannot reach root's JDKs.
os.environ.pop("SUDO_UID", None)


class Host:
    """Runs things here. A virtual machine with the same methods and the same paths can take its place in `machine`."""

    slowness = 1

    @contextlib.contextmanager
    def started(self, command, **options):
        with tempfile.TemporaryDirectory() as directory, tempfile.TemporaryFile() as errors:
            with subprocess.Popen(
                command, stdout=subprocess.PIPE, stderr=errors, text=True, cwd=directory, **options
            ) as process:
                try:
                    process.preamble = []
                    while (line := process.stdout.readline()) != "ready\n":
                        errors.seek(0)
                        assert line, f"{command} ended early: {process.preamble} {errors.read().decode()}"
                        process.preamble.append(line.rstrip("\n"))
                    yield process
                finally:
                    process.kill()

    def run(self, command, outputs=(), **options):
        """`outputs` are the files that the command writes."""
        return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, **options)


machine = Host()


def started(command, **options):
    """Yields the process once it has printed "ready". What it printed before is in its `preamble`."""
    return machine.started(command, **options)


def hotwalk(*arguments, prefix=(), **options):
    return machine.run([*prefix, HOTWALK, *map(str, arguments)], **options)


def wait_until(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.005)


def read_terminal(master):
    """All that was written to a terminal that is now closed. One read gives only what has been passed on so far."""
    text = b""
    with contextlib.suppress(OSError), open(master, "rb", buffering=0) as stream:
        while block := stream.read(4096):
            text += block
    return text.decode()


def status_field(pid, name):
    return re.search(rf"^{name}:\s*(\S+)", Path(f"/proc/{pid}/status").read_text(), re.M)[1]


def open_files(pid):
    """What its descriptors name, but for the standard three and those that it closes meanwhile."""
    names = []
    for link in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            if int(link.name) > 2:
                names.append(os.readlink(link))
    return names


def cpu_nanoseconds(pid):
    clock = ctypes.c_int()
    ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock))
    return time.clock_gettime_ns(clock.value)


def wait_for_cpu_time(pid, seconds):
    """On a busy machine a process may get none in a given time."""
    end = cpu_nanoseconds(pid) + seconds * 1e9
    wait_until(lambda: cpu_nanoseconds(pid) >= end, "it has run")


def descend(pid, generations=1):
    """The only child of a process, or that one's."""
    for _ in range(generations):
        children = Path(f"/proc/{pid}/task/{pid}/children")
        wait_until(children.read_text, "it has a child")
        pid = int(children.read_text().split()[0])
    return pid


@contextlib.contextmanager
def recording(*arguments, prefix=(), **options):
    """Yields hotwalk once it is sampling, which it shows by giving up its privileges. A prefix must fork once, and
    `own_pid` is then its child's."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    with subprocess.Popen([*prefix, HOTWALK, *map(str, arguments)], text=True, **options) as process:
        try:
            process.own_pid = descend(process.pid) if prefix else process.pid
            wait_until(
                lambda: process.poll() is not None or status_field(process.own_pid, "NoNewPrivs") == "1",
                "hotwalk samples",
            )
            yield process
        finally:
            process.kill()


@dataclass
class Profile:
    text: str
    stats: dict
    messages: str = ""
    printed: str = ""  # by a command

    def __post_init__(self):
        lines = (line.rsplit(" ", 1) for line in self.text.split("\n") if line)
        self.stacks = [(stack.split(";"), int(value)) for stack, value in lines]

    def count(self, pattern=""):
        """The samples whose collapsed stack matches."""
        return sum(value for frames, value in self.stacks if re.search(pattern, ";".join(frames)))

    def share(self, pattern, among=""):
        """Of the samples that match `among`, of which there must be a fair number, the part that also matches `pattern`."""
        chosen = [
            (stack, value) for frames, value in self.stacks if re.search(among, stack := ";".join(frames))
        ]
        total = sum(value for _, value in chosen)
        assert total >= 20, f"only {total} samples match {among!r}: {self.messages}"
        return sum(value for stack, value in chosen if re.search(pattern, stack)) / total


def record(*arguments, seconds=1, interval_us=500, **options):
    """A slower machine takes as many samples in a longer time."""
    with tempfile.TemporaryDirectory() as directory:
        output, stats = Path(directory, "out.collapsed"), Path(directory, "stats.json")
        timing = [
            *(["-i", f"{interval_us * machine.slowness}us"] if interval_us else []),
            *(["-d", seconds * machine.slowness] if seconds else []),
        ]
        result = hotwalk(
            *timing, "-f", output, "--stats", stats, *arguments, outputs=(output, stats), **options
        )
        assert result.returncode == 0, result.stderr
        return Profile(
            output.read_text(encoding="utf-8"), json.loads(stats.read_text()), result.stderr, result.stdout
        )


def record_until(is_enough, *arguments, **options):
    """Records again until the sum of the profiles is enough. A JVM gets less of the CPU while other tests run."""
    whole = record(*arguments, **options)
    for _ in range(5):
        if is_enough(whole):
            break
        part = record(*arguments, **options)
        counts = {
            name: whole.stats[name] + part.stats[name] for name in ("samples", "whole", "broken", "lost")
        }
        whole = Profile(whole.text + part.text, counts, whole.messages + part.messages)
    return whole


def record_enough(pattern, samples, *arguments, **options):
    """The same until so many samples match."""
    return record_until(lambda profile: profile.count(pattern) >= samples, *arguments, **options)


@contextlib.contextmanager
def recorded(*arguments, **options):
    """Yields a list that gets the profile of what happens meanwhile."""
    with tempfile.TemporaryDirectory() as directory:
        output, stats, result = Path(directory, "out.collapsed"), Path(directory, "stats"), []
        with recording("-f", output, "--stats", stats, *arguments, **options) as hotwalk:
            time.sleep(0.2)  # for the first scan
            yield result
            hotwalk.terminate()
            assert hotwalk.wait() == 0
            result.append(Profile(output.read_text(), json.loads(stats.read_text()), hotwalk.stderr.read()))


def profile(command, *arguments, **options):
    with started(command) as process:
        return record(*arguments, process.pid, **options)


def check_stacks(text, home, jars=()):
    """CheckStacks' verdict on collapsed stacks, with its list of faults."""
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        file.write(text)
        file.flush()
        java = [
            jdks.reader_of(home).tool("java"),
            "-XX:TieredStopAtLevel=1",
            "-XX:+UseSerialGC",
            "-cp",
            CLASSES,
        ]
        result = subprocess.run(
            [*java, "CheckStacks", file.name, home, CLASSES, *jars],
            capture_output=True,
            text=True,
        )
    assert result.returncode == 0, result.stderr
    return {**json.loads(result.stdout), "faults": result.stderr}
