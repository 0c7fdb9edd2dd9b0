"""Estimates how often each numeric check fails by chance.

With MARGINS set to a path, the tests append to it how far each such check was from failing. After several runs,
`python3 -m support.margins PATH` lists the checks whose margins are small beside their spread.
"""

import collections
import json
import numbers
import statistics
import sys
import time
import unittest
from pathlib import Path

SHOWN_RATE = 1e-5
RUN = time.time()
MARGINS = {
    "assertGreater": lambda value, bound, *_, **__: value - bound,
    "assertGreaterEqual": lambda value, bound, *_, **__: value - bound,
    "assertLess": lambda value, bound, *_, **__: bound - value,
    "assertLessEqual": lambda value, bound, *_, **__: bound - value,
    "assertAlmostEqual": lambda value, due, *_, delta=0, **__: delta - abs(value - due),
}


def log_to(path):
    def logged(check, margin_of):
        def method(test, *arguments, **options):
            if all(isinstance(number, numbers.Real) for number in arguments[:2]):
                caller = sys._getframe(1)
                place = f"{Path(caller.f_code.co_filename).name}:{caller.f_lineno}"
                with open(path, "a", encoding="utf-8") as file:
                    print(json.dumps([test.id(), place, RUN, margin_of(*arguments, **options)]), file=file)
            check(test, *arguments, **options)

        return method

    for name, margin_of in MARGINS.items():
        setattr(unittest.TestCase, name, logged(getattr(unittest.TestCase, name), margin_of))


def estimate(path):
    """Gives each check's rate, if its least margin in a run is normally distributed, with those margins."""
    runs = collections.defaultdict(dict)
    for test, place, run, margin in map(json.loads, Path(path).read_text().splitlines()):
        runs[test, place][run] = min(margin, runs[test, place].get(run, margin))
    for check, by_run in runs.items():
        margins = sorted(by_run.values())
        if margins[0] != margins[-1]:
            yield statistics.NormalDist.from_samples(margins).cdf(0), check, margins


def main(path):
    rates = sorted(estimate(path), reverse=True)
    for rate, (test, place), margins in rates:
        if rate >= SHOWN_RATE:
            print(f"{rate:.0e} {test} at {place}:", *(f"{margin:.3g}" for margin in margins))
    print(f"{len(rates)} checks vary, and together fail {sum(rate for rate, *_ in rates):.1%} of runs")


if __name__ == "__main__":
    main(sys.argv[1])
