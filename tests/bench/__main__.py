"""Usage: python3 -m bench [pause] [cost] [waiting]"""

import importlib
import sys

from bench import peer

peer.note_absence()
for name in sys.argv[1:] or ("pause", "cost", "waiting"):
    importlib.import_module(f"bench.{name}").main()
