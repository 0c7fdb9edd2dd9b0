"""Runs the tests whose names contain any of the arguments, or all of them."""

import os
import sys
import time
import unittest
from pathlib import Path

from support import jdks


class Report(unittest.TestResult):
    """A test counts once, however many of its subtests fail."""

    passed = failed = 0

    def startTest(self, test):
        super().startTest(test)
        self.started_at = time.monotonic()
        self.failures, self.errors, self.skips_before = [], [], len(self.skipped)

    def stopTest(self, test):
        faults = self.failures + self.errors
        skips = [reason for _, reason in self.skipped[self.skips_before :]]
        self.failed += bool(faults)
        self.passed += not faults and not skips
        word = "FAIL" if faults else "skip" if skips else "ok"
        print(
            f"{word:4} {test.id()} ({'; '.join(skips) or f'{time.monotonic() - self.started_at:.1f} s'})",
            flush=True,
        )
        for failed_test, trace in faults:
            print(f"---- {failed_test}\n{trace}", flush=True)


def flatten(suite):
    for test in suite:
        yield from flatten(test) if isinstance(test, unittest.TestSuite) else [test]


def main(patterns):
    if os.geteuid() != 0:
        sys.exit("The live tests load BPF programs: run 'sudo make test'.")
    missing = [version for version in jdks.ALL if version not in jdks.installed()]
    print(
        f"JDKs: {sorted(jdks.installed())}"
        + (f"; {missing} are missing, and come only through micromamba" if missing else "")
    )

    here = str(Path(__file__).parent)
    report = Report()
    for test in flatten(unittest.defaultTestLoader.discover(here)):
        if not patterns or any(pattern in test.id() for pattern in patterns):
            test.run(report)
    skipped = report.testsRun - report.passed - report.failed
    print(f"{report.passed} passed, {report.failed} failed" + (f", {skipped} skipped" if skipped else ""))
    sys.exit(bool(report.failed) or not report.passed)


main(sys.argv[1:])
