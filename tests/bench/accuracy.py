"""Broken and impossible stacks on every workload and long-term JDK, shares against the truth, and inlined leaves.

Usage: python3 -m bench.accuracy [SECONDS [JDK...]]
"""

import collections
import subprocess
import sys
import tempfile
from pathlib import Path

from bench import gate, leaves, peer, shares
from support import jdks, running, workloads

INTERVAL = "500us"  # as in running.record


def judge_hotwalk(workload, jdk, seconds):
    profile = running.profile(workload.command(jdk), "--all-frames", "--lines", seconds=seconds)
    return {**running.check_stacks(profile.text, jdk.home, workload.jars), "lost": profile.stats["lost"]}


def judge_peer(workload, jdk, seconds):
    with running.started(workload.command(jdk)) as jvm, tempfile.NamedTemporaryFile(
        suffix=".collapsed"
    ) as output:
        options = [
            "-d",
            str(seconds),
            "-e",
            "cpu",
            "-i",
            INTERVAL,
            "--cstack",
            "vmx",
            "-j",
            "8192",
            "-f",
            output.name,
        ]
        subprocess.run([peer.ASPROF, *options, str(jvm.pid)], check=True, capture_output=True)
        return running.check_stacks(Path(output.name).read_text(errors="replace"), jdk.home, workload.jars)


def cell(verdict):
    text = f"{100 * verdict['broken'] / verdict['samples']:.3f}%"
    return text + "".join(f", {verdict[key]} {key}" for key in ("impossible", "lost") if verdict.get(key))


def broken_stacks(seconds, versions):
    rows = collections.defaultdict(list)
    for version in versions:
        for name, workload in workloads.accuracy_suite(version).items():
            verdicts = [
                judge(workload, jdks.get(version), seconds)
                for judge in (judge_hotwalk, judge_peer)[: 1 + bool(peer.ASPROF)]
            ]
            rows["tomcat (jetty on 8)" if name in ("tomcat", "jetty") else name].append(
                " / ".join(map(cell, verdicts))
            )
            print(f"JDK {version} {name}: {verdicts[0]}", file=sys.stderr)
    peer.print_table(
        ["Broken: hotwalk / async-profiler", *(f"JDK {v}" for v in versions)],
        [[name, *cells] for name, cells in rows.items()],
    )


def overlap(a, b):
    return f"{100 * leaves.overlap(a, b):.1f}%"


def recorded_leaves(name, seconds):
    jdk, workload = jdks.usual(), workloads.Workload((name, str(seconds)))

    def by_peer():
        with tempfile.NamedTemporaryFile() as output:
            agent = peer.agent_option(f"start,event=cpu,interval={INTERVAL},collapsed,ann,file={output.name}")
            subprocess.run(workload.command(jdk, agent), check=True, capture_output=True)
            return leaves.self_times(Path(output.name).read_text(errors="replace"))

    first, second = by_peer(), by_peer()
    ours = leaves.self_times(running.record("-a", "--", *workload.command(jdk), seconds=None).text)
    return [
        name,
        overlap(first, second),
        overlap(first, ours),
        overlap(second, ours),
    ]


def main(seconds="10", *versions):
    peer.note_absence()
    broken_stacks(int(seconds), [int(version) for version in versions] or jdks.LONG_TERM)
    shares.main()
    leaves.main()
    gate.main()
    if peer.ASPROF:
        headings = [
            "Overlap of self time",
            "peer, peer again",
            "peer, `-- COMMAND`",
            "peer again, `-- COMMAND`",
        ]
        peer.print_table(headings, [recorded_leaves(name, 3 * int(seconds)) for name in ("Leaves", "Javac")])


if __name__ == "__main__":
    main(*sys.argv[1:])
