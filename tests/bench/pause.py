"""What one sample costs the sampled thread, as that thread feels it."""

import json
import statistics
import subprocess

from bench import peer
from support import jdks, running
from support.paths import BUILD, HOTWALK
from support.workloads import Workload

DEPTHS = (50, 300, 2000)
ROUNDS = 3
INTERVAL_NS = 200_000
MEASURED_SECONDS = 2


def samplers():
    seconds, interval = "30", str(INTERVAL_NS)
    found = {
        "floor": lambda pid: [BUILD / "tests/floor", interval, seconds],
        "hotwalk": lambda pid: [
            HOTWALK,
            "-d",
            seconds,
            "-i",
            interval,
            "-o",
            "collapsed",
            "-f",
            "/dev/null",
            pid,
        ],
    }
    if peer.ASPROF:
        found["async-profiler"] = lambda pid: [
            peer.ASPROF,
            "-d",
            seconds,
            "-e",
            "cpu",
            "-i",
            interval,
            "-o",
            "collapsed",
            pid,
        ]
    return found


def measure(sampler, depth):
    with running.started(Workload(("Pause", str(depth), str(MEASURED_SECONDS))).command(jdks.usual())) as jvm:
        with subprocess.Popen(
            sampler(str(jvm.pid)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as process:
            result = json.loads(jvm.stdout.readline())
            process.kill()
    assert result["gaps"] > 0.5 * MEASURED_SECONDS * 1e9 / INTERVAL_NS, f"the sampler did not run: {result}"
    return result["median_ns"] / 1000


def rows():
    runs = {(name, depth): [] for name in samplers() for depth in DEPTHS}
    for _ in range(ROUNDS):
        for depth in DEPTHS:
            for name, sampler in samplers().items():
                runs[name, depth].append(measure(sampler, depth))
    pause = {key: statistics.median(values) for key, values in runs.items()}
    for depth in DEPTHS:
        cells = [
            f"{pause[name, depth]:.2f} us" if (name, depth) in pause else ""
            for name in ("hotwalk", "async-profiler", "JFR", "floor")
        ]
        yield f"Pause per sample, {depth} frames deep", *cells
