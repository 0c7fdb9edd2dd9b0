"""Runs the tests whose names contain any of the arguments, or all of them. --deploy and --jvms take other suites."""

import multiprocessing
import os
import re
import signal
import sys
from concurrent.futures import ProcessPoolExecutor, as_completed

from support import jdks, margins, suite

LANES = 3
LONGEST_TEST = 300  # seconds
PATTERNS = [argument for argument in sys.argv[1:] if argument not in ("--deploy", "--jvms")]
# A live test that is repeated for each JDK takes too long for all of them. These come with the other JVMs' tests.
ON_OTHER_JDK = re.compile(r"^live\..*(_(11|17|22|23|24|26|27)(_|$)|real_programs.*_(8|25)$)")


def choose_tests():
    if "--deploy" in sys.argv:
        return suite.discover("deployed.py")
    if "--jvms" in sys.argv:
        return suite.discover("real_*.py") + [
            test for test in suite.discover() if ON_OTHER_JDK.search(test.id())
        ]
    return [test for test in suite.discover() if PATTERNS or not ON_OTHER_JDK.search(test.id())]


TESTS = suite.chosen(choose_tests(), PATTERNS)


def give_up(*_):
    raise TimeoutError(f"the test took over {LONGEST_TEST} s")


def run(index):
    signal.signal(signal.SIGALRM, give_up)
    signal.setitimer(signal.ITIMER_REAL, LONGEST_TEST, 10)
    outcome = suite.run(TESTS[index])
    signal.setitimer(signal.ITIMER_REAL, 0)
    return outcome


def run_all():
    """A test that compares times or rates has `runs_alone` set on its class, and gets the machine to itself.
    The others wait for part of their time, so three fit on two cores. One that has `mostly_waits` takes up no lane.
    """
    alone = [index for index, test in enumerate(TESTS) if getattr(test, "runs_alone", False)]
    context = multiprocessing.get_context("fork")
    with ProcessPoolExecutor(LANES, context) as pool, ProcessPoolExecutor(1, context) as aside:
        shared = [
            (aside if getattr(test, "mostly_waits", False) else pool).submit(run, index)
            for index, test in enumerate(TESTS)
            if index not in alone
        ]
        yield from (future.result() for future in as_completed(shared))
    yield from map(run, alone)


def main(patterns):
    if os.geteuid() != 0 and not all(
        pattern.startswith(("unit", "replay", "files")) for pattern in patterns or [""]
    ):
        sys.exit(
            "The live tests load BPF programs: run 'sudo make test', or 'make test TESTS=\"unit replay files\"'."
        )
    missing = [version for version in jdks.ALL if version not in jdks.installed()]
    print(
        f"JDKs: {sorted(jdks.installed())}"
        + (f"; {missing} are missing, and come only through micromamba" if missing else ""),
        flush=True,
    )

    if path := os.environ.get("MARGINS"):
        margins.log_to(path)
    outcomes = []
    for outcome in run_all():
        outcomes.append(outcome)
        word = "FAIL" if outcome.faults else "skip" if outcome.skipped else "ok"
        print(
            f"{word:4} {outcome.name} ({outcome.skipped or f'{outcome.seconds:.1f} s'}) {outcome.remark}\n{outcome.faults}",
            end="",
            flush=True,
        )
    return suite.conclude(outcomes)


sys.exit(main(PATTERNS))
