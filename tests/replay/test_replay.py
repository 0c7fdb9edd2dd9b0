"""Walks recorded snapshots under ASan and UBSan, with no JVM and no privileges."""

import subprocess
import unittest

from replay.record import FIXTURES
from support.cases import each
from support.paths import BUILD

NAMES = sorted(path.stem for path in FIXTURES.glob("*.txt"))


def replay(name, *arguments):
    return subprocess.run(
        [BUILD / "tests/replay-fixture", FIXTURES / f"{name}.json.gz", *arguments],
        capture_output=True,
        text=True,
        timeout=300,
    )


class Replay(unittest.TestCase):
    maxDiff = None

    @each(NAMES)
    def test_expected_frames(self, name):
        result = replay(name)
        self.assertEqual(
            sorted(result.stdout.splitlines()), (FIXTURES / f"{name}.txt").read_text().splitlines()
        )
        self.assertEqual((result.returncode, result.stderr), (0, ""))

    @each(NAMES)
    def test_corrupt_snapshots_and_memory(self, name):
        result = replay(name, "40")
        self.assertEqual((result.returncode, result.stderr), (0, ""))
