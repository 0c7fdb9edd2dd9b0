"""Opens pages in Chromium and clicks through them."""

import json
import re
import shutil
from pathlib import Path

from files import test_quality
from files.test_report import NEW, OLD, WithFiles
from support import jdks, readers, running
from support.workloads import simple

CALLS = """A.main:1;A.parse:10 10
A.main:1;A.parse:11;A.read:20 50
A.main:2;A.parse:11;A.parse:12;A.read:21 10
A.main:3;A.print:30;A.read:20 5
A.main:3;A.print:31 25
"""


def drive(scenario, page):
    browser = shutil.which("chromium") or jdks.lacking("chromium")
    seen = json.loads(
        readers.output_of(
            "node", Path(__file__).with_name("drive.js"), browser, scenario, page, timeout=running.PATIENCE
        )
    )
    assert not seen["errors"], seen["errors"]
    return seen


def samples_in(text):
    return int(re.search(r": ([\d,]+) samples", text)[1].replace(",", ""))


class Page(WithFiles):
    def test_zoom_search_themes_and_hostile_names(self):
        page = self.directory / "page.html"
        profile = running.profile(simple("Names").command(jdks.usual()), "-t", "-f", page)
        seen, total = drive("graph", page), profile.count()

        self.assertIn("CPU profile of Names", seen["title"])
        self.assertIn(f"all: {total:,} samples, 100.00%", seen["root"])
        self.assertEqual(seen["matched"], f"Matched {100 * profile.count('onerror|latin') / total:.2f}%")
        self.assertEqual(
            seen["matchedByInvalidPattern"], f"Matched {100 * profile.count('onerror') / total:.2f}%"
        )
        self.assertTrue(seen["matchesArePainted"])
        self.assertTrue(any("</script><img src=x onerror=alert(1)><!--" in text for text in seen["threads"]))

        thread = seen["beforeZoom"]
        self.assertEqual(
            samples_in(thread), sum(count for frames, count in profile.stacks if thread.startswith(frames[0]))
        )
        self.assertEqual([seen[step] for step in ("afterZoom", "afterEscape", "afterBack")], [thread] * 3)
        self.assertEqual(seen["afterReload"], [thread, "onerror=alert("])
        self.assertEqual(seen["papers"], ["rgb(255, 255, 255)", "rgb(20, 24, 29)", "rgb(255, 255, 255)"])

    def test_filters_and_the_timeline(self):
        page, stored = self.directory / "page.html", self.directory / "stored.pb.gz"
        recorded = running.profile(
            simple("Known").command(jdks.usual()), "-e", "cpu,wall", "-f", page, "-f", stored
        )
        profile = running.Profile(self.collapsed(stored, "-t", "--show-state"), {})
        seen = drive("filters", page)

        for name, pattern in {
            "cpu": r"^\[cpu\]",
            "wall": r"^\[wall\]",
            "waiting": r"^\[wall\].*Object\.wait, sleeping",
            "finalizer": r"\[Finalizer ",
        }.items():
            self.assertEqual(samples_in(seen[name]), profile.count(pattern), name)
        for text, share in zip(
            [*seen["parts"], seen["afterReload"], seen["byKeys"]], (0.25, 0.75, 0.75, 0.05)
        ):
            self.assertAlmostEqual(samples_in(text) / samples_in(seen["finalizer"]), share, delta=0.01)
        self.assertIn(f"{recorded.stats['samples']} samples, {recorded.stats['whole']} whole", seen["facts"])
        self.assertIn(f" {samples_in(seen['wall'])} samples, ", seen["wallHeading"])

    def test_the_heading_is_of_the_chosen_event(self):
        seen = drive("caveats", self.convert(self.file(test_quality.stored_profile()), ".html"))

        self.assertEqual(seen["cpu"], [test_quality.CPU_COUNTS, test_quality.INFERRED])
        self.assertEqual(seen["alloc"], [test_quality.ALLOC_COUNTS, test_quality.APPROXIMATE])

    def test_methods_inversion_and_keys(self):
        seen = drive("methods", self.convert(self.convert(self.file(CALLS), ".pb.gz"), ".html"))

        self.assertEqual(seen["inverted"], ["A.read: 65 samples, 65.00%", "A.parse: 60 samples, 60.00%"])
        self.assertEqual(
            [text.split(":")[0] for text in (*seen["byKeys"], seen["zoomed"])],
            ["A.main", "A.parse", "A.print", "A.print", "A.print"],
        )
        self.assertEqual(
            seen["bySelf"],
            [
                ["65.00%", "65.00%", "A.read"],
                ["25.00%", "30.00%", "A.print"],
                ["10.00%", "70.00%", "A.parse"],
                ["0.00%", "100.00%", "A.main"],
            ],
        )
        self.assertEqual([row[2] for row in seen["byTotal"]], ["A.main", "A.parse", "A.read", "A.print"])
        self.assertEqual(
            [row[2] for row in seen["byNameBackwards"]], ["A.read", "A.print", "A.parse", "A.main"]
        )
        self.assertEqual(seen["callers"], [["70.00%", "A.main"], ["10.00%", "A.parse"]])
        self.assertEqual(seen["callees"], [["60.00%", "A.read"], ["10.00%", "A.parse"]])
        self.assertCountEqual(
            seen["lines"],
            [["0.00%", "60.00%", "line 11"], ["10.00%", "10.00%", "line 10"], ["0.00%", "10.00%", "line 12"]],
        )
        self.assertEqual(seen["followed"], "A.read")

    def test_pauses_and_the_summary(self):
        page, text = self.directory / "page.html", self.directory / "summary.txt"
        command = simple("Stalls").command(jdks.usual(), "-Xmx200m", "-XX:+UseSerialGC")
        running.profile(command, "-f", page, "-f", text, seconds=1.5, interval_us=None)
        seen = drive("pauses", page)
        self.assertIn("Pauses are a problem", seen["caveats"])
        self.assertRegex(
            "\n".join(seen["marks"]),
            r"[\d.]+ ms at [\d.]+ s, collection: Serial \w+ collection pauses, for Allocation Failure",
        )
        self.assertEqual(seen["summary"].strip(), text.read_text().strip())

    def test_a_comparison_of_totals(self):
        sides = self.file(OLD, "old"), self.file(NEW, "new")
        self.succeed("diff", *sides, "--compare", "totals", "-f", self.directory / "page.html")
        seen = drive("comparison", self.directory / "page.html")
        self.assertEqual(seen["newSide"][1], "steady: 500, 50.00%; +45.00% from old to new")

    def test_a_comparison(self):
        self.succeed("diff", self.file(OLD, "old"), self.file(NEW, "new"), "-f", self.directory / "page.html")
        seen = drive("comparison", self.directory / "page.html")

        self.assertEqual(
            seen["newSide"],
            [
                "fresh: 50 samples, 5.00%; +5.00% from old to new",
                "steady: 500 samples, 50.00%; +0.00% from old to new",
            ],
        )
        self.assertEqual(seen["oldSide"], "gone: 10 samples, 10.00%; -10.00% from old to new")
        self.assertEqual(seen["changes"][-1], ["-10.00%", "10.00%", "10.00%", "gone"])
