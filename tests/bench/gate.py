"""How often `diff --fail-above` fails on pairs of recordings with a regression of a half, and without one."""

import json
import statistics
import tempfile
from pathlib import Path

from bench import peer
from support import jdks, running
from support.workloads import Workload

PAIRS = 20


def record(path, slow_percent):
    workload = Workload(("Regress", "3000000", str(slow_percent)))
    command = workload.command(jdks.usual(), "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1")
    running.record("-f", path, "--", *command, seconds=None, interval_us=1000)
    return path


def row(title, pairs):
    results = [running.hotwalk("diff", "-o", "json", "--fail-above", "25%", *pair) for pair in pairs]
    comparisons = [json.loads(result.stdout) for result in results]
    growths = [each["total"]["change"] / each["total"]["old"] for each in comparisons]
    return (
        title,
        f"{statistics.median(growths):+.0%} ({min(growths):+.0%} to {max(growths):+.0%})",
        f"{sum(result.returncode == 3 for result in results)} of {len(pairs)}",
        sum([row["name"] for row in each["origins"][:1]] == ["Regress.validate"] for each in comparisons),
    )


def main():
    with tempfile.TemporaryDirectory() as directory:
        plain, slower = [record(Path(directory, "first.pb.gz"), 0)], []
        for pair in range(PAIRS):
            slower.append(record(Path(directory, f"slower{pair}.pb.gz"), 52))
            plain.append(record(Path(directory, f"plain{pair}.pb.gz"), 0))
        peer.print_table(
            ["Pairs", "Growth", "The gate fails", "`validate` is first"],
            [
                row("With the regression", list(zip(plain, slower))),
                row("Without", list(zip(plain, plain[1:]))),
            ],
        )


if __name__ == "__main__":
    main()
