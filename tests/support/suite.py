"""Finds tests and runs them one at a time."""

import time
import unittest
from dataclasses import dataclass

from support.paths import ROOT


@dataclass
class Outcome:
    name: str
    seconds: float
    faults: str = ""
    skipped: str = ""
    remark: str = ""  # a figure that the test has measured


def flatten(suite):
    for test in suite:
        yield from flatten(test) if isinstance(test, unittest.TestSuite) else [test]


def discover(files="test_*.py"):
    return list(flatten(unittest.TestLoader().discover(str(ROOT / "tests"), files)))


def chosen(tests, patterns):
    """Those whose names contain any of the patterns, or all of them."""
    return [test for test in tests if not patterns or any(pattern in test.id() for pattern in patterns)]


def run(test):
    result, started_at = unittest.TestResult(), time.monotonic()
    test.run(result)
    faults = "".join(trace for _, trace in result.failures + result.errors)
    return Outcome(
        test.id(),
        time.monotonic() - started_at,
        faults,
        "; ".join(reason for _, reason in result.skipped),
        getattr(test, "remark", ""),
    )


def conclude(outcomes):
    """Prints the closing line and returns the exit status."""
    failed = sum(bool(outcome.faults) for outcome in outcomes)
    skipped = sum(bool(outcome.skipped and not outcome.faults) for outcome in outcomes)
    passed = len(outcomes) - failed - skipped
    print(f"{passed} passed, {failed} failed" + (f", {skipped} skipped" if skipped else ""))
    return int(bool(failed) or not passed)
