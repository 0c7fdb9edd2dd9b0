"""Each event's shares against what the program measured, beside the peer's.

Usage: python3 -m bench.shares [SECONDS [PART...]], where the parts are loads, periods, sites and chunks.
"""

import contextlib
import subprocess
import sys
import tempfile
from pathlib import Path

from bench import peer
from support import jdks, running, truth

PEER_EVENTS = {"cpu": "cpu", "wall": "wall -i 10ms", "alloc": "alloc", "lock": "lock --lock 0"}
PERIODS_US = (1000, 2000, 3700, 5000, 9871, 10000, 20000, 100000, 333333, 1000000)


def hotwalk_for(event):
    return lambda pid: running.recorded("-e", event, "--total", pid)


def peer_for(event):
    @contextlib.contextmanager
    def profiler(pid):
        def asprof(*arguments):
            subprocess.run([peer.ASPROF, *arguments, str(pid)], check=True, capture_output=True)

        with tempfile.NamedTemporaryFile(suffix=".collapsed") as output:
            result = []
            asprof("start", "-e", *PEER_EVENTS[event].split())
            yield result
            asprof("stop", "--total", "-f", output.name)
            result.append(running.Profile(Path(output.name).read_text(errors="replace"), {}))

    return profiler


def profilers(event):
    return [hotwalk_for(event), *([peer_for(event)] if peer.ASPROF and event in PEER_EVENTS else [])]


def compare(event, workload):
    runs = (truth.run(workload.command(jdks.usual()), profiler) for profiler in profilers(event))
    return [truth.compare_jobs(*run, event) for run in runs]


def cell(comparisons):
    return " / ".join(f"{each.worst_points:.1f}, {100 * each.total_ratio:.0f}%" for each in comparisons)


def loads(seconds):
    def row(event):
        rhythms = (truth.rhythm(load, [event], seconds, seed) for seed, load in enumerate(truth.LOADS))
        return [f"`{event}`", *(cell(compare(event, workload)) for workload in rhythms)]

    peer.print_table(["Points, total: hotwalk / async-profiler", *truth.LOADS], map(row, truth.EVENTS))


def periods(seconds):
    def deviations(event, period_us):
        comparisons = compare(event, truth.rhythm("periodic", [event], seconds, period_us, period_us))
        return " / ".join(
            f"{each.worst_deviations(truth.EVENTS[event].interval):.1f}" for each in comparisons
        )

    peer.print_table(
        [
            "Standard deviations: hotwalk / async-profiler",
            *(f"{period / 1000:g} ms" for period in PERIODS_US),
        ],
        ([f"`{event}`", *(deviations(event, period) for period in PERIODS_US)] for event in ("cpu", "wall")),
    )


def sites(seconds):
    """Each cell is the worst of the three patterns."""

    def worst(version, collector, profiler):
        megabytes = {"cycle": 1500 * seconds, "mixed": 1000 * seconds, "short": 300 * seconds}
        commands = (
            truth.sites(pattern, megabytes[pattern], version, collector).command(jdks.get(version))
            for pattern in truth.PATTERNS
        )
        comparisons = [truth.compare_sites(*truth.run(command, profiler)) for command in commands]
        points = max(each.worst_points for each in comparisons)
        ratio = max((each.total_ratio for each in comparisons), key=lambda ratio: abs(ratio - 1))
        return f"{points:.1f}, {100 * ratio:.0f}%" + (
            "" if all(each.got[-1] for each in comparisons) else ", 1% site unseen"
        )

    def cell_for(version, collector):
        if version not in truth.COLLECTORS[collector]:
            return ""
        # The peer's method depends on the JDK, and not on the collector.
        chosen = profilers("alloc") if collector == "G1" else [hotwalk_for("alloc")]
        return " / ".join(worst(version, collector, profiler) for profiler in chosen)

    peer.print_table(
        [
            "`alloc`, points, total: hotwalk / async-profiler",
            *(f"JDK {version}" for version in jdks.LONG_TERM),
        ],
        ([name, *(cell_for(version, name) for version in jdks.LONG_TERM)] for name in truth.COLLECTORS),
    )


def chunks(_seconds):
    samples = broken = short = 0
    with running.started(truth.FROZEN.command(jdks.get(25))) as jvm:
        while samples < 1_000_000:
            profile = running.record("-e", "cpu,alloc", "-i", "16k", jvm.pid, seconds=20, interval_us=100)
            samples += profile.stats["samples"]
            broken += profile.stats["broken"]
            short += truth.count_short_frozen_stacks(profile)
    peer.print_table(["Samples of `Frozen`", "Broken", "Short and not marked"], [[samples, broken, short]])


PARTS = {part.__name__: part for part in (loads, periods, sites, chunks)}


def main(seconds="10", *parts):
    for part in parts or PARTS:
        PARTS[part](int(seconds))


if __name__ == "__main__":
    peer.note_absence()
    main(*sys.argv[1:])
