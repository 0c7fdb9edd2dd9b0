"""How well hotwalk names inlined leaves in a warm JVM with default flags. docs/inlining.md explains the tables.

Usage: python3 -m bench.leaves [SECONDS [PROGRAM...]]
"""

import collections
import contextlib
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from bench import peer
from support import jdks, running, workloads
from support.paths import BUILD

TUNED = ("javac", "h2", "lucene")
HELD_OUT = ("tomcat", "clojure", "spring")
FULL_RECORDS = ("-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints")
INTERVAL_US = 250
WARM_UP, C1_WARM_UP = 45, 10  # seconds of CPU


@contextlib.contextmanager
def warm(program, jdk, cpu_seconds, *options):
    with running.started(workloads.real_programs()[program].command(jdk, *options)) as jvm:
        while running.cpu_nanoseconds(jvm.pid) < cpu_seconds * 1e9:
            assert jvm.poll() is None, f"{program} ended"
            time.sleep(0.2)
        yield jvm


def judge(pid, seconds, *options, interval_us=INTERVAL_US):
    """The samples as tests/tools/judge_leaves.c prints them, and the names of their methods."""
    command = [BUILD / "tests/judge-leaves", *map(str, (pid, seconds, interval_us, *options))]
    *samples, names = map(
        json.loads, subprocess.run(command, check=True, capture_output=True).stdout.splitlines()
    )
    return samples, {int(number): name for number, name in names.items()}


def overlap(a, b):
    """The share of self time on which two counts by method agree."""
    a_total, b_total = a.total(), b.total()
    return sum(min(count / a_total, b[method] / b_total) for method, count in a.items())


def score(samples):
    """Compares each sample's two stacks. All figures are shares of the samples."""
    counts, excess = collections.Counter(), collections.Counter()
    for sample in samples:
        truth, inferred = sample["truth"], sample["inferred"]
        were_there, reported = ({method for method, _ in stack} for stack in (truth, inferred))
        # Under the leaf's frames the stacks are the same, so a true stack may only be longer at its top.
        callers = [method for method, _ in truth[len(truth) - len(inferred) :]]
        counts["leaf"] += truth[0][0] == inferred[0][0]
        counts["line"] += truth[0] == inferred[0]
        counts["invented"] += len(inferred) > len(truth) or callers != [method for method, _ in inferred]
        counts["leftover"] += "leftover" in sample
        excess.update(reported - were_there)
        excess.subtract(were_there - reported)
    counts["inclusive"] = sum(map(abs, excess.values()))
    leaves = (collections.Counter(each[stack][0][0] for each in samples) for stack in ("truth", "inferred"))
    return {"overlap": overlap(*leaves), **{name: count / len(samples) for name, count in counts.items()}}


def self_times(collapsed):
    """Of the samples whose leaf is a Java method. The two profilers spell the classes of lambdas differently."""
    counts = collections.Counter()
    for frames, value in running.Profile(collapsed, {}).stacks:
        if match := re.fullmatch(r"(.*?)(?:_\[inferred])?_\[[01ji]]", frames[-1]):
            counts[re.sub(r"(\$\$Lambda|Form\$[A-Z]*MH|\$eval)[^;]*(\.[^.]+)$", r"\1\2", match[1])] += value
    return counts


def by_hotwalk(pid, seconds):
    return self_times(
        running.record("-a", "--all-frames", pid, seconds=seconds, interval_us=INTERVAL_US).text
    )


def by_peer(pid, seconds):
    with tempfile.NamedTemporaryFile(suffix=".collapsed") as output:
        options = ["-d", str(seconds), "-e", "cpu", "-i", f"{INTERVAL_US}us", "-a", "-f", output.name]
        subprocess.run([peer.ASPROF, *options, str(pid)], check=True, capture_output=True)
        return self_times(Path(output.name).read_text(errors="replace"))


def measure(program, seconds):
    """Takes four JVMs in turn. The peer comes last in each, since it makes the JVM record more from then on."""
    jdk, result = jdks.usual(), {}
    with warm(program, jdk, C1_WARM_UP, *FULL_RECORDS, "-XX:TieredStopAtLevel=1") as jvm:
        result["C1 alone"] = score(judge(jvm.pid, seconds / 2)[0])
    with warm(program, jdk, WARM_UP, *FULL_RECORDS) as jvm:
        samples, _ = judge(jvm.pid, seconds)
        truth = by_hotwalk(jvm.pid, seconds)
    result["default"] = score(samples)
    result["default"]["C1"] = sum(each["code"] == "C1" for each in samples) / len(samples)
    with warm(program, jdk, WARM_UP) as jvm:
        attached = result["attached"] = {"hotwalk": overlap(truth, by_hotwalk(jvm.pid, seconds))}
        if peer.ASPROF:
            attached["peer"] = overlap(truth, by_peer(jvm.pid, seconds))
    with warm(program, jdk, WARM_UP, *FULL_RECORDS) as jvm:
        attached["ceiling"] = overlap(truth, by_hotwalk(jvm.pid, seconds))
    return result


def print_table(title, columns, results, part):
    def row(name, programs):
        values = ([results[each][part].get(key) for each in programs] for key in columns)
        return [name, *("" if None in each else f"{100 * statistics.mean(each):.1f}%" for each in values)]

    rows = []
    for name, programs in (("tuned on", TUNED), ("held out", HELD_OUT)):
        programs = [each for each in programs if each in results]
        rows += [row(each, [each]) for each in programs]
        rows += [row(f"**Mean, {name}**", programs)] if programs else []
    peer.print_table([title, *columns.values()], rows)


def tables(results):
    columns = {
        "leaf": "Right leaf",
        "line": "Right line",
        "overlap": "Overlap of self time",
        "invented": "A frame that was not there",
        "inclusive": "Error in inclusive time",
    }
    more = {"C1": "In C1's code", "leftover": "Leftover scope"}
    print_table("Default compilers", {**columns, **more}, results, "default")
    print_table("C1 alone", columns, results, "C1 alone")
    columns = {"hotwalk": "hotwalk", "peer": "async-profiler", "ceiling": "A second JVM with the flag"}
    print_table("Overlap of self time, attached", columns, results, "attached")


def main(seconds="6", *programs):
    workloads.compile_spring()
    tables({program: measure(program, int(seconds)) for program in programs or TUNED + HELD_OUT})


if __name__ == "__main__":
    peer.note_absence()
    main(*sys.argv[1:])
