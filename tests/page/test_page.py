"""Opens a real profile's page in Chromium and clicks through it."""

import json
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from support import jdks, running
from support.workloads import simple


class Page(unittest.TestCase):
    def test_zoom_search_and_hostile_names(self):
        browser = shutil.which("chromium") or jdks.lacking("chromium")
        with tempfile.TemporaryDirectory() as directory:
            page = Path(directory, "page.html")
            profile = running.profile(simple("Names").command(jdks.usual()), "-t", "-f", page)
            command = ["node", Path(__file__).with_name("drive.js"), browser, page]
            seen = json.loads(
                subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=running.PATIENCE).stdout
            )

        total = profile.count()
        self.assertEqual((seen["errors"], seen["requests"], seen["images"]), ([], 1, 0))
        self.assertIn("CPU profile of Names", seen["title"])
        self.assertIn(f"all: {total:,} samples, 100.00%", seen["root"])
        self.assertEqual(seen["matched"], f"Matched {100 * profile.count('onerror|latin') / total:.2f}%")
        self.assertEqual(
            seen["matchedByInvalidPattern"], f"Matched {100 * profile.count('onerror') / total:.2f}%"
        )
        self.assertTrue(seen["matchesArePainted"])
        self.assertTrue(any("</script><img src=x onerror=alert(1)><!--" in text for text in seen["threads"]))

        name, value = seen["beforeZoom"].split("]: ")[0] + "]", int(
            seen["beforeZoom"].split("]: ")[1].split()[0].replace(",", "")
        )
        self.assertEqual(value, sum(count for frames, count in profile.stacks if frames[0] == name))
        self.assertIn(f"{name}: {value:,} samples, 100.00%", seen["afterZoom"])
        self.assertEqual(seen["afterEscape"], seen["beforeZoom"])
