"""Where things are."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
HOTWALK = BUILD / "hotwalk"
WORKLOADS = ROOT / "tests/workloads"
CLASSES = BUILD / "tests/classes"
NATIVE = BUILD / "tests/native"
CACHE = Path(
    os.environ.get("HOTWALK_CACHE")
    or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "hotwalk"
)
