"""Runs the C unit tests."""

import subprocess
import unittest
from pathlib import Path

from support.cases import each
from support.paths import BUILD


class Units(unittest.TestCase):
    @each(sorted(path.stem for path in Path(__file__).parent.glob("*.c")))
    def test(self, name):
        result = subprocess.run(
            [BUILD / "tests/unit" / name],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=300,
        )
        self.assertEqual(result.returncode, 0, result.stdout)
        self.assertIn("[  PASSED  ]", result.stdout)
