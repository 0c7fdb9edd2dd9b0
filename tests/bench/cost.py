"""CPU per sample on a warmed-up compiler: hotwalk's own and its BPF program's, beside the peer's walk alone."""

import json
import re
import subprocess
import tempfile
import time
from pathlib import Path

from bench import peer, waiting
from support.running import cpu_nanoseconds
from support import jdks, running
from support.workloads import simple

WARM_UP_SECONDS = 15
SECONDS = 10


def hotwalk_cost(pid, interval):
    """Measured over the second half of a recording, so without the start, the first sight of the code, and the writing."""
    with tempfile.NamedTemporaryFile() as stats, waiting.timing_bpf():
        with running.recording("-i", interval, "-f", "/dev/null", "--stats", stats.name, pid) as hotwalk:
            time.sleep(SECONDS)
            before = cpu_nanoseconds(hotwalk.pid), waiting.bpf_seconds(hotwalk.pid), cpu_nanoseconds(pid)
            time.sleep(SECONDS)
            after = cpu_nanoseconds(hotwalk.pid), waiting.bpf_seconds(hotwalk.pid), cpu_nanoseconds(pid)
            resident = int(running.status_field(hotwalk.pid, "RssAnon")) / 1024
            hotwalk.terminate()
            hotwalk.wait()
        samples = (after[2] - before[2]) / json.loads(Path(stats.name).read_text())["interval_ns"]
    return [
        f"{(after[1] - before[1]) * 1e6 / samples:.1f} us",
        f"{(after[0] - before[0]) / 1e3 / samples:.1f} us",
        f"{resident:.0f} MB",
    ]


def peer_cost(jvm, interval):
    command = [
        peer.ASPROF,
        "-e",
        "cpu",
        "-i",
        interval,
        "-d",
        str(SECONDS),
        "-F",
        "stats",
        "-o",
        "collapsed",
        str(jvm.pid),
    ]
    result = subprocess.run(command, check=True, capture_output=True, text=True)
    printed = result.stdout + result.stderr
    return f"{int(re.search(r'avg time = (.*) ns', printed)[1]) / 1000:.1f} us"


def main():
    with running.started(simple("Javac").command(jdks.usual())) as jvm:
        time.sleep(WARM_UP_SECONDS)
        # Once it has been attached, the peer makes the JVM record more about its code. So it comes last.
        columns = [hotwalk_cost(jvm.pid, interval) for interval in ("1ms", "10ms")]
        for column, interval in zip(columns, ("1ms", "10ms")):
            column.append(peer_cost(jvm, interval) if peer.ASPROF else "")
    names = (
        "hotwalk's BPF program",
        "hotwalk's process",
        "its memory, without the ring",
        "async-profiler's walk (`-F stats`)",
    )
    peer.print_table(["CPU per sample on `Javac`", "1 kHz", "100 Hz"], zip(names, *columns))
