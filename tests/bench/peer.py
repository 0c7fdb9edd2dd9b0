"""async-profiler, found through ASPROF: the path of its asprof."""

import itertools
import os
from pathlib import Path

ASPROF = Path(os.environ["ASPROF"]).resolve() if os.environ.get("ASPROF") else None


def agent_option(options):
    return f"-agentpath:{ASPROF.parents[1] / 'lib/libasyncProfiler.so'}={options}"


def if_present(measure):
    return measure() if ASPROF else ""


def note_absence():
    if not ASPROF:
        print("ASPROF is not set, so async-profiler is left out.\n")


def print_table(headings, rows):
    for cells in itertools.chain((headings, ["---"] * len(headings)), rows):
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)
    print()
