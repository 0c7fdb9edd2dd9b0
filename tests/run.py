"""Runs the tests whose names contain any of the arguments, or all of them."""

import os
import sys

from support import jdks, suite


def main(patterns):
    if os.geteuid() != 0 and not all(pattern.startswith(("unit", "replay")) for pattern in patterns or [""]):
        sys.exit(
            "The live tests load BPF programs: run 'sudo make test', or 'make test TESTS=\"unit replay\"'."
        )
    missing = [version for version in jdks.ALL if version not in jdks.installed()]
    print(
        f"JDKs: {sorted(jdks.installed())}"
        + (f"; {missing} are missing, and come only through micromamba" if missing else "")
    )

    outcomes = []
    for test in suite.chosen(suite.discover(), patterns):
        outcomes.append(outcome := suite.run(test))
        word = "FAIL" if outcome.faults else "skip" if outcome.skipped else "ok"
        print(
            f"{word:4} {outcome.name} ({outcome.skipped or f'{outcome.seconds:.1f} s'})\n{outcome.faults}",
            end="",
            flush=True,
        )
    return suite.conclude(outcomes)


sys.exit(main(sys.argv[1:]))
