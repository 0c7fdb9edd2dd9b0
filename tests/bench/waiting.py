"""What it costs to watch threads that wait."""

import contextlib
import ctypes
import os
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
BPF_STATS_RUN_TIME = 0


@contextlib.contextmanager
def timing_bpf():
    """Unlike the sysctl, a descriptor does not outlive a benchmark that is killed."""
    descriptor = ctypes.CDLL("libbpf.so.1").bpf_enable_stats(BPF_STATS_RUN_TIME)
    if descriptor < 0:
        raise OSError(-descriptor, "cannot time BPF programs")
    try:
        yield
    finally:
        os.close(descriptor)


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


def milliseconds(*command, runs=5):
    def once():
        before = time.monotonic()
        subprocess.run(
            list(map(str, command)), check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        return time.monotonic() - before

    return f"{1000 * statistics.median(once() for _ in range(runs)):.0f} ms"


def rows():
    def rate(*arguments):
        return profile_waits(*arguments, mode=["storm"])[1]["handOvers"] / 3

    alone, profiled = (
        statistics.median(rates) for rates in zip(*((rate(), rate("-e", "offcpu")) for _ in range(7)))
    )
    yield (
        "Slowdown by `offcpu` of two threads that only wake each other",
        f"{100 * (1 - profiled / alone):.1f}%",
        "",
        "",
        f"{alone:,.0f} switches/s",
    )

    jdk = jdks.usual()
    for threads in (2000, 10000):
        with running.started(crowd(threads).command(jdk)) as jvm:
            time.sleep(2)
            ours = f"{100 * statistics.median(hotwalk_share(jvm.pid) for _ in range(3)):.2f}%"
            dumps = milliseconds(running.HOTWALK, "dump", jvm.pid), milliseconds(jdk.tool("jstack"), jvm.pid)
            yield (
                f"`wall` at 10 ms on {threads:,} idle threads, share of a core",
                ours,
                peer.if_present(lambda: f"{100 * peer_share(jvm.pid):.1f}%"),
                "",
                "",
            )
            yield (f"`dump` of {threads:,} threads", dumps[0], "", "", f"jstack {dumps[1]}")
