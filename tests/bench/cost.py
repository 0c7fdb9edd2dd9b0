"""CPU per sample, start-up and memory."""

import json
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from bench import peer, waiting
from support import jdks, running
from support.running import cpu_nanoseconds
from support.workloads import Workload, simple

WARM_UP_SECONDS = 30
RING_MEGABYTES = 8
RATES = {"100 Hz": "10ms", "1 kHz": "1ms", "10 kHz": "100us"}


def megabytes(pid, field):
    return int(running.status_field(pid, field)) / 1024


def hotwalk_cost(pid, interval, seconds):
    """Over the second half of a recording, so without the start, the first sight of most code, and the writing."""

    def clocks():
        return cpu_nanoseconds(hotwalk.pid), waiting.bpf_seconds(hotwalk.pid) * 1e9, cpu_nanoseconds(pid)

    with tempfile.TemporaryDirectory() as directory, waiting.timing_bpf():
        path = Path(directory, "stats")
        with running.recording("-i", interval, "-f", "/dev/null", "--stats", path, pid) as hotwalk:
            time.sleep(seconds)
            before = clocks()
            time.sleep(seconds)
            own, bpf, jvm = (after - earlier for after, earlier in zip(clocks(), before))
            # The kernel maps the ring twice in a row.
            resident = megabytes(hotwalk.pid, "VmHWM") - RING_MEGABYTES
            hotwalk.terminate()
            hotwalk.wait()
        stats = json.loads(path.read_text())
    own, bpf = (each * stats["interval_ns"] / jvm / 1000 for each in (own, bpf))
    return (
        f"{own + bpf:.1f} us ({bpf:.1f} in BPF)",
        f"{resident:.0f} MB",
        f"{stats['lost']} lost, {stats['shed']} shed",
    )


def peer_cost(pid, interval):
    command = [
        peer.ASPROF,
        "-e",
        "cpu",
        "-i",
        interval,
        "-d",
        "10",
        "-F",
        "stats",
        "-o",
        "collapsed",
        str(pid),
    ]
    result = subprocess.run(command, check=True, capture_output=True, text=True)
    return f"{int(re.search(r'avg time = (.*) ns', result.stdout + result.stderr)[1]) / 1000:.1f} us"


def latencies(pid, extension, seconds=3):
    with tempfile.TemporaryDirectory() as directory:
        output, path = Path(directory, "out" + extension), Path(directory, "stats")
        launched_at = time.time_ns()
        running.hotwalk("-d", seconds, "-f", output, "--stats", path, pid).check_returncode()
        stats = json.loads(path.read_text())
        return (
            stats["started_at_ns"] - launched_at,
            output.stat().st_ctime_ns - stats["started_at_ns"] - seconds * 10**9,
        )


def on_javac(pid):
    ours = {rate: hotwalk_cost(pid, interval, 10) for rate, interval in RATES.items()}
    times = {
        extension: latencies(pid, extension)
        for extension in (".collapsed", ".html", ".pb.gz", ".otlp", ".jfr")
    }
    # Once it has been attached, the peer makes the JVM record more about its code. So it comes last.
    before = megabytes(pid, "VmRSS")
    attaching = peer.if_present(lambda: waiting.milliseconds(peer.ASPROF, "start", pid, runs=1))
    added = peer.if_present(
        lambda: time.sleep(10) or f"{megabytes(pid, 'VmRSS') - before:.0f} MB more in the JVM"
    )
    peer.if_present(lambda: subprocess.run([peer.ASPROF, "stop", str(pid)], check=True, capture_output=True))

    for rate, (cost, _, losses) in ours.items():
        yield (
            f"CPU per sample on `Javac` at {rate}",
            cost,
            peer.if_present(lambda: peer_cost(pid, RATES[rate])),
            "",
            losses,
        )
    for rate, (_, resident, _) in ours.items():
        yield (f"Resident after 20 s at {rate}", resident, added if rate == "100 Hz" else "", "", "")
    flight = waiting.milliseconds(jdks.usual().tool("jcmd"), pid, "JFR.start", runs=1)
    yield (
        "From the start to sampling",
        f"{statistics.median(start for start, _ in times.values()) / 1e6:.0f} ms",
        attaching,
        flight,
        "",
    )
    for extension, (_, writing) in times.items():
        yield (f"From the end to the `{extension}` file", f"{writing / 1e6:.0f} ms", "", "", "")


def rows():
    with running.started(simple("Javac").command(jdks.usual())) as jvm:
        time.sleep(WARM_UP_SECONDS)
        yield from on_javac(jvm.pid)
    for what, amount in (
        ("nothing else", "none"),
        ("10,000 threads", "threads"),
        ("30,000 mappings", "mappings"),
        ("all of the JDK's classes", "classes"),
    ):
        with running.started(Workload(("Bloated", amount, "600", "50")).command(jdks.usual())) as jvm:
            time.sleep(2)
            yield (
                f"CPU per sample at 1 kHz, 50 frames deep, with {what}",
                hotwalk_cost(jvm.pid, "1ms", 5)[0],
                "",
                "",
                "",
            )
