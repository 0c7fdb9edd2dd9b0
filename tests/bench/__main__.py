"""Prints one table. Usage: python3 -m bench [PART...]; `fleet` takes half an hour, and runs only when it is named."""

import importlib
import sys

from bench import peer

PARTS = ("pause", "cost", "slowdown", "waiting", "files")

peer.note_absence()
peer.print_table(
    ["Measure", "hotwalk", "async-profiler", "JFR", "Floor, or for comparison"],
    (row for name in sys.argv[1:] or PARTS for row in importlib.import_module(f"bench.{name}").rows()),
)
