"""What it costs to watch threads that wait."""

import contextlib
import resource
import statistics
import subprocess
import time
from pathlib import Path

from bench import peer
from support.running import cpu_nanoseconds
from live.test_waiting import crowd, profile_waits, task_files
from support import jdks, running

SECONDS = 10
BPF_STATISTICS = Path("/proc/sys/kernel/bpf_stats_enabled")


@contextlib.contextmanager
def timing_bpf():
    before = BPF_STATISTICS.read_text()
    BPF_STATISTICS.write_text("1")
    try:
        yield
    finally:
        BPF_STATISTICS.write_text(before)


def bpf_seconds(pid):
    lines = (line for info in Path(f"/proc/{pid}/fdinfo").iterdir() for line in info.read_text().splitlines())
    return sum(int(line.split()[1]) for line in lines if line.startswith("run_time_ns")) / 1e9


def children_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def jvm_seconds(pid):
    """Of all threads but the one that computes."""
    computing = sum(
        int(text.split()[0]) for name, text in task_files(pid, "schedstat") if name == "crowd-service-c"
    )
    return (cpu_nanoseconds(pid) - computing) / 1e9


def hotwalk_share(pid):
    """From its start to its end, with its BPF programs."""
    before = children_seconds()
    with timing_bpf(), running.recording(
        "-e", "wall", "-i", "10ms", "-o", "collapsed", "-f", "/dev/null", pid
    ) as hotwalk:
        time.sleep(SECONDS)
        in_bpf = bpf_seconds(hotwalk.pid)
        hotwalk.terminate()
        hotwalk.wait()
    return (children_seconds() - before + in_bpf) / SECONDS


def peer_share(pid):
    before = jvm_seconds(pid)
    subprocess.run(
        [peer.ASPROF, "-e", "wall", "-i", "10ms", "-d", str(SECONDS), "-o", "collapsed", str(pid)],
        check=True,
        capture_output=True,
    )
    return (jvm_seconds(pid) - before) / SECONDS


def milliseconds(*command):
    def once():
        before = time.monotonic()
        subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)
        return time.monotonic() - before

    return f"{1000 * statistics.median(once() for _ in range(5)):.0f} ms"


def storm():
    def rate(*arguments):
        return profile_waits(*arguments, mode=["storm"])[1]["handOvers"] / 3

    rounds = [(rate(), rate("-e", "offcpu")) for _ in range(3)]
    cells = [f"{statistics.median(rates):,.0f}" for rates in zip(*rounds)]
    peer.print_table(
        ["Two threads that wake each other", "alone", "`-e offcpu`"], [["Switches a second", *cells]]
    )


def main():
    storm()
    jdk, columns = jdks.usual(), []
    for threads in (2000, 10000):
        with running.started(crowd(threads).command(jdk)) as jvm:
            time.sleep(2)
            column = [
                f"{100 * hotwalk_share(jvm.pid):.2f}%",
                milliseconds(running.HOTWALK, "dump", jvm.pid),
                milliseconds(jdk.tool("jstack"), jvm.pid),
            ]
            column.insert(1, f"{100 * peer_share(jvm.pid):.1f}%" if peer.ASPROF else "")
            columns.append(column)
    names = (
        f"hotwalk `-e wall`, share of a core over {SECONDS} s",
        "async-profiler `-e wall`",
        "`hotwalk dump`",
        "`jstack`",
    )
    peer.print_table(["Idle threads", 2000, 10000], zip(names, *columns))
